"""The parquet suite: Parquet files to a Parquet file, beside DuckDB and Polars."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import polars as pl

from bench import check, contenders, report, shapes
from bench.inputs import tables, typed
from bench.join import Join
from bench.process import BenchError, best
from bench.query import AnyQuery, Query, connect_duckdb, literal, sink
from bench.settings import Settings
from bench.shapes import Shape
from bench.suites.speed import PEERS

NAMES = ("small-left", "fact-dim", "large-text", "wide-quoted", "skewed", "tiny")
KEY = ("customer_id",)
SOME_ROWS = Shape("100k-rows", typed.SOME_ORDERS, typed.SOME_CUSTOMERS, KEY)
GROUPED = replace(shapes.FACT_DIM, name="grouped")
WIDE = Shape("300-columns", typed.SURVEYS, tables.CUSTOMERS, KEY)
SHAPES = [
    WIDE,
    Shape("mixed-types", typed.INVOICES, tables.CUSTOMERS, KEY),
    Shape("few-match", tables.ORDERS, typed.FEW_CUSTOMERS, KEY),
    *(shape for shape in shapes.SPEED if shape.name in NAMES),
    SOME_ROWS,
    GROUPED,
]
CALLS = {shapes.TINY.name: 30, SOME_ROWS.name: 10, GROUPED.name: 4}  # of those timed from Python
LEAST_MEMORY_MIB = 128
WIDE_MEMORY_MIB = 256  # a page of each column must fit, and Polars writes long pages

GROUPING = """
    SELECT city, segment, count(*) AS orders, sum(quantity)::bigint AS items, max(amount) AS largest
    FROM {} AS o JOIN {} AS c USING (customer_id) GROUP BY city, segment"""


@dataclass(frozen=True)
class PythonJoin:
    join: Join
    output: Path

    def prepare(self) -> Callable[[], object]:
        import tenon

        join = self.join
        return lambda: tenon.join(join.left, join.right, on=join.on, output=self.output)


@dataclass(frozen=True)
class Grouping:
    contender: str
    join: Join
    output: Path

    def prepare(self) -> Callable[[], object]:
        text = GROUPING.format(literal(self.join.left), literal(self.join.right))
        if self.contender == "Polars":
            return self.in_polars
        if self.contender == "DuckDB":
            connection = connect_duckdb()
            return lambda: connection.execute(f"COPY ({text}) TO {literal(self.output)}")
        import tenon

        return lambda: tenon.sql(text, output=self.output)

    def in_polars(self) -> None:
        rows = pl.scan_parquet(self.join.left).join(pl.scan_parquet(self.join.right), on=KEY)
        groups = rows.group_by("city", "segment").agg(
            orders=pl.len(), items=pl.sum("quantity"), largest=pl.max("amount")
        )
        sink(groups, self.output)


@dataclass(frozen=True)
class Afresh:
    """To replace a file, the file system would first write the new one out."""

    query: AnyQuery
    output: Path

    def prepare(self) -> Callable[[], object]:
        work = self.query.prepare()

        def run() -> None:
            self.output.unlink(missing_ok=True)
            work()

        return run


def as_parquet(text: Path) -> Path:
    path = text.with_suffix(".parquet")
    if not path.exists():
        partial = text.with_suffix(".partial")
        pl.scan_csv(text, try_parse_dates=True).sink_parquet(partial, compression="snappy")
        partial.rename(path)
    return path


def prepare(settings: Settings, shape: Shape) -> Join:
    join = shape.prepare(settings)
    return replace(join, left=as_parquet(join.left), right=as_parquet(join.right))


def compare(settings: Settings, shape: Shape, table: report.Table) -> float | None:
    """Print the shape's row. Returns how many times faster tenon is than the faster peer."""
    join = prepare(settings, shape)
    runs = [contenders.tenon(settings, join)]
    sizes = [settings.output.stat().st_size]
    rows = check.read_rows(settings.output)

    written = check.hash_bytes(settings.output)
    budget = WIDE_MEMORY_MIB if shape is WIDE else LEAST_MEMORY_MIB
    least = contenders.tenon(replace(settings, runs=1), join, "--memory", f"{budget}M")
    check.expect_bytes(settings.output, written, f"{shape.name}, least memory")
    if least.peak_bytes > budget << 20:
        raise BenchError(f"{shape.name}: took {report.mebibytes(least.peak_bytes)} MiB")

    for name in PEERS if settings.peers else ():
        query = Query(name, join, settings.output, all_text=False, memory_limit=None)
        runs.append(
            best(contenders.without_start_up(settings, name, query) for _ in range(settings.runs))
        )
        sizes.append(settings.output.stat().st_size)
        check.expect_rows(settings.output, rows, f"{shape.name}, {name}")

    absent = [report.MISSING] * (1 + len(PEERS) - len(runs))
    lead = report.lead(runs[0].seconds, [run.seconds for run in runs[1:]])
    table.row(
        shape.name,
        *(report.seconds(run.seconds) for run in runs),
        *absent,
        report.ratio(lead),
        *map(report.megabytes, sizes),
        *absent,
        report.seconds(least.seconds),
        report.mebibytes(least.peak_bytes),
    )
    return lead


