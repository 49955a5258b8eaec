"""Joins on a scheduler and workers that are processes on loopback, against one process's."""

import csv
import gzip
import io
import os
import random
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path

import distributed
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import PYTHONPATH

import tenon
import tenon.cluster

pytestmark = pytest.mark.filterwarnings("ignore::tenon.Note")

KINDS = ["inner", "left", "right", "full", "semi", "anti"]
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
WORKERS, THREADS, WORKER_MEMORY = 2, 2, 400 << 20


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    home = tmp_path_factory.mktemp("cluster")
    contact = home / "scheduler.json"

    def start(program, *arguments):
        line = ["-m", f"distributed.cli.{program}", *ON_LOOPBACK, "--scheduler-file", contact]
        return subprocess.Popen(
            [sys.executable, *map(str, [*line, *arguments])],
            cwd=home,
            env=os.environ | {"PYTHONPATH": PYTHONPATH},
            stderr=subprocess.DEVNULL,
        )

    processes = [
        start("dask_scheduler", "--port", 0),
        start(
            "dask_worker",
            *("--nworkers", WORKERS, "--nthreads", THREADS, "--memory-limit", WORKER_MEMORY),
            *("--local-directory", home),
        ),
    ]
    try:
        with distributed.Client(scheduler_file=str(contact), timeout=60) as connected:
            connected.wait_for_workers(WORKERS, timeout=60)
            yield connected
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


def write(path, header, rows):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(f"{row}\n" for row in [header, *rows]), newline="")


def contents(paths):
    """The headers, the rows as read, and the lines as spelled."""
    headers, rows, lines = set(), Counter(), Counter()
    for path in paths:
        data = Path(path).read_bytes()
        text = (gzip.decompress(data) if str(path).endswith(".gz") else data).decode()
        header, _, body = text.partition("\n")
        headers.add(header)
        rows.update(map(tuple, csv.reader(io.StringIO(body, newline=""))))
        lines.update(body.split("\n")[:-1])
    return headers, rows, lines


def hidden_files():
    return [str(path) for path in Path().rglob(".*")]


def agree(client, left="l.csv", right="r.csv", *, segments=5, motion="auto", **options):
    report = tenon.cluster.join(
        client, left, right, output="out", segments=segments, motion=motion, **options
    )
    tenon.join(left, right, output="expected.csv", **options)
    expected = contents(["expected.csv"])
    assert sorted(map(str, Path("out").resolve().iterdir())) == report.files
    assert contents(report.files) == expected
    assert report.rows == expected[1].total()
    assert not hidden_files()
    return report


def motions(report):
    """Each motion's kind, mean and largest rows, from the top down."""
    found = re.findall(
        r"(\w+) Motion .*?Avg ([\d.]+) rows .*?Max (\d+) rows \(seg\d+\)", report.explain(), re.S
    )
    return [(kind, float(mean), int(most)) for kind, mean, most in found]


def write_mixed(seed=1):
    """Keys that are hot on one side or both, NULL, on one side only, or spelled in several ways."""
    rng = random.Random(seed)

    def rows(count, hot):
        for i in range(count):
            rare = rng.randrange(400)
            key = rng.choice([*hot, "", rare, rare, rare, f" {rare}", f'"{rare}"', f"0{rare}"])
            text = rng.choice(["NA", '"a,b"', '"two\nlines"', '""', '9" nail', f"t{i}", "T1"])
            yield f"{key},{rng.randrange(3)},{rng.randrange(30)},{text}"

    write("l.csv", "k,j,n,s", [*rows(900, ["both", "left", "Alone"]), "right,1,5,x"])
    write("r.csv", "k,j,n,t", ["left,1,9,x", *rows(500, ["both", "right", "alone"])])


