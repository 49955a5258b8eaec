"""The reading suite: one join whose large input comes in each form, beside DuckDB and Polars."""

import gzip
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench import check, contenders, report, shapes
from bench.join import PLAIN, Reading
from bench.query import Peer
from bench.settings import Settings
from bench.suites.speed import PEERS

SIZE = 0.25  # of the speed suite's inputs


def as_gzip(text: bytes, path: Path) -> None:
    path.write_bytes(gzip.compress(text, 6))


def as_zstd(text: bytes, path: Path) -> None:
    subprocess.run(["zstd", "-q", "-o", path], input=text, check=True)


def as_parts(
    count: int, suffix: str, pack: Callable[[bytes], bytes]
) -> Callable[[bytes, Path], None]:
    def write(text: bytes, path: Path) -> None:
        header, *rows = text.splitlines(keepends=True)
        path.mkdir()
        for part in range(count):
            own = rows[len(rows) * part // count : len(rows) * (part + 1) // count]
            (path / f"{part:04}{suffix}").write_bytes(pack(b"".join([header, *own])))

    return write


def as_latin1(text: bytes, path: Path) -> None:
    """Each row gets a word with an accent."""
    header, _, rows = text.partition(b"\n")
    path.write_bytes(header + b",note\n" + rows.replace(b"\n", ",payé\n".encode("latin-1")))


def changing(every: int, change: Callable[[bytes], bytes]) -> Callable[[bytes, Path], None]:
    def write(text: bytes, path: Path) -> None:
        lines = text.splitlines()
        lines[every::every] = map(change, lines[every::every])
        path.write_bytes(b"\n".join([*lines, b""]))

    return write


@dataclass(frozen=True)
class Form:
    name: str
    suffix: str
    write: Callable[[bytes, Path], None]
    reading: Reading = PLAIN
    pattern: str = ""  # of its files, if it is a folder
    peers: tuple[Peer, ...] = PEERS


SHAPES = (
    Form("from-gzip", ".csv.gz", as_gzip),
    Form("from-zstd", ".csv.zst", as_zstd),
    Form("glob", "", as_parts(2000, ".csv", bytes), pattern="*.csv"),
    Form("gzip-glob", "", as_parts(50, ".csv.gz", gzip.compress), pattern="*.csv.gz"),
    Form(
        "latin1",
        ".csv",
        as_latin1,
        Reading(("--left-encoding", "latin1"), ", encoding = 'latin-1'", "latin1"),
    ),
    Form(
        "ragged",
        ".csv",
        changing(10, lambda row: row.rpartition(b",")[0]),
        Reading(("--left-ragged",), ", null_padding = true"),
    ),
    Form(
        "rejects",
        ".csv",
        changing(1000, lambda row: row + b",surplus"),
        Reading(("--left-rejects", "/dev/null"), ", store_rejects = true"),
        peers=("DuckDB",),
    ),
)


def prepare(settings: Settings, form: Form, source: Path) -> Path:
    """The input in this form, which is made if it is missing."""
    path = source.with_name(f"{source.stem}-{form.name}{form.suffix}")
    if not path.exists():
        draft = settings.scratch / path.name
        form.write(source.read_bytes(), draft)
        draft.rename(path)
    return path / form.pattern


def compare(settings: Settings, form: Form, table: report.Table) -> float | None:
    """Print a row. Returns how many times faster tenon is than the faster peer."""
    plain = shapes.FACT_DIM.prepare(settings)
    left = prepare(settings, form, plain.left)
    join = replace(plain, name=form.name, left=left, left_reading=form.reading)
    seconds = contenders.tenon(settings, join).seconds
    rows = check.read_rows(settings.output)
    peers = {
        name: contenders.peer(settings, join, name, rows).seconds
        for name in form.peers
        if settings.peers
    }
    lead = report.lead(seconds, peers.values())
    table.row(
        form.name,
        report.seconds(seconds),
        *(report.seconds(peers[name]) if name in peers else report.MISSING for name in PEERS),
        report.ratio(lead),
    )
    return lead


def run(settings: Settings, forms: Sequence[Form]) -> None:
    settings = replace(settings, size=settings.size * SIZE)
    plain = shapes.FACT_DIM.prepare(settings)
    seconds = contenders.tenon(settings, plain).seconds
    report.paragraph("## Reading")
    report.paragraph(
        f"The fact-dim join, timed as in the speed suite. From {report.megabytes(plain.input_bytes)} MB "
        f"of plain text it takes tenon {report.seconds(seconds)} s. The glob has 2,000 files and "
        "the gzip-glob 50. One row in 10 is short in ragged, and one in 1,000 too long in rejects, "
        "which Polars cannot set aside."
    )
    table = report.Table("Left input", *(f"{name} s" for name in ("tenon", *PEERS)), "Ratio")
    leads = {form.name: lead for form in forms if (lead := compare(settings, form, table))}
    if leads:
        report.paragraph(f"{report.summary(leads)} The rows agree with the peers'.")
