"""The child process of a library: read a pickled query, and print the seconds of each of N runs.

Neither importing nor connecting is timed.
"""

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

    def prepare(self) -> Callable[[], object]:
        connection = connect_duckdb()
        for name, path in self.files.items():
            connection.execute(f"CREATE VIEW {name} AS FROM read_csv({literal(path)})")
        return lambda: connection.execute(f"COPY ({self.text}) TO {literal(self.output)}")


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


def connect_duckdb() -> "DuckDBPyConnection":
    import duckdb

    connection = duckdb.connect(config={"temp_directory": tempfile.mkdtemp()})
    connection.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
    return connection


def prepare_duckdb(query: Query) -> Callable[[], object]:
    connection = connect_duckdb()
    if query.memory_limit:
        connection.execute(f"SET memory_limit = '{query.memory_limit}'")
    join = query.join
    left, right = (
        literal(path)
        if path.suffix == ".parquet"
        else f"read_csv({literal(path)}, header = true, all_varchar = {query.all_text}{more})"
        for path, more in ((join.left, join.left_reading.duckdb_arguments), (join.right, ""))
    )
    rows = f"SELECT * FROM {left} l {join.kind} JOIN {right} r USING ({', '.join(join.on)})"
    output = query.output
    text = f"csv, DELIMITER '{delimiter_of(output)}'"
    form = {".jsonl": "json", ".parquet": "parquet"}.get(output.suffix, text)
    return lambda: connection.execute(f"COPY ({rows}) TO {literal(output)} (FORMAT {form})")


def prepare_polars(query: Query) -> Callable[[], object]:
    import polars as pl

    def run() -> None:
        join = query.join
        left, right = (
            pl.scan_parquet(path)
            if path.suffix == ".parquet"
            else pl.scan_csv(path, infer_schema=not query.all_text)
            for path in (join.left, join.right)
        )
        if encoding := join.left_reading.polars_encoding:  # which a scan cannot convert
            left = pl.read_csv(join.left, infer_schema=not query.all_text, encoding=encoding).lazy()
        rows = left.join(right, on=join.on, how=join.kind, coalesce=True, maintain_order="none")
        sink(rows, query.output)

    return run


def sink(rows: "LazyFrame", output: Path) -> None:
    if output.suffix == ".jsonl":
        rows.sink_ndjson(output, maintain_order=False, engine="streaming")
        return
    if output.suffix == ".parquet":
        rows.sink_parquet(output, compression="snappy", maintain_order=False, engine="streaming")
        return
    compression = COMPRESSIONS.get(output.suffix)
    rows.sink_csv(
        output,
        separator=delimiter_of(output),
        compression=compression or "uncompressed",
        compression_level=1 if compression else None,
        maintain_order=False,
        engine="streaming",
    )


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