@pytest.mark.parametrize("how", KINDS)
@pytest.mark.parametrize(
    "options",
    [
        {"build": "left"},
        {"build": "right", "nulls_equal": True, "indicator": True},
        {"when": "l.n < r.n - 20"},
        {"first": True},
        {"asof": "n"},
    ],
    ids=lambda options: "-".join(options),
)
def test_every_kind_with_hot_and_null_keys(client, how, options):
    write_mixed()
    if how in ("semi", "anti"):
        options = options | {"indicator": False}
    agree(client, on="k", how=how, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"on": ["k", "j"], "how": "full", "nulls_equal": True, "fill": "-", "suffix": "_r"},
        {"on": {"k": "n"}, "how": "right", "select": "r.t as text,l.*", "match": "number"},
        {"on": "k", "how": "full", "match": "case,exact", "null": "NA", "where": "l.n > 25"},
        {"on": "k", "how": "left", "where": "r.n is null or l.j = r.j", "algorithm": "merge"},
        {"on": "k", "where": "l.n = r.n and s <> 'NA'", "algorithm": "nested-loop"},
        {"on": "k", "how": "full", "where": "false"},
        {"on": "k", "how": "full", "work_mem": "64K", "algorithm": "grace", "threads": 2},
        {"on": "k", "how": "left", "motion": "broadcast", "first": True},
        {"on": "k", "how": "right", "motion": "broadcast"},
        {"on": "column1", "how": "full", "no_header": True, "skip": 1, "encoding": "latin1"},
        {"when": "l.n = r.n and l.j < r.j and l.s = r.t", "how": "full"},
        {"when": "l.n > r.n + 28", "how": "full"},
        {"when": "l.n > r.n + 28", "how": "left"},
        {"when": "not ((l.k = r.k) is false)", "how": "anti"},
        {"how": "cross", "where": "l.n + r.n = 58"},
    ],
    ids=lambda options: "-".join(map(str, options.values()))[:40],
)
def test_options(client, options):
    write_mixed(2)
    agree(client, **options)


@pytest.mark.parametrize("how", KINDS)
def test_a_small_side_is_broadcast_where_the_kind_allows(client, how):
    write("big.csv", "k,v", (f"{i % 90},{i}" for i in range(5000)))
    write("small.csv", "k,w", (f"{i},w{i}" for i in range(80, 100)))
    for inputs, kinds in [
        (("big.csv", "small.csv"), ["inner", "left", "semi", "anti"]),
        (("small.csv", "big.csv"), ["inner", "right"]),
    ]:
        found = motions(agree(client, *inputs, on="k", how=how))
        if how in kinds:
            assert found[1:] == [("Broadcast", 20, 20)]
        else:
            assert [kind for kind, *_ in found] == ["Gather", "Redistribute", "Redistribute"]


@pytest.mark.parametrize(
    ("hot", "options"),
    [
        ("7", {"how": "full"}),
        ("7", {"how": "semi"}),
        ("7", {"how": "left", "when": "l.v <> r.w"}),
        ("", {"how": "full"}),
        ("", {"how": "full", "nulls_equal": True}),
    ],
)
def test_no_segment_gets_all_of_a_key(client, hot, options):
    keys = [*range(10_000), *[hot] * 30_000]  # late in the file
    write("l.csv", "k,v", (f"{key},{i}" for i, key in enumerate(keys)))
    write("r.csv", "k,w", (f"{key},{i}" for i, key in enumerate(["", *range(12_000)])))
    report = agree(client, on="k", segments=16, motion="redistribute", **options)
    for _, mean, most in motions(report):
        assert most < 1.5 * mean


def test_the_pairs_of_a_key_that_is_hot_on_both_sides_are_spread(client):
    write("l.csv", "k,v", (f"{i if i % 4 else 'hot'},{i}" for i in range(1200)))
    write("r.csv", "k,w", (f"{i if i % 3 else 'hot'},{i}" for i in range(900)))
    _, mean, most = motions(agree(client, on="k", how="full", segments=12))[0]
    assert most < 1.2 * mean


@pytest.mark.parametrize("seed", range(4))
def test_splits_start_at_true_records(client, seed):
    rng = random.Random(seed)
    ends = [["\n"], ["\r\n"], ["\r"], ["\n", "\r\n", "\r"]][seed]

    def lookalikes(most):
        return "".join(f"{i},x,y{rng.choice(ends)}" for i in range(rng.randrange(most)))

    def cell():
        return rng.choice(
            [f'"{lookalikes(9)}"', f' "{lookalikes(3)}"" ,"', '5" disk', '","', '"\n"', "plain"]
        )

    rows = [f"{i % 50},{cell()},{cell()}" for i in range(900)]
    rows[200] = f'1,"{lookalikes(2) + "2,x,y" + ends[0] * 2 + f"3,x,y{ends[0]}" * 900}",long'
    text = "\ufeffk,a,b" + "".join(rng.choice(ends) + row for row in rows)
    Path("l.csv").write_text(text, newline="")
    write("r.csv", "k,w", ["1,one", "2,two"])
    report = agree(client, on="k", how="left", segments=48, chunk_size=rng.choice([7, 64, 4096]))
    assert report.rows == 900
    assert sum(bool(contents([part])[1]) for part in report.files) > 24
    assert "Motion 2:2" in agree(client, on="k", how="full", segments=2).explain()


