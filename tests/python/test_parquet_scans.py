"""How a Parquet table is cut among the workers, and which of its rows go unread."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest


def with_nulls(rng, values):
    return pc.if_else(rng.random(len(values)) < 0.2, None, values)


def flat_columns(count):
    rng = np.random.default_rng(1)
    small = pa.array(rng.integers(-128, 128, count), pa.int32())
    large = pa.array(rng.integers(-(2**62), 2**62, count))
    columns = {
        "bool": pc.greater(small, 0),
        "int8": small.cast(pa.int8()),
        "uint16": small.cast(pa.uint16(), safe=False),
        "uint32": small.view(pa.uint32()),
        "uint64": large.view(pa.uint64()),
        "short": small.cast(pa.decimal128(12, 2)).cast(pa.decimal128(5, 2)),
        "middle": small.cast(pa.decimal128(15, 2)),
        "long": large.cast(pa.decimal128(38, 10)),
        "time": pc.abs(small).view(pa.time32("ms")),
        "span": large.view(pa.duration("us")),
        "text": small.cast(pa.string()),
    }
    return {"id": np.arange(count)} | {k: with_nulls(rng, v) for k, v in columns.items()}


@pytest.mark.parametrize(
    ("count", "layout"),
    [
        (270_001, {"data_page_size": 7000, "write_batch_size": 333}),
        (270_001, {"data_page_version": "2.0", "store_decimal_as_integer": True}),
        (20_000, {"row_group_size": 77}),
    ],
)
def test_long_and_short_row_groups(command, count, layout):
    table = pa.table(flat_columns(count))
    pq.write_table(table, "f.parquet", **layout)
    command("sql", "table 'f.parquet'", "--threads=3", "-o", "out.parquet")
    assert pq.read_table("out.parquet") == table


@pytest.fixture
def events():
    """`id` and the times rise, and the keys are in no order."""
    count = 150_000
    rng = np.random.default_rng(2)
    ids = np.arange(count) - 1000
    keys = with_nulls(rng, pa.array(rng.permutation(count), pa.int32()))
    table = pa.table(
        {
            "id": ids,
            "day": pa.array(ids // 1000, pa.int32()).view(pa.date32()),
            "moment": pa.array(ids * 1000, pa.timestamp("ms")),
            "wide": pa.array(ids.astype("u4")),
            "k": keys,
            "name": pc.binary_repeat(keys.cast(pa.string()), 2),
            "payload": pc.binary_repeat(pa.array(ids).cast(pa.string()), 9),
        }
    )
    pq.write_table(
        table, "e.parquet", row_group_size=50_000, data_page_size=20_000, write_page_checksum=True
    )
    return table


def damage(group, column):
    """Spoils a page in the middle of a column chunk."""
    chunk = pq.read_metadata("e.parquet").row_group(group).column(column)
    start = chunk.dictionary_page_offset or chunk.data_page_offset
    data = bytearray(Path("e.parquet").read_bytes())
    data[start + chunk.total_compressed_size * 3 // 4] ^= 1
    Path("e.parquet").write_bytes(data)


CONDITIONS = [
    "id = 48999",
    "49000 = id",
    "id >= 48999 and id <= 49000",
    "id < -999",
    "148998 < id",
    "id in (5, 99000, null)",
    "id in (5, 120000) and k > 0",
    "id not in (5, 6) and id < 8",
    "id < 3 or id > 148990",
    "id between 2.5 and 4.5",
    "id > 9223372036854775807",
    "day = '1970-02-19'",
    "day < timestamp '1970-01-01 00:00:01'",
    "moment between '1970-01-01 13:36:39' and '1970-01-01 13:36:40.5'",
    "moment < date '1970-01-01'",
    "wide > 4294967290",
    "k = 0",
    "k < 3",
]


def test_conditions_keep_their_rows(command, events):
    def script(source):
        return ";".join(f"select * from {source} where {c} order by id" for c in CONDITIONS)

    sifted = command("sql", script("'e.parquet'"))
    stored = command("sql", "create table t as table 'e.parquet';" + script("t"))
    assert sifted == stored and sifted.count("\n") > 3000


@pytest.mark.parametrize("key", ["id", "k", "name", "moment"])
def test_few_keys_find_their_rows(command, events, key):
    chosen = events.take([0, 49_999, 50_000, 70_123, 70_124, 149_999]).select([key])
    chosen = pa.concat_tables([chosen, pa.table({key: [None]}, chosen.schema)])
    pq.write_table(chosen, "few.parquet")
    for sides, kinds in [
        (["e.parquet", "few.parquet"], ["--quiet", "--semi", "--right"]),
        (["few.parquet", "e.parquet"], ["--left", "--anti"]),
    ]:
        for kind in kinds:
            join = ["join", *sides, "--on", key, kind]
            assert command(*join) == command(*join, "--algorithm=merge")
    found = command("join", "e.parquet", "few.parquet", "--on", key, "--count")
    assert int(found) == len(chosen[key].drop_null())


def test_row_groups_out_of_bounds_are_not_read(command, events):
    damage(group=1, column=0)
    assert "is damaged" in command("sql", "select sum(id) from 'e.parquet'", status=1)
    assert command("sql", "select id from 'e.parquet' where id > 148998") == "id\n148999\n"
    pq.write_table(pa.table({"id": [3, 48_999]}), "few.parquet")
    assert command("join", "e.parquet", "few.parquet", "--on=id", "--count") == "2\n"


def test_pages_without_a_match_are_not_read(command, events):
    damage(group=1, column=6)
    assert "is damaged" in command("sql", "select max(payload) from 'e.parquet'", status=1)
    wanted = events.slice(50_000, 10).drop_null()
    pq.write_table(wanted.select(["k"]), "few.parquet")
    command("join", "e.parquet", "few.parquet", "--on=k", "--threads=1", "-o", "out.parquet")
    assert pq.read_table("out.parquet") == wanted


def test_checks_still_see_every_row(command):
    pq.write_table(pa.table({"id": [*range(2000), 1999]}), "e.parquet", row_group_size=100)
    pq.write_table(pa.table({"id": [3]}), "few.parquet")
    join = ["join", "e.parquet", "few.parquet", "--on=id"]
    assert "1999" in command(*join, "--validate=1:1", status=3)
    command(*join, "--unmatched=rest.parquet")
    assert pq.read_metadata("rest.parquet").num_rows == 2000


def test_bounds_of_files_in_other_types(command):
    one = {"t": pa.array([5000], pa.timestamp("ms")), "n": pa.array([5], pa.int8())}
    other = {"t": pa.array([1], pa.timestamp("us")), "n": [0]}
    pq.write_table(pa.table(one), "a.parquet")
    pq.write_table(pa.table(other), "b.parquet")
    query = "select n from '*.parquet' where t >= '1970-01-01 00:00:05' and n >= 5"
    assert command("sql", query) == "n\n5\n"
