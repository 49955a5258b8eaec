"""Arrow types as keys and payload, against nested loops over the values that pyarrow reads."""

import datetime
import itertools
import json
import math
import random
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from arrow_data import (
    DECIMALS,
    INTEGERS,
    KEYS,
    PAYLOADS,
    STRINGS,
    TIMESTAMPS,
    as_long_stream,
    counted,
    name_of,
    random_table,
    rows_of,
    values_of,
)

import tenon

pytestmark = pytest.mark.filterwarnings("ignore::tenon.Note")

KINDS = ["inner", "left", "right", "full", "semi", "anti"]
ALGORITHMS = ["auto", "hash", "grace", "merge", "nested-loop", "block-nested-loop"]
UNITS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def join(*inputs, **options):
    return pa.table(tenon.join(*inputs, **options))


def sql(query, **tables):
    return pa.table(tenon.sql(query, **tables))


def keys_of(column):
    """Equal for keys that match."""
    if pa.types.is_timestamp(column.type):
        return [v if v is None else v * UNITS[column.type.unit] for v in values_of(column)]
    if pa.types.is_floating(column.type):
        return ["nan" if v != v else v for v in column.to_pylist()]
    return values_of(column)


def pairs_of(left, right, how, nulls_equal=False):
    """The rows of a join, as the numbers of each side's row or None."""
    places = {}
    for j, key in enumerate(right):
        if nulls_equal or key is not None:
            places.setdefault(key, []).append(j)
    if how in ("semi", "anti"):
        return [(i, None) for i, key in enumerate(left) if (key in places) == (how == "semi")]
    lone = [None] * (how in ("left", "full"))
    pairs = [(i, j) for i, key in enumerate(left) for j in places.get(key, lone)]
    taken = {j for _, j in pairs}
    return pairs + [(None, j) for j in range(len(right)) if j not in taken and how in KINDS[2:4]]


def expected_rows(left, right, how, nulls_equal=False):
    """The key is each side's first column."""
    mine, theirs = rows_of(left), rows_of(right)
    rows = []
    for i, j in pairs_of(keys_of(left[0]), keys_of(right[0]), how, nulls_equal):
        row = mine[i] if i is not None else (theirs[j][0],) + (None,) * (left.num_columns - 1)
        if how not in ("semi", "anti"):
            row += theirs[j][1:] if j is not None else (None,) * (right.num_columns - 1)
        rows.append(row)
    return rows


def numbered(keys, name):
    return pa.table({name: keys, f"{name}_row": range(len(keys))})


def matches(left, right, **options):
    """The pairs of row numbers that two arrays of keys give."""
    sides = [s if isinstance(s, str) else numbered(s, n) for s, n in ((left, "a"), (right, "b"))]
    return [
        (int(i), int(j))
        for i, j in rows_of(join(*sides, on="a=b", select="a_row,b_row", **options))
    ]


@pytest.mark.parametrize("key", KEYS, ids=name_of)
def test_every_type_is_a_key_and_a_payload(key):
    rng = random.Random(name_of(key))
    for how in KINDS:
        left, right = (
            random_table(
                rng,
                {"k": key, f"{side}1": key, f"{side}2": rng.choice(KEYS + PAYLOADS)},
                rng.choice([0, 1, 20, 40]),
            )
            for side in "lr"
        )
        options = {"algorithm": rng.choice(ALGORITHMS), "nulls_equal": rng.random() < 0.3}
        result = join(left, right, on="k", how=how, **options)
        types = left.schema.types + right.schema.types[1:]
        assert result.schema.types == types[: 3 if how in ("semi", "anti") else 5]
        assert rows_of(result) == expected_rows(left, right, how, options["nulls_equal"]), (
            how,
            options,
        )


@pytest.mark.parametrize("pool", KEYS + PAYLOADS, ids=name_of)
def test_every_type_goes_through_the_engine_from_a_stream(pool):
    rng = random.Random(name_of(pool))
    left, right = (random_table(rng, {"k": KEYS[0], side: pool}, 30) for side in "lr")
    result = join(
        as_long_stream(left),
        as_long_stream(right),
        on="k",
        how="full",
        where="l.real or r.real",
        select="k,l,r",
        algorithm=rng.choice(["hash", "grace", "merge"]),
    )
    assert result.schema.types == [pa.int8(), pool.type, pool.type]
    assert rows_of(result) == expected_rows(left, right, "full")