@pytest.mark.parametrize("motion", ["broadcast", "redistribute"])
def test_many_files_of_many_shapes(client, motion):
    for i in range(30):
        write(f"l/{i:02}.csv", "k,n", (f"{j},{i * j}" for j in range(200)))
    write("l/07.csv", "N;extra;k", (f"{j};a,b;{j % 9}" for j in range(9000)))
    write("l/08.csv", "k,n", [])
    Path("l/09.csv").write_text("")
    Path("l/20.csv").write_bytes(gzip.compress(b"k,n\n" + b"3,1\n" * 700))
    Path("r.gz").write_bytes(gzip.compress(b"k\tm\n3\t10\n4\t9\n999\t0\n"))
    with pytest.warns(tenon.Note, match="09.csv is empty"):
        agree(client, "l/*.csv", "r.gz", on="k", how="left", when="n < m", motion=motion)


def test_a_column_has_one_type_in_all_segments(client):
    write("l/a.csv", "k,code", (f"{i},{'x' if i < 300 else ''}{i}" for i in range(3000)))
    write("l/b.csv", "k,code", (f"{i},{i}" for i in range(3000)))
    write("r.csv", "k,low", (f"{i},{'x' if i < 300 else ''}9" for i in range(3000)))
    for motion in "broadcast", "redistribute":
        report = agree(client, "l/*.csv", on="k", when="code < low", motion=motion)
        assert report.rows > 4000  # as text; as numbers, hardly any is below 9


def test_empty_inputs(client):
    write("l.csv", "k,v", ["1,a", "2,b"])
    write("r.csv", "k,w", [])
    for how in "full", "left", "right":
        agree(client, on="k", how=how)
    assert agree(client, "r.csv", "r.csv", on="k").rows == 0


def in_order(table):
    return table.schema, sorted(map(repr, table.to_pylist()))


@pytest.mark.parametrize(
    "options",
    [{"how": "full"}, {"how": "left"}, {"how": "full", "where": "k::text > '33'"}],
)
def test_parquet_and_streams_keep_their_types(client, options):
    os.mkdir("l")
    for i, key_type in enumerate([pa.int16(), pa.int16(), pa.int64(), pa.int16()]):
        columns = {
            "k": pa.array([j % 40 if j % 7 else None for j in range(500)], key_type),
            "price": [Decimal(j) / 4 if j % 5 else None for j in range(500)],
            "tags": [[j, i] for j in range(500)],
            "kind": pa.array(["a", "b"] * 250).dictionary_encode(),
        }
        pq.write_table(pa.table(columns), f"l/{i}.parquet", row_group_size=60)
    write("r.csv", "k,name", (f"{i:03},n{i}" for i in range(30, 50)))
    arguments = {"on": "k", **options}
    expected = in_order(pa.table(tenon.join("l/*.parquet", "r.csv", **arguments)))

    def join(**more):
        return tenon.cluster.join(client, "l/*.parquet", "r.csv", segments=7, **arguments, **more)

    reader = pa.RecordBatchReader.from_stream(join())  # which outlives the report
    assert in_order(reader.read_all()) == expected
    join(output="out", format="parquet")
    join(output="one.parquet")
    for path in "out", "one.parquet":
        assert in_order(pq.read_table(path))[1] == expected[1]
    assert not hidden_files()


def test_a_stream_is_read_once_and_leaves_nothing(client):
    write("l.csv", "k,v", (f"{i % 3},{i}" for i in range(3000)))
    report = tenon.cluster.join(client, "l.csv", "l.csv", on="k")
    assert pa.table(report).num_rows == report.rows == 3_000_000
    with pytest.raises(tenon.UsageError, match="have been read"):
        pa.table(report)
    tenon.cluster.join(client, "l.csv", "l.csv", on="k")
    assert not hidden_files()


