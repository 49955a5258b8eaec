"""Parquet through the command, against the files and readers of pyarrow, DuckDB and Polars."""

import datetime as dt
import os
import random
import resource
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

LEAST_MIB = 128
TIMED = ["/usr/bin/time", "--format=%M", "--output=peak"]
SANITIZED = bool(os.environ.get("TENON_SANITIZE"))

TYPED = pa.table(
    {
        "id": pa.array([1, 2, 3], pa.int32()),
        "int8": pa.array([-128, None, 127], pa.int8()),
        "uint64": pa.array([2**64 - 1, None, 0], pa.uint64()),
        "float": pa.array([0.1, None, float("inf")], pa.float32()),
        "bool": [True, None, False],
        "decimal": pa.array([Decimal("1.50"), None, Decimal("-0.01")], pa.decimal128(9, 2)),
        "wide": pa.array([Decimal(10**37), None, Decimal(-1)], pa.decimal128(38, 0)),
        "date": [dt.date(1, 1, 1), None, dt.date(9999, 12, 31)],
        "moment": pa.array([1, None, -1], pa.timestamp("ns", "Europe/Oslo")),
        "text": [" é ", None, ""],
        "large": pa.array(["a" * 100, None, ""], pa.large_string()),
        "view": pa.array(["a" * 100, None, ""], pa.string_view()),
        "binary": [b"\xff\0", None, b""],
        "category": pa.array(["b", None, "a"]).dictionary_encode(),
        "list": [[1, None], None, []],
        "struct": [{"a": 1, "b": ["x"]}, None, {"a": None, "b": None}],
    }
)


def facts(count, seed=1):
    rng = np.random.default_rng(seed)
    keys = rng.integers(0, 1000, count)
    text = pc.cast(pa.array(rng.integers(0, 10**15, count), mask=keys % 9 == 0), pa.string())
    return pa.table({"id": np.arange(count), "k": keys, "text": text})


@pytest.fixture
def dimension():
    table = pa.table({"k": np.arange(1000), "name": [f"name {k % 10}" for k in range(1000)]})
    pq.write_table(table, "d.parquet")
    return table


def test_types_come_out_as_they_went_in(command):
    pq.write_table(TYPED, "t.parquet")
    Path("l.csv").write_text("id\n1\n2\n3\n")
    expected = pq.read_table("t.parquet")
    command("join", "t.parquet", "l.csv", "--on=id", "-o", "probed.parquet")
    command("join", "t.parquet", "l.csv", "--on=id", "--build=left", "-o", "hashed.parquet")
    command("sql", "select * from 't.parquet' order by id", "-o", "sql.parquet")
    for name in "probed", "hashed", "sql":
        found = pq.read_table(f"{name}.parquet")
        assert found.schema == expected.schema
        assert found.drop("moment").to_pydict() == expected.drop("moment").to_pydict()
        assert found["moment"] == expected["moment"]


def test_csv_joins_with_parquet(command):
    pq.write_table(pa.table({"id": [7, 8], "day": [dt.date(2024, 2, 29), None]}), "r.parquet")
    Path("l.csv").write_text('id,note\n007,"a, b"\n8, c \n9,\n')
    arguments = ["join", "l.csv", "r.parquet", "--on=id", "--left"]
    assert command(*arguments) == 'id,note,day\n007,"a, b",2024-02-29\n8, c ,\n9,,\n'
    command(*arguments, "-o", "out.parquet")
    assert pq.read_table("out.parquet")["note"].to_pylist() == ["a, b", " c ", None]


def test_json_tells_an_empty_string_from_null(command):
    pq.write_table(pa.table({"id": [1, 2], "text": ["", None]}), "r.parquet")
    Path("l.csv").write_text('id,note\n1,""\n2,\n')
    lines = command("join", "l.csv", "r.parquet", "--on=id", "--format=jsonl").splitlines()
    assert lines == ['{"id":"1","note":null,"text":""}', '{"id":"2","note":null,"text":null}']


