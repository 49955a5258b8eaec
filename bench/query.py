"""The child process of a library: read a pickled query, and print the seconds of each of N runs.

Neither importing nor connecting is timed.
"""

import importlib
import pickle
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from bench.join import Join

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection
    from polars import LazyFrame

type Peer = Literal["DuckDB", "Polars"]

COMPRESSIONS: dict[str, Literal["gzip", "zstd"]] = {".gz": "gzip", ".zst": "zstd"}


@dataclass(frozen=True)
class Query:
    peer: Peer
    join: Join
    output: Path
    all_text: bool
    memory_limit: str | None  # DuckDB only

    def prepare(self) -> Callable[[], object]:
        return {"DuckDB": prepare_duckdb, "Polars": prepare_polars}[self.peer](self)


@dataclass(frozen=True)
class SqlQuery:
    """For DuckDB, which infers the files' types."""

    text: str
    files: dict[str, Path]
    output: Path
    memory_limit: str | None = None

    def prepare(self) -> Callable[[], object]:
        connection = connect_duckdb(self.memory_limit)
        for name, path in self.files.items():
            connection.execute(f"CREATE VIEW {name} AS FROM read_csv({literal(path)})")
        return lambda: connection.execute(duckdb_copy(self.text, self.output))


@dataclass(frozen=True)
class FrameQuery:
    """For Polars."""

    rows: "LazyFrame"
    output: Path

    def prepare(self) -> Callable[[], object]:
        return lambda: sink(self.rows, self.output)


class AnyQuery(Protocol):
    def prepare(self) -> Callable[[], object]:
        """Returns the work that is timed."""


def literal(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def delimiter_of(path: Path) -> str:
    return "\t" if path.suffix == ".tsv" else ","


def connect_duckdb(memory_limit: str | None = None) -> "DuckDBPyConnection":
    import duckdb

    connection = duckdb.connect(config={"temp_directory": tempfile.mkdtemp()})
    connection.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
    if memory_limit:
        connection.execute(f"SET memory_limit = '{memory_limit}'")
    return connection


def duckdb_scan(path: Path, all_text: bool, more: str = "") -> str:
    if path.suffix == ".parquet":
        return literal(path)
    return f"read_csv({literal(path)}, header = true, all_varchar = {all_text}{more})"


def duckdb_copy(rows: str, output: Path) -> str:
    text = f"csv, DELIMITER '{delimiter_of(output)}'"
    form = {".jsonl": "json", ".parquet": "parquet"}.get(output.suffix, text)
    return f"COPY ({rows}) TO {literal(output)} (FORMAT {form})"


def prepare_duckdb(query: Query) -> Callable[[], object]:
    connection = connect_duckdb(query.memory_limit)
    join = query.join
    left = duckdb_scan(join.left, query.all_text, join.left_reading.duckdb_arguments)
    right = duckdb_scan(join.right, query.all_text)
    rows = f"SELECT * FROM {left} l {join.kind} JOIN {right} r USING ({', '.join(join.on)})"
    return lambda: connection.execute(duckdb_copy(rows, query.output))


def polars_scan(path: Path, all_text: bool, encoding: str | None = None) -> "LazyFrame":
    import polars as pl

    if path.suffix == ".parquet":
        return pl.scan_parquet(path)
    if encoding:  # which a scan cannot convert
        return pl.read_csv(path, infer_schema=not all_text, encoding=encoding).lazy()
    source = path.read_bytes() if path.is_fifo() else path  # nor can it read a pipe
    return pl.scan_csv(source, infer_schema=not all_text)


def polars_sink(rows: "LazyFrame", output: Path) -> "LazyFrame":
    if output.suffix == ".jsonl":
        return rows.sink_ndjson(output, maintain_order=False, lazy=True)
    if output.suffix == ".parquet":
        return rows.sink_parquet(output, compression="snappy", maintain_order=False, lazy=True)
    compression = COMPRESSIONS.get(output.suffix)
    return rows.sink_csv(
        output,
        separator=delimiter_of(output),
        compression=compression or "uncompressed",
        compression_level=1 if compression else None,
        maintain_order=False,
        lazy=True,
    )


def sink(rows: "LazyFrame", output: Path) -> None:
    polars_sink(rows, output).collect(engine="streaming")


def prepare_polars(query: Query) -> Callable[[], object]:
    importlib.import_module("polars")  # before the clock starts

    def run() -> None:
        join = query.join
        left = polars_scan(join.left, query.all_text, join.left_reading.polars_encoding)
        right = polars_scan(join.right, query.all_text)
        rows = left.join(right, on=join.on, how=join.kind, coalesce=True, maintain_order="none")
        sink(rows, query.output)

    return run


def main() -> None:
    query: AnyQuery = pickle.load(sys.stdin.buffer)
    run = query.prepare()
    for _ in range(int(sys.argv[1])):
        start = time.perf_counter()
        try:
            run()
        except Exception as error:  # noqa: BLE001 - the report shows the first line
            sys.exit(str(error).partition("\n")[0])
        print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