def test_one_file_other_formats_and_counts(client):
    write_mixed()
    arguments = {"on": "k", "how": "full", "null": "NA"}

    def join(**more):
        return tenon.cluster.join(client, "l.csv", "r.csv", **arguments, **more)

    for extension, parts in [
        ("csv.gz", {"compression": "gz"}),
        ("tsv", {"format": "tsv"}),
        ("jsonl", {"format": "jsonl"}),
    ]:
        tenon.join("l.csv", "r.csv", output=f"expected.{extension}", **arguments)
        for files in join(output=f"one.{extension}").files, join(output="out", **parts).files:
            assert all(name.endswith(extension) for name in files)
            if extension == "jsonl":
                lines = [line for name in files for line in Path(name).read_text().splitlines()]
                assert sorted(lines) == sorted(Path("expected.jsonl").read_text().splitlines())
            else:
                assert contents(files)[::2] == contents([f"expected.{extension}"])[::2]
    assert join(count=True).rows == len(lines)
    assert "Redistribute Motion" in join(explain=True, output="never").explain()
    assert not hidden_files() and not os.path.exists("never")


def test_ten_thousand_rows_with_ten_million(client, tmp_path):
    tenon.sql(
        "select i * 7 % 2000003 k, i v from generate_series(1::bigint, 10000000) i", output="r.csv"
    )
    write("l.csv", "k,name", (f"{i * 211},n{i}" for i in range(10_000)))
    totals = "select count(*), count(name), count(v), sum(k), sum(k * v), min(name) from t"
    for how in "left", "full":
        report = tenon.cluster.join(client, "l.csv", "r.csv", how=how, output="out", segments=48)
        tenon.join("l.csv", "r.csv", how=how, output="expected.csv")
        assert pa.table(tenon.sql(totals, t="out/*")) == pa.table(
            tenon.sql(totals, t="expected.csv")
        )
        assert len(report.files) == 48
        assert report.explain().startswith("Gather Motion 48:1\n")
        assert "Spilled: 0 of 48 segments" in report.explain()
    for path in tmp_path.rglob("*.csv"):
        path.unlink()


def test_segments_spill_within_their_share_of_the_worker(client):
    rows = "select i k, repeat('x', 200) v from generate_series(1, 700000) i"
    tenon.sql(rows, output="l.csv")
    report = tenon.cluster.join(client, "l.csv", "l.csv", on="k", output="out", segments=1)
    text = report.explain()
    assert report.rows == 700_000
    assert "Spilled: 1 of 1 segments" in text
    peaks = re.findall(r"Memory: .* Max (\d+)kB", text)
    assert len(peaks) == 3 and max(map(int, peaks)) << 10 < WORKER_MEMORY / THREADS * 0.75
    for path in "l.csv", *report.files:
        os.unlink(path)


def most_memory_taken(client, path, **options):
    """By the tasks that ran at once on one worker, in a join of `path`'s 1000 keys."""

    def most_taken():
        from tenon.cluster import _task

        return max(vars(_task).pop("seen", [0]))

    def watch():
        from tenon.cluster import _task

        class Clock:
            def time():
                time.sleep(0.02)
                vars(_task).setdefault("seen", []).append(_task._memory_taken)
                return time.time()

        _task.time = Clock

    client.run(watch)
    try:
        report = tenon.cluster.join(client, path, path, on="k", count=True, segments=8, **options)
    finally:
        client.run(lambda: setattr(sys.modules["tenon.cluster._task"], "time", time))
    assert report.rows == 1000
    return max(client.run(most_taken).values())


def test_tasks_take_turns_if_their_shares_would_exceed_the_worker(client):
    pq.write_table(pa.table({"k": range(1000)}), "l.parquet", row_group_size=100)
    assert most_memory_taken(client, "l.parquet") == 128 << 20  # two do not fit in WORKER_MEMORY


def test_the_memory_that_is_asked_for_stays_within_the_worker(client):
    write("l.csv", "k", range(1000))
    assert most_memory_taken(client, "l.csv", memory="100G") <= 0.75 * WORKER_MEMORY
    write("long.csv", "k,v", [f"1,{'x' * (16 << 20)}"])  # 100G would allow it
    with pytest.raises(tenon.Error, match="long.csv:2"):
        tenon.cluster.join(client, "long.csv", "l.csv", on="k", output="out", memory="100G")