WRITERS = {
    "pyarrow": lambda t, path: pq.write_table(t, path, row_group_size=7000, compression="gzip"),
    "version 2": lambda t, path: pq.write_table(t, path, data_page_version="2.0"),
    "polars": lambda t, path: pl.DataFrame(t).write_parquet(path),
    "duckdb": lambda t, path: duckdb.from_arrow(t).write_parquet(path),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_other_writers_and_readers(command, dimension, write):
    table = facts(300_000)
    write(table, "f.parquet")
    command("join", "f.parquet", "d.parquet", "--on=k", "-o", "out.parquet")
    expected = pl.DataFrame(table.append_column("name", dimension["name"].take(table["k"])))
    assert pl.read_parquet("out.parquet").equals(expected)
    assert pl.DataFrame(duckdb.read_parquet("out.parquet")).equals(expected)
    assert pl.DataFrame(pq.read_table("out.parquet", page_checksum_verification=True)).equals(
        expected
    )


def test_statistics_describe_each_row_group(command):
    table = facts(300_000)
    pq.write_table(
        table.append_column("few", pc.utf8_slice_codeunits(table["text"], 0, 2)), "f.parquet"
    )
    command("sql", "select * from 'f.parquet' order by id", "-o", "out.parquet")
    file = pq.ParquetFile("out.parquet")
    assert file.num_row_groups == 3
    for group in range(3):
        for i, column in enumerate(file.read_row_group(group).columns):
            found = file.metadata.row_group(group).column(i).statistics
            assert {"min": found.min, "max": found.max} == pc.min_max(column).as_py()
            assert found.null_count == column.null_count
    assert file.read().drop("few") == table
    assert file.read()["few"] == pq.read_table("f.parquet")["few"]
    chunks = [file.metadata.row_group(0).column(i) for i in range(4)]
    assert [chunk.has_dictionary_page for chunk in chunks] == [False, True, False, True]


def columns_for_each_encoding(rng, count):
    for bits in (0, 1, 7, 12, 22, 23, 31, 54, 55, 63):
        values = rng.integers(-(2**bits), 2**bits, count)
        yield values
        yield rng.choice(values[:300], count)
        if bits < 32:
            yield values.astype(np.int32)
    yield np.iinfo(np.int64).max - np.arange(count)
    yield np.iinfo(np.int32).min + rng.integers(0, 3, count, np.int32)
    yield rng.random(count)
    yield rng.random(count) < 0.5
    yield np.full(count, True)
    for kind in (np.int8, np.uint8, np.int16, np.uint16):
        yield rng.integers(np.iinfo(kind).min, np.iinfo(kind).max, count, kind, endpoint=True)
    for digits in (9, 10, 18, 19):
        most = 10 ** min(digits, 18) - 1
        whole = pa.array(rng.integers(-most, most, count)).cast(pa.decimal128(19, 0))
        yield whole.view(pa.decimal128(digits, 2))
    yield rng.choice(np.array([-1.5, 0, np.inf], np.float32), count)
    texts = [("é\0" * 20)[: n % 41] + str(n % 997) * (n % 3) for n in rng.integers(0, 10**6, count)]
    for kind in (pa.string(), pa.large_binary()):
        yield pa.array(texts, kind)
        yield pa.array(texts, kind).take(rng.integers(0, min(count, 500), count))


@pytest.mark.parametrize("count", [1, 258, 40_001])
@pytest.mark.parametrize("nulls", ["none", "some", "first pages", "all"])
def test_each_encoding_is_read_back(command, count, nulls):
    rng = np.random.default_rng(count)
    rows = np.arange(count)
    gone = {"none": rows < 0, "some": rng.random(count) < 0.3, "first pages": rows < count * 0.9}
    kept = pa.array(rows, mask=gone.get(nulls, rows >= 0))
    columns = enumerate(columns_for_each_encoding(rng, count))
    table = pa.table({f"c{i}": pa.array(values).take(kept) for i, values in columns})
    pq.write_table(table, "f.parquet", data_page_size=5000, data_page_version="2.0")
    command("sql", "table 'f.parquet'", "-o", "once.parquet", "--memory=4G")
    command("sql", "table 'once.parquet'", "-o", "out.parquet", "--memory=4G")
    assert pq.read_table("out.parquet") == table
    assert pl.read_parquet("out.parquet").equals(pl.DataFrame(table))
    assert pl.DataFrame(duckdb.read_parquet("out.parquet")).equals(pl.DataFrame(table))
    for i, column in enumerate(table.columns):
        found = pq.read_metadata("out.parquet").row_group(0).column(i).statistics
        assert {"min": found.min, "max": found.max} == pc.min_max(column).as_py()
        assert found.null_count == column.null_count


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_text_in_other_encodings(command, encoding, compression):
    table = facts(30_000).sort_by("text")
    table = table.cast(table.schema.set(0, pa.field("id", pa.int64(), nullable=False)))
    options = {"column_encoding": {"text": encoding}, "compression": compression}
    pq.write_table(table, "f.parquet", use_dictionary=False, data_page_size=5000, **options)
    command("sql", "table 'f.parquet'", "-o", "out.parquet")
    assert pq.read_table("out.parquet").columns == table.columns


def test_the_same_bytes_from_every_plan(command, dimension):
    table = facts(150_000)
    table = table.append_column("long", pc.binary_repeat(table["text"], 20))
    table = table.append_column("category", table["k"].cast(pa.string()).dictionary_encode())
    pq.write_table(table, "f.parquet", row_group_size=11_111)
    plans = ["--threads=1", "--threads=5", "--build=left", "--algorithm=merge", "--work-mem=64K"]
    plans += [f"--memory={LEAST_MIB}M", "--memory=400M"]
    join = ["join", "f.parquet", "d.parquet", "--on=k", "-o", "out.parquet"]
    files = set()
    for plan in plans:
        command(*join, plan)
        files.add(hash(Path("out.parquet").read_bytes()))
    assert len(files) == 1
    assert pq.read_metadata("out.parquet").row_group(0).num_rows < 131_072  # cut by its bytes
    written = pq.read_table("out.parquet", columns=["category"])["category"]
    assert written.cast(pa.string()) == table["k"].cast(pa.string())


@pytest.mark.parametrize("ordered", [False, True])
def test_categories_of_several_row_groups_are_united(command, ordered):
    def piece(indices, entries):
        codes = pa.array(indices, pa.int8())
        return pa.table({"c": pa.DictionaryArray.from_arrays(codes, entries, ordered=ordered)})

    pieces = [piece([2, 0], ["z", "y", "x"]), piece([None] * 9000, ["v"]), piece([1], ["z", "w"])]
    with pq.ParquetWriter("f.parquet", pieces[0].schema) as writer:
        for one in pieces:
            writer.write_table(one)
    command("sql", "table 'f.parquet'", "-o", "out.parquet")
    written = pq.read_table("out.parquet")["c"].combine_chunks()
    assert written.to_pylist() == ["x", "z", *[None] * 9000, "w"]
    assert written.type.ordered == ordered
    assert written.dictionary.to_pylist() == list("zyxw" if ordered else "xzw")


def test_no_rows(command, dimension):
    command("join", "d.parquet", "d.parquet", "--on=k", "--anti", "-o", "none.parquet")
    assert pq.read_table("none.parquet") == dimension.slice(0, 0)
    assert command("join", "none.parquet", "d.parquet", "--on=k", "--semi") == "k,name\n"


def test_known_by_its_bytes_and_from_a_pipe(command, dimension):
    data = Path("d.parquet").rename("part-0").read_bytes()
    assert command("sql", "select sum(k) from 'part-0'") == "sum\n499500\n"
    assert command("sql", "select sum(k) from '-'", input=data) == "sum\n499500\n"
    Path("genes.csv").write_text("PAR1,PAR2\n1,2\n")
    assert command("sql", "select * from 'genes.csv'") == "PAR1,PAR2\n1,2\n"


def test_glob_matches_columns_by_name(command):
    pq.write_table(pa.table({"k": pa.array([1], pa.int32()), "v": ["a"]}), "p1.parquet")
    pq.write_table(pa.table({"k": pa.array([], pa.int32())}), "p2.parquet")
    pq.write_table(pa.table({"w": [0.5], "v": [None], "k": [2**40]}), "p3.parquet")
    pq.write_table(pa.table({"v": pa.array(["c"], pa.large_string())}), "p4.parquet")
    query = "select * from 'p*.parquet'"
    assert command("sql", query) == "k,v,w\n1,a,\n1099511627776,,0.5\n,c,\n"
    pq.write_table(pa.table({"k": ["text"]}), "p5.parquet")
    assert "p5.parquet: its columns do not go with" in command("sql", query, status=1)


def test_glob_of_more_files_than_can_be_open(command):
    for i in range(200):
        pq.write_table(pa.table({"k": [i]}), f"p{i:03}.parquet")

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    found = command("sql", "select k from 'p*.parquet'", "--threads=4", preexec_fn=limit)
    assert found.split() == ["k", *map(str, range(200))]


def test_only_the_needed_columns_are_read(command):
    pq.write_table(facts(5000), "f.parquet")
    chunk = pq.read_metadata("f.parquet").row_group(0).column(2)
    with open("f.parquet", "r+b") as file:
        file.seek(chunk.dictionary_page_offset)
        file.write(b"\xff" * chunk.total_compressed_size)
    assert command("sql", "select count(*), max(id) from 'f.parquet'") == "count,max\n5000,4999\n"
    assert command("sql", "select count(*) from 'f.parquet'") == "count\n5000\n"
    assert "f.parquet: this Parquet file is damaged" in command(
        "sql", "table 'f.parquet'", status=1
    )


def test_old_timestamps_beyond_the_range_of_nanoseconds(command):
    table = pa.table({"t": [dt.datetime(9999, 12, 31, 1, 2, 3)]})
    pq.write_table(table, "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert command("sql", "select * from 't.parquet'") == "t\n9999-12-31 01:02:03\n"


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: b"k,name\n1,a\n", "is not Parquet"),
        (lambda data: data[:-100], "is truncated"),
        (lambda data: data[:-8] + b"\xff\xff\xff\x7fPAR1", "is damaged"),
        (lambda data: data[:2000] + data[4000:], "is damaged"),
    ],
)
def test_damage_is_named_and_the_old_output_stays(command, dimension, damage, says):
    Path("bad.parquet").write_bytes(damage(Path("d.parquet").read_bytes()))
    Path("out.parquet").write_text("old")
    message = command("join", "d.parquet", "bad.parquet", "--on=k", "-o", "out.parquet", status=1)
    assert message.startswith("tenon: bad.parquet: ") and says in message
    assert Path("out.parquet").read_text() == "old"
    assert sorted(os.listdir()) == ["bad.parquet", "d.parquet", "out.parquet"]


