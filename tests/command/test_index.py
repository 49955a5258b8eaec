"""tenon index, and joins that read an index or must do without it."""

import os
import random
import stat
import unittest

from harness import HAS_SQL, CommandTest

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

    def test_a_table_s_index_follows_its_changes(self):
        query = "select v from a join t using (k) order by v;"
        script = f"""{self.FORCE}
            create table a (k int); insert into a values (5), (0);
            create table t (k int, v int); create index by_k on t (k);
            insert into t select n, n from generate_series(1, 20000) n;
            {query} insert into t values (0, -1), (5, -2); {query} explain {query}"""
        out = self.succeed("sql", stdin=script).out
        self.assertRegex(out, r"(?s)\Av\n5\n+v\n-2\n-1\n5\n.*by_k")
