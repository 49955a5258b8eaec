"""The options that shape a result, and joins of several inputs, against the model."""

import gzip
import random
import unittest
from dataclasses import replace

from generate import (
    add_conditions,
    awkward_join,
    awkward_table,
    plain_table,
    uniform_keys,
    with_digits,
    with_hot_key,
)
from harness import HAS_SQL, SEEDS, CommandTest, showing_inputs
from model import KEYED_KINDS, KINDS, Condition, Join, in_any_order
from test_properties import check_output, selection, strategy

ALGORITHMS = ["auto", "hash", "grace", "merge", "nested-loop", "block-nested-loop", "index"]
FILLS = ["0", "n/a", "a,b", 'say "no"', "x\ty"]
BAND = Condition("r.n between l.m and l.m + 3", lambda m, n: None not in (m, n) and 0 <= n - m <= 3)


def any_way(rng, spills):
    algorithm = rng.choice(["auto", *ALGORITHMS])
    memory = "--work-mem 64K" if spills else ""
    return [f"--algorithm {algorithm}", memory, *strategy(rng, [100, 4096] if spills else [1, 64])]


def kind_option(kind):
    return "" if kind == "inner" else f"--{kind}"


class TwoInputs(CommandTest):
    def check(self, seed, rng, join, options):
        join.first, join.indicator = rng.random() < 0.5, rng.random() < 0.4
        join.fill = rng.choice(["", rng.choice(FILLS)])
        join.suffix = rng.choice(["_right", ".2"])
        options = [join.options(), join.delimiter_options(), *options]
        columns, delimiter = None, join.left.delimiter
        if rng.random() < 0.3:
            items, columns = selection(rng, replace(join, indicator=False))
            columns += join.columns()[-1:] * join.indicator
            options.append(f"--select '{items}'")
        if rng.random() < 0.3:
            name, delimiter = rng.choice([("csv", ","), ("tsv", "\t")])
            options.append(f"--format {name}")
        aside = rng.choice(
            [None, None, ("u.csv", ","), ("u.tsv", "\t"), ("u", join.left.delimiter)]
        )
        counts, unordered = rng.random() < 0.25, rng.random() < 0.2
        options += ["--count"] * counts + ["--unordered"] * unordered
        options.append(aside and f"--unmatched {aside[0]}")

        run = check_output(self, seed, rng, join, options, join.result(columns, delimiter))
        if aside:
            self.assert_output(replace(run, out=self.read(aside[0])), join.unmatched(aside[1]))

    def check_awkward(self, count, kinds, sizes, spills):
        for seed in range(count * SEEDS):
            rng = random.Random(seed)
            join = awkward_join(rng, kinds[seed % len(kinds)], rng.choice(sizes))
            if HAS_SQL and rng.random() < 0.4:
                add_conditions(rng, join)
            self.check(seed, rng, join, any_way(rng, spills))

    def test_small_inputs(self):
        sizes = [(left, right) for left in (0, 1, 5, 30) for right in (0, 1, 5, 30)]
        self.check_awkward(500, KINDS, sizes, spills=False)

    def test_inputs_larger_than_the_working_memory(self):
        self.check_awkward(48, KEYED_KINDS, [(2000, 100), (100, 2000), (900, 900)], spills=True)

    @unittest.skipUnless(HAS_SQL, "built without SQL")
    def test_the_first_match_of_a_key_that_outgrows_the_memory(self):
        left = plain_table("a", with_hot_key(1, uniform_keys(1, 200, 300), 40))
        right = plain_table("b", with_hot_key(2, uniform_keys(2, 300, 300), 3000), width=60)
        left, right = with_digits(3, left, right)
        rare = Condition("l.m * r.n = 81", lambda m, n: m == n == 9)
        self.write_inputs(left.text(), right.text())
        for kind in ("inner", "left", "full"):
            for when in (None, BAND, rare):
                join = Join(left, right, kind, [("k", "k")], when=when, first=True)
                for algorithm in ("auto", "hash", "merge", "index"):
                    options = f"{join.options()} --algorithm {algorithm} --unmatched u.csv"
                    run = self.succeed(f"join l.csv r.csv {options} --work-mem 64K")
                    self.assert_output(run, join.output())
                    self.assertEqual(self.read("u.csv"), join.unmatched(","), run)

    @unittest.skipUnless(HAS_SQL, "built without SQL")
    def test_the_first_match_within_bounds(self):
        above = Condition("r.n > l.m", lambda m, n: None not in (m, n) and n > m)
        below = Condition("r.n <= l.m", lambda m, n: None not in (m, n) and n <= m)
        for seed in range(18 * SEEDS):
            rng = random.Random(seed)
            keys = [uniform_keys(rng.random(), size, 3) for size in (100, 1500)]
            left, right = with_digits(seed, *map(plain_table, "ab", keys))
            kind, when = rng.choice(["left", "right", "full"]), [above, below, BAND][seed % 3]
            join = Join(left, right, kind, [("k", "k")], when=when, first=True)
            self.write_inputs(left.text(), right.text())
            memory = rng.choice(["", "--work-mem 64K"])
            run = self.succeed(f"join l.csv r.csv {join.options()} --algorithm merge {memory}")
            self.assert_output(run, join.output())

    def test_an_algorithm_that_cannot_take_the_first_match_is_replaced_with_a_note(self):
        self.write_inputs("k\n1\n", "k\n1\n")
        command = "join l.csv r.csv --on k --first --full --algorithm"
        self.assertEqual(self.succeed(f"{command} hash").err, "")
        self.assertIn("grace cannot tell each row's first", self.succeed(f"{command} grace").err)

    def test_sorted_and_indexed_files(self):
        for seed in range(24 * SEEDS):
            rng = random.Random(seed)
            keys = [sorted(uniform_keys(rng.random(), size, 150)) for size in (400, 1500)]
            left, right = with_digits(seed, *map(plain_table, "ab", keys))
            kind = KEYED_KINDS[seed % len(KEYED_KINDS)]
            when = rng.choice([None, BAND]) if HAS_SQL else None
            join = Join(left, right, kind, [("k", "k")], when=when, first=True, fill="?")
            self.write_inputs(left.text(), right.text())
            self.succeed(f"index r.csv --on {rng.choice(['k', 'k,n'])}")
            for algorithm in ("merge", "index"):
                options = f"{join.options()} --algorithm {algorithm} --unmatched u.tsv"
                run = self.succeed(f"join l.csv r.csv {options} --chunk-size 2000")
                self.assert_output(run, join.output())
                self.assertEqual(self.read("u.tsv"), join.unmatched("\t"), run)


