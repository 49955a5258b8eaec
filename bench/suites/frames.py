"""The frames suite: joins of tables in memory, through Python, beside Polars and DuckDB."""

import gc
import statistics
import time
import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import duckdb
import polars as pl
import pyarrow as pa  # type: ignore[import-untyped]

from bench import report
from bench.process import BenchError
from bench.settings import Settings

ROWS = 10_000_000
SMALLER_ROWS = 1_000, 10_000, 100_000, 1_000_000
SMALLER_SECONDS = 0.1  # for which each is repeated
TINY_ROWS = 100
TINY_RUNS = 2000


@dataclass(frozen=True)
class Shape:
    name: str
    right: str
    on: str
    how: Literal["inner", "left", "semi", "anti", "cross"] = "inner"
    form: Literal["", "enum", "categorical", "as-of", "sql"] = ""  # of the key, or of the call
    by: str | None = None  # the key of an as-of join


QUESTIONS = [
    Shape("q1-small", "small", "id1"),
    Shape("q2-medium", "medium", "id2"),
    Shape("q3-medium-left", "medium", "id2", "left"),
    Shape("q4-medium-string", "medium", "id5"),
    Shape("q5-big", "big", "id3"),
]
FURTHER = [Shape(f"{key}-keys", key, key) for key in ("sparse", "long", "skewed")]
KINDS = [
    Shape("semi", "medium", "id2", "semi"),
    Shape("anti", "medium", "id2", "anti"),
    Shape("as-of-sorted", "medium", "id2", "left", "as-of"),
    Shape("as-of-big", "big", "id3", "left", "as-of"),
    Shape("as-of-by-key", "big", "id3", "left", "as-of", by="id1"),
    Shape("cross", "small", "id1", "cross"),
    Shape("sql", "medium", "id2", form="sql"),
    Shape("enum-key", "medium", "id5", form="enum"),
    Shape("categorical-key", "medium", "id5", form="categorical"),
]
SWAPPED = Shape("q2-swapped", "medium", "id2")
TINY = Shape("tiny-frames", "tiny", "id")
SHAPES = [*QUESTIONS, *FURTHER, *KINDS, SWAPPED, TINY]


def random_below(count: int, seed: int) -> pl.Expr:
    return (pl.int_range(pl.len()).hash(seed) % count).cast(pl.Int64)


def rows_of(count: int) -> pl.DataFrame:
    return pl.select(row=pl.int_range(count))


