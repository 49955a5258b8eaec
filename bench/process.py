"""Measure the time and peak resident memory of a command."""

import os
import subprocess
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.settings import Settings

# A child of Python starts with Python's own high-water mark; a child of this small program does not.
GNU_TIME = Path("/usr/bin/time")


class BenchError(Exception):
    """A result that must not pass unnoticed."""


class CommandError(BenchError):
    """A command ended with a non-zero status."""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int


def best(runs: Iterable[Run]) -> Run:
    """The shortest time, with the highest peak."""
    done = list(runs)
    return Run(min(run.seconds for run in done), max(run.peak_bytes for run in done))


def settle(output: Path) -> None:
    """Remove the last result and flush dirty pages, so that the next run pays for neither."""
    output.unlink(missing_ok=True)
    os.sync()


def measure(
    settings: Settings, name: str, command: Sequence[str], stdin: bytes = b""
) -> tuple[Run, bytes]:
    """Run a command that writes `settings.output`. Also returns its standard output."""
    peak = settings.scratch / "peak"
    wrapped = [str(GNU_TIME), "--format=%M", f"--output={peak}", *command]
    environment = os.environ | {"TMPDIR": str(settings.scratch)}
    if settings.polars_threads:
        environment["POLARS_MAX_THREADS"] = str(settings.polars_threads)
    settle(settings.output)
    start = time.perf_counter()
    done = subprocess.run(wrapped, input=stdin, capture_output=True, env=environment, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        message = done.stderr.decode(errors="replace").strip()
        raise CommandError(f"{name}: status {done.returncode}: {message}")
    return Run(seconds, int(peak.read_text()) * 1024), done.stdout


def bare_seconds(command: list[str]) -> float:
    """The time from spawn to exit, with no wrapper between: for runs of milliseconds."""
    environment = dict(os.environb)
    silence = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    _, status = os.waitpid(
        os.posix_spawn(command[0], command, environment, file_actions=silence), 0
    )
    seconds = time.perf_counter() - start
    if status != 0:
        raise CommandError(f"{' '.join(command)}: status {os.waitstatus_to_exitcode(status)}")
    return seconds