def compare_calls(settings: Settings, shape: Shape, table: report.Table) -> None:
    join = prepare(settings, shape)
    output = settings.output

    def query_of(name: str) -> AnyQuery:
        if shape is GROUPED:
            return Grouping(name, join, output)
        peer = next((peer for peer in PEERS if peer == name), None)
        return Query(peer, join, output, False, None) if peer else PythonJoin(join, output)

    firsts, laters, rows = [], [], None
    for name in ("tenon", *(PEERS if settings.peers else ())):
        query = Afresh(query_of(name), output)
        first, *later = contenders.repeated(settings, name, query, CALLS[shape.name])
        firsts.append(first.seconds)
        laters.append(median(run.seconds for run in later))
        rows = rows or check.read_rows(output)
        check.expect_rows(output, rows, f"{shape.name}, {name}")
    for calls, (own, *peers) in (("first", firsts), ("later", laters)):
        table.row(
            f"{shape.name}, {calls}",
            *map(report.milliseconds, (own, *peers)),
            *[report.MISSING] * (len(PEERS) - len(peers)),
            report.ratio(report.lead(own, peers)),
        )


def run_commands(settings: Settings, chosen: Sequence[Shape]) -> None:
    report.paragraph(
        "Joins on typed columns, with Snappy in and out. tenon is timed as a whole "
        "process, which loads Arrow's libraries, and keeps row order. The peers are timed without "
        "start-up and without keeping order. The ratio is to the faster peer. The last columns are "
        f"for tenon with --memory {LEAST_MEMORY_MIB}M ({WIDE_MEMORY_MIB}M for {WIDE.name}), where it "
        "writes the same bytes."
    )
    names = ("tenon", *PEERS)
    times, sizes = ([f"{name} {unit}" for name in names] for unit in ("s", "MB"))
    table = report.Table("Shape", *times, "Ratio", *sizes, "Least s", "Least MiB")
    leads = {shape.name: lead for shape in chosen if (lead := compare(settings, shape, table))}
    leads.pop(shapes.TINY.name, None)
    if leads:
        report.paragraph(
            f"{report.summary(leads)} That leaves out tiny, which times the loading of Arrow. "
            "The rows agree with both peers'."
        )


def run_calls(settings: Settings, chosen: Sequence[Shape]) -> None:
    report.paragraph("### From Python")
    report.paragraph(
        "Each library's first call in a process that has imported it, and the median of its later "
        "calls. tenon's first call loads Arrow's libraries. grouped is fact-dim with a GROUP BY. "
        "The rows agree."
    )
    table = report.Table("Shape", *(f"{name} ms" for name in ("tenon", *PEERS)), "Ratio")
    for shape in chosen:
        compare_calls(settings, shape, table)


def run(settings: Settings, chosen: Sequence[Shape]) -> None:
    report.paragraph("## Parquet")
    settings = replace(settings, extension="parquet")
    if commands := [shape for shape in chosen if shape is not GROUPED]:
        run_commands(settings, commands)
    if calls := [shape for shape in chosen if shape.name in CALLS]:
        run_calls(settings, calls)
