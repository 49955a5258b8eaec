"""tenon index, and joins that read an index or must do without it."""

import itertools
import os
import random
import re
import signal
import stat
import time
import unittest
from pathlib import Path

from harness import HAS_SQL, CommandTest, decode

PAGE = 8192
INDEX = "r.csv.k.tenon-index"
JOIN = "join l.csv r.csv --on k"
KINDS = ("", "--left", "--right", "--full", "--semi", "--anti")


def table(name, rows, seed):
    """Keys repeat; some are NULL, and some differ only beyond the place where an index cuts."""
    rng = random.Random(seed)
    keys = ["", *(str(n) for n in range(900)), *("x" * 300 + str(n) for n in range(60))]
    lines = (f"{rng.choice(keys)},{rng.choice(['', 'a', 'b'])},{n}\n" for n in range(rows))
    return f"k,j,{name}\n" + "".join(lines)


class Index(CommandTest):
    def setUp(self):
        super().setUp()
        self.write_inputs(table("a", 700, 1), table("b", 5000, 2))
        self.index = self.folder / INDEX

    def assert_as_hashed(self, join, options="", says=None):
        run = self.succeed(f"{join} --algorithm index {options}")
        self.assert_output(run, self.succeed(f"{join} --algorithm hash").out)
        self.assertRegex(run.err, says or r"\A\Z")

    def patch(self, offset, data):
        with self.index.open("r+b") as file:
            file.seek(offset)
            file.write(data)

    def test_every_kind_on_the_key_or_a_prefix(self):
        self.succeed("index r.csv --on k,j --work-mem 64K --threads 3")
        self.assertIn(INDEX, self.succeed(f"{JOIN} --algorithm index --explain").out)
        for kind in KINDS:
            for on in ("k", "j,k", "k,j --nulls-equal"):
                for options in ("--threads 1", "--threads 3 --work-mem 64K"):
                    with self.subTest(kind=kind, on=on, options=options):
                        self.assert_as_hashed(f"join l.csv r.csv --on {on} {kind}", options)
                        self.assert_as_hashed(f"join r.csv l.csv --on {on} {kind}", options)

    def test_a_pipe_gets_a_temporary_index(self):
        for kind in KINDS:
            args = f"join l.csv - --on k {kind} --algorithm index --threads 3"
            run = self.succeed(args, stdin=self.read("r.csv"))
            self.assert_output(run, self.succeed(f"{JOIN} {kind}").out)

    def test_a_few_keys_take_it_unasked(self):
        self.write_inputs("k\n77\n", "k,b\n" + "".join(f"{n},{-n}\n" for n in range(300_000)))
        self.succeed("index r.csv --on k")
        run = self.succeed(f"{JOIN} --analyze")
        self.assert_output(run, "k,b\n77,-77\n")
        self.assertIn(INDEX, run.err)

    def test_a_change_that_keeps_size_and_mtime_makes_it_stale(self):
        self.write_inputs("k\n2\n", "k,b\n1,x\n")
        self.succeed("index r.csv --on k")
        path = self.folder / "r.csv"
        before = path.stat()
        path.write_text("k,b\n2,x\n")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assert_as_hashed(JOIN, says="is stale")

    def test_other_reading_options_make_it_unsuitable(self):
        self.succeed("index r.csv --on k --null 5")
        self.assert_as_hashed(JOIN, says="is unsuitable")
        self.assert_as_hashed(f"{JOIN} --null 5")

    def test_damage_to_any_page_loses_no_row(self):
        self.succeed("index r.csv --on k")
        sound = self.index.read_bytes()
        for start in range(0, len(sound), PAGE):
            self.index.write_bytes(sound)
            self.patch(start + PAGE - 5, bytes([sound[start + PAGE - 5] ^ 1]))
            self.assert_as_hashed(f"{JOIN} --left", says="is damaged")
        for data in (b"", sound[:-PAGE], sound[:PAGE] + sound[2 * PAGE :] + sound[-PAGE:]):
            self.index.write_bytes(data)
            self.assert_as_hashed(JOIN, says="is damaged")

    def test_long_keys_with_one_hash_are_told_apart(self):
        """These eight bytes are of XXH3's secret, and cancel the eight that follow them."""
        start = "x" * 64 + decode(bytes.fromhex("ded46de9839097db"))
        self.write_inputs(f"k\n{start}00000002\n", f"k,b\n{start}00000001,1\n{start}00000002,2\n")
        self.succeed("index r.csv --on k")
        distinct_keys = int.from_bytes(self.index.read_bytes()[184:192], "little")
        self.assertEqual(distinct_keys, 1)
        self.assert_as_hashed(JOIN)

    def test_a_later_format_is_not_read(self):
        self.succeed("index r.csv --on k")
        self.patch(12, (2).to_bytes(4, "little"))
        self.assert_as_hashed(JOIN, says="later version")

    def test_a_file_without_rows(self):
        self.write("r.csv", "k,b\n")
        self.succeed("index r.csv --on k")
        self.assert_as_hashed(f"{JOIN} --left")

    def test_it_is_no_more_readable_than_the_file(self):
        for mode in (0o644, 0o600):
            (self.folder / "r.csv").chmod(mode)
            self.succeed("index r.csv --on k")
            self.assertEqual(stat.S_IMODE(self.index.stat().st_mode), mode)

    def test_a_failure_leaves_no_index(self):
        self.assert_refused(self.tenon("index r.csv"), 2, "--on")
        self.assert_refused(self.tenon("index r.csv l.csv --on k"), 2, "one FILE")
        self.assert_refused(self.tenon("index r.csv --on nope"), 2, "nope")
        self.assert_refused(self.tenon("index - --on k"), 2, "regular file")
        self.assert_refused(self.tenon("index r.csv --on k -o x"), 2, "--output")
        self.write("r.csv", "k,b\n1,2\n3\n")
        self.assert_refused(self.tenon("index r.csv --on k"), 1, "r.csv:3")
        self.assertFalse(self.index.exists())