def keys(count: int, side: int, seed: int) -> pl.Series:
    """Nine tenths of a side's keys are the other side's too."""
    pool = pl.int_range(1, count + count // 10 + 1, eager=True).shuffle(seed)
    return pool.slice(side * (count // 10), count)


def db_benchmark_table(rows: int, key_counts: Sequence[int], side: int, seed: int) -> pl.DataFrame:
    """Every key occurs equally often, as an integer and as a string."""
    integers = {
        f"id{i}": keys(count, side, seed + i)
        .cast(pl.Int32)
        .gather(pl.int_range(rows, eager=True).shuffle(seed + 10 * i + side) % count)
        for i, count in enumerate(key_counts, 1)
    }
    return pl.DataFrame(integers).with_columns(
        *(pl.format("id{}", name).alias(f"id{i}") for i, name in enumerate(integers, 4)),
        (random_below(10**8, seed + side) / 1e6).alias(f"v{side + 1}"),
    )


@cache
def db_benchmark_x(rows: int, seed: int) -> pl.DataFrame:
    return db_benchmark_table(rows, (10, max(rows // 1000, 10), rows), 0, seed)


def further_tables(kind: str, rows: int, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A million distinct keys on the right, which nine left rows in ten match."""
    count = rows // 10
    number = random_below(count + count // 9, seed)
    if kind == "skewed":  # as many rows between any two powers of two
        number = ((2 * count) ** (random_below(2**40, seed) / 2**40)).cast(pl.Int64) - 1
    key = pl.col("number")
    if kind != "skewed":
        key = key.hash(seed).reinterpret(signed=True)
    if kind == "long":
        key = pl.format("customer/{}", key)

    def table(frame: pl.DataFrame, value: str) -> pl.DataFrame:
        return frame.select(key.alias(kind), (pl.col("row") / 7).alias(value))

    left = rows_of(rows).with_columns(number=number)
    right = rows_of(count).with_columns(number=pl.col("row").shuffle(seed))
    return table(left, "v1"), table(right, "v2")


def tables(settings: Settings, shape: Shape, rows: int = ROWS) -> tuple[pl.DataFrame, pl.DataFrame]:
    rows = max(int(rows * settings.size), 100)
    if shape in FURTHER:
        return further_tables(shape.right, rows, settings.seed)
    counts = (10, max(rows // 1000, 10), rows)[: ("small", "medium", "big").index(shape.right) + 1]
    right = db_benchmark_table(counts[-1], counts, 1, settings.seed)
    left = db_benchmark_x(rows, settings.seed)
    if shape.form == "as-of":
        return left.sort(shape.on), right.sort(shape.on)
    if shape.how == "cross":  # the result has the size
        return left.head(rows // right.height), right
    if shape.form in ("enum", "categorical"):
        names = pl.concat([left[shape.on], right[shape.on]]).unique()
        key = pl.col(shape.on).cast(pl.Enum(names) if shape.form == "enum" else pl.Categorical())
        return left.with_columns(key), right.with_columns(key)
    return left, right


def best_time[T](runs: int, make: Callable[[], T]) -> tuple[float, T]:
    """Freeing the last result is not timed."""
    times: list[float] = []
    made: list[T] = []
    for _ in range(runs):
        made.clear()
        gc.collect()
        start = time.perf_counter()
        made.append(make())
        times.append(time.perf_counter() - start)
    return min(times), made[0]


def digest(frame: pl.DataFrame) -> tuple[object, ...]:
    """The same for the same rows in any order."""
    return frame.schema, frame.height, (frame.hash_rows() % 2**32).sum()


def time_duckdb(shape: Shape, left: pa.Table, right: pa.Table, expected: pl.DataFrame) -> float:
    """One run, from its own tables into a new one: it takes ten times as long as the others."""
    with duckdb.connect() as database:
        for name, table in ("l", left), ("r", right):
            database.from_arrow(table).create(name)
        start = time.perf_counter()
        database.sql(f"create table result as from l {shape.how} join r using ({shape.on})")
        seconds = time.perf_counter() - start
        figures = database.sql("select count(*), sum(v1 * v2) from result").fetchall()[0]
    total = (expected["v1"] * expected["v2"]).sum()
    if figures[0] != expected.height or abs(figures[1] / float(total) - 1) > 1e-9:
        raise BenchError(f"{shape.name}: DuckDB gives other rows")
    return seconds


def compare(settings: Settings, shape: Shape, table: report.Table) -> float | None:
    """Print the shape's row. Returns how many times faster tenon is than the faster peer."""
    import tenon

    left, right = tables(settings, shape)
    on_frames, result = best_time(
        settings.runs, lambda: pl.DataFrame(tenon.join(left, right, on=shape.on, how=shape.how))
    )
    rows, expected = result.height, digest(result)
    arrow = left.to_arrow(), right.to_arrow()
    on_arrow, other = best_time(
        settings.runs, lambda: pa.table(tenon.join(*arrow, on=shape.on, how=shape.how))
    )
    if digest(pl.DataFrame(other)) != expected:
        raise BenchError(f"{shape.name}: pyarrow's tables give other rows")
    del other

    peers, lead = [], None
    if settings.peers:
        seconds, theirs = best_time(
            settings.runs, lambda: left.join(right, on=shape.on, how=shape.how)
        )
        if digest(theirs) != expected:
            raise BenchError(f"{shape.name}: Polars gives other rows")
        del theirs
        peers = [seconds, time_duckdb(shape, *arrow, result)]
        lead = report.lead(on_frames, peers)
    table.row(
        shape.name,
        f"{rows:,}",
        report.seconds(on_frames),
        *(map(report.seconds, peers) if peers else [report.MISSING] * 2),
        report.ratio(lead),
        report.seconds(on_arrow),
    )
    return lead


def compare_all(settings: Settings, shapes: Sequence[Shape]) -> None:
    report.paragraph(
        "The five join questions of db-benchmark, and three further kinds of key. tenon and Polars "
        "go from the same Polars frames to a Polars frame, and tenon keeps row order. DuckDB goes "
        "from its own tables to a new one. The ratio is to the faster peer. The last column is for "
        "tenon from pyarrow tables to one, whose strings have to be copied."
    )
    headings = "Shape", "Rows out  ", "tenon s", "Polars s", "DuckDB s", "Ratio", "pyarrow s"
    table = report.Table(*headings)
    leads = {shape: lead for shape in shapes if (lead := compare(settings, shape, table))}
    db_benchmark_x.cache_clear()
    for title, group in ("db-benchmark", QUESTIONS), ("Further keys", FURTHER):
        if chosen := {shape.name: leads[shape] for shape in group if shape in leads}:
            report.paragraph(f"{title}: {report.summary(chosen)} The rows agree with both peers'.")


def median_time(join: Callable[[], object]) -> float:
    runs = max(int(SMALLER_SECONDS / timeit.timeit(join, number=1)), 5)
    return statistics.median(timeit.repeat(join, number=1, repeat=runs))


def compare_smaller(settings: Settings, shape: Shape, rows: int) -> str:
    import tenon

    left, right = tables(settings, shape, rows)
    on = None if shape.how == "cross" else shape.on
    query = f"select l.*, r.v2 from l join r using ({on})"

    def ours() -> pl.DataFrame:
        if shape.form == "sql":
            return tenon.sql(query, l=left, r=right).to_polars()
        if shape.form == "as-of":
            return tenon.join(left, right, on=shape.by, asof=on, how=shape.how).to_polars()
        return tenon.join(left, right, on=on, how=shape.how).to_polars()

    def theirs() -> pl.DataFrame:
        if shape.form == "sql":
            return pl.SQLContext(l=left, r=right).execute(query, eager=True)
        if shape.form == "as-of":
            return left.join_asof(
                right, on=on, by=shape.by, coalesce=False, check_sortedness=not shape.by
            )
        return left.join(right, on=on, how=shape.how)

    if settings.peers and digest(ours()) != digest(theirs()):
        raise BenchError(f"{shape.name}: Polars gives other rows")
    seconds = median_time(ours)
    lead = median_time(theirs) / seconds if settings.peers else None
    return f"{report.milliseconds(seconds)} ({report.ratio(lead)})"


def compare_sizes(settings: Settings, shapes: Sequence[Shape]) -> None:
    report.paragraph("### Smaller tables")
    report.paragraph(
        "Smaller tables, and other kinds of join and key, by the rows of the left (of the result, in "
        "a cross join): tenon's median milliseconds from Polars frames to one by `to_polars()`, and "
        "its ratio to Polars. SQL is beside Polars' SQL. The rows agree."
    )
    table = report.Table("Shape", *(f"{int(rows * settings.size):<13,}" for rows in SMALLER_ROWS))
    for shape in shapes:
        table.row(shape.name, *(compare_smaller(settings, shape, rows) for rows in SMALLER_ROWS))
    db_benchmark_x.cache_clear()


def time_swapped(settings: Settings) -> None:
    """The small table is on the left, so keeping order means rearranging the large one."""
    import tenon

    right, left = tables(settings, SWAPPED)
    db_benchmark_x.cache_clear()
    report.paragraph("### The small table first")
    report.paragraph(f"{SWAPPED.name}: {left.height:,} rows joined to {right.height:,}.")
    table = report.Table("Row order", "tenon s", "Polars s", "Ratio")

    def compare_with(title: str, order: Literal["left_right", "none"]) -> None:
        ours, result = best_time(
            settings.runs,
            lambda: pl.DataFrame(tenon.join(left, right, on=SWAPPED.on, unordered=order == "none")),
        )
        if not settings.peers:
            table.row(title, report.seconds(ours), report.MISSING, report.MISSING)
            return
        theirs, expected = best_time(
            settings.runs, lambda: left.join(right, on=SWAPPED.on, maintain_order=order)
        )
        if not (digest(result) == digest(expected) if order == "none" else result.equals(expected)):
            raise BenchError(f"{SWAPPED.name}: Polars gives other rows")
        table.row(title, report.seconds(ours), report.seconds(theirs), report.ratio(theirs / ours))

    compare_with("kept", "left_right")
    compare_with("any", "none")


def time_tiny(settings: Settings) -> None:
    import tenon

    def median_microseconds(join: Callable[[], pl.DataFrame | pa.Table]) -> str:
        if len(join()) != TINY_ROWS:
            raise BenchError(f"{TINY.name}: rows are missing")
        seconds = statistics.median(timeit.repeat(join, number=1, repeat=TINY_RUNS))
        return f"{seconds * 1e6:.0f} µs"

    frame = rows_of(TINY_ROWS).select(id=pl.col("row").shuffle(settings.seed))
    left = frame.with_columns(v1=pl.col("id") / 7)
    right = frame.sort("id").with_columns(name=pl.format("name {}", "id"))
    arrow = left.to_arrow(), right.to_arrow()
    joins: dict[str, Callable[[], pl.DataFrame | pa.Table]] = {
        "tenon on pyarrow tables": lambda: pa.table(tenon.join(*arrow, on="id")),
        "tenon on Polars frames": lambda: pl.DataFrame(tenon.join(left, right, on="id")),
    }
    if settings.peers:
        joins["Polars"] = lambda: left.join(right, on="id")
    figures = ", ".join(f"{name} {median_microseconds(join)}" for name, join in joins.items())
    report.paragraph(f"{TINY_ROWS} x {TINY_ROWS} rows: {figures} (medians of {TINY_RUNS}).")


def run(settings: Settings, shapes: Sequence[Shape]) -> None:
    report.paragraph("## Frames")
    if large := [shape for shape in shapes if shape in QUESTIONS + FURTHER]:
        compare_all(settings, large)
    if smaller := [shape for shape in shapes if shape in QUESTIONS + KINDS]:
        compare_sizes(settings, smaller)
    if SWAPPED in shapes:
        time_swapped(settings)
    if TINY in shapes:
        time_tiny(settings)
