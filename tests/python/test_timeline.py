"""As-of joins of tables whose rows come in order, or nearly, against a search in Python."""

import bisect
import math
import random

import pyarrow as pa
import pytest

import tenon

LEAST, GREATEST = -(2**63), 2**63 - 1


def expected_pairs(left, right, how, nulls_equal=False):
    groups = {}
    for row in right.to_pylist():
        if row["t"] is not None and (nulls_equal or row["k"] is not None):
            groups.setdefault(row["k"], []).append((row["t"], row["b"]))
    for group in groups.values():
        group.sort()
    pairs = []
    for row in left.to_pylist():
        group = groups.get(row["k"], []) if row["t"] is not None else []
        place = bisect.bisect(group, (row["t"], math.inf))
        if place or how == "left":
            pairs.append({"a": row["a"], "b": group[place - 1][1] if place else None})
    return pairs


def side(rng, name, rows, keys, span, nulls=0.0, strays=0, kind="int64"):
    times = sorted(rng.randrange(-span, span) for _ in range(rows))
    for _ in range(strays):
        times[rng.randrange(rows)] = rng.choice([LEAST, GREATEST, rng.randrange(-span, span)])
    times = [time / 4 if kind == "double" else time for time in times]
    table = pa.table(
        {
            "k": [rng.choice(keys) for _ in times],
            "t": pa.array([None if rng.random() < nulls else time for time in times], kind),
            name: range(rows),
        }
    )
    return pa.Table.from_batches(table.to_batches(rng.choice([700, 9000, rows])))


def check(left, right, how="left", **options):
    """Returns whether the right had to be sorted."""
    result = tenon.join(left, right, asof="t", how=how, select="a,b", quiet=True, **options)
    expected = expected_pairs(left, right, how, options.get("nulls_equal", False))
    assert pa.table(result).to_pylist() == expected
    return "Sort Key" in result.explain(analyze=True)


@pytest.mark.parametrize("seed", range(24))
def test_a_right_in_order_is_not_sorted(seed):
    rng = random.Random(seed)
    keys = [[0], [1, 2, 3, None], ["a", "bb", "", "12345678", None], range(300)][seed % 4]
    sizes = rng.choice([(20_000, 9), (9000, 9000), (600, 30_000), (30_000, 600)])
    span, kind = rng.choice([300, 10**5, 2**50]), rng.choice(["int64", "double"])
    nulls = rng.choice([0, 0.05])
    left = side(rng, "a", sizes[0], keys, span, nulls, rng.choice([0, 12]), kind)
    right = side(rng, "b", sizes[1], keys, span, nulls, kind=kind)
    options = {"on": "k", "nulls_equal": rng.random() < 0.5} if seed % 4 else {}
    how = rng.choice(["inner", "left"])
    assert not check(left, right, how, threads=rng.choice([1, 3]), **options)


@pytest.mark.parametrize("seed", range(30))
def test_a_right_without_nulls_is_read_where_it_lies(seed):
    rng = random.Random(seed)
    sizes = [(20_000, 9), (9000, 9000), (2000, 30_000), (1100, 60_000), (30_000, 600)][seed % 5]
    span, nulls = rng.choice([300, 10**5, 2**30]), rng.choice([0, 0.05])
    left = side(rng, "a", sizes[0], [0], span, nulls)
    right = side(rng, "b", sizes[1], [0], span).slice(rng.randrange(4))
    right = pa.Table.from_batches(right.to_batches(rng.choice([3, 5000, sizes[1]])))
    how = rng.choice(["inner", "left"])
    expected = expected_pairs(left, right, how)
    kinds = [
        (pa.int64(), pa.int64()),
        (pa.int64(), pa.int32()),
        (pa.date32(), pa.date32()),
        (pa.timestamp("ns"), pa.timestamp("ns")),
        (pa.timestamp("ms"), pa.timestamp("ms")),
        (pa.timestamp("us", "UTC"), pa.timestamp("us", "UTC")),
    ][seed % 6]
    left, right = (
        table.set_column(1, "t", table["t"].cast(f"int{kind.bit_width}").cast(kind))
        for table, kind in zip((left, right), kinds, strict=True)
    )
    result = tenon.join(
        left, right, asof="t", how=how, select="a,b", quiet=True, threads=rng.choice([1, 3])
    )
    assert pa.table(result).to_pylist() == expected


