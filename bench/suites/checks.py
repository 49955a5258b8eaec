"""The checks suite: what --match, --validate, --require-match and the summary cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import polars as pl

from bench import check, contenders, floor, report, shapes
from bench.inputs import tables
from bench.inputs.cells import Cells
from bench.inputs.generate import Columns, Table
from bench.join import Join
from bench.process import best
from bench.settings import Settings
from bench.shapes import Shape
from bench.suites.checked_query import CheckedQuery, Work
from bench.suites.speed import PEERS

SIZE = 0.25  # of the speed suite's inputs


def respelled(table: Table, suffix: str, key: str, change: Callable[[pl.Expr], pl.Expr]) -> Table:
    def columns(c: Cells) -> Columns:
        cells = table.columns(c)
        cells[key] = pl.select(change(pl.lit(pl.Series(cells[key])).cast(pl.String))).to_series()
        return cells

    return Table(f"{table.name}-{suffix}", table.rows, columns)


def in_towns(table: Table, town: str) -> Table:
    return respelled(table, "towns", "customer_id", lambda key: town + key)


ID = ("customer_id",)
SHOUTED = Shape(
    "shouted",
    respelled(tables.PAYMENTS, "upper", "account", lambda key: key.str.to_uppercase()),
    tables.ACCOUNTS,
    ("account",),
)
ACCENTED = Shape(
    "accented", in_towns(tables.ORDERS, "MÜNCHEN-"), in_towns(tables.CUSTOMERS, "München-"), ID
)
PADDED = Shape(
    "padded",
    respelled(tables.ORDERS, "padded", "customer_id", lambda key: key.str.zfill(9)),
    tables.CUSTOMERS,
    ID,
)
SMALL_LEFT = next(shape for shape in shapes.SPEED if shape.name == "small-left")


@dataclass(frozen=True)
class Check:
    name: str
    shape: Shape
    work: Work
    plain: Shape | None = None  # gives as many rows without the option, if `shape` does not

    @property
    def options(self) -> list[str]:
        return OPTIONS[self.work]


OPTIONS: dict[Work, list[str]] = {
    "none": [],
    "case": ["--match", "case"],
    "number": ["--match", "number"],
    "exact": ["--match", "exact"],
    "validate": ["--validate", "m:1"],
    "require": ["--require-match"],
    "summary": ["--summary"],
}

SHAPES = (
    Check("near-miss", shapes.FACT_DIM, "none"),
    Check("case", SHOUTED, "case", shapes.UNIFORM),
    Check("case-accents", ACCENTED, "case", shapes.FACT_DIM),
    Check("number", PADDED, "number", shapes.FACT_DIM),
    Check("exact", shapes.FACT_DIM, "exact"),
    Check("validate", shapes.FACT_DIM, "validate"),
    Check("validate-large", shapes.UNIFORM, "validate"),
    Check("require-match", shapes.FACT_DIM, "require"),
    Check("summary", shapes.FACT_DIM, "summary"),
    Check("summary-large", shapes.UNIFORM, "summary"),
    Check("summary-sparse", SMALL_LEFT, "summary"),
    Check("near-miss-tiny", shapes.TINY, "none"),
    Check("summary-tiny", shapes.TINY, "summary"),
)


def tenon_seconds(settings: Settings, one: Check, join: Join, *options: str) -> float:
    if one.shape is shapes.TINY:
        return contenders.tenon_median_seconds(settings, join, 200, *options)
    return contenders.tenon(settings, join, *options).seconds


def compare(settings: Settings, one: Check, table: report.Table) -> float | None:
    """Print a row. Returns how many times faster tenon is than the faster peer."""
    if one.shape is not shapes.TINY:
        settings = replace(settings, size=settings.size * SIZE)
    join, plain = one.shape.prepare(settings), (one.plain or one.shape).prepare(settings)
    floor.read_inputs(plain)
    off = tenon_seconds(settings, one, plain, "--quiet")
    floor.read_inputs(join)
    on = tenon_seconds(settings, one, join, *one.options)
    rows = check.read_rows(settings.output)
    times = []
    for peer in PEERS if settings.peers else ():
        query = CheckedQuery(peer, join, one.work, settings.output)
        runs = (contenders.without_start_up(settings, peer, query) for _ in range(settings.runs))
        times.append(best(runs).seconds)
        check.expect_rows(settings.output, rows, f"{one.name}, {peer}")
    lead = report.lead(on, times)
    table.row(
        one.name,
        *(f"{seconds * 1000:.1f}" for seconds in (off, on)),
        f"{on / off - 1:+.0%}",
        *([f"{seconds * 1000:.1f}" for seconds in times] or [report.MISSING] * len(PEERS)),
        report.ratio(lead),
    )
    return lead


def run(settings: Settings, checks: Sequence[Check]) -> None:
    report.paragraph("## Matching and checks")
    report.paragraph(
        f"The speed suite's joins at {SIZE:g} of their size. Off is tenon with --quiet, on keys "
        "that are spelled alike; on includes the search for near misses. The peers do the same "
        "work on text columns, but look for no near miss."
    )
    table = report.Table("Option", "Off ms", "On ms", "Cost", *(f"{p} ms" for p in PEERS), "Ratio")
    leads = {one.name: lead for one in checks if (lead := compare(settings, one, table))}
    if leads:
        report.paragraph(f"{report.summary(leads)} The rows agree with both peers'.")