def arm(client, action, trap):
    """Has the workers call `trap` once, just before the first task of this kind."""
    flag = os.path.abspath(f"{action}.flag")
    Path(flag).touch()

    def install():
        from tenon.cluster._task import Task

        plain = Task.query

        def query(task, **defaults):
            if task.orders.startswith(action):
                Task.query = plain
                try:
                    os.unlink(flag)
                    trap()
                except FileNotFoundError:
                    pass
            return plain(task, **defaults)

        Task.query = query

    client.wait_for_workers(WORKERS, timeout=60)
    client.run(install)
    return Path(flag)


@pytest.mark.parametrize("action", ["scatter", "join"])
def test_a_killed_worker_costs_only_time(client, action):
    def die_soon():
        import threading

        threading.Timer(0.003, os.kill, (os.getpid(), signal.SIGKILL)).start()

    write("l.csv", "k,v", (f"{i % 50_000},{i}" for i in range(100_000)))
    write("r.csv", "k,w", (f"{i},{i}" for i in range(20_000, 70_000)))
    flag = arm(client, action, die_soon)
    before = set(client.run(os.getpid).values())
    agree(client, on="k", how="full", segments=48)
    client.wait_for_workers(WORKERS, timeout=60)
    assert not flag.exists()
    assert len(before - set(client.run(os.getpid).values())) == 1


@pytest.mark.parametrize("motion", ["broadcast", "redistribute"])
@pytest.mark.parametrize(
    ("bad", "message"),
    [("1,2,3,4", "4 fields"), ('1,"open,2', "quote"), ('1,"a",soon', '"soon"')],
)
def test_a_bad_row_is_named_and_nothing_is_left(client, motion, bad, message):
    good = [f'{i % 9},"two\nlines",{i}' for i in range(9000)]
    write("l/a.csv", "k,s,n", good)
    write("l/b.csv", "k,s,n", [*good[:7000], bad, *good[:1000], bad])
    write("r.csv", "k,m", ["1,5"])
    tenon.cluster.join(client, "r.csv", "r.csv", on="k", output="out")
    earlier = contents(Path("out").iterdir())
    with pytest.raises(tenon.Error, match=f"l/b.csv:14002: .*{message}"):
        tenon.cluster.join(
            client, "l/*", "r.csv", on="k", when="n + m > 0", output="out", motion=motion
        )
    assert contents(Path("out").iterdir()) == earlier
    assert not hidden_files()


@pytest.mark.parametrize("motion", ["broadcast", "redistribute"])
@pytest.mark.parametrize("right", ["r.csv", "l.csv"])
def test_bad_rows_are_set_aside_once_and_in_order(client, motion, right):
    write("l.csv", "k,v", (f"{i},{i}" + ",x" * (i % 999 == 998) for i in range(30_000)))
    write("r.csv", "k,w", ["1,a", "short", "2,b"])
    arguments = {"on": "k", "how": "left"}
    with pytest.warns(tenon.Note) as notes:
        report = tenon.cluster.join(
            client, "l.csv", right, output="out", rejects="bad", motion=motion, **arguments
        )
    assert re.search("l.csv: 30 bad rows written .* at .*l.csv:1000$", str(notes[0].message))
    tenon.join("l.csv", right, output="expected.csv", rejects="expected", **arguments)
    assert contents(report.files) == contents(["expected.csv"])
    assert Path("bad").read_text() == Path("expected").read_text()
    assert not hidden_files()


def test_two_paths_to_one_rejects_file_lose_no_row(client):
    write("l.csv", "k,v", ["1,a", "2,b,c"])
    write("r.csv", "k,w", ["1,a", "3"])
    rejects = {"left_rejects": "bad", "right_rejects": "./bad"}
    tenon.cluster.join(client, "l.csv", "r.csv", on="k", output="out", **rejects)
    assert Path("bad").read_text() == "2,b,c\n3\n"
    assert not hidden_files()


def test_paths_mean_what_they_do_to_the_client(client, monkeypatch):
    write("a1/r.csv", "k,w", ["1,elsewhere"])
    write("a[1]/l.csv", "k,v", ["1,a"])
    monkeypatch.setenv("HOME", os.path.abspath("a1"))
    monkeypatch.chdir("a[1]")
    with pytest.raises(tenon.Error, match="r.csv"):
        tenon.cluster.join(client, "l.csv", "r.csv", on="k", output="out")
    write("b\\*/l.csv", "k,v", (f"{i},{i}" for i in range(20_000)))
    monkeypatch.chdir("b\\*")
    assert agree(client, "l*.csv", "~/r*.csv", on="k").rows == 1
    os.mkdir("spill")
    assert all(agree(client, right="l.csv", on="k", work_mem="64K", temp_dir="spill").spilled)


