"""A few keys in a large indexed file, beside a scan of it."""

from dataclasses import replace

from bench import check, contenders, floor, report
from bench.inputs.cells import Cells, scaled, text_keys
from bench.inputs.generate import Columns, Table
from bench.join import Join
from bench.settings import Settings

ROWS = 10_000_000
KEY_COUNTS = (100, 1)
INDEXED_RUNS = 200


def tickets(c: Cells) -> Columns:
    return {
        "ticket": text_keys(c.ids),
        "day": c.dates(),
        "name": c.names(),
        "summary": c.phrases(28),
    }


def prepare(settings: Settings, count: int) -> Join:
    """The number of keys is the same at any size."""
    rows = scaled(ROWS, settings.size)
    keys = Table(
        f"tickets-{count}-of-{rows}", count, lambda c: {"ticket": text_keys(c.references(rows))}
    )
    left = keys.file(replace(settings, size=1))
    right = Table("tickets", ROWS, tickets).file(settings)
    return Join(str(count), left, right, ("ticket",), "inner")


def compare(settings: Settings, join: Join, table: report.Table) -> None:
    floor.read_inputs(join)
    scan = contenders.tenon(settings, join, "--algorithm", "hash").seconds
    expected = check.hash_bytes(settings.output)
    indexed = contenders.tenon_median_seconds(settings, join, INDEXED_RUNS)
    check.expect_bytes(settings.output, expected, f"{join.name} keys, scanned")
    table.row(
        join.name, f"{indexed * 1000:.2f}", f"{scan * 1000:.0f}", report.ratio(scan / indexed)
    )


def run(settings: Settings) -> None:
    report.paragraph("### Index look-ups")
    joins = [prepare(settings, count) for count in KEY_COUNTS]
    file = joins[0].right
    command = [str(settings.tenon), "index", str(file), "--on", "ticket"]
    built = contenders.whole_process(replace(settings, runs=1), command)
    report.paragraph(
        f"Indexing {report.megabytes(file.stat().st_size)} MB takes {built.seconds:.1f} s and "
        f"{report.mebibytes(built.peak_bytes)} MiB. The planner is left to find the index; that "
        f"time is of the whole process, and the median of {INDEXED_RUNS}. The scan is a hash join."
    )
    table = report.Table("Keys", "Indexed ms", "Scan ms", "Gain")
    for join in joins:
        compare(settings, join, table)
