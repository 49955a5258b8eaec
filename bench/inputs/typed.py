"""Parquet inputs, with the types and NULLs that a CSV file cannot carry."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from bench.inputs.cells import Cells, Numbers
from bench.inputs.generate import Columns, Table
from bench.inputs.tables import FIRST_ID, customers, orders
from bench.settings import Settings

YEAR_MICROSECONDS = 365 * 24 * 3600 * 10**6
FIRST_MICROSECOND = int(datetime(2024, 1, 1, tzinfo=UTC).timestamp()) * 10**6


@dataclass(frozen=True)
class TypedTable(Table):
    def file(self, settings: Settings) -> Path:
        path = settings.data / f"{self.name}-seed{settings.seed}-x{settings.size:g}.parquet"
        if not path.exists():
            partial = path.with_suffix(".partial")
            rows = pl.concat(self.slices(settings.seed, settings.size))
            rows.write_parquet(partial, compression="snappy")
            partial.rename(path)
        return path


def with_nulls(c: Cells, values: pl.Series | Numbers, share: float) -> pl.Series:
    return pl.Series(values).set(pl.Series(c.rng.random(len(c.ids)) < share), None)


def moments(c: Cells) -> pl.Series:
    return pl.Series(FIRST_MICROSECOND + c.integers(0, YEAR_MICROSECONDS))


def invoices(c: Cells) -> Columns:
    return {
        "invoice_id": FIRST_ID + c.ids,
        "customer_id": FIRST_ID + c.references(100_000),
        "issued": moments(c).cast(pl.Datetime("us")),
        "settled": with_nulls(c, moments(c), 0.3).cast(pl.Datetime("us")),
        "total": c.amounts().cast(pl.Decimal(12, 2)),
        "discount": with_nulls(c, c.amounts(5_000), 0.6).cast(pl.Decimal(9, 2)),
        "is_paid": pl.Series(c.integers(0, 10) < 7),
        "is_gift": with_nulls(c, c.integers(0, 2), 0.2).cast(pl.Boolean),
        "items": pl.Series(c.integers(1, 40)).cast(pl.Int16),
        "weight": with_nulls(c, pl.Series(c.rng.random(len(c.ids))), 0.1).cast(pl.Float32),
        "coupon": with_nulls(c, c.codes("CP-", c.integers(0, 500), 4), 0.5),
    }


def surveys(c: Cells) -> Columns:
    kinds = (
        lambda: c.integers(0, 1_000),
        lambda: pl.Series(c.rng.random(len(c.ids))),
        lambda: c.choice(["never", "seldom", "sometimes", "often", "always"]),
    )
    answers = {f"answer_{i}": kinds[i % len(kinds)]() for i in range(299)}
    return {"customer_id": FIRST_ID + c.references(100_000), **answers}


def few_customers(c: Cells) -> Columns:
    """One in 200 of them."""
    return customers(c) | {"customer_id": FIRST_ID + c.ids * 200 + c.integers(0, 200)}


INVOICES = TypedTable("invoices", 3_000_000, invoices)
SURVEYS = TypedTable("surveys", 150_000, surveys)
FEW_CUSTOMERS = TypedTable("customers-few", 500, few_customers)
SOME_CUSTOMERS = TypedTable("customers-some", 10_000, customers)
SOME_ORDERS = TypedTable("orders-some", 100_000, orders(lambda c: c.references(10_000)))