@pytest.mark.parametrize("units", [("ns", "us"), ("us", "ns"), ("s", "us"), ("ns", "ms")])
def test_times_in_different_units_are_compared_as_times(units):
    left, right = (
        pa.table({"t": pa.array(seconds, pa.timestamp("s")).cast(pa.timestamp(unit)), "b": seconds})
        for seconds, unit in zip((range(3000), range(0, 3000, 3)), units, strict=True)
    )
    result = pa.table(tenon.join(left.select(["t"]), right, asof="t"))
    assert result["b"].to_pylist() == [second - second % 3 for second in range(3000)]


@pytest.mark.parametrize("kind", ["int32", "int64"])
@pytest.mark.parametrize("row", [1, 2**18, 2**18 + 1, 599_999])
def test_one_row_out_of_order_in_a_long_piece_is_noticed(kind, row):
    times = list(range(600_000))
    times[row - 1], times[row] = row, row - 1
    left = pa.table({"t": pa.array([row - 1, row], kind)})
    right = pa.table({"t": pa.array(times, kind), "b": pa.array(times, kind)})
    assert pa.table(tenon.join(left, right, asof="t"))["b"].to_pylist() == [row - 1, row]


def test_a_right_that_is_read_where_it_lies_is_still_counted():
    left, right = pa.table({"t": range(7000)}), pa.table({"t": range(9000), "b": range(9000)})
    assert (
        "rows=9000" in tenon.join(left, right, asof="t").explain(analyze=True).split("actual")[-1]
    )
    with pytest.warns(tenon.Note) as notes:
        pa.table(tenon.join(left, right, asof="t", summary=True))
    assert any(str(note.message).startswith("right: 9000 rows") for note in notes)


def test_times_need_rise_only_within_each_key():
    rng = random.Random(1)
    left, right = (side(rng, name, 40_000, [1, 2, 3], 10**6).sort_by("k") for name in "ab")
    assert not check(left, right, on="k")


def test_the_ends_of_the_integers_are_times_like_any_other():
    times = [LEAST] * 300 + [-1] * 300 + [0] * 300 + [GREATEST] * 300
    left = pa.table({"k": [0] * len(times), "t": times, "a": range(len(times))})
    for some in [LEAST, 0, GREATEST], [LEAST + 1, GREATEST - 1], []:
        right = pa.table({"k": [0] * len(some), "t": some, "b": range(len(some))})
        right = right.cast(pa.schema(dict.fromkeys("ktb", pa.int64())))
        assert not check(left, right)
        assert not check(left, pa.concat_tables([right[:1], right[:1], right[1:]]))
        assert not check(left, right, on="k")


@pytest.mark.parametrize("on", [None, "k"])
@pytest.mark.parametrize("row", [1, 4608, 20_000, 29_999])
def test_one_row_out_of_order_is_noticed(on, row):
    rng = random.Random(row)
    left, right = (side(rng, name, 30_000, [0], 10**6) for name in "ab")
    times = right["t"].to_pylist()
    times[row - 1], times[row] = times[row] + 1, times[row - 1]
    assert check(left, right.set_column(1, "t", pa.array(times)), on=on, threads=3)


def test_chunks_that_are_each_in_order_may_overlap():
    left = pa.table({"k": [0] * 9000, "t": range(9000), "a": range(9000)})
    halves = [left.slice(0, 4502), left.slice(4500)]
    right = pa.concat_tables(halves).select(["k", "t"]).append_column("b", pa.array(range(9002)))
    assert check(left, right)


def test_a_right_that_is_read_again_is_checked_once():
    keys = ["a"] * 8999 + ["longer than a word"]
    left = pa.table({"k": keys, "t": range(9000)})
    right = pa.table({"k": keys, "t": range(9000), "b": range(9000)})
    result = tenon.join(left, right, on="k", asof="t", require_match=True, summary=True)
    with pytest.warns(tenon.Note) as notes:
        assert pa.table(result)["b"].to_pylist() == list(range(9000))
    assert any(str(note.message).startswith("right: 9000 rows") for note in notes)


@pytest.mark.parametrize("keys", [["a", "longer than a word"], range(10**6)])
def test_long_or_many_keys_are_sorted(keys):
    rng = random.Random(3)
    right = side(rng, "b", 40_000, keys, 10**6)
    assert check(right.rename_columns(["k", "t", "a"]), right, on="k")


def test_a_right_that_does_not_fit_is_joined_on_disk():
    right = pa.table({"t": range(0, 6_000_000, 2), "b": range(3_000_000)})
    left = pa.table({"t": range(1, 6_000_000, 1000)})
    result = pa.table(tenon.join(left, right, asof="t", memory="32M", quiet=True))
    assert result["b"].to_pylist() == list(range(0, 3_000_000, 500))
