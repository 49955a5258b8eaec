"""A peer's join with the work of one of tenon's options for matching and checking.

A peer that needs an input twice reads it once, and keeps it. A check that fails raises an error.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bench.join import Join
from bench.query import Peer, connect_duckdb, literal, sink

type Work = Literal["none", "case", "number", "exact", "validate", "require", "summary"]

# The inputs that the work looks at, beside the join.
KEPT: dict[Work, str] = {"validate": "r", "require": "lr", "summary": "lr"}


@dataclass(frozen=True)
class CheckedQuery:
    peer: Peer
    join: Join
    work: Work
    output: Path

    def prepare(self) -> Callable[[], object]:
        return {"DuckDB": prepare_duckdb, "Polars": prepare_polars}[self.peer](self)


def prepare_duckdb(query: CheckedQuery) -> Callable[[], object]:
    connection = connect_duckdb()
    join, work = query.join, query.work
    (key,) = join.on
    statements = [
        f"CREATE {'TABLE' if name in KEPT.get(work, '') else 'VIEW'} {name} AS "
        f"FROM read_csv({literal(path)}, header = true, all_varchar = true)"
        for name, path in (("l", join.left), ("r", join.right))
    ]
    left, right = (f"(SELECT {key}, count(*) n FROM {name} GROUP BY ALL) {name}" for name in "lr")
    counts = f"{left} JOIN {right} USING ({key})"
    statements += {
        "validate": [f"SELECT error('repeated') FROM r GROUP BY {key} HAVING count(*) > 1"],
        "require": [f"SELECT error('unmatched') FROM l ANTI JOIN r USING ({key})"],
        "summary": [f"SELECT sum(l.n), sum(r.n), arg_max({key}, l.n * r.n) FROM {counts}"],
    }.get(work, [])
    form = {"case": "lower({})", "number": "{}::BIGINT"}.get(work, "{}")
    statements.append(
        f"COPY (SELECT l.*, r.* EXCLUDE ({key}) FROM l {join.kind} JOIN r "
        f"ON {form.format(f'l.{key}')} = {form.format(f'r.{key}')}) TO {literal(query.output)}"
    )
    return lambda: [connection.execute(statement).fetchall() for statement in statements]


def prepare_polars(query: CheckedQuery) -> Callable[[], object]:
    import polars as pl

    join, work = query.join, query.work
    (key,) = join.on

    def read(name: str, path: Path) -> pl.LazyFrame:
        rows = pl.scan_csv(path, infer_schema=False)
        return rows.collect().lazy() if name in KEPT.get(work, "") else rows

    def run() -> None:
        left, right = read("l", join.left), read("r", join.right)
        if (
            work == "validate"
            and not right.select(pl.col(key).n_unique() == pl.len()).collect().item()
        ):
            raise ValueError("repeated")
        if work == "require" and left.select(key).join(right, key, "anti").collect().height:
            raise ValueError("unmatched")
        if work == "summary":
            counts = left.group_by(key).len("l").join(right.group_by(key).len("r"), key)
            busiest = pl.col(key).get((pl.col("l") * pl.col("r")).arg_max())
            counts.select(pl.sum("l", "r"), busiest).collect(engine="streaming")
        forms = {"case": pl.col(key).str.to_lowercase(), "number": pl.col(key).cast(pl.Int64)}
        if (form := forms.get(work)) is None:
            rows = left.join(right, key, join.kind)
        else:
            left, right = left.with_columns(form=form), right.with_columns(form=form).drop(key)
            rows = left.join(right, "form", join.kind).drop("form")
        sink(rows, query.output)

    return run
