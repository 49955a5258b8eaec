"""What makes joins in memory quick: trial runs, kept pages, packed keys and long arrays."""

import itertools
import os
import random
import subprocess
import sys
import warnings

import polars as pl
import pyarrow as pa
import pytest
from arrow_data import columns_of

import tenon


def numbered(name, keys, **columns):
    return pa.table({"k": keys, name: range(len(keys)), **columns})


@pytest.mark.parametrize("threads", [1, 3])
def test_a_result_that_outgrows_its_trial_is_whole_and_noted_once(threads):
    left, right = numbered("a", [7] * 600), numbered("b", [7] * 500)
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        result = pl.DataFrame(tenon.join(left, right, memory="32M", threads=threads))
    assert result.equals(
        pl.DataFrame(left).join(pl.DataFrame(right), "k", maintain_order="left_right")
    )
    assert ["joining on k" in str(note.message) for note in notes] == [True]


def test_a_huge_result_of_small_inputs_is_still_made_as_it_is_read():
    side = numbered("a", [7] * 200_000)
    reader = pa.RecordBatchReader.from_stream(tenon.join(side, side, on="k"))
    assert reader.read_next_batch()["a_right"][:3].to_pylist() == [0, 1, 2]


def test_a_join_that_outlasts_its_trial_gives_its_rows():
    side = numbered("a", [7] * 6000)
    result = tenon.join(side, side, on="k", when="l.a + r.a = 11998")
    assert columns_of(result) == {"k": [7], "a": [5999], "a_right": [5999]}


@pytest.mark.parametrize(
    "text", ["{}", " {};\n", "with unused as (select 1) {}", "create table t as {}; table t"]
)
def test_sql_that_outgrows_its_trial_is_whole(text):
    text = text.format("select l.a, r.a b from s l join s r using (k)")
    result = pl.DataFrame(tenon.sql(text, s=numbered("a", [7] * 700), memory="32M"))
    assert result.sort("a", "b").rows() == list(itertools.product(range(700), repeat=2))


def test_a_trial_takes_nothing_from_a_pipe():
    readable, writable = os.pipe()
    os.write(writable, b"k\n7\n")
    os.close(writable)
    text = f"select l.a from s l, s r, '/dev/fd/{readable}' p where l.k = p.k and r.k = p.k"
    assert len(pa.table(tenon.sql(text, s=numbered("a", [7] * 700), memory="32M"))) == 700**2
    os.close(readable)


def test_results_that_are_held_survive_the_reuse_of_pages():
    rng = random.Random(1)
    right = pl.select(k=pl.int_range(9)).with_columns(b=-pl.col("k"))
    held = []
    for _ in range(40):
        left = pl.select(a=pl.int_range(rng.randrange(200_000))).with_columns(k=pl.col("a") % 10)
        held.append((left, pl.DataFrame(tenon.join(left, right, on="k"))))
        if len(held) > 4:
            left, result = held.pop(rng.randrange(len(held)))
            assert result.equals(left.filter(pl.col("k") < 9).with_columns(b=-pl.col("k")))


KEEPING = """
import polars as pl, tenon
resident = lambda: int(open("/proc/self/statm").read().split()[1]) * 4096
left = pl.select(k=pl.int_range(8_000_000) % 10)
right = pl.select(k=pl.int_range(9), a=pl.int_range(9), b=pl.int_range(9))
pl.DataFrame(tenon.join(left[:9], right, on="k"))
before = resident()
assert len(pl.DataFrame(tenon.join(left, right, on="k", memory="64M"))) == 7_200_000
assert resident() - before < 32 << 20
"""


def test_few_pages_are_kept_under_a_small_budget():
    subprocess.run([sys.executable, "-c", KEEPING], check=True)