class Skew(CommandTest):
    """One key has a third of the rows."""

    def setUp(self):
        super().setUp()
        rows = (f"{n if n % 3 else 'hot'},{n % 7},{'x' * 30}\n" for n in range(150_000))
        self.write("r.csv", "k,j,b\n" + "".join(rows))
        self.succeed("index r.csv --on k,j")

    def plan(self, keys, options):
        self.write("l.csv", "k\n" + "".join(f"{key}\n" for key in keys))
        run = self.succeed(f"{JOIN} --threads 1 {options} -o out.csv")
        return run.out + run.err

    def test_the_index_is_taken_unless_the_hot_key_is_looked_up(self):
        rare = list(range(1, 900, 3))
        self.assertIn(INDEX, self.plan(rare, "--explain"))
        for place in (0, 77, len(rare)):
            keys = [*rare[:place], "hot", "hot", *rare[place:]]
            self.assertNotIn(INDEX, self.plan(keys, "--explain"))

    def test_the_keys_of_a_short_pipe_are_asked_about_too(self):
        for keys, is_taken in (("1\n2\n", True), ("1\n" + "hot\n" * 3, False)):
            run = self.succeed("join - r.csv --on k --threads 1 --explain", stdin=f"k\n{keys}")
            self.assertEqual(INDEX in run.out, is_taken, run.out)

    def test_damage_leaves_the_join_to_hashing(self):
        index = self.folder / INDEX
        sound = index.read_bytes()
        index.write_bytes(sound[:PAGE] + bytes(PAGE) + sound[2 * PAGE :])
        run = self.succeed("join - r.csv --on k --analyze", stdin="k\n1\n")
        self.assert_output(run, f"k,j,b\n1,1,{'x' * 30}\n")
        self.assertRegex(run.err, "(?s)is damaged.*Fell Back: to hashing")

    def test_a_semi_join_reads_one_row_of_the_hot_key(self):
        self.assertIn(INDEX, self.plan([1, "hot"], "--semi --explain"))

    def test_its_pages_are_predicted(self):
        for keys in (["hot", 1], range(1, 900, 3), range(-300, 0), ["", "", "hot", "hot"]):
            for kind in ("", "--left"):
                plan = self.plan(keys, f"{kind} --algorithm index --analyze")
                pages = re.search(r"predicted=(\d+) counted=(\d+)", plan).groups()
                self.assertLess(max(map(int, pages)), 1.2 * min(map(int, pages)), plan)


