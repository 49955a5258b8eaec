"""The speed suite: CSV file to CSV file, beside DuckDB and Polars."""

from collections.abc import Sequence
from dataclasses import replace

from bench import check, contenders, floor, report
from bench.process import Run
from bench.query import Peer
from bench.settings import Settings
from bench.shapes import TINY, Shape

PEERS: tuple[Peer, ...] = ("DuckDB", "Polars")
TINY_RUNS = 500


def compare(settings: Settings, shape: Shape, table: report.Table) -> float | None:
    """Print the shape's rows. Returns how many times faster tenon is than the faster peer."""
    join = shape.prepare(settings)
    floor.read_inputs(join)
    counted = contenders.tenon(settings, join, *(["--unordered"] if shape.unordered else []))
    output_bytes = settings.output.stat().st_size
    rows = check.read_rows(settings.output)
    peers = [contenders.peer(settings, join, name, rows) for name in PEERS if settings.peers]
    floor_seconds = floor.seconds(settings, join, output_bytes)
    absent = [report.MISSING] * (len(PEERS) - len(peers))

    def show(name: str, tenon: Run) -> float | None:
        lead = report.lead(tenon.seconds, [peer.seconds for peer in peers])
        table.row(
            name,
            report.megabytes(join.input_bytes),
            report.megabytes(output_bytes),
            *(report.seconds(run.seconds) for run in (tenon, *peers)),
            *absent,
            report.ratio(lead),
            report.seconds(floor_seconds),
            *(report.mebibytes(run.peak_bytes) for run in (tenon, *peers)),
            *absent,
        )
        return lead

    if not shape.unordered:
        return show(shape.name, counted)
    lead = show(f"{shape.name}, unordered", counted)
    ordered = contenders.tenon(settings, join)
    check.expect_rows(settings.output, rows, f"{shape.name}, ordered")
    show(f"({shape.name}, ordered)", ordered)
    return lead


def compare_all(settings: Settings, shapes: Sequence[Shape]) -> None:
    report.paragraph(
        "tenon is timed as a whole process. The peers are timed without start-up and without "
        "keeping order, with the faster of inferred types and all text. The ratio is to the faster "
        "peer; a row in brackets is not counted. The floor is one thread reading the inputs and "
        "writing as many bytes as the result."
    )
    names = ("tenon", *PEERS)
    times, peaks = ([f"{name} {unit}" for name in names] for unit in ("s", "MiB"))
    table = report.Table("Shape", "In MB", "Out MB", *times, "Ratio", "Floor s", *peaks)
    leads = {shape.name: lead for shape in shapes if (lead := compare(settings, shape, table))}
    if leads:
        report.paragraph(f"{report.summary(leads)} The rows agree with both peers'.")


def time_tiny(settings: Settings) -> None:
    join = TINY.prepare(replace(settings, size=1))
    seconds = contenders.tenon_median_seconds(settings, join, TINY_RUNS)
    report.paragraph(
        f"{TINY.left.rows:,} x {TINY.right.rows} rows, whole process: "
        f"{seconds * 1000:.2f} ms (median of {TINY_RUNS})."
    )


def run(settings: Settings, shapes: Sequence[Shape]) -> None:
    report.paragraph("## Speed")
    if large := [shape for shape in shapes if shape is not TINY]:
        compare_all(settings, large)
    if TINY in shapes:
        time_tiny(settings)