def test_an_input_that_changes_fails_the_run(client):
    write("l.csv", "k,v", ["1,a"])
    path = os.path.abspath("l.csv")
    arm(client, "join", lambda: os.utime(path, (0, 0)))
    with pytest.raises(tenon.Error, match="l.csv.* changed"):
        tenon.cluster.join(client, path, path, on="k", output="out")
    assert sorted(os.listdir()) == ["l.csv"]


def test_only_an_earlier_result_is_replaced(client):
    write("l.csv", "k,v", ["1,a", "2,b"])
    write("r.csv", "k,w", ["1,c"])
    os.mkdir("real", 0o750)
    os.symlink("real", "out")
    assert len(agree(client, on="k", segments=6).files) == 6
    assert len(agree(client, on="k", segments=2, how="left").files) == 2
    assert os.path.islink("out") and os.stat("real").st_mode & 0o777 == 0o750
    write("out/part-00000.csv", "mine", [])
    for output in "out", ".", "l.csv/":
        with pytest.raises(tenon.UsageError, match="no part of an earlier result|is a file"):
            tenon.cluster.join(client, "l.csv", "r.csv", on="k", output=output)
    assert len(os.listdir("out")) == 3 and not hidden_files()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"validate": "1:1"}, "validate does not work across segments"),
        ({"unmatched": "u.csv"}, "unmatched does not work"),
        ({"rejects": "l.csv"}, "rejects"),
        ({"rejects": "out/bad"}, "where the result goes"),
        ({"on": "kk"}, '"kk"'),
        ({"selct": "k"}, "did you mean"),
        ({"segments": 0}, "segments takes"),
        ({"segments": 100_001}, "segments takes a number from 1 to 100000"),
        ({"how": "full", "motion": "broadcast"}, "broadcast does not suit"),
        ({"on": None, "how": "cross", "motion": "redistribute"}, "needs a key"),
        ({"output": "out.xlsx"}, "does not write"),
        ({"scratch": "absent"}, "no folder .*absent"),
        ({"scratch": "./out"}, "scratch cannot be the output"),
        ({"output": "-"}, "standard output"),
        ({"format": "parquet", "compression": "gz"}, "^compression is for"),
    ],
)
def test_wrong_calls(client, options, message):
    write("l.csv", "k,v", ["1,a"])
    with pytest.raises(tenon.Error, match=message):
        tenon.cluster.join(client, "l.csv", "l.csv", **{"on": "k", "output": "out"} | options)
    assert os.listdir() == ["l.csv"]


def test_inputs_must_be_files(client):
    os.mkfifo("pipe")
    for source in "pipe", "-", pa.table({"k": [1]}):
        with pytest.raises(tenon.UsageError, match="workers"):
            tenon.cluster.join(client, source, source, output="out")


def command_line(*arguments):
    return [sys.executable, "-m", "tenon.cluster", "l.csv", "r.csv", *arguments]


def test_the_command_starts_a_local_cluster():
    write_mixed()
    line = command_line("--on", "k", "--full", "-o", "out", "--workers", "1", "--analyze")
    done = subprocess.run(line, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and done.stderr.startswith("Gather Motion 1:1"), done.stderr
    tenon.join("l.csv", "r.csv", on="k", how="full", output="expected.csv")
    assert contents(Path("out").iterdir()) == contents(["expected.csv"])


def test_an_interrupted_command_stops_its_tasks_and_leaves_nothing(client):
    write("l.csv", "a", range(300_000))
    write("r.csv", "b", range(300_000))
    flag = arm(client, "join", lambda: None)
    endless = ["--when", "a * b = -1", "-o", "out", "--scheduler", client.scheduler.address]
    with subprocess.Popen(command_line(*endless), stderr=subprocess.PIPE) as process:
        while flag.exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (130, b"")
    assert sorted(os.listdir()) == ["l.csv", "r.csv"]
    assert agree(client, on={"a": "b"}, how="anti").rows == 0  # so the workers are free