class ChangeDuringBuild(CommandTest):
    """Each change puts the key `new` in the file, which the index has not seen."""

    ROWS = "k,b\n" + "".join(f"{n:03},{n}\n" for n in range(200_000))

    def overwrite(self, path):
        before = path.stat()
        with path.open("r+b") as file:
            file.write(b"k,b\nnew")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def append(self, path):
        with path.open("a") as file:
            file.write("new,1\n")

    def truncate(self, path):
        path.write_text("k,b\nnew,1\n")

    def replace(self, path):
        self.write("other.csv", self.ROWS.replace("000", "new", 1)).rename(path)

    def stop_when_it_writes(self, process):
        """Stops the process once it has begun the index. False if it was done too soon."""
        while process.poll() is None:
            process.send_signal(signal.SIGSTOP)
            state = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            if state.si_code != os.CLD_STOPPED or (self.folder / INDEX).exists():
                break
            files = [Path(os.readlink(fd)) for fd in Path(f"/proc/{process.pid}/fd").iterdir()]
            # Its sort has spilled. A sanitizer's own temporary file comes before the input is open.
            if self.folder / "r.csv" in files and any(file.parent == self.temp for file in files):
                return True
            process.send_signal(signal.SIGCONT)
            time.sleep(0.001)
        process.send_signal(signal.SIGCONT)
        return False

    def index_during(self, change):
        while True:
            (self.folder / INDEX).unlink(missing_ok=True)
            path = self.write("r.csv", self.ROWS)
            with self.started("index r.csv --on k --work-mem 64K") as process:
                is_stopped = self.stop_when_it_writes(process)
                if is_stopped:
                    change(path)
                    process.send_signal(signal.SIGCONT)
                err = process.communicate()[1].decode()
            if is_stopped:
                return process.returncode, err
            self.assertEqual(process.returncode, 0, err)
            self.assertLess(next(self.attempts), 20, "it never spilled")

    def test_the_command_fails_and_the_new_row_is_found(self):
        self.attempts = itertools.count()
        self.write("l.csv", "k\nnew\n")
        for change in (self.overwrite, self.append, self.truncate, self.replace):
            with self.subTest(change.__name__):
                status, err = self.index_during(change)
                self.assertEqual(status, 1, err)
                self.assertRegex(err, "r.csv: the file (changed|shrank) while")
                left = {path.name for path in self.folder.iterdir()}
                self.assertEqual(left, {"l.csv", "r.csv", "scratch"})
                self.assertRegex(
                    self.succeed(f"{JOIN} --algorithm index").out, r"\Ak,b\nnew,\d\n\Z"
                )


@unittest.skipUnless(HAS_SQL, "built without SQL")
class Sql(CommandTest):
    FORCE = "set enable_hashjoin = off; set enable_mergejoin = off; set enable_nestloop = off;"

    def test_numbers_that_are_spelled_in_two_ways_are_all_found(self):
        self.write_inputs("k\n1\n", "k,b\n1,x\n1.0,y\n2,z\n")
        self.succeed("index r.csv --on k")
        query = "select b from 'l.csv' l join 'r.csv' r on l.k = r.k order by b"
        run = self.succeed("sql", stdin=self.FORCE + query)
        self.assert_output(run, "b\nx\ny\n")
        self.assertIn("is unsuitable", run.err)

    def test_decimals_and_doubles_are_looked_up_by_value(self):
        for kind, long in (("numeric", "1234567890123456789012.5"), ("double precision", "1e30")):
            script = f"""{self.FORCE}
                create table a (k {kind}, j int);
                insert into a values (2.50, 1), (0, 1), ('NaN', 1), ({long}, 1), (null, 1),
                    (0.1, 1);
                create table t (k {kind}, j int, v int); create index by_k on t (k, j);
                insert into t select n / 4.0, n % 3, n from generate_series(1, 5000) n;
                insert into t values ('-0.00', 1, -1), ('NaN', 1, -2), ({long}, 1, -3),
                    (null, 1, -4);
                """
            for on, rows in (
                ("a.k = t.k", "-3 -2 -1 10"),
                ("a.j = t.j and a.k = t.k", "-3 -2 -1 10"),
                ("a.k is not distinct from t.k", "-4 -3 -2 -1 10"),
                ("a.j = t.k", "4 4 4 4 4 4"),
            ):
                query = f"select v from a join t on {on} order by v;"
                with self.subTest(kind=kind, on=on):
                    out = self.succeed("sql", stdin=script + query).out
                    self.assertEqual(out.split()[1:], rows.split())
                    self.assertIn(
                        "by_k", self.succeed("sql", stdin=f"{script} explain {query}").out
                    )

    def test_a_key_s_tree_is_built_once_enough_joins_would_have_gained(self):
        query = "explain select * from a join t using (k);"
        script = f"""create table a (k int); insert into a values (5);
            create table t (k int primary key);
            insert into t select n from generate_series(1, 50000) n;
            {query * 100}"""
        plans = re.findall(r"(?m)^(?:Hash Join|Nested Loop)", self.succeed("sql", stdin=script).out)
        self.assertEqual((plans[0], plans[-1]), ("Hash Join", "Nested Loop"))

    def test_a_table_s_index_follows_its_changes(self):
        query = "select v from a join t using (k) order by v;"
        script = f"""{self.FORCE}
            create table a (k int); insert into a values (5), (0);
            create table t (k int, v int); create index by_k on t (k);
            insert into t select n, n from generate_series(1, 20000) n;
            {query} insert into t values (0, -1), (5, -2); {query} explain {query}"""
        out = self.succeed("sql", stdin=script).out
        self.assertRegex(out, r"(?s)\Av\n5\n+v\n-2\n-1\n5\n.*by_k")
