"""Print Markdown, a row as soon as it is measured."""

import os
import platform
import subprocess
from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

from bench.settings import Settings

MISSING = "-"

_lines: list[str] = []


def write(line: str) -> None:
    _lines.append(line)
    print(line, flush=True)


def text() -> str:
    """All that has been written."""
    return "".join(f"{line}\n" for line in _lines)


class Table:
    """The first column is a name, and the others are figures."""

    def __init__(self, *headings: str) -> None:
        self._widths = [20, *(max(7, len(heading)) for heading in headings[1:])]
        write("")
        self.row(*headings)
        self.row("-" * self._widths[0], *("-" * (width - 1) + ":" for width in self._widths[1:]))

    def row(self, name: str, *figures: str) -> None:
        padded = (cell.rjust(width) for cell, width in zip(figures, self._widths[1:], strict=True))
        write(f"| {' | '.join([name.ljust(self._widths[0]), *padded])} |")


def paragraph(text: str) -> None:
    write(f"\n{text}")


def seconds(value: float) -> str:
    return f"{value:.3f}"


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.{2 if seconds < 0.1 else 0}f}"


def lead(own: float, peers: Collection[float]) -> float | None:
    """How many times as fast as the faster peer; None if no peer ran."""
    return min(peers) / own if peers else None


def ratio(value: float | None) -> str:
    return MISSING if value is None else f"{value:.2f}x"


def summary(leads: dict[str, float]) -> str:
    worst = min(leads, key=leads.__getitem__)
    mean = geometric_mean(leads.values())
    return f"Geometric mean {ratio(mean)}, minimum {ratio(leads[worst])} ({worst})."


def megabytes(count: int) -> str:
    return f"{count / 1e6:.0f}"


def mebibytes(count: int) -> str:
    return f"{count / 2**20:.1f}"


def processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def program_version(program: str | Path) -> str:
    done = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    return done.stdout.partition("\n")[0]


def preamble(settings: Settings) -> None:
    cores = len(os.sched_getaffinity(0))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    write(
        "# Benchmarks\n\n"
        f"- {processor()}, {cores} cores, {memory:.0f} GiB, Linux {platform.release()}\n"
        f"- {program_version(settings.tenon)}, DuckDB {version('duckdb')}, "
        f"Polars {version('polars')}, {program_version('sort')}\n"
        f"- Seed {settings.seed}, size {settings.size:g}. Times are the best of {settings.runs}, "
        "with the inputs in the page cache; memory is the highest peak resident size."
    )
