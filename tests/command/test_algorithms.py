"""Every algorithm gives the model's bytes.

TENON_SEEDS=N tries N times as many random joins. A failure names its seed and shows the inputs.
"""

import itertools
import random

from generate import (
    LESS,
    add_conditions,
    awkward_join,
    awkward_text,
    plain_table,
    uniform_keys,
    uniform_tables,
    with_digits,
    with_hot_key,
)
from harness import SEEDS, CommandTest, showing_inputs
from model import KEYED_KINDS, KINDS, Condition, Join, in_any_order

ALGORITHMS = ("merge", "index", "block-nested-loop", "nested-loop")  # the others hash
ON = [("k", "k")]
EVEN_SUM = Condition("(l.m + r.n) % 2 = 0", lambda m, n: None not in (m, n) and (m + n) % 2 == 0)


class RandomJoins(CommandTest):
    def check(self, seed, rng, join, options, chunk_sizes):
        if rng.random() < 0.4:
            add_conditions(rng, join)
        options = [options, join.options(), join.delimiter_options()]
        texts = [awkward_text(rng, table) for table in (join.left, join.right)]
        expected = join.output()
        for algorithm in ALGORITHMS:
            strategy = [
                f"--algorithm {algorithm} --threads {rng.randint(1, 4)}",
                rng.choice(["", f"--chunk-size {rng.choice(chunk_sizes)}"]),
                rng.choice(["", "", "", "--unordered"]),
            ]
            sources = [pipe if rng.random() < 0.25 else "file" for pipe in ("stdin", "fifo")]
            with showing_inputs(seed, texts):
                run = self.join_from(sources, texts, options + strategy)
                wanted = expected
                if "--unordered" in strategy:
                    run.out = in_any_order(run.out, join.left.delimiter)
                    wanted = in_any_order(expected, join.left.delimiter)
                self.assert_output(run, wanted)

    def test_small_inputs(self):
        for seed in range(140 * SEEDS):
            rng = random.Random(seed)
            sizes = rng.choices([0, 1, 2, 5, 12, 30], k=2)
            join = awkward_join(rng, KINDS[seed % len(KINDS)], sizes)
            self.check(seed, rng, join, "", [1, 7, 64, 200])

    def test_inputs_of_many_batches_within_and_beyond_the_working_memory(self):
        for seed in range(24 * SEEDS):
            rng = random.Random(seed)
            sizes = rng.choice([(2500, 30), (30, 2500), (700, 700)])
            join = awkward_join(rng, KEYED_KINDS[seed % len(KEYED_KINDS)], sizes)
            self.check(seed, rng, join, "--work-mem 64K" * (rng.random() < 0.7), [100, 4096])


class BeyondMemory(CommandTest):
    def check(self, left, right, algorithms=ALGORITHMS, kinds=KEYED_KINDS, **conditions):
        self.write_inputs(left.text(), right.text())
        threads = itertools.cycle([1, 2, 4])
        for kind in kinds:
            join = Join(left, right, kind, ON, **conditions)
            expected = join.output()
            for algorithm in algorithms:
                options = f"--algorithm {algorithm} --work-mem 64K --threads {next(threads)}"
                run = self.succeed(f"join l.csv r.csv {join.options()} {options}")
                self.assert_output(run, expected)

    def test_sorts_of_several_passes(self):
        self.check(*uniform_tables(20_000, 20_000), ["merge", "index"], ["full"])

    def test_the_rows_of_one_key_on_either_side(self):
        few = plain_table("a", with_hot_key(1, uniform_keys(1, 100, 200), 3))
        many = plain_table("b", with_hot_key(2, uniform_keys(2, 100, 200), 700), width=200)
        self.check(few, many)
        self.check(many, few)

    def test_the_rows_of_one_key_on_both_sides_with_a_condition(self):
        left = plain_table("a", with_hot_key(1, uniform_keys(1, 10, 20), 30), width=3000)
        right = plain_table("b", with_hot_key(2, uniform_keys(2, 10, 20), 30), width=3000)
        tables = with_digits(3, left, right)
        self.check(*tables, when=EVEN_SUM)
        self.check(*tables, ["merge"], when=LESS)  # a range join

    def test_many_null_keys(self):
        left, right = plain_table("a", ["", "x", ""]), plain_table("b", ["", "y"] * 800, width=100)
        for nulls_equal in (False, True):
            self.check(left, right, kinds=["full", "anti"], nulls_equal=nulls_equal)

    def test_rows_longer_than_the_working_memory(self):
        left, right = plain_table("a", "3121", width=70_000), plain_table("b", "4211", width=70_000)
        self.check(left, right, kinds=["full", "semi"])

    def test_long_keys_that_differ_only_at_the_end(self):
        keys = [f"{'k' * 9000}{n * 7 % 20}" for n in range(30)]
        self.check(plain_table("a", keys[:15]), plain_table("b", keys[8:]), kinds=["full"])


class HardCases(CommandTest):
    def check(self, left, right, kinds, options):
        self.write_inputs(left.text(), right.text())
        for kind in kinds:
            join = Join(left, right, kind, ON)
            run = self.succeed(f"join l.csv r.csv {join.options()} {options}")
            self.assert_output(run, join.output())

    def test_short_keys_that_differ_only_in_zero_bytes_at_the_end(self):
        """They have one hash. A table that is probed this often gets a cuckoo index, if it can."""
        keys = ["a" + "\0" * count for count in range(4)]
        for right in (keys[:1], keys[:3]):
            tables = plain_table("a", keys * 300), plain_table("b", right)
            for side in ("left", "right"):
                self.check(*tables, ["full", "semi"], f"--build {side}")

    def test_the_filter_on_a_scan_has_the_keys_that_each_worker_stored(self):
        self.write_inputs(*["k\n" + "".join(f"{k}\n" for k in range(100_000))] * 2)
        expected = "k\n" + "".join(f"{k}\n" for k in range(0, 100_000, 5))
        self.write("few.csv", expected)
        run = self.succeed("join l.csv r.csv few.csv --on k --threads 4 --chunk-size 999 --analyze")
        self.assertRegex(run.err, "Rows Removed by Bloom Filter: [1-9]")
        self.assert_output(run, expected)
