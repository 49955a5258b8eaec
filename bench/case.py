"""A job that each contender is given in its own terms, and the peers' ways of doing it."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from bench import check, contenders
from bench.inputs.generate import Table
from bench.process import BenchError
from bench.query import Peer, connect_duckdb, duckdb_copy, duckdb_scan, polars_scan, polars_sink
from bench.settings import Settings

INPUT_NAMES = "abcd"


@dataclass(frozen=True)
class Case:
    name: str
    tables: tuple[Table, ...]
    arguments: str  # of tenon join
    sql: tuple[str, ...]  # over INPUT_NAMES: the result, then any unmatched rows
    frames: Callable[..., list[pl.LazyFrame]]  # likewise
    threads: int | None = None


@dataclass(frozen=True)
class Job:
    """A case with its files."""

    case: Case
    inputs: list[Path]
    outputs: list[Path]
    piped: Path | None = None  # if set, the input that is a named pipe carries this file
    by_name: bool = False  # the outputs' columns may be in any order

    @contextmanager
    def one_run(self) -> Iterator[None]:
        """A run starts without outputs, and has its pipe fed."""
        for path in self.outputs:
            path.unlink(missing_ok=True)
        if not self.piped:
            yield
            return
        pipe = next(path for path in self.inputs if path.is_fifo())
        with subprocess.Popen(["cp", self.piped, pipe]) as feeder:
            try:
                yield
            finally:
                feeder.kill()

    def read_back(self) -> object:
        """What every contender's outputs must agree in."""
        if "--count" in self.case.arguments:
            return int(self.outputs[0].read_text().split()[-1])
        return [check.read_rows(path, self.by_name) for path in self.outputs]

    def expect(self, expected: object, who: str) -> None:
        if (found := self.read_back()) != expected:
            raise BenchError(f"{self.case.name}, {who}: {found}, but tenon join has {expected}")


@dataclass(frozen=True)
class Call:
    """A job for a library, as its process is sent it."""

    job: Job
    make: Callable[[Job], Callable[[], object]]

    def prepare(self) -> Callable[[], object]:
        work = self.make(self.job)

        def run() -> None:
            with self.job.one_run():
                work()

        return run


def in_duckdb(job: Job, all_text: bool) -> Callable[[], object]:
    connection = connect_duckdb()
    if job.case.threads:
        connection.execute(f"SET threads = {job.case.threads}")
    inputs = ", ".join(
        f"{name} AS NOT MATERIALIZED (FROM {duckdb_scan(path, all_text)})"
        for name, path in zip(INPUT_NAMES, job.inputs, strict=False)
    )
    script = ";".join(
        duckdb_copy(f"WITH {inputs} FROM ({rows})", path)
        for rows, path in zip(job.case.sql, job.outputs, strict=True)
    )
    return lambda: connection.execute(script)


def in_polars(job: Job, all_text: bool) -> Callable[[], object]:
    assert job.case.threads in (None, pl.thread_pool_size())

    def run() -> None:
        results = job.case.frames(*(polars_scan(path, all_text) for path in job.inputs))
        sinks = [polars_sink(*pair) for pair in zip(results, job.outputs, strict=True)]
        pl.collect_all(sinks, engine="streaming")

    return run


def peer_call(job: Job, peer: Peer, all_text: bool) -> Call:
    make = {"DuckDB": in_duckdb, "Polars": in_polars}[peer]
    return Call(job, partial(make, all_text=all_text))


def peer_seconds(settings: Settings, job: Job, peer: Peer, expected: object) -> float:
    return contenders.faster_typing(
        settings, peer, partial(peer_call, job, peer), lambda: job.expect(expected, peer)
    ).seconds