class SeveralInputs(CommandTest):
    def check(self, seed, sizes, spills):
        rng = random.Random(seed)
        kind = KEYED_KINDS[seed % len(KEYED_KINDS)]
        keys = ["", *map(str, range(max(sizes) + 1)), "a,b", "k" * 20]
        pairs = [rng.choices(keys, k=2) for _ in keys]
        tables = [
            awkward_table(rng, ["k", f"j{i}"], ["v"], pairs, size, rng.choice(",,;\t"))
            for i, size in enumerate(sizes)
        ]
        settings = Join(None, None, kind, [], nulls_equal=rng.random() < 0.2)
        settings.first, settings.fill = rng.random() < 0.3, rng.choice(["", rng.choice(FILLS)])
        options = [settings.options(), *any_way(rng, spills)]
        per_step = rng.random() < 0.6
        result = tables[0]
        for i, table in enumerate(tables[1:], 1):
            key = rng.choice([n for n in result.names if n[0] in "kj"]) if per_step else "k"
            result = replace(settings, left=result, right=table, on=[(key, "k")], suffix=f"_t{i}")
            result = result.result()
            options.append(f"--on {key}=k" if per_step or i == 1 else "")
        for i, table in enumerate(tables):
            self.write(f"t{i}.csv", table.text())
        args = " ".join(["join", *(f"t{i}.csv" for i in range(len(tables))), *options])
        with showing_inputs(seed, [table.text() for table in tables]):
            self.assert_output(self.succeed(args), result.output())
            self.assert_output(self.succeed(f"{args} --count"), f"{len(result.rows)}\n")
            run = self.succeed(f"{args} --unordered")
            run.out = in_any_order(run.out, result.delimiter)
            self.assert_output(run, in_any_order(result.output(), result.delimiter))

    def test_small_inputs(self):
        for seed in range(180 * SEEDS):
            rng = random.Random(seed)
            self.check(seed, rng.choices([0, 1, 4, 4, 12, 12], k=rng.randint(3, 5)), spills=False)

    def test_inputs_larger_than_the_working_memory(self):
        for seed in range(18 * SEEDS):
            self.check(seed, random.Random(seed).sample([100, 700, 800, 900], 3), spills=True)


