"""What pandas, Polars and DuckDB hold besides plain columns: indexes, inner views and UUIDs."""

import subprocess
import sys
import uuid
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from arrow_data import columns_of

import tenon

FRAME = pd.DataFrame({"id": [1, 2, 3], "a": ["x", "y", "z"]})
ONE, TWO = "0123abcd-4567-89ef-0a1b-2c3d4e5f6a7b", "ffffffff-0000-0000-0000-000000000002"


@pytest.mark.parametrize(
    "frame",
    [
        FRAME.set_index("id"),
        FRAME[["a"]].set_axis(pd.RangeIndex(1, 4, name="id")),
        FRAME.set_index("id", drop=False),
        FRAME.set_index(["id", "a"]),
        FRAME.set_index("id", append=True),
        FRAME.iloc[[2, 0, 1]],
    ],
)
def test_a_named_index_is_a_column_and_row_numbers_are_not(frame):
    assert columns_of(tenon.join(pa.table({"id": [2]}), frame, on="id")) == {"id": [2], "a": ["y"]}


def test_an_index_of_labels_is_kept_without_a_name():
    result = tenon.join(pa.table({"id": [2]}), FRAME.set_axis(["p", "q", "r"]), on="id")
    assert columns_of(result)["__index_level_0__"] == ["q"]


def test_refusals_name_a_remedy():
    with pytest.raises(TypeError, match=r"collect\(\)"):
        tenon.join(pl.LazyFrame({"id": [1]}), FRAME)
    wide = pl.DataFrame({"id": [1]}, schema={"id": pl.Int128})
    with pytest.raises(tenon.UsageError, match=r"Int128.*convert it"):
        columns_of(tenon.join(wide, FRAME, on="id"))


def test_polars_columns_that_hold_strings_go_to_parquet():
    long = "more than twelve bytes"
    few = pl.DataFrame(
        {
            "enum": pl.Series(["low", None, long], dtype=pl.Enum([long, "unused", "low"])),
            "category": pl.Series([long, "b", None], dtype=pl.Categorical),
            "list": [[long, None], None, []],
            "array": pl.Series([["a"], [long], [None]], dtype=pl.Array(pl.String, 1)),
            "struct": [None, {"a": long, "b": [b"\xff"]}, {"a": None, "b": None}],
            "categories": pl.Series([["a", long], None, []], dtype=pl.List(pl.Categorical)),
        }
    )
    frame = few.sample(20_000, with_replacement=True, seed=1).with_row_index("id")
    tenon.join(frame, frame.select("id")[5:], on="id").write("out.parquet")
    found = pl.read_parquet("out.parquet")
    assert found.schema == frame.schema
    assert found.equals(frame[5:])
    assert pl.DataFrame(tenon.sql("select * from 'out.parquet'")).rows() == frame[5:].rows()


@pytest.mark.parametrize(("count", "index"), [(64, pa.int8()), (65, pa.int32())])
def test_categories_that_outgrow_their_index_type_in_parquet(count, index):
    names = [[f"{side}{i}" for i in range(count)] for side in "ab"]
    left, right = (pd.DataFrame({"k": pd.Categorical(own)}) for own in names)
    tenon.join(left, right, on="k", how="full", quiet=True).write("out.parquet")
    expected = {"k": names[0] + names[1]}
    assert pq.read_schema("out.parquet").field("k").type.index_type == index
    assert pq.read_table("out.parquet").to_pydict() == expected
    assert pl.read_parquet("out.parquet").to_dict(as_series=False) == expected
    assert columns_of(tenon.sql("select * from 'out.parquet'")) == expected


@pytest.fixture
def uuids():
    values = f"(values ('{ONE}'::uuid, '[1]'::json), ('{TWO}', '2'), (null, null)) t(u, j)"
    duckdb.sql(f"from {values}").write_parquet("u.parquet")
    return "u.parquet"


def test_uuid_and_json_keep_their_types_in_parquet(uuids):
    tenon.join(uuids, uuids, on="u", how="full").write("out.parquet")
    assert duckdb.read_parquet("out.parquet").types == ["UUID", "JSON", "JSON"]
    assert pq.read_table("out.parquet")["u"].to_pylist()[:2] == [uuid.UUID(ONE), uuid.UUID(TWO)]