def test_a_flipped_bit_in_a_page_that_tenon_wrote_is_found(command):
    pq.write_table(facts(3000), "f.parquet")
    command("sql", "select * from 'f.parquet'", "-o", "good.parquet")
    good = Path("good.parquet").read_bytes()
    rng = random.Random(1)
    for _ in range(5):
        data = bytearray(good)
        data[rng.randrange(1000, 10_000)] ^= 1 << rng.randrange(8)
        Path("bad.parquet").write_bytes(data)
        assert "is damaged" in command("sql", "select * from 'bad.parquet'", status=1)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_full_disk_leaves_no_file(command, threads):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    query = "select i::bigint * i % 7919001 from generate_series(1, 2000000) i"
    options = ["-o", "out.parquet", f"--threads={threads}"]
    assert "File too large" in command("sql", query, *options, status=1, preexec_fn=limit)
    assert os.listdir() == []


def test_one_file_holds_one_result(command):
    assert "one query" in command("sql", "select 1; select 2", "-o", "out.parquet", status=2)
    assert os.listdir() == []


@pytest.mark.parametrize("query", [["table 'd.parquet'"], ["select 1", "-o", "out.parquet"]])
def test_refusals_name_their_remedy(command, dimension, query):
    without = os.environ | {"TENON_PARQUET_DIR": "nowhere"}
    assert "make parquet" in command("sql", *query, status=1, env=without)
    assert f"--memory {LEAST_MIB}M" in command(
        "sql", *query, f"--memory={LEAST_MIB - 1}M", status=2
    )


