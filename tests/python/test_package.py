"""The Python layer: inputs, keywords, results, errors, threads and signals."""

import gc
import os
import signal
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from arrow_data import columns_of

import tenon

LEFT = pa.table({"id": [1, 2, 3], "a": ["x", "y", "z"]})
RIGHT = pa.table({"id": [3, 1, 4], "b": [30, 10, 40]})
JOINED = {"id": [1, 3], "a": ["x", "z"], "b": [10, 30]}


def reader(batches=1, size=3, seen=None):
    """A stream whose producer needs the GIL."""

    def generate():
        for start in range(0, batches * size, size):
            if seen is not None:
                seen.append(start)
            yield pa.record_batch({"id": pa.arange(start, start + size)})

    return pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), generate())


FORMS = {
    "table": lambda table: table,
    "batch": lambda table: table.to_batches()[0],
    "reader": lambda table: table.to_reader(),
    "polars": pl.DataFrame,
    "pandas": lambda table: table.to_pandas(),
    "duckdb": duckdb.from_arrow,
    "tenon": lambda table: tenon.sql("select * from t", t=table),
}

CONSUMERS = {
    "pyarrow": pa.table,
    "polars": lambda result: pl.DataFrame(result).to_arrow(),
    "pandas": lambda result: pa.table(pd.DataFrame.from_arrow(result)),
    "duckdb": lambda result: pa.table(duckdb.connect().sql("select * from result")),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_inputs(form):
    assert columns_of(tenon.join(form(LEFT), form(RIGHT), on="id")) == JOINED
    query = "select * from l join r using (id) order by id"
    assert columns_of(tenon.sql(query, l=form(LEFT), r=form(RIGHT))) == JOINED


@pytest.mark.parametrize("consume", CONSUMERS.values(), ids=CONSUMERS)
def test_consumers_of_a_result_whose_input_is_read_once(consume):
    assert consume(tenon.join(LEFT.to_reader(), RIGHT, on="id")).to_pydict() == JOINED
    large = tenon.join(reader(300, 5000), RIGHT, on="id", how="left")
    assert consume(large)["id"].combine_chunks() == pa.arange(0, 1_500_000)


def test_from_a_duckdb_connection_and_back_to_it():
    connection = duckdb.connect()
    left, right = (connection.sql(f"select range * {n} as id from range(2000000)") for n in (2, 3))
    result = tenon.join(left, right, on="id")
    assert pa.table(result).num_rows == 666_667
    assert connection.sql("select count(*) from result").fetchall() == [(666_667,)]


def test_a_duckdb_relation_without_pyarrow(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pyarrow", None)
        result = tenon.join(duckdb.sql("select 3 as id"), RIGHT, on="id")
    assert duckdb.sql("select b from result").fetchall() == [(30,)]
    with pytest.raises(tenon.UsageError, match="only once"):
        columns_of(result)


@pytest.mark.parametrize("path", [str, Path, os.fsencode])
def test_paths(path):
    Path("r \udcff.csv").write_text("id,b\n1,010\n")
    tenon.join(LEFT, path("r \udcff.csv"), on="id").write(path("out.tsv"))
    assert Path("out.tsv").read_text() == "id\ta\tb\n1\tx\t010\n"
    assert columns_of(tenon.sql("select b from r", r=path("r \udcff.csv"))) == {"b": ["010"]}


@pytest.mark.parametrize(
    ("how", "ids"),
    {
        "left": [1, 2, 3],
        "right": [1, 3, 4],
        "full": [1, 2, 3, 4],
        "semi": [1, 3],
        "anti": [2],
    }.items(),
)
def test_kinds(how, ids):
    assert columns_of(tenon.join(LEFT, RIGHT, on="id", how=how))["id"] == ids
    assert columns_of(tenon.join(LEFT, RIGHT, on="id", **{how: True}))["id"] == ids


def test_keys_with_awkward_names():
    left, right = pa.table({"a,b": [1, 2], "c": [5, 6]}), pa.table({"a,b": [2], 'd="e': [6]})
    assert columns_of(tenon.join(left, right, on=["a,b"]))["c"] == [6]
    assert columns_of(tenon.join(left, right, on={"a,b": "a,b", "c": 'd="e'}))["c"] == [6]


def test_three_inputs():
    third = pa.table({"b": [30], "a": ["third"]})
    expected = {"id": [3], "a": ["z"], "b": [30], "a_t3": ["third"]}
    assert columns_of(tenon.join(LEFT, RIGHT, third, on=[["id"], ["b"]])) == expected


def test_keywords():
    Path("r.csv").write_text("NA;none\n-;none\n1;one\n")
    options = {"right_no_header": True, "null": ["NA", "-"], "memory": 64 << 20, "threads": 1}
    options |= {"select": ["a", "column2 as word"], "unordered": False, "where": None}
    result = tenon.join(LEFT, "r.csv", on={"id": "column1"}, **options)
    assert columns_of(result) == {"a": ["x"], "word": ["one"]}


def test_every_option_of_the_command_is_a_documented_keyword(command):
    lines = command("join", "--help").splitlines()
    names = [line.split("--")[1].split()[0] for line in lines if line.lstrip().startswith("--")]
    assert len(names) > 20
    for name in set(names) - {"help", "version"}:
        assert f" {name.replace('-', '_')}=" in tenon.join.__doc__


def test_tables_named_like_options():
    assert columns_of(tenon.sql("select b from memory", memory=RIGHT)) == {"b": [30, 10, 40]}
    Path("t.csv").write_text("v\nword\n")
    assert columns_of(tenon.sql("select v from threads", table={"threads": "t.csv"})) == {
        "v": ["word"]
    }


@pytest.mark.parametrize(
    ("call", "error", "says"),
    [
        (lambda: tenon.join(LEFT, RIGHT, memroy="1G"), tenon.UsageError, "did you mean --memory"),
        (lambda: tenon.sql("select 1", memroy="1G"), tenon.UsageError, "did you mean --memory"),
        (lambda: tenon.join(LEFT, RIGHT, memory="1K"), ValueError, "at least 16"),
        (lambda: tenon.join(LEFT, RIGHT, how="outer"), ValueError, "full"),
        (lambda: tenon.join(LEFT, RIGHT, unordered="no"), ValueError, "True or False"),
        (lambda: tenon.join(LEFT, [1]), TypeError, "right is a list"),
        (lambda: columns_of(tenon.join(LEFT, RIGHT, on="idd")), tenon.UsageError, '"idd"'),
        (
            lambda: columns_of(tenon.join(LEFT, "no.csv", on="id")),
            tenon.Error,
            "no.csv: No such file",
        ),
        (lambda: columns_of(tenon.join(LEFT, "a\0b", on="id")), ValueError, "null"),
        (
            lambda: columns_of(tenon.sql("select 1 / (id - 2) from t", t=LEFT)),
            tenon.Error,
            "by zero",
        ),
        (lambda: columns_of(tenon.sql("select nope from t", t=LEFT)), tenon.UsageError, r"\^"),
        (lambda: columns_of(tenon.join(*[reader()] * 2, on="id")), tenon.UsageError, "same reader"),
        (
            lambda: columns_of(tenon.join(LEFT, RIGHT, on="id", require_match=True)),
            tenon.CheckError,
            "2",
        ),
    ],
)
def test_errors(call, error, says):
    with pytest.raises(error, match=says):
        call()


def test_a_failing_producer_leaves_no_file():
    def generate():
        yield from reader(100, 5000)
        raise RuntimeError("the producer broke")

    failing = pa.RecordBatchReader.from_batches(reader().schema, generate())
    with pytest.raises(tenon.Error, match="the producer broke"):
        tenon.join(failing, RIGHT, on="id", how="left").write("out.csv")
    assert os.listdir() == []


def test_a_late_failure_reaches_the_consumer():
    result = tenon.sql("select 1 / (i - 900000) from generate_series(1, 1000000) i")
    with pytest.raises((OSError, ValueError), match="division by zero"):
        pa.table(result)


def test_notes_are_warnings_from_the_callers_line():
    with pytest.warns(tenon.Note, match="joining on id") as notes:
        tenon.join(LEFT, RIGHT).write("out.csv")
    assert notes[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        assert columns_of(tenon.join(LEFT, RIGHT, quiet=True)) == JOINED
        assert columns_of(tenon.join(LEFT, RIGHT, on="id")) == JOINED
        with pytest.raises(tenon.Note):
            columns_of(tenon.join(LEFT, RIGHT))


def test_a_result_can_be_used_again():
    result = tenon.join(LEFT, RIGHT, on="id")
    first, second = (pa.RecordBatchReader.from_stream(result) for _ in range(2))
    result.write("out.csv")
    assert columns_of(second) == columns_of(first) == columns_of(result) == JOINED
    assert Path("out.csv").read_text() == "id,a,b\n1,x,10\n3,z,30\n"
    assert columns_of(tenon.join(result, result, on="id", how="semi")) == JOINED


def test_a_spent_input_is_an_error_and_not_an_empty_result():
    result = tenon.join(LEFT.to_reader(), RIGHT, on="id")
    assert columns_of(result) == JOINED
    with pytest.raises(tenon.UsageError, match="left can be read only once"):
        columns_of(result)


def test_nothing_is_read_until_the_result_is_used_or_has_an_output():
    seen = []
    tenon.join(reader(seen=seen), RIGHT, on="id")
    assert seen == []
    tenon.join(reader(seen=seen), RIGHT, on="id", output="out.csv")
    assert Path("out.csv").read_text() == "id,b\n1,10\n"


def test_rows_are_made_as_they_are_read_and_stop_when_dropped():
    def threads():
        return set(os.listdir("/proc/self/task"))

    seen = []
    result = tenon.join(reader(10**6, 5000, seen), RIGHT, on="id", how="left", threads=2)
    stream = pa.RecordBatchReader.from_stream(result)
    batch = stream.read_next_batch()
    running = threads()
    del result, stream
    gc.collect()
    assert len(seen) < 5000
    assert running - threads()
    assert batch["id"][:3].to_pylist() == [0, 1, 2]


def test_explain():
    for result in (
        tenon.join(LEFT, RIGHT, on="id", algorithm="hash"),
        tenon.sql("set enable_nestloop = off; select * from l join r using (id)", l=LEFT, r=RIGHT),
    ):
        assert "Join" in result.explain() and "Execution Time" not in result.explain()
        assert "Execution Time" in result.explain(analyze=True)
        assert columns_of(result)["b"] in ([10, 30], [30, 10])
    assert "Seq Scan on left" in tenon.join(LEFT, RIGHT, on="id", explain=True).plan
    result = tenon.join(LEFT, RIGHT, on="id", analyze=True)
    assert columns_of(result) == JOINED
    assert "Execution Time" in result.plan


def test_index():
    Path("r.csv").write_text("id,b\n1,one\n3,three\n")
    Path("l.csv").write_text("id\n3\n")
    tenon.index(Path("r.csv"), on="id")
    assert columns_of(tenon.join("l.csv", "r.csv", on="id", algorithm="index"))["b"] == ["three"]


@pytest.mark.parametrize("use", [pl.DataFrame, lambda result: result.write("out.csv")])
def test_other_threads_run_meanwhile(use):
    os.mkfifo("pipe")
    feeder = threading.Timer(0.05, Path("pipe").write_text, ["id\n1\n"])
    feeder.start()
    use(tenon.join("pipe", RIGHT, on="id"))  # which ends only if the feeder gets the GIL
    feeder.join()
    assert feeder.finished.is_set()


def test_queries_on_several_threads():
    counts = {}

    def count(n):
        counts[n] = pa.table(tenon.join(reader(n, 4000), reader(50, 4000), on="id")).num_rows

    threads = [threading.Thread(target=count, args=[n]) for n in range(1, 9)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counts == {n: 4000 * n for n in range(1, 9)}


ENDLESS = """
import os, signal, threading, pyarrow as pa, tenon
signal.signal(signal.SIGINT, signal.default_int_handler)
result = tenon.sql("select i from generate_series(1, 999999999999) i where i < {rows} or i % 7 > 7")
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {use}
except OSError:
    while True: pass
"""


@pytest.mark.parametrize("use", ["result.write('out.csv')", "pa.table(result)"])
@pytest.mark.parametrize("rows", [1, 500_000])
def test_ctrl_c(use, rows):
    script = ENDLESS.format(use=use, rows=rows)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert done.returncode == -signal.SIGINT, done.stderr
    assert os.listdir() == []


def test_exit_with_a_result_half_read():
    script = """
import itertools, pyarrow as pa, tenon
batch = pa.record_batch({"id": pa.arange(0, 5000)})
endless = pa.RecordBatchReader.from_batches(batch.schema, (batch for _ in itertools.count()))
stream = pa.RecordBatchReader.from_stream(tenon.join(endless, batch, on="id"))
print(stream.read_next_batch()["id"][1])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"1\n", b"")


def test_parquet_outlives_the_thread_that_first_needed_it():
    """Nothing has loaded Arrow before, and each query has a thread of its own."""
    pl.DataFrame({"k": [1, 2]}).write_parquet("l.parquet")
    script = (
        "import tenon\nfor i in range(9): tenon.join(*['l.parquet'] * 2, on='k', output='o.csv')"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
    assert Path("o.csv").read_text() == "k\n1\n2\n"