@pytest.mark.parametrize("algorithm", ["hash", "merge", "nested-loop"])
def test_a_uuid_matches_text_that_spells_it(command, uuids, algorithm):
    Path("l.csv").write_text(f"u,n\n {ONE.upper()} ,1\n{TWO.replace('-', '')},2\n{ONE[:-1]}g,3\n")
    arguments = ["l.csv", uuids, "--on=u", f"--algorithm={algorithm}", "--select=n,r.u"]
    assert command("join", *arguments) == f"n,u\n1,{ONE}\n2,{TWO}\n"


def test_a_uuid_shares_a_column_with_text(uuids):
    texts = pa.table({"u": [ONE, "other"]})
    expected = [ONE, TWO, None, "other"]
    assert columns_of(tenon.join(uuids, texts, on="u", how="full"))["u"] == expected
    result = tenon.sql("select u from a full join b using (u)", a=uuids, b=texts)
    assert sorted(columns_of(result)["u"], key=str) == sorted(expected, key=str)


def test_a_uuid_matches_its_bytes_but_not_as_text():
    raw = "sixteen letters!"
    left = pa.table({"u": pa.array([raw.encode()], pa.uuid())})
    assert pa.table(tenon.join(left, pa.table({"u": [raw.encode()]}), on="u")).num_rows == 1
    assert pa.table(tenon.join(left, pa.table({"u": [raw]}), on="u", quiet=True)).num_rows == 0


@pytest.mark.parametrize(
    "test", [f"= '{ONE}'", f"in ('{ONE.upper()}', 'x', 'y')", f"< '{TWO}'", "like '0123a%'"]
)
def test_a_uuid_against_literals(uuids, test):
    assert columns_of(tenon.sql(f"select u::text from t where u {test}", t=uuids)) == {"u": [ONE]}


def test_a_glob_whose_files_differ_in_an_extension(uuids):
    pq.write_table(pa.table({"j": ["plain"]}), "v.parquet")
    found = columns_of(tenon.sql("select u::text, j from '[uv].parquet'"))
    assert found == {"u": [ONE, TWO, None, None], "j": ["[1]", "2", None, "plain"]}


FORKING = """
import os, signal, pyarrow as pa, tenon
table = pa.table({"k": [0] * 10_000})
reader = pa.RecordBatchReader.from_stream(tenon.join(table, table, on="k"))
if not os.fork():
    signal.alarm(30)
    try:
        reader.read_all()
    except pa.ArrowInvalid as error:
        print(error, flush=True)
    del reader
    os._exit(0)
print(os.wait()[1], reader.read_next_batch().num_rows > 0)
"""


def test_a_forked_child_does_not_wait_for_its_parents_query():
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True)
    assert done.stdout.endswith("forked while it ran\n0 True\n"), done.stderr


def periods(frequency, ordinals=(600, 601)):
    return pd.DataFrame({"p": pd.PeriodIndex.from_ordinals(ordinals, freq=frequency)})


def extension(values):
    field = pa.field("p", values.type, metadata={"ARROW:extension:name": "my.type"})
    return pa.table([values], pa.schema([field]))


@pytest.mark.parametrize("algorithm", ["hash", "merge", "nested-loop"])
def test_periods_match_their_own_frequency(algorithm, tmp_path):
    other = periods("M", [601, 602])
    result = tenon.join(periods("M"), other, on="p", how="full", algorithm=algorithm)
    result.write(tmp_path / "p.parquet")
    again = tenon.join(tmp_path / "p.parquet", periods("M", [600, 601, 602]), on="p")
    for table in pa.table(result), pq.read_table(tmp_path / "p.parquet"), pa.table(again):
        assert sorted(map(str, table.to_pandas()["p"])) == ["2020-01", "2020-02", "2020-03"]


@pytest.mark.parametrize(
    "other",
    [
        periods("D"),
        periods("D").astype("category"),
        pa.table({"p": [600]}),
        pa.table({"p": ["600"]}),
    ],
)
def test_periods_match_no_other_type(other):
    with pytest.raises(tenon.UsageError, match=r'"p" \(pandas.period .*M.*convert them'):
        columns_of(tenon.join(periods("M"), other, on="p"))
    with pytest.raises(tenon.UsageError, match="convert them"):
        columns_of(tenon.sql("select * from a join b using (p)", a=periods("M"), b=other))
    with pytest.raises(tenon.UsageError, match="extension|period"):
        columns_of(tenon.sql("select p from a union all select p from b", a=periods("M"), b=other))


