"""Joins on one of several keys, NOT IN over several columns, and ALL: none tries every pair."""

import itertools
import random
import unittest

from generate_sql import INT, TEXT, Table
from harness import HAS_SQL, SEEDS, CommandTest
from oracle import OracleTest, Query

CONDITIONS = [
    "l.a = r.a or l.s = r.s",
    "r.a in (l.a, l.b)",
    "l.a = r.a and l.n < r.n or l.b + 1 = r.b or l.s = r.s and r.n = 1",
    "l.a = r.a or r.a is null",
    "l.id < r.id and (l.a = r.a or l.s is not distinct from r.s)",
    "(l.a = r.a or l.a is null) and (l.b = r.b or l.s = r.s)",
]
KINDS = ["", "--left", "--right", "--full", "--semi", "--anti"]


def random_table(rng, name, count, null_share=0.01):
    def value(most, prefix=""):
        return None if rng.random() < null_share else f"{prefix}{rng.randrange(most)}"

    rows = [
        [str(i), value(count), value(count), value(count, "a key of many bytes "), value(3)]
        for i in range(count)
    ]
    return Table(name, {"id": INT, "a": INT, "b": INT, "s": TEXT, "n": INT}, rows)


@unittest.skipUnless(HAS_SQL, "conditions need SQL")
class Files(CommandTest):
    def test_the_bytes_are_those_of_a_nested_loop(self):
        rng = random.Random(1)
        ways = itertools.cycle(["--threads 1", "--threads 3 --work-mem 64K", "--chunk-size 900"])
        for condition in CONDITIONS * SEEDS:
            sizes = rng.sample([400, 700], 2)
            self.write_inputs(*(random_table(rng, "", size).csv() for size in sizes))
            for kind in [*KINDS, "--first --left", "--first --full"]:
                join = f"join l.csv r.csv --when '{condition}' {kind}"
                expected = self.succeed(f"{join} --algorithm nested-loop").out
                run = self.succeed(f"{join} {next(ways)} --analyze")
                self.assert_output(run, expected)
                self.assertIn("Algorithm: any-key", run.err)

    def test_a_shared_key_that_leaves_many_pairs_is_part_of_each_alternative(self):
        rng = random.Random(3)
        self.write_inputs(*(random_table(rng, "", 2500).csv() for _ in "lr"))
        join = f"join l.csv r.csv --on n --when '{CONDITIONS[0]}' --full"
        run = self.succeed(f"{join} --analyze")
        self.assert_output(run, self.succeed(f"{join} --algorithm hash").out)
        self.assertIn("Algorithm: any-key", run.err)

    def test_a_first_match_keeps_to_its_keys_unless_the_right_is_known_to_fit(self):
        rng = random.Random(4)
        left, right = (random_table(rng, "", 2500).csv() for _ in "lr")
        self.write_inputs(left, right)
        options = f"--on n --when '{CONDITIONS[0]}' --first --explain"
        self.assertIn("Algorithm: any-key", self.succeed(f"join l.csv r.csv {options}").out)
        small = self.succeed(f"join l.csv r.csv {options} --work-mem 256K")
        piped = self.succeed(f"join l.csv - {options}", stdin=right + right.split("\n", 1)[1] * 30)
        for run in (small, piped):
            self.assertRegex(run.out, "(Hash|Merge|Index) Cond")

    def test_a_first_match_is_not_searched_by_bounds_that_nulls_pass(self):
        rng = random.Random(5)
        self.write_inputs(*(random_table(rng, "", 2500).csv() for _ in "lr"))
        join = "join l.csv r.csv --when '(l.a > r.a + 2490) is not false' --explain"
        self.assertIn("Algorithm: range", self.succeed(join).out)
        self.assertNotIn("Algorithm: range", self.succeed(f"{join} --first").out)

    def test_a_pipe_that_outgrows_the_memory(self):
        rng = random.Random(2)
        left, right = (random_table(rng, "", 2000).csv() for _ in "lr")
        self.write_inputs(left, right)
        options = f"--when '{CONDITIONS[0]}' --full"
        expected = self.succeed(f"join l.csv r.csv {options} --algorithm nested-loop").out
        run = self.succeed(f"join l.csv - {options} --work-mem 64K --analyze", stdin=right)
        self.assert_output(run, expected)
        self.assertIn("Algorithm: any-key", run.err)

    def test_a_cell_that_cannot_be_read_is_an_error_only_if_it_matters(self):
        rows = "".join(f"{n},{n}\n" for n in range(2000))
        self.write_inputs(f"a,b\n{rows}7,x\n", f"c,d\n{rows}")
        join = "join l.csv r.csv --count --when"
        guarded = f"{join} \"l.a = r.c or l.b <> 'x' and l.b + 1 = r.d\""
        self.assertEqual(self.succeed(guarded).out, "4000\n")
        run = self.tenon(f"{join} 'l.a = r.c or l.b + 1 = r.d'")
        self.assertEqual(run.status, 1)
        self.assertIn('"x" in column "b"', run.err)


@unittest.skipUnless(HAS_SQL, "it was built without SQL")
class Queries(OracleTest):
    def compare(self, texts, algorithm, rows=300):
        queries = [Query(text) for text in texts]
        for seed, null_share in enumerate([0, 0.002, 0.2] * SEEDS):
            rng = random.Random(seed)
            tables = [random_table(rng, name, rows, null_share) for name in "lr"]
            created = "".join(table.sql() for table in tables)
            answers = self.ask(created, queries)
            self.write_inputs(*(table.csv() for table in tables))
            for options in ("--threads 1", "--threads 3 --work-mem 64K"):
                self.check(created, queries, answers, options)
                self.check("", queries, answers, f"{options} -t l=l.csv -t r=r.csv")
        for text in texts:
            plan = self.succeed("sql", stdin=f"{created} explain {text}").out
            self.assertIn(f"Algorithm: {algorithm}", plan, text)

    def test_joins(self):
        forms = [
            "select l.id, r.id from l left join r on {}",
            "select count(*) from l join r on {}",
            "select id from l where not exists (select from r where {})",
        ]
        self.compare([form.format(on) for form in forms for on in CONDITIONS], "any-key")

    def test_not_in(self):
        tests = [
            "(a, n) not in (select a, n from r)",
            "(a, n, s) not in (select a, n, s from r)",
            "(a, n, b, s) not in (select a, n, b, s from r where id < 200)",
        ]
        self.compare([f"select id from l where {test}" for test in tests], "any-key")

    def test_correlated_not_in(self):
        text = "select id from l where a not in (select a from r where r.n = l.n)"
        self.compare([text], "any-key", rows=2000)

    def test_all(self):
        tests = [
            f"{column} {operator} all (select {column} from r where {rows})"
            for column in "as"
            for operator in ("<", "<=", ">", ">=")
            for rows in ("id < 60", "r.n = l.n and id < 200")
        ]
        self.compare([f"select id from l where {test}" for test in tests], "range")