@pytest.mark.skipif(SANITIZED, reason="sanitizers take memory of their own")
@pytest.mark.parametrize("threads", [2, 16])
def test_the_budget_holds_while_spilling(command, threads):
    table = facts(2_000_000)
    pq.write_table(table, "f.parquet")
    join = ["join", "f.parquet", "f.parquet", "--on=id", "--algorithm=hash", "-o", "out.parquet"]
    command(*join, f"--memory={LEAST_MIB}M", f"--threads={threads}", wrapper=TIMED)
    assert int(Path("peak").read_text()) <= LEAST_MIB * 1024
    assert pq.read_table("out.parquet")["text_right"] == table["text"]


@pytest.mark.skipif(SANITIZED, reason="sanitizers take memory of their own")
@pytest.mark.parametrize(("columns", "rows", "size"), [(1, 400, 300_000), (300, 12_000, 8)])
def test_the_budget_holds_for_wide_rows(command, columns, rows, size):
    rng = np.random.default_rng(1)
    values = pa.array([rng.bytes(size) for _ in range(rows)])
    table = pa.table({f"c{i}": values for i in range(columns)})
    pq.write_table(
        table, "f.parquet", write_batch_size=4, use_dictionary=False, max_rows_per_page=2000
    )
    options = ["-o", "out.parquet", f"--memory={LEAST_MIB}M", "--threads=1"]
    command("sql", "table 'f.parquet'", *options, wrapper=TIMED)
    assert int(Path("peak").read_text()) <= LEAST_MIB * 1024
    assert pq.read_table("out.parquet") == table


def test_long_texts_after_short_ones_need_no_more_memory(command):
    for short in (9400, 18_000):
        texts = pa.concat_arrays([pa.repeat("a", short), pa.repeat("b" * 16_000, 9000)])
        pq.write_table(
            pa.table({"v": texts}), "f.parquet", use_dictionary=False, write_batch_size=8
        )
        query = "select sum(length(v)) from 'f.parquet'"
        command("sql", query, "-o", "sum.csv", f"--memory={LEAST_MIB}M")
        assert Path("sum.csv").read_text() == f"sum\n{short + 16_000 * 9000}\n"