@pytest.mark.parametrize("pool", PAYLOADS, ids=name_of)
def test_lists_and_structs_are_passed_on(pool):
    rng = random.Random(name_of(pool))
    for how in ("left", "full"):
        left, right = (random_table(rng, {"k": KEYS[2], side: pool}, 30) for side in "lr")
        result = join(left, right, on="k", how=how)
        assert result.schema.types == [pa.int32(), pool.type, pool.type]
        assert rows_of(result) == expected_rows(left, right, how)


def test_the_fields_of_sliced_structs_are_gathered():
    def chunk(first):
        numbers = [None if i % 7 == 0 else i for i in range(first, first + 50)]
        texts = pa.array([n and f"a text of some length {n}" for n in numbers])
        fields = [pa.array(numbers), texts, texts.cast(pa.string_view()), texts.dictionary_encode()]
        fields += [pa.nulls(50), pa.array([[n] for n in numbers]), pc.is_null(texts)]
        mask = pa.array([i % 5 == 0 for i in range(48)])
        inner = pa.StructArray.from_arrays([f[2:] for f in fields], list("abcdefg"), mask=mask)
        outer = pa.StructArray.from_arrays([inner[3:]], ["inner"], mask=mask[1:46])
        return pa.record_batch({"k": range(first, first + 44), "s": outer[1:]})[4:]

    right = pa.Table.from_batches([chunk(0), chunk(44)])
    for keys in range(90, -1, -1), range(40, 10, -3), range(50, 60):
        left = pa.table({"k": keys})
        result = join(left, right, on="k", how="left")
        result.validate(full=True)
        structs = dict(zip(right["k"].to_pylist(), right["s"].to_pylist(), strict=True))
        assert result["s"].to_pylist() == [structs.get(key) for key in keys]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("how", ["inner", "full", "anti"])