class OneKey(CommandTest):
    """Making these results, or trying all their pairs, would outlast the harness's patience."""

    ROWS = 300_000

    def setUp(self):
        super().setUp()
        rows = "".join(f"hot,{i}\n" for i in range(self.ROWS))
        self.write_inputs(f"k,m\n{rows}left,\n", f'k,n\n{rows}right,\n,""\n')

    def test_count(self):
        pairs = self.ROWS**2
        counts = {"inner": pairs, "left": pairs + 1, "right": pairs + 2, "full": pairs + 3}
        for memory in ("", "--work-mem 64K"):
            for kind, count in (counts | {"semi": self.ROWS, "anti": 1}).items():
                run = self.succeed(f"join l.csv r.csv --on k {kind_option(kind)} --count {memory}")
                self.assert_output(run, f"{count}\n")
            run = self.succeed(f"join l.csv r.csv --cross --count {memory}")
            self.assert_output(run, f"{(self.ROWS + 1) * (self.ROWS + 2)}\n")
            run = self.succeed(f"join l.csv r.csv --on k --count --unmatched u.csv {memory}")
            self.assert_output(run, f"{pairs}\n")
            self.assertEqual(self.read("u.csv"), "k,m\nleft,\n")

    def test_count_of_three(self):
        for memory in ("", "--work-mem 64K"):
            for kind, lone in (("inner", 0), ("left", 1), ("full", 3)):
                args = f"join l.csv r.csv l.csv --on k {kind_option(kind)} --count {memory}"
                self.assert_output(self.succeed(args), f"{self.ROWS**3 + lone}\n")

    def test_a_count_that_no_integer_holds(self):
        run = self.tenon("join l.csv r.csv l.csv r.csv --on k --count")
        self.assert_refused(run, 1, "too many rows to count")

    @unittest.skipUnless(HAS_SQL, "built without SQL")
    def test_count_with_conditions_and_in_sql(self):
        run = self.succeed("join l.csv r.csv --on k --count --when 'n >= 10' --where 'm >= 5'")
        self.assert_output(run, f"{(self.ROWS - 10) * (self.ROWS - 5)}\n")
        run = self.succeed("sql \"select count(*) from 'l.csv' join 'r.csv' using (k)\"")
        self.assert_output(run, f"count\n{self.ROWS**2}\n")

    def test_first(self):
        expected = "k,m,n\n" + "".join(f"hot,{i},0\n" for i in range(self.ROWS))
        ways = ["", "--work-mem 256K", "--build left", "--algorithm merge"]
        for way in ways + ["--when 'l.m + r.n >= 0'", "--when 'l.m >= r.n'"] * HAS_SQL:
            self.assert_output(self.succeed(f"join l.csv r.csv --on k --first {way}"), expected)

    @unittest.skipUnless(HAS_SQL, "built without SQL")
    def test_first_matches_that_lie_far_down(self):
        expected = "".join(f"{i},{i}\n" for i in range(self.ROWS))
        run = self.succeed("join l.csv r.csv --when 'n >= m' --first --right --select m,n")
        self.assert_output(run, f'm,n\n{expected}"",\n,""\n')


class UnmatchedFile(CommandTest):
    def setUp(self):
        super().setUp()
        self.join = Join(
            *(plain_table(n, uniform_keys(n, 40_000, 60_000)) for n in "ab"), "inner", [("k", "k")]
        )
        self.write_inputs(self.join.left.text(), self.join.right.text())

    def test_it_is_whole_when_the_results_reader_stops(self):
        with self.started("join l.csv r.csv --on k --unmatched u.csv") as process:
            process.stdout.readline()
            process.stdout.close()
            self.assertEqual(process.wait(), 0)
        self.assertEqual(self.read("u.csv"), self.join.unmatched(","))

    def test_it_does_not_appear_when_the_join_fails(self):
        self.write("l.csv", self.join.left.text() + "one,too,many\n")
        self.write("u.csv", "old")
        self.assert_refused(self.tenon("join l.csv r.csv --on k --unmatched u.csv"), 1, "l.csv")
        self.assertEqual(self.read("u.csv"), "old")

    def test_it_is_compressed_by_its_own_name(self):
        run = self.succeed("join l.csv r.csv --on k --unmatched u.tsv.gz --memory 16M")
        self.assert_output(run, self.join.output())
        written = gzip.decompress((self.folder / "u.tsv.gz").read_bytes()).decode()
        self.assertEqual(written, self.join.unmatched("\t"))
