"""The sql suite: queries beside DuckDB, `tenon join` and PostgreSQL."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import check, contenders, report
from bench.inputs import warehouse
from bench.process import BenchError, measure
from bench.settings import Settings
from bench.shapes import FACT_DIM
from bench.suites import sql_features
from tests.command.postgres import postgres

HERE = Path(__file__).parent
OUTER_JOINS_SCRIPT = HERE.parents[1] / "examples/outer-joins.sql"
OUTER_JOINS_ROWS = 10_000_000


@dataclass(frozen=True)
class Shape:
    name: str


QUERIES = tuple(map(Shape, ("q3", "q5", "q7", "q8", "q9", "q10", "star")))  # in queries/
SELECT_ALL = Shape("select-all")
OUTER_JOINS = Shape("outer-joins")
FEATURES = Shape("features")
SHAPES = (*QUERIES, FEATURES, SELECT_ALL, OUTER_JOINS)


def prepare(settings: Settings, query: Shape) -> tuple[str, dict[str, Path]]:
    """The query's text, and the files of the tables that it names."""
    text = (HERE / f"queries/{query.name}.sql").read_text()
    words = re.findall(r"\w+", text)
    return text, {name: warehouse.file(settings, name) for name in warehouse.NAMES if name in words}


def compare(settings: Settings, query: Shape, table: report.Table) -> float | None:
    """Print the query's row. Returns how many times faster tenon is than DuckDB."""
    text, files = prepare(settings, query)
    tenon, duckdb = contenders.tenon_sql(settings, text, files), None
    if settings.peers:
        values = check.read_values(settings.output)
        duckdb = contenders.duckdb_sql(settings, text, files)
        check.expect_values(settings.output, values, f"{query.name}, DuckDB")
    lead = duckdb.seconds / tenon.seconds if duckdb else None
    table.row(
        query.name,
        report.megabytes(sum(path.stat().st_size for path in files.values())),
        report.seconds(tenon.seconds),
        report.seconds(duckdb.seconds) if duckdb else report.MISSING,
        report.ratio(lead) if lead else report.MISSING,
        report.mebibytes(tenon.peak_bytes),
        report.mebibytes(duckdb.peak_bytes) if duckdb else report.MISSING,
    )
    return lead


def compare_all(settings: Settings, queries: Sequence[Shape]) -> None:
    report.paragraph(
        "Queries shaped like TPC-H's, on CSV files. tenon is timed as a whole process and sums "
        "exact decimals. DuckDB is timed without start-up, infers types and sums doubles."
    )
    table = report.Table(
        "Query", "In MB", "tenon s", "DuckDB s", "Ratio", "tenon MiB", "DuckDB MiB"
    )
    if leads := {q.name: lead for q in queries if (lead := compare(settings, q, table))}:
        report.paragraph(f"{report.summary(leads)} The results agree to nine digits.")


def compare_with_join(settings: Settings) -> None:
    join = FACT_DIM.prepare(settings)
    text = f"select * from l join r using ({', '.join(join.on)})"
    selected = contenders.tenon_sql(settings, text, {"l": join.left, "r": join.right})
    rows = check.read_rows(settings.output, by_name=True)
    joined = contenders.tenon(settings, join)
    check.expect_rows(settings.output, rows, "tenon join", by_name=True)
    report.paragraph("### A plain join")
    table = report.Table(join.name, "s", "MiB")
    for name, done in (("tenon join", joined), ("select *", selected)):
        table.row(name, report.seconds(done.seconds), report.mebibytes(done.peak_bytes))


def execution_times(plans: str, statements: int) -> list[float]:
    """Each statement's best time in milliseconds, from plans that repeat the statements in turn."""
    times = [float(ms) for ms in re.findall(r"Execution Time: ([\d.]+) ms", plans)]
    if len(times) < statements:
        raise BenchError(f"there is no Execution Time in:\n{plans}")
    return [min(times[i::statements]) for i in range(statements)]


def compare_with_postgres(settings: Settings) -> None:
    rows = round(OUTER_JOINS_ROWS * settings.size)
    script = OUTER_JOINS_SCRIPT.read_text().replace(str(OUTER_JOINS_ROWS), str(rows))
    explains = re.findall(r"^explain .*\n", script, re.MULTILINE)
    script += "".join(explains) * (settings.runs - 1)
    _, plans = measure(settings, "tenon sql", [str(settings.tenon), "sql"], script.encode())
    ours = execution_times(plans.decode(), len(explains))
    theirs, version = None, ""
    if settings.peers:
        with postgres() as server:
            version = server.psql("show server_version").split()[0]
            theirs = execution_times(server.psql(script), len(explains))
    report.paragraph("### Beside PostgreSQL")
    report.paragraph(
        f"Execution Time under EXPLAIN (ANALYZE, TIMING) of 10,000 x {rows:,} rows in created "
        "tables. PostgreSQL has its default memory and workers, and no JIT."
    )
    table = report.Table("Outer join", "tenon ms", f"PostgreSQL {version} ms", "Ratio")
    for i, name in enumerate(("left", "full")):
        table.row(
            name,
            f"{ours[i]:.1f}",
            f"{theirs[i]:.1f}" if theirs else report.MISSING,
            report.ratio(theirs[i] / ours[i]) if theirs else report.MISSING,
        )


def run(settings: Settings, shapes: Sequence[Shape]) -> None:
    report.paragraph("## SQL")
    if queries := [shape for shape in shapes if shape in QUERIES]:
        compare_all(settings, queries)
    if FEATURES in shapes:
        sql_features.run(settings)
    if SELECT_ALL in shapes:
        compare_with_join(settings)
    if OUTER_JOINS in shapes:
        compare_with_postgres(settings)