def test_spilling_gives_the_same_rows(how, streamed):
    rng = random.Random(how)

    def side(name, rows):
        small = random_table(
            rng, {f"{name}{i}": rng.choice(KEYS + PAYLOADS) for i in range(3)}, 500
        )
        table = pa.concat_tables([small] * (rows // 500))
        return table.add_column(0, "k", pa.array([rng.randrange(30_000) for _ in range(rows)]))

    left, right = side("l", 20_000), side("r", 30_000)
    inputs = [table.to_reader(100) if streamed else table for table in (left, right)]
    result = tenon.join(*inputs, on="k", how=how, memory="16M", work_mem="128K", analyze=True)
    assert rows_of(pa.table(result)) == expected_rows(left, right, how)
    assert "Mode: one-pass" in result.plan or "Mode: multipass" in result.plan


@pytest.mark.parametrize("how", KINDS)
def test_small_tables_that_are_probed_often(how):
    """These take short cuts: for close integers, for other short keys, and for dictionaries."""
    rng = random.Random(how)
    close = pa.array([-(2**63), *range(-5, 30), 2**63 - 1])
    texts = pa.array(["a", "a\0", "", "\0", "8 bytes!", *map(str, range(30))])
    for pool, keys in [
        (close, close[1:20]),
        (close, close[:20]),
        (texts, texts[4:20]),
        (texts, texts[:20]),
        (texts, texts[1:3]),
        *((pool, pool) for pool in KEYS[-3:]),
    ]:
        left = random_table(rng, {"k": pool, "l": KEYS[0]}, 2500)
        right = random_table(rng, {"k": keys, "r": KEYS[1]}, 12)
        nulls_equal = rng.random() < 0.5
        inputs = rng.choice([left, left.to_reader()]), right
        result = join(*inputs, on="k", how=how, nulls_equal=nulls_equal)
        assert rows_of(result) == expected_rows(left, right, how, nulls_equal), pool.type


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("how", KINDS[:4])
def test_a_small_left_table_keeps_its_order_against_a_large_one(how, threads):
    rng = random.Random(how)

    def side(name, rows, keys, chunk):
        table = numbered([rng.choice(keys) for _ in range(rows)], name).rename_columns(["k", name])
        return pa.Table.from_batches(table.to_batches(chunk))

    left = side("l", 2500, [None, *range(2000)], 1100)
    right = side("r", 40_000, [None, *range(200, 2200), *[777] * 200], 9000)
    result = tenon.join(left, right, on="k", how=how, threads=threads, analyze=True)
    assert rows_of(pa.table(result)) == expected_rows(left, right, how)
    assert "restored by sorting" in result.plan


def test_order_is_kept_when_a_hot_key_gives_far_more_rows_than_expected():
    left = pa.table({"k": [-1] * 200 + list(range(800)), "l": range(1000)})
    right = pa.table({"k": [-1] * 3000 + list(range(7000)), "r": range(10_000)})
    result = tenon.join(left, right, on="k", build="left", work_mem="4M", threads=2, analyze=True)
    order = [("l", "ascending"), ("r", "ascending")]
    expected = left.join(right, "k", join_type="inner").sort_by(order)
    assert pa.table(result).equals(expected)
    assert "external distribution" in result.plan  # they began in memory, and went on to a sort


def test_strings_of_very_different_lengths_are_gathered():
    texts = ["x" * 100_000, *[""] * 5000, "y" * 33, None]
    wanted = [0, 5001, 1, 5002, 9999] * 200
    right = pa.table({"k": range(len(texts)), "text": texts})
    result = join(pa.table({"k": wanted}), right, on="k", how="left", memory="16M")
    assert result["text"].to_pylist() == [texts[k] if k < len(texts) else None for k in wanted]
    assert max(chunk.nbytes for chunk in result["text"].chunks) < 2**20


def test_large_results_agree_with_pyarrow():
    rows = 400_000
    numbers = pa.array(range(rows))
    left = pa.table({"k": pc.bit_wise_and(pc.multiply(numbers, 7919), 2**19 - 1), "row": numbers})
    for type in pa.float32(), pa.decimal128(20, 0), pa.string():
        left = left.append_column(f"l {type}", numbers.cast(type))
    right = left.rename_columns(["other", "k", "a", "b", "c"])
    for how in "inner", "left outer":
        expected = left.join(right, "k", join_type=how).sort_by("row")
        assert join(left, right, on="k", how=how.split()[0]) == expected


def test_numbers_of_different_types_match_by_exact_value():
    numbers = [0, 1, -1, 7, 255, -128, 2**31, 2**32 - 1, 2**53, 2**53 + 1, 2**63 - 1, -(2**63)]
    numbers += [2**63, 2**64 - 1, 700, Fraction(1, 2), Fraction(15, 2)]

    def held_by(type):
        kept = []
        for number in numbers:
            exact = Decimal(number.numerator) / number.denominator
            value = exact if type in DECIMALS else number if type in INTEGERS else float(number)
            try:
                if pa.scalar(value, type).as_py() == number:
                    kept.append(value)
            except (pa.ArrowException, OverflowError, TypeError):
                pass
        return pa.array(kept, type)

    whole = [held_by(type) for type in INTEGERS]
    for others in map(held_by, DECIMALS), map(held_by, [pa.float32(), pa.float64()]):
        for left, right in itertools.product([*whole, *others], repeat=2):
            expected = pairs_of(left.to_pylist(), right.to_pylist(), "inner")
            assert matches(left, right) == expected, (left.type, right.type)


def test_times_match_as_instants_whatever_their_units_and_zones():
    counts = [0, 1, 1000, 10**6, 10**9, -(10**9), 86_400, 86_400_000, 253_402_300_799]
    for left, right in itertools.product([counted(type, counts) for type in TIMESTAMPS], repeat=2):
        keys = (keys_of(pa.chunked_array([side])) for side in (left, right))
        assert matches(left, right) == pairs_of(*keys, "inner"), (left.type, right.type)
    days = counted(pa.date32(), [1, 2_932_896])
    assert matches(days, counted(pa.timestamp("ns"), [86_400 * 10**9 + 1, 86_400 * 10**9])) == [
        (0, 1)
    ]


@pytest.mark.parametrize(
    ("left", "right", "merged"),
    [
        (pa.array([-1], pa.int8()), pa.array([2**32 - 1], pa.uint32()), pa.int64()),
        (pa.array([1], pa.uint8()), pa.array([2**64 - 1], pa.uint64()), pa.uint64()),
        (pa.array([-1]), pa.array([2**64 - 1], pa.uint64()), pa.decimal128(38, 0)),
        (pa.array([2]), pa.array([0.5]), pa.float64()),
        (pa.array([Decimal("100.5")]), pa.array([Decimal("0.125")]), pa.decimal128(38, 3)),
        (
            counted(pa.timestamp("s", "UTC"), [1]),
            counted(pa.timestamp("ms", "UTC"), [1]),
            pa.timestamp("ms", "UTC"),
        ),
        (pa.array(["a"], pa.string_view()), pa.array(["b"], pa.large_string()), pa.string_view()),
        (pa.array(["a"]), pa.array([b"\xff"]), pa.binary()),
        (pa.array([7]), pa.array(["x"]), pa.string()),
        (pa.nulls(1), pa.array([7], pa.int16()), pa.int16()),
    ],
)
def test_a_merged_key_holds_the_values_of_both_sides(left, right, merged):
    result = join(pa.table({"k": left}), pa.table({"k": right}), on="k", how="full")
    assert result["k"] == pa.chunked_array([left.cast(merged), right.cast(merged)])


@pytest.mark.parametrize(
    ("typed", "matching", "others"),
    [
        (pa.array([7], pa.int8()), ["7", "007", "7.0", "+7", "7e0"], ["7.1", "263", "x7", "7 7"]),
        (pa.array([2**64 - 1], pa.uint64()), [str(2**64 - 1)], [str(2**64 - 2), "-1"]),
        (pa.array([0.1], pa.float32()), ["0.1", "0.10000000149"], ["0.1000001", "1e50"]),
        (pa.array([-0.0]), ["0", "-0.0"], ["1e-999"]),
        (pa.array([math.nan]), ["NaN", "nan"], ["NA"]),
        (pa.array([Decimal("1.10")]), ["1.1", "1.100"], ["1.101"]),
        (pa.array([True]), ["true", "T"], ["false", "2"]),
        (
            pa.array([datetime.date(2024, 2, 29)]),
            ["2024-02-29", "2024-02-29 00:00"],
            ["2024-02-29 00:01"],
        ),
        (
            counted(pa.timestamp("ns", "UTC"), [1]),
            ["1970-01-01T01:00:00.000000001+01:00"],
            ["1970-01-01"],
        ),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_a_text_key_is_read_as_the_other_keys_type(typed, matching, others):
    expected = [(0, j) for j in range(len(matching))]
    Path("b.csv").write_text(
        "b,b_row\n" + "".join(f"{text},{j}\n" for j, text in enumerate(matching + others))
    )
    assert matches(typed, "b.csv") == expected
    with_null = pa.concat_arrays([typed, pa.nulls(1, typed.type)])
    for type in STRINGS:
        assert matches(with_null, pa.array(matching + others, type), nulls_equal=True) == expected


def test_the_options_of_a_join_take_typed_columns():
    at = pa.timestamp("ns")
    trades = pa.table({"k": pa.array([1, 1, 2], pa.int8()), "t": counted(at, [1999, 2000, 5])})
    quotes = pa.table({"k": [1, 1], "u": counted(pa.timestamp("us"), [1, 2]), "price": [1.5, 2.5]})
    assert join(trades, quotes, on="k", asof="t=u")["price"].to_pylist() == [1.5, 2.5]
    assert join(trades, quotes, on="k", when="l.t < r.u")["price"].to_pylist() == [2.5]
    first = join(
        trades, quotes, on="k", how="left", first=True, indicator=True, select="price", fill="0"
    )
    assert rows_of(first) == [("1.5", "both"), ("1.5", "both"), ("0.0", "left")]
    assert join(trades, quotes, on="k", count=True).to_pydict() == {"count": [4]}
    assert join(trades, quotes, quotes, on="k").num_rows == 8
    assert join(trades, quotes, how="cross").num_rows == 6
    assert join(trades, quotes, on="k", unmatched="rest.csv").num_rows == 4
    assert Path("rest.csv").read_text() == "k,t\n2,1970-01-01 00:00:00.000000005\n"
    assert matches(pa.array(["Straße"]), pa.array(["STRASSE"], pa.string_view()), match="case") == [
        (0, 0)
    ]
    with pytest.raises(tenon.CheckError, match=r'right:1: the key "1" .* 1 and 2'):
        join(trades, quotes, on="k", validate="m:1")


@pytest.mark.parametrize(
    ("left", "right", "shown"),
    [
        (pa.array([2**64 - 1] * 2, pa.uint64()), pa.array([1], pa.uint64()), str(2**64 - 1)),
        (counted(pa.timestamp("s"), [1, 1]), counted(pa.timestamp("ns")), "1970-01-01 00:00:01"),
        (pa.array([0.5, 0.5]), pa.array([1]), "0.5"),
    ],
)
def test_a_repeated_key_is_shown_as_it_came(left, right, shown):
    with pytest.raises(tenon.CheckError, match=f'"{shown}" is in 2 rows'):
        matches(left, right, validate="1:1")


def test_repeated_column_names_get_numbers():
    result = tenon.sql("select * from t a, t b", t=pa.table({"id": [1]}))
    assert pl.DataFrame(result).columns == ["id", "id_2"]


def test_a_column_of_the_null_type_meets_any_other():
    table = pa.table({"n": pa.nulls(2), "k": [1, 2]})
    result = sql("select n, count(n), max(coalesce(n, k)) from t group by n order by n", t=table)
    assert (result["n"].type, rows_of(result)) == (pa.null(), [(None, 0, 2)])
    assert sql("create table u as select * from t; select n from u", t=table)[0].null_count == 2


@pytest.mark.parametrize("pool", KEYS, ids=name_of)
def test_sql_filters_groups_sorts_and_stores_every_type(pool):
    table = random_table(random.Random(name_of(pool)), {"k": pool}, 60)
    table = table.append_column("n", pa.array(range(60)))
    keys, values = keys_of(table["k"]), values_of(table["k"])
    order = sorted(
        range(60),
        key=lambda i: (keys[i] is None, keys[i] == "nan", keys[i] not in (None, "nan") and keys[i]),
    )
    stored = sql("create table u as select * from t; select k, n from u order by k, n", t=table)
    assert stored.schema.types == table.schema.types
    assert rows_of(stored) == [(values[i], i) for i in order]

    groups = sql("select k, count(*) as n from t group by k", t=table)
    assert groups["k"].type == pool.type
    assert dict(zip(keys_of(groups["k"]), groups["n"].to_pylist(), strict=True)) == {
        k: keys.count(k) for k in keys
    }

    least = keys[order[0]]
    above = sql(f"select n from t where k > (select k from t where n = {order[0]})", t=table)
    assert sorted(above["n"].to_pylist()) == [
        i for i, k in enumerate(keys) if k not in (None, least)
    ]


def test_computed_columns_get_types_that_hold_them():
    table = pa.table(
        {
            "i": pa.array([-128, 127], pa.int8()),
            "big": [2**63 - 1] * 2,
            "d": [Decimal("1.25"), Decimal("-0.50")],
            "f": pa.array([0.1, 0.1], pa.float32()),
            "t": counted(pa.timestamp("ns"), [1, 2]),
        }
    )
    for expression, type, value in [
        ("min(i)", pa.int8(), -128),
        ("max(-i)", pa.int16(), 128),
        ("min(i::smallint)", pa.int16(), -128),
        ("sum(big)", pa.decimal128(38, 0), 2**64 - 2),
        ("sum(d * d + 1)", pa.decimal128(38, 4), Decimal("3.8125")),
        ("round(avg(d), 1)", pa.decimal128(38, 1), Decimal("0.4")),
        ("max(extract(year from t))", pa.decimal128(38, 0), 1970),
        ("avg(d)", pa.float64(), 0.375),
        ("min(f::double precision)", pa.float64(), 0.10000000149011612),
        ("max(t)::text", pa.string(), "1970-01-01 00:00:00.000000002"),
        ("count(*) filter (where t > '1970-01-01 00:00:00.000000001')", pa.int64(), 1),
        ("sum(case when t < '9999-12-31' and t < date '9999-12-31' then 1 end)", pa.int64(), 2),
    ]:
        column = sql(f"select {expression} from t", t=table)[0]
        assert (column.type, column[0].as_py()) == (type, value), expression
    widened = sql(
        "create table u as select i, f from t; insert into u values (300, 0.1);"
        "select max(i), min(f) from u",
        t=table,
    )
    assert [column[0].as_py() for column in widened.columns] == [300, 0.1]


def test_values_are_written_as_text_without_loss():
    columns = {
        "18446744073709551615": pa.array([2**64 - 1], pa.uint64()),
        "0.1": pa.array([0.1], pa.float32()),
        "0.30000000000000004": pa.array([0.1 + 0.2]),
        "-0": pa.array([-0.0]),
        "1.50": pa.array([Decimal("1.50")]),
        "1969-12-31 23:59:59.999999999": counted(pa.timestamp("ns"), [-1]),
        "1970-01-01 00:00:01+00": counted(pa.timestamp("s", "Asia/Tokyo"), [1]),
        "10000-01-01": counted(pa.date32(), [2_932_897]),
        "-0001-12-31": counted(pa.date32(), [-719_529]),
        "01:01:01.5": counted(pa.time32("ms"), [3_661_500]),
        "\\x00ff": pa.array([b"\0\xff"]),
        '""': pa.array([""]),
        "": pa.array([None], pa.string()),
    }
    table = pa.table({f"c{i}": column for i, column in enumerate(columns.values())})
    result = tenon.join(table, table, on="c0", how="semi")
    result.write("out.csv")
    assert Path("out.csv").read_text().splitlines()[1] == ",".join(columns)
    result.write("out.jsonl")
    row = json.loads(Path("out.jsonl").read_text(), parse_float=str, parse_int=str)
    assert list(row.values()) == [*list(columns)[:-2], "", None]


def test_short_floats_are_spelled_with_the_fewest_digits():
    rng = random.Random(1)
    bits = [rng.randrange(0x7F800000) for _ in range(3000)] + [1, 1 << 23, 1 << 30, 0x7F7FFFFF]
    floats = pa.array(bits, pa.uint32()).view(pa.float32())
    spelled = sql("select f::text from t", t=pa.table({"f": floats}))[0]
    assert spelled.cast(pa.float32()).combine_chunks() == floats
    shortest = floats.cast(pa.string()).cast(pa.float64())
    assert pc.mean(pc.equal(spelled.cast(pa.float64()), shortest)).as_py() > 0.98


def test_cells_of_text_files_become_strings_as_they_were():
    Path("a.csv").write_text('id,x\n007, 1.50 \n2,""\n3,"a,""b"""\n')
    expected = {"id": ["007", "2", "3"], "x": [" 1.50 ", None, 'a,"b"']}
    assert join("a.csv", "a.csv", on="id", how="semi").to_pydict() == expected
    assert sql("select * from 'a.csv'").to_pydict() == expected
    Path("b.csv").write_bytes(b"id,x\n2,caf\xe9\n")
    with pytest.raises(tenon.Error, match=r'column "x" is not UTF-8.*--encoding'):
        join("b.csv", "a.csv", on="id")


def test_what_cannot_be_done_with_a_column_is_refused_by_name():
    union = pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])])
    table = pa.table({"k": [1], "tags": [[1]], "flag": [True], "either": union})
    assert join(table, table, on="k", select="tags").to_pydict() == {"tags": [[1]]}
    for attempt, message in [
        (lambda: join(table, table, on="k"), r'"either".*union'),
        (lambda: join(table, table, on="tags", select="k"), r'"tags".*list.*key'),
        (
            lambda: join(table, table, on="k=flag", select="k"),
            r'"k" \(bigint\) and "flag" \(boolean\)',
        ),
        (
            lambda: tenon.join(table, table, on="k", select="tags", output="x.csv"),
            r'"tags".*as text',
        ),
        (lambda: sql("select k from t order by tags", t=table), r'"tags".*ordered'),
        (lambda: sql("select max(tags) from t", t=table), r'"tags".*ordered'),
        (lambda: sql("select least(tags, tags) from t", t=table), r'"tags".*ordered'),
        (lambda: sql("select tags::text from t", t=table), r'"tags".*another type'),
        (lambda: sql("select distinct tags from t", t=table), r'"tags".*compared'),
    ]:
        with pytest.raises(tenon.UsageError, match=message):
            attempt()