@pytest.mark.parametrize("use", ["p + 1", "p::text", "sum(p)", "max(p)", "p < p", "p || 'x'", "p"])
def test_an_ordinal_is_not_taken_for_the_period(use, tmp_path):
    with pytest.raises(tenon.UsageError, match=r'"p".*pandas.period.*convert it'):
        tenon.sql(f"select {use} from t", t=periods("M")).write(tmp_path / "out.csv")


def test_a_check_of_periods():
    with pytest.raises(tenon.CheckError, match="x5802"):
        columns_of(tenon.join(periods("M"), periods("M", [600, 600]), on="p", validate="1:1"))


@pytest.mark.parametrize("one", [True, 7, 1.5, "a", b"b", [1], {"a": 1}, pd.Timestamp(0)])
def test_an_extension_of_any_storage_is_grouped_and_kept(one):
    table = extension(pa.array([one, None, one]))
    found = pa.table(tenon.sql("select p from t where p = p group by p", t=table))
    assert found.equals(table.slice(0, 1), check_metadata=True)


@pytest.mark.parametrize(
    "kind", ["date", "timestamp", "timestamptz", "timestamp_s", "timestamp_ms"]
)
def test_infinite_times(kind, tmp_path):
    table = duckdb.sql(f"select unnest(['-infinity', 'infinity'])::{kind} t").to_arrow_table()
    tenon.sql("select t, t::date d, t::timestamp s from t", t=table).write(tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().split() == [
        "t,d,s",
        "-infinity,-infinity,-infinity",
        "infinity,infinity,infinity",
    ]
    assert pa.table(tenon.join(table, tmp_path / "t.csv", on="t")).num_rows == 2
    assert pa.table(tenon.sql("select max(t) t from t where t = 'infinity'", t=table)) == table[1:]
    with pytest.raises(tenon.Error, match="infinite"):
        columns_of(tenon.sql("select t::date - date '2020-01-01' from t", t=table))


@pytest.mark.parametrize("nest", [False, True])
def test_no_message_offers_parquet_for_an_interval(nest, tmp_path):
    table = duckdb.sql(f"select {'[interval 1 day]' if nest else 'interval 1 day'} i")
    with pytest.raises(tenon.UsageError, match=r"passed on to Arrow$"):
        tenon.sql("select * from t", t=table).write(tmp_path / "i.csv")
    with pytest.raises(tenon.UsageError, match=r'"i" holds an Arrow interval.*convert it'):
        tenon.sql("select * from t", t=table).write(tmp_path / "i.parquet")


@pytest.mark.parametrize("name", [" id", "id ", "\tid", ' "id" ', " "])
def test_a_listed_name_keeps_its_outer_blanks(name):
    table = pa.table({name: [1, 2], "id": [0, 0]})
    assert columns_of(tenon.join(table, table, on=[name], select=[name])) == {name: [1, 2]}


def test_uuids_stay_uuids_after_an_insert(uuids):
    start = "create table c as select u from t; insert into c "
    more = f"values ('{ONE.upper()}'), (null); insert into c select u from t; select u from c"
    found = pa.table(tenon.sql(start + more, t=uuids))["u"]
    assert found.type == pa.uuid()
    assert found.to_pylist().count(uuid.UUID(ONE)) == 3
    with pytest.raises(tenon.Error, match='type uuid: "sixteen letters!"'):
        columns_of(tenon.sql(start + "values ('sixteen letters!'); select u from c", t=uuids))


def test_a_name_with_blanks_finds_a_text_files_column(tmp_path):
    (tmp_path / "t.csv").write_text(" id ,b\n2,q\n")
    result = tenon.join(pa.table({" id ": [1, 2]}), tmp_path / "t.csv", on=[" id "], select=[" b"])
    assert columns_of(result) == {"b": ["q"]}


@pytest.mark.parametrize("other", [periods("D"), pd.DataFrame({"p": [600]})])
def test_a_glob_does_not_mix_periods_with_another_type(other, tmp_path):
    pd.DataFrame({"p": [None]}).to_parquet(tmp_path / "a.parquet")
    periods("M").to_parquet(tmp_path / "b.parquet")
    result = tenon.sql("select * from t", t=tmp_path / "*.parquet")
    assert list(map(str, pa.table(result).to_pandas()["p"])) == ["NaT", "2020-01", "2020-02"]
    other.to_parquet(tmp_path / "c.parquet")
    with pytest.raises(tenon.Error, match='"p" differs in its extension type'):
        columns_of(result)
