"""Result.to_polars, which passes categories as codes, against Polars' own import of the result."""

import gc
import random

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

import tenon
from tenon import _polars

NAMES = [f"name {i}" + " that is long" * (i % 2) for i in range(40)]
ENUM, REVERSED = pl.Enum(NAMES), pl.Enum(NAMES[::-1])
SHARED = pl.Categorical()
OWN, NARROW = (
    pl.Categorical(pl.Categories("own")),
    pl.Categorical(pl.Categories("narrow", physical=pl.UInt8)),
)
HOWS = "inner", "left", "right", "full", "semi", "anti"


@pytest.fixture(autouse=True)
def bare(monkeypatch):
    """The places of the last result's columns that came as codes. Even a few rows do so here."""
    places = []
    frame_of = _polars.frame_of

    def noting(capsule, bare_columns, inputs):
        places[:] = [place for place, *_ in bare_columns]
        return frame_of(capsule, bare_columns, inputs)

    monkeypatch.setattr(_polars, "frame_of", noting)
    monkeypatch.setattr(_polars, "_ROWS_WORTH_CODES", 0)
    return places


def column(rng, rows, dtype, names=NAMES):
    return pl.Series([rng.choice([*names, None]) for _ in range(rows)], dtype=dtype)


def sides(seed, left_type, right_type):
    rng = random.Random(seed)
    left = pl.DataFrame(
        {"k": column(rng, 3000, left_type, NAMES[:30]), "a": column(rng, 3000, right_type)}
    )
    right = pl.DataFrame(
        {"k": column(rng, 50, right_type, NAMES[10:]), "b": column(rng, 50, left_type)}
    )
    return pl.concat([left[1000:], left[7:1000]], rechunk=False), right[3:]


def check(result):
    frame = result.to_polars()
    assert_frame_equal(frame, pl.DataFrame(result))
    return frame


def as_text(frame):
    return frame.with_columns(pl.col("^[kab]$").cast(pl.String))


@pytest.mark.parametrize("how", HOWS)
@pytest.mark.parametrize(
    "types",
    [
        (ENUM, ENUM),
        (ENUM, REVERSED),
        (SHARED, SHARED),
        (OWN, NARROW),
        (SHARED, ENUM),
        (pl.String, OWN),
    ],
)
def test_joins_give_the_same_rows_and_types(how, types, bare):
    left, right = sides(HOWS.index(how), *types)
    options = {"on": "k", "how": how, "quiet": True, "threads": 3}
    frame = check(tenon.join(left, right, **options))
    assert 1 in bare
    expected = pl.DataFrame(tenon.join(as_text(left), as_text(right), **options))
    assert_frame_equal(as_text(frame), expected)


@pytest.mark.parametrize("dtype", [ENUM, SHARED])
@pytest.mark.parametrize(
    "query",
    [
        "select b, a, l.k, a as c from l left join r using (k) where a > 'name 2' order by 1,2,3",
        "select k, count(*), max(a) from l group by k order by k",
        "select k from l union all select b from r order by 1",
        "select coalesce(a, k) as c, upper(a) as u, a from l order by 1, 2, 3",
        "select * from l where false",
    ],
)
def test_sql_sees_texts(dtype, query):
    left, right = sides(1, dtype, dtype)
    check(tenon.sql(query, l=left, r=right))


def test_nested_categories_keep_their_dictionaries(bare):
    left, right = sides(2, ENUM, OWN)
    left = left.with_columns(pair=pl.struct("k", "a"), list=pl.concat_list("a", "a"))
    check(tenon.join(left, right, on="k", how="left", quiet=True))
    assert bare == [0, 1, 4]


def test_an_arrow_table_from_polars_has_codes_of_its_own(bare):
    left, right = sides(3, SHARED, SHARED)
    check(tenon.join(left, pa.table(right), on="k", quiet=True))
    assert bare == [0, 1]


def test_columns_without_rows_texts_or_small_codes(bare):
    many = pl.Series([f"text {i}" for i in range(500)], dtype=pl.Categorical("many"))
    frame = pl.DataFrame(
        {
            "id": [1, 2],
            "late": many[-2:],
            "null": pl.Series([None, None], dtype=SHARED),
            "none": pl.Series([None, None], dtype=pl.Enum([])),
            "enum": pl.Series([None, NAMES[5]], dtype=ENUM),
        }
    )
    check(tenon.join(frame, frame.clear(), on="id", how="left", quiet=True))
    assert bare == [4]


def test_messages_have_texts():
    left, right = sides(4, OWN, OWN)
    with pytest.raises(tenon.CheckError, match=r"name \d+"):
        tenon.join(left, right, on="k", validate="1:1").to_polars()


def test_files_get_no_categories_of_other_frames():
    others = pl.Series(["secret"], dtype=pl.Categorical("files"))
    left, right = sides(5, others.dtype, others.dtype)
    tenon.join(left, right, on="k", unmatched="lone.parquet", quiet=True).to_polars()
    texts = pq.read_table("lone.parquet")["k"].chunk(0).dictionary.to_pylist()
    assert NAMES[0] in texts
    assert "secret" not in texts


def test_a_long_text_of_another_frame_does_no_harm():
    others = pl.Series(["x" * 1_000_000], dtype=pl.Categorical("long"))
    left, right = sides(6, others.dtype, others.dtype)
    check(tenon.join(left, right, on="k", memory="16M", quiet=True))


@pytest.mark.parametrize("name", ["^a.*$", "^k$", "*", ""])
def test_a_name_is_no_pattern(name, bare):
    left, right = sides(7, ENUM, OWN)
    check(tenon.join(left.rename({"a": name}), right, on="k", quiet=True))
    assert 1 in bare


def test_asking_for_the_schema_is_no_use():
    table = pa.table({"id": [1, 2]})
    result = tenon.join(table.to_reader(), table, on="id")
    assert pa.RecordBatchReader.from_stream(result).schema == table.schema
    assert result.to_polars().rows() == [(1,), (2,)]


def test_a_long_result_outlives_its_inputs(bare):
    left = pl.select(k=pl.Series(NAMES, dtype=ENUM)).sample(900_000, with_replacement=True, seed=1)
    right = pl.DataFrame({"k": NAMES[1:], "b": NAMES[:-1]}, schema={"k": ENUM, "b": OWN})
    expected = as_text(left.join(right, "k", maintain_order="left"))
    frame = tenon.join(left, right, on="k", memory="64M").to_polars()
    del left, right
    gc.collect()
    assert bare == [0, 1]
    assert_frame_equal(as_text(frame), expected)


def test_paths_and_readers_are_inputs_too(tmp_path):
    (tmp_path / "r.csv").write_text("id,b\n1,x\n")
    reader = pa.table({"id": ["1", "2"]}).to_reader()
    result = tenon.join(reader, "r.csv", on="id")
    assert result.to_polars().rows() == [("1", "x")]
    with pytest.raises(tenon.UsageError, match="only once"):
        result.to_polars()
