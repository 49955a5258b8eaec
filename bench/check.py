"""Compare results: as bytes, as rows in any order and with any quoting, or as values."""

import csv
import hashlib
import io
import math
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import polars as pl

from bench.process import BenchError


class Rows(NamedTuple):
    header: tuple[str, ...]
    length: int
    checksum: int


def tsv_as_csv(path: Path) -> bytes:
    """Polars cannot read a bare quote within a cell, which TSV allows."""
    text = io.StringIO()
    with path.open(newline="") as file:
        csv.writer(text).writerows(csv.reader(file, delimiter="\t"))
    return text.getvalue().encode()


def read_rows(path: Path, by_name: bool = False) -> Rows:
    """The checksum is the sum of one hash per row, over its cells read as text.

    `by_name` ignores the order of columns, since SQL dialects differ on the place of a key.
    """
    if path.suffix == ".jsonl":
        table = pl.scan_ndjson(path)
    elif path.suffix == ".parquet":
        table = pl.scan_parquet(path).cast(pl.String)
    else:
        table = pl.scan_csv(tsv_as_csv(path) if path.suffix == ".tsv" else path, infer_schema=False)
    names = sorted(table.collect_schema()) if by_name else list(table.collect_schema())
    row = pl.concat_str(pl.col(names).fill_null(""), separator="\x1f")
    totals = table.select(pl.len(), checksum=row.hash().cast(pl.Int128).sum())
    try:
        return Rows(tuple(names), *totals.collect(engine="streaming").row(0))
    except (OSError, pl.exceptions.PolarsError) as error:
        raise BenchError(f"the result is not readable: {error}") from error


def hash_bytes(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def expect_rows(path: Path, expected: Rows, who: str, by_name: bool = False) -> None:
    if (found := read_rows(path, by_name)) != expected:
        raise BenchError(f"{who}: the rows differ\n  tenon's: {expected}\n  these:   {found}")


def expect_bytes(path: Path, expected: str, who: str) -> None:
    if hash_bytes(path) != expected:
        raise BenchError(f"{who}: the bytes differ from those with the default options")


def read_values(path: Path) -> list[list[str]]:
    with path.open(newline="") as file:
        return list(csv.reader(file))


def agree(exact: str, rounded: str) -> bool:
    """A sum of millions of doubles is good to about ten digits."""
    try:
        return exact == rounded or math.isclose(float(exact), float(rounded), rel_tol=1e-9)
    except ValueError:
        return False


def expect_values(path: Path, expected: list[list[str]], who: str) -> None:
    for ours, theirs in zip_longest(expected, read_values(path), fillvalue=list[str]()):
        if len(ours) != len(theirs) or not all(map(agree, ours, theirs)):
            raise BenchError(f"{who}: a row differs\n  tenon's: {ours}\n  this:    {theirs}")