def test_a_dictionary_keeps_its_order_and_outgrows_no_index():
    sizes = pd.CategoricalDtype(["small", "medium", "large"], ordered=True)
    left = pd.DataFrame({"size": pd.Series(["large"], dtype=sizes)})
    right = pd.DataFrame({"size": pd.Series(["small", "large"], dtype=sizes)})
    merged = join(left, right, on="size", how="full").to_pandas()["size"]
    assert (merged.dtype, list(merged)) == (sizes, ["large", "small"])

    names = [[f"{chunk}-{i}" for i in range(100)] for chunk in range(5)]
    narrow = pa.chunked_array(
        pa.DictionaryArray.from_arrays(pa.array(range(100), pa.int8()), n) for n in names
    )
    wanted = random.Random(1).sample(range(500), 500)
    result = join(pa.table({"k": wanted}), pa.table({"k": range(500), "name": narrow}), on="k")
    assert result["name"].type == narrow.type
    assert result["name"].to_pylist() == [names[k // 100][k % 100] for k in wanted]


def test_columns_that_need_no_rearranging_are_not_copied():
    rows = 200_000
    left = pa.table({"k": pc.bit_wise_and(pa.array(range(rows)), 15), "text": ["some text"] * rows})
    names = pa.array([f"a name that is long, {i}" for i in range(10)], pa.string_view())
    result = join(left, pa.table({"k": range(10), "name": names}), on="k", how="left")

    def addresses(column, buffer):
        return {chunk.buffers()[buffer].address for chunk in column.chunks}

    assert addresses(result["k"], 1) == addresses(left["k"], 1)
    assert addresses(result["text"], 2) == addresses(left["text"], 2)
    assert addresses(result["name"], 2) == {names.buffers()[2].address}
    assert result.select(["k", "text"]) == left


def test_polars_frames_keep_their_types():
    left = pl.DataFrame(
        {"k": ["b", "a", None], "list": [[1], None, []], "s": [{"x": 1}] * 3}
    ).with_columns(
        pl.col("k").cast(pl.Categorical), e=pl.Series(["y", "x", "y"], dtype=pl.Enum(["y", "x"]))
    )
    right = pl.DataFrame(
        {"k": ["a", "c"], "t": [datetime.datetime(2020, 1, 1)] * 2, "nothing": None}
    ).with_columns(
        pl.col("k").cast(pl.Categorical), pl.col("t").dt.replace_time_zone("Europe/Paris")
    )
    result = pl.DataFrame(tenon.join(left, right, on="k", how="full"))
    expected = left.join(right, on="k", how="full", coalesce=True, maintain_order="left_right")
    assert (result.schema, result.rows()) == (expected.schema, expected.rows())


def test_a_result_is_made_as_it_is_read():
    batch = pa.record_batch({"k": range(50_000)})
    endless = pa.RecordBatchReader.from_batches(batch.schema, itertools.repeat(batch))
    with pa.RecordBatchReader.from_stream(tenon.join(endless, batch.slice(7, 1), on="k")) as reader:
        assert [reader.read_next_batch().to_pydict() for _ in range(40)] == [{"k": [7]}] * 40


def test_the_limit_of_nesting():
    def nested(depth):
        return pa.table({"k": [1], "v": [json.loads("[" * depth + "7" + "]" * depth)]})

    keys = pa.table({"k": [1]})
    assert pa.table(tenon.join(nested(62), keys, on="k")) == nested(62)
    with pytest.raises(tenon.UsageError, match='column "v" has an Arrow type that tenon cannot'):
        pa.table(tenon.join(nested(63), keys, on="k"))