@pytest.mark.parametrize("nulls_equal", [False, True])
@pytest.mark.parametrize("parts", [2, 3, 4, 5])
def test_integer_keys_match_whether_or_not_they_fit_one_word(parts, nulls_equal):
    rng = random.Random(parts)
    edge = 2 ** (64 // parts - 1)
    small = [0, -1, edge - 1, -edge]
    every = [*small, edge, -edge - 1, 2 * edge, -(2**63), None]

    def side():
        """Some batches have only small keys, and others have the same among large ones."""
        pools = [small] * 1024 + [every] * 600 + [small] * 100
        return [tuple(rng.choice(pool) for _ in range(parts)) for pool in pools]

    def table(rows, name):
        columns = {f"k{i}": part for i, part in enumerate(zip(*rows, strict=True))}
        return pa.table(columns | {name: range(len(rows))})

    left, right, places = side(), side()[::3], {}
    for b, key in enumerate(right):
        if nulls_equal or None not in key:
            places.setdefault(key, []).append(b)
    on = [f"k{i}" for i in range(parts)]
    result = columns_of(
        tenon.join(table(left, "a"), table(right, "b"), on=on, nulls_equal=nulls_equal)
    )
    assert list(zip(result["a"], result["b"], strict=True)) == [
        (a, b) for a, key in enumerate(left) for b in places.get(key, [])
    ]


@pytest.mark.parametrize("key", [(-5, 2**31 - 1), (2**31, -5), (-7, 0, 2**20 - 1)])
def test_a_repeated_key_of_integers_is_named(key):
    names = [f"k{i}" for i in range(len(key))]
    table = pa.table({name: [part, 1, part] for name, part in zip(names, key, strict=True)})
    with pytest.raises(tenon.CheckError, match=r"\D+".join(map(str, key))):
        columns_of(tenon.join(table.slice(0, 1), table, on=names, validate="m:1"))


@pytest.mark.parametrize(("how", "by"), list(itertools.product(["inner", "left"], [None, "k"])))
def test_as_of_agrees_with_polars(how, by):
    rng = random.Random(2)

    def side(name, rows):
        times = sorted(rng.randrange(-50, 900) for _ in range(rows))
        return pl.DataFrame(numbered(name, [rng.randrange(5) for _ in times], t=times))

    left, right = side("a", 3000), side("b", 400).filter(pl.col("t") > 0, pl.col("k") > 0)
    expected = left.join_asof(right, on="t", by=by, check_sortedness=False).select("a", "b")
    result = pl.DataFrame(tenon.join(left, right, on=by, asof="t", how=how, select="a,b"))
    assert result.equals(expected if how == "left" else expected.drop_nulls())


def test_a_long_dictionary_comes_with_few_arrays():
    names = [f"name {i}" for i in range(5000)]
    right = pl.select(k=pl.int_range(5000), name=pl.Series(names, dtype=pl.Enum(names)))
    left = pl.select(k=pl.int_range(600_000) % 5500)
    result = pa.table(tenon.join(left, right, on="k", threads=2, memory="4G"))
    assert result["name"].num_chunks == 2
    assert pl.DataFrame(result).equals(left.join(right, "k", maintain_order="left"))


def nested_value(rng, kind, nulls):
    if rng.random() < nulls:
        return None
    if pa.types.is_struct(kind):
        return {field.name: nested_value(rng, field.type, nulls) for field in kind}
    if pa.types.is_map(kind):
        return [(str(i), nested_value(rng, kind.item_type, nulls)) for i in range(rng.randrange(3))]
    if pa.types.is_nested(kind):
        count = getattr(kind, "list_size", rng.choice([0, 0, 1, 3, 20]))
        return [nested_value(rng, kind.value_type, nulls) for _ in range(count)]
    return rng.randrange(100) if pa.types.is_integer(kind) else "text " * rng.randrange(5)


@pytest.mark.parametrize("nulls", [0, 0.2])
@pytest.mark.parametrize(
    "kind",
    [
        pa.list_(pa.int8()),
        pa.large_list(pa.int64()),
        pa.list_(pa.int32(), 3),
        pa.list_(pa.int64(), 40),
        pa.list_(pa.string(), 2),
        pa.list_(pa.list_(pa.string()), 2),
        pa.list_(pa.list_(pa.int16(), 2)),
        pa.list_(pa.struct({"a": pa.string_view(), "b": pa.list_(pa.int8())})),
        pa.map_(pa.string(), pa.int32()),
    ],
    ids=str,
)
def test_lists_are_gathered_from_sliced_chunks(kind, nulls):
    rng = random.Random(4)
    values = [nested_value(rng, kind, nulls) for _ in range(300)]
    bounds = (0, 1), (1, 2), (2, 120), (120, 300)
    chunks = [pa.array(values[-5:] + values[first:end], kind)[5:] for first, end in bounds]
    right = pa.table({"k": range(300), "v": pa.chunked_array(chunks)})
    for first, end in (-30, 300), (120, 330), (130, 140), (-9, 0):
        keys = [rng.randrange(first, end) for _ in range(700)]
        result = pa.table(tenon.join(pa.table({"k": keys}), right, on="k", how="left", quiet=True))
        result.validate(full=True)
        assert result["v"].type == kind
        assert result["v"].to_pylist() == [values[key] if 0 <= key < 300 else None for key in keys]


def test_few_rows_with_many_partners_are_shared_among_workers_in_order():
    left, right = pl.select(a=pl.int_range(70)), pl.select(b=pl.int_range(20_000))
    result = pl.DataFrame(tenon.join(left, right, how="cross", threads=3))
    assert result.equals(left.join(right, how="cross", maintain_order="left_right"))


@pytest.mark.parametrize("seed", range(6))
def test_long_runs_of_rows_are_shared_with_the_input(seed):
    rng = random.Random(seed)
    rows = 150_000
    texts = [None if row % 11 == 0 else f"the text of row {row}" for row in range(rows)]
    left = pa.table({"k": range(rows), "s": texts})
    dropped = sorted(rng.sample(range(rows), 5))
    result = pa.table(tenon.join(left, pa.table({"k": dropped}), on="k", how="anti", threads=2))
    assert result.equals(left.filter([row not in dropped for row in range(rows)]))
    address = left["k"].chunk(0).buffers()[1].address
    shared = sum(len(one) for one in result["k"].chunks if one.buffers()[1].address == address)
    assert shared > rows / 3


def test_a_cross_join_repeats_a_long_right_in_order():
    left, right = pa.table({"a": range(23)}), pa.table({"b": range(9001)})
    result = pa.table(tenon.join(left, right, how="cross"))
    assert result["a"].to_pylist() == [a for a in range(23) for _ in range(9001)]
    assert result["b"].to_pylist() == list(range(9001)) * 23
