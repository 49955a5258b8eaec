"""The parquet suite: Parquet files to a Parquet file, beside DuckDB and Polars."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from bench import check, contenders, report, shapes
from bench.process import BenchError, best
from bench.query import Query
from bench.settings import Settings
from bench.shapes import Shape
from bench.suites.speed import PEERS

NAMES = ("small-left", "fact-dim", "large-text", "wide-quoted", "skewed", "tiny")
SHAPES = [shape for shape in shapes.SPEED if shape.name in NAMES]
LEAST_MEMORY_MIB = 128


def as_parquet(text: Path) -> Path:
    path = text.with_suffix(".parquet")
    if not path.exists():
        partial = text.with_suffix(".partial")
        pl.scan_csv(text, try_parse_dates=True).sink_parquet(partial, compression="snappy")
        partial.rename(path)
    return path


def compare(settings: Settings, shape: Shape, table: report.Table) -> float | None:
    """Print the shape's row. Returns how many times faster tenon is than the faster peer."""
    join = shape.prepare(settings)
    join = replace(join, left=as_parquet(join.left), right=as_parquet(join.right))
    runs = [contenders.tenon(settings, join)]
    sizes = [settings.output.stat().st_size]
    rows = check.read_rows(settings.output)

    least = contenders.tenon(replace(settings, runs=1), join, "--memory", f"{LEAST_MEMORY_MIB}M")
    check.expect_rows(settings.output, rows, f"{shape.name}, least memory")
    if least.peak_bytes > LEAST_MEMORY_MIB << 20:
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


def run(settings: Settings, chosen: Sequence[Shape]) -> None:
    report.paragraph("## Parquet")
    report.paragraph(
        "The speed suite's joins on typed columns, with Snappy in and out. tenon is timed as a whole "
        "process, which loads Arrow's libraries, and keeps row order. The peers are timed without "
        "start-up and without keeping order. The ratio is to the faster peer. The last columns are "
        f"for tenon with --memory {LEAST_MEMORY_MIB}M, where it writes the same rows."
    )
    names = ("tenon", *PEERS)
    times, sizes = ([f"{name} {unit}" for name in names] for unit in ("s", "MB"))
    table = report.Table("Shape", *times, "Ratio", *sizes, "Least s", "Least MiB")
    settings = replace(settings, extension="parquet")
    leads = {shape.name: lead for shape in chosen if (lead := compare(settings, shape, table))}
    leads.pop(shapes.TINY.name, None)
    if leads:
        report.paragraph(
            f"{report.summary(leads)} That leaves out tiny, which times the loading of Arrow. "
            "The rows agree with both peers'."
        )
