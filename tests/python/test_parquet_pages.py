"""Flat columns in every form that their pages can have, read and written, against pyarrow."""

import random
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import tenon

ROWS = 30_000


def mixed_table():
    rng = np.random.default_rng(3)
    ids = np.arange(ROWS)
    words = np.where(ids < ROWS // 2, rng.integers(0, 40, ROWS), ids)  # outgrow their dictionary
    columns = {
        "flag": pa.array(rng.random(ROWS) < 0.5),
        "small": pa.array(rng.integers(-9, 9, ROWS), pa.int16()),
        "runs": pa.array(ids // 700),
        "spread": pa.array(rng.integers(0, 2**23, ROWS)),
        "real": pa.array(rng.integers(0, 10**5, ROWS) / 100),
        "money": pa.array(rng.integers(-999, 999, ROWS), pa.int32()).cast(pa.decimal128(20, 2)),
        "word": pc.binary_repeat(pa.array(words).cast(pa.string()), pa.array(words % 23)),
        "one": pa.array(["same"] * ROWS),
    }
    holes = (rng.random(ROWS) < 0.3) | (ids // 4000 % 3 == 0)
    with_nulls = {f"{k}_or_null": pc.if_else(holes, None, v) for k, v in columns.items()}
    return pa.table({"k": rng.permutation(ROWS)} | columns | with_nulls)


def encoded(**encodings):
    pairs = [(name + end, way) for name, way in encodings.items() for end in ("", "_or_null")]
    return {"use_dictionary": False, "column_encoding": dict(pairs)}


def by_pyarrow(**layout):
    small = {"data_page_size": 3000, "write_batch_size": 301, "dictionary_pagesize_limit": 20_000}
    return lambda table: pq.write_table(table, "f.parquet", **small | layout)


def required(table):
    fields = [f.with_nullable("null" in f.name) for f in table.schema]
    by_pyarrow()(table.cast(pa.schema(fields)))


def by_duckdb(version):
    query = f"copy rows to 'f.parquet' (parquet_version {version})"
    return lambda table: duckdb.connect().register("rows", table).execute(query)


WRITERS = {
    "small pages": by_pyarrow(),
    "second version": by_pyarrow(data_page_version="2.0"),
    "zstd": by_pyarrow(compression="zstd", data_page_version="2.0"),
    "uncompressed": by_pyarrow(compression="none", use_dictionary=False),
    "deltas": by_pyarrow(**encoded(spread="DELTA_BINARY_PACKED", word="DELTA_BYTE_ARRAY")),
    "split": by_pyarrow(**encoded(real="BYTE_STREAM_SPLIT", word="DELTA_LENGTH_BYTE_ARRAY")),
    "required": required,
    "polars": lambda table: pl.from_arrow(table).write_parquet("f.parquet", compression="snappy"),
    "duckdb 1": by_duckdb("v1"),
    "duckdb 2": by_duckdb("v2"),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_all_rows_and_picked_ones(writer):
    WRITERS[writer](mixed_table())
    table = pq.read_table("f.parquet")
    for bound in (ROWS, ROWS // 15, ROWS // 40, 5):
        expected = table.filter(pc.field("k") < bound).to_pydict()
        assert pa.table(tenon.sql(f"select * from 'f.parquet' where k < {bound}")).to_pydict() == (
            expected
        )
    for key in ("word_or_null", "spread_or_null"):
        few = table.select([key]).take([7, 4001, 20_000, 20_001, 29_999]).drop_null()
        expected = table.filter(pc.is_in(table[key], few[key])).to_pydict()
        assert pa.table(tenon.join("f.parquet", few, on=key, how="semi")).to_pydict() == expected


@pytest.mark.parametrize("writer", ["small pages", "second version", "deltas", "split"])
def test_damage_without_checksums_gives_rows_or_an_error(writer):
    rng = random.Random(writer)
    WRITERS[writer](mixed_table().slice(3500, 2500))
    whole = Path("f.parquet").read_bytes()
    pages = len(whole) - pq.read_metadata("f.parquet").serialized_size - 8
    refused = 0
    for _ in range(150):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[rng.randrange(4, pages)] = rng.choice([0, 1, 127, 255, rng.randrange(256)])
        Path("f.parquet").write_bytes(damaged)
        query = f"select * from 'f.parquet' where k < {rng.choice([900, ROWS])}"
        try:
            pa.table(tenon.sql(query)).validate(full=True)
        except tenon.Error:
            refused += 1
    assert 0 < refused < 150


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_a_page_header_that_pyarrow_refuses_is_refused(command, version):
    table = pa.table({"v": [None if i % 7 == 0 else i // 9 for i in range(500)]})
    by_pyarrow(
        use_dictionary=False, write_statistics=False, data_page_size=None, data_page_version=version
    )(table)
    whole, refused = Path("f.parquet").read_bytes(), 0
    for place in range(4, 26):
        Path("f.parquet").write_bytes(
            whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]
        )
        try:
            pq.read_table("f.parquet")
        except (OSError, pa.ArrowException):
            assert "damaged" in command("sql", "table 'f.parquet'", status=1), place
            refused += 1
    assert refused > 5


@pytest.mark.parametrize("wrong", [99, 101])
def test_a_wrong_count_of_rows_drops_and_invents_none(command, wrong):
    """It is changed in turn in the header of each page, and wherever the footer has it."""
    table = pa.table({"v": [None if i % 2 else "v" for i in range(300)]})
    layout = {"max_rows_per_page": 100, "write_batch_size": 100, "data_page_size": None}
    by_pyarrow(compression="none", write_statistics=False, **layout)(table)
    whole, expected = Path("f.parquet").read_bytes(), command("sql", "table 'f.parquet'")

    def changed(count, to):
        old, new = (bytes([2 * n & 127 | 128, 2 * n >> 7]) for n in (count, to))
        places = [
            i for i in range(len(whole)) if whole[i - 1] in b"\x15\x16" and whole[i : i + 2] == old
        ]
        return [whole[:i] + new + whole[i + 2 :] for i in places]

    of_pages, (of_file, *of_group) = changed(100, wrong), changed(300, 200 + wrong)
    assert (len(of_pages), len(of_group)) == (3, 2)
    for damaged in of_pages + of_group:
        Path("f.parquet").write_bytes(damaged)
        assert "damaged" in command("sql", "table 'f.parquet'", status=1)
    Path("f.parquet").write_bytes(of_file)  # which nothing goes by
    assert command("sql", "table 'f.parquet'") == expected


def snappy_stream(rng, start, size):
    """Elements of every kind, which take `size` bytes, and what they unpack to."""
    packed, plain = bytearray([(len(start) - 1) << 2]) + start, bytearray(start)
    while (left := size - len(packed)) > 0:
        kind = rng.choice([0, 0, 1, 1, 2, 2, 2, 3 * (rng.random() < 0.1)]) if left > 400 else 0
        if kind == 0:
            most = rng.choice([3, 3, 16, 60, 200]) if left > 400 else 1
            data = rng.randbytes(rng.randint(1, most) + (left == 3))
            packed += bytes([(len(data) - 1) << 2] if len(data) <= 60 else [240, len(data) - 1])
            packed += data
            plain += data
            continue
        length = rng.randint(4, 11) if kind == 1 else rng.randint(1, rng.choice([16, 16, 64]))
        farthest = rng.choice([8, 70, 2**30, 2**30, 2**30])
        distance = rng.randint(1, min(len(plain), farthest, (0, 2047, 65535, 2**30)[kind]))
        if kind == 1:
            packed += bytes([1 | (length - 4) << 2 | distance >> 8 << 5, distance & 255])
        else:
            packed += bytes([kind | (length - 1) << 2]) + distance.to_bytes(2 * kind - 2, "little")
        for _ in range(length):
            plain.append(plain[-distance])
    return packed, plain


def file_of_one_value(value):
    schema = pa.schema([pa.field("v", pa.binary(), nullable=False)])
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table([[value]], schema), sink, use_dictionary=False, write_statistics=False)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize("seed", range(4))
def test_every_kind_of_snappy_element(seed):
    """The stream takes the place of one that is as long, both packed and unpacked."""
    rng = random.Random(seed)
    _, plain = snappy_stream(random.Random(seed), b"1234", 60_000)
    prefix = (len(plain) - 4).to_bytes(4, "little")
    packed, plain = snappy_stream(random.Random(seed), prefix, 60_000)
    noise = rng.randbytes(len(plain))
    models = (prefix + noise[:n].rjust(len(plain) - 4, b"\0") for n in range(40_000, 60_000))
    model = next(m for m in models if len(pa.compress(m, "snappy")) == 3 + len(packed))
    old = pa.compress(model, "snappy", asbytes=True)
    whole = file_of_one_value(model[4:])

    def read(stream):
        Path("f.parquet").write_bytes(whole.replace(old, old[:3] + stream))
        return pa.table(tenon.sql("table 'f.parquet'"))["v"][0].as_py()

    assert read(packed) == plain[4:]
    for _ in range(150):
        damaged = bytearray(packed)
        damaged[rng.randrange(5, rng.choice([300, len(packed)]))] = rng.randrange(256)
        try:
            found = read(damaged)
        except tenon.Error:
            with pytest.raises(OSError, match="(?i)snappy|size"):
                pq.read_table("f.parquet")
        else:
            assert found == pq.read_table("f.parquet")["v"][0].as_py()


def test_texts_give_the_same_bytes_whether_or_not_they_are_coded():
    """Those of a table in memory never are, and with little memory a coder soon gives up."""
    rng = np.random.default_rng(5)
    rows = np.arange(200_000)
    draws = {
        "few": rng.integers(0, 70, len(rows)),
        "drifting": rows // 4 + rng.integers(0, 3, len(rows)),
        "unique later": np.where(rows < 150_000, rows % 5, rows),
    }
    columns = {}
    for name, numbers in draws.items():
        digits = pa.array(numbers, mask=rng.random(len(rows)) < 0.1).cast(pa.string())
        columns[name] = pc.binary_repeat(digits, pa.array(numbers % 19))
    columns["bytes"] = pa.array([b"\xff", b"", b"\0", b"\0\0"]).take(rows // 7 % 4)
    columns["long"] = pa.array(["a", "b" * 70_000]).take((rows % 90_000 == 5_000).astype(int))
    table = pa.table(columns)
    tenon.sql("table t", t=table, output="held.parquet")
    assert pq.read_table("held.parquet") == table
    for has_dictionaries in (True, False):
        pq.write_table(table, "f.parquet", use_dictionary=has_dictionaries, row_group_size=45_000)
        for plan in ({"threads": 3}, {"memory": "128M"}):
            tenon.sql("table 'f.parquet'", output="out.parquet", **plan)
            assert Path("out.parquet").read_bytes() == Path("held.parquet").read_bytes()


def test_bounds_pass_over_nan():
    nan = float("nan")
    columns = {"first": [nan, 2, -1] * 9, "later": [2, nan, -1] * 9, "all": [nan] * 27}
    tenon.sql("table t", t=pa.table(columns), output="out.parquet")
    group = pq.read_metadata("out.parquet").row_group(0)
    found = [group.column(i).statistics for i in range(3)]
    assert [(s.min, s.max) for s in found] == [(-1, 2), (-1, 2), (None, None)]
