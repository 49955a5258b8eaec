"""The writing suite: a join of two CSV files, written in each format, beside DuckDB and Polars."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bench import check, contenders, floor, report, shapes
from bench.settings import Settings
from bench.suites.speed import PEERS

SIZE = 0.3  # of the speed suite's inputs, as the peers take long to compress


@dataclass(frozen=True)
class Writing:
    name: str
    join_of: str  # a shape of the speed suite
    extension: str


SHAPES = (
    Writing("jsonl", "fact-dim", "jsonl"),
    Writing("quoted-jsonl", "wide-quoted", "jsonl"),
    Writing("quoted-tsv", "wide-quoted", "tsv"),
    Writing("gzip", "fact-dim", "csv.gz"),
    Writing("zstd", "fact-dim", "csv.zst"),
)


def compare(settings: Settings, writing: Writing, table: report.Table) -> float | None:
    """Print a row. Returns how many times faster tenon is than the faster peer."""
    join = next(shape for shape in shapes.SPEED if shape.name == writing.join_of).prepare(settings)
    floor.read_inputs(join)
    times = [contenders.tenon(settings, join).seconds]
    sizes = [settings.output.stat().st_size]
    rows = check.read_rows(settings.output)
    for peer in PEERS if settings.peers else ():
        times.append(contenders.peer(settings, join, peer, rows).seconds)
        sizes.append(settings.output.stat().st_size)
    settings.output.unlink()
    lead = report.lead(times[0], times[1:])
    absent = [report.MISSING] * (1 + len(PEERS) - len(times))
    table.row(
        writing.name,
        report.megabytes(join.input_bytes),
        *map(report.seconds, times),
        *absent,
        report.ratio(lead),
        *map(report.megabytes, sizes),
        *absent,
    )
    return lead


def run(settings: Settings, writings: Sequence[Writing]) -> None:
    report.paragraph("## Writing")
    report.paragraph(
        "Timed as in the speed suite. Polars compresses at level 1, as tenon does; DuckDB has no "
        "level to set for text. The last columns are the sizes of the results."
    )
    times, sizes = ([f"{name} {unit}" for name in ("tenon", *PEERS)] for unit in ("s", "MB"))
    table = report.Table("Output", "In MB", *times, "Ratio", *sizes)
    leads = {}
    for writing in writings:
        own = replace(settings, size=settings.size * SIZE, extension=writing.extension)
        if lead := compare(own, writing, table):
            leads[writing.name] = lead
    if leads:
        report.paragraph(f"{report.summary(leads)} The rows agree with both peers'.")
