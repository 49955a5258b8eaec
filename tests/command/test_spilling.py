"""Joins in 64 KiB of working memory give the right bytes, by the route that each test names."""

import itertools
import re

from generate import (
    CONDITIONS,
    LESS,
    plain_table,
    uniform_keys,
    uniform_tables,
    with_digits,
    with_hot_key,
)
from harness import CommandTest
from model import KEYED_KINDS, Condition, Join, in_any_order

BOTH_SIDES = ("--build left", "--build right")


class Spilling(CommandTest):
    def joins(
        self, left, right, variants=BOTH_SIDES, kinds=KEYED_KINDS, on=(("k", "k"),), when=None
    ):
        """Runs each kind with each variant's options, checks the output, and gives the runs."""
        self.write_inputs(left.text(), right.text())
        threads = itertools.cycle([1, 2, 4])
        runs = []
        for kind in kinds:
            join = Join(left, right, kind, [] if kind == "cross" else on, when=when)
            expected = join.output()
            for variant in variants:
                options = f"{join.options()} {variant} --threads {next(threads)}"
                run = self.succeed(f"join l.csv r.csv {options} --work-mem 64K --analyze")
                if "--unordered" in variant:
                    run.out = in_any_order(run.out)
                    self.assert_output(run, in_any_order(expected))
                else:
                    self.assert_output(run, expected)
                runs.append(run)
        return runs

    def assert_shown(self, runs, pattern):
        for run in runs:
            self.assertTrue(re.search(pattern, run.err), f"no {pattern!r} from {run}")

    def assert_counted(self, runs, counter):
        self.assert_shown(runs, f"{counter}: [1-9]")

    def test_optimal(self):
        self.assert_shown(self.joins(*uniform_tables(100, 100)), "Mode: optimal")

    def test_one_pass(self):
        self.assert_shown(self.joins(*uniform_tables(2500, 2500)), "Mode: one-pass")

    def test_multipass_partitions_again(self):
        runs = self.joins(*uniform_tables(40_000, 40_000))
        self.assert_shown(runs, "Mode: multipass")
        self.assert_counted(runs, "Repartitions")

    def test_the_smaller_half_of_a_pair_is_hashed(self):
        small, large = uniform_tables(1000, 10_000)
        self.assert_counted(self.joins(small, large, ["--build right"]), "Role Reversals")
        self.assert_counted(self.joins(large, small, ["--build left"]), "Role Reversals")

    def test_the_filter_drops_rows_that_cannot_match(self):
        build = plain_table("a", uniform_keys(1, 4000, 4000))
        probe = plain_table("b", uniform_keys(2, 10_000, 100_000))
        runs = self.joins(build, probe, ["--build left"])
        runs += self.joins(probe, build, ["--build right"])
        self.assert_counted(runs, "Rows Removed by Bloom Filter")

    def test_small_blocks_that_are_written_together(self):
        self.write_inputs(*(table.text() for table in uniform_tables(200_000, 200_000)))
        expected = self.succeed("join l.csv r.csv --on k --full").out
        for threads in (1, 2):
            how = f"--work-mem 2500K --threads {threads} --algorithm hash"
            self.assert_output(self.succeed(f"join l.csv r.csv --on k --full {how}"), expected)

    def test_one_hot_key(self):
        hot = plain_table("a", with_hot_key(1, uniform_keys(1, 3000, 4000), 7000))
        even = plain_table("b", with_hot_key(2, uniform_keys(2, 4000, 4000), 2))
        self.joins(hot, even)
        self.joins(even, hot)

    def test_a_hot_key_on_both_sides_is_joined_in_pieces(self):
        left = plain_table("a", with_hot_key(1, uniform_keys(1, 20, 40), 30), width=4000)
        right = plain_table("b", with_hot_key(2, uniform_keys(2, 20, 40), 30), width=4000)
        # A pipe cannot be read again, so whole rows must be held rather than their positions.
        for kind in KEYED_KINDS:
            join = Join(left, right, kind, [("k", "k")])
            expected = join.output()
            for build in BOTH_SIDES:
                with self.fifo("l", left.text()), self.fifo("r", right.text()):
                    # Where order is kept, the key's right rows would be set aside.
                    options = f"{join.options()} {build} --work-mem 64K --unordered --analyze"
                    run = self.succeed(f"join l r {options}")
                run.out = in_any_order(run.out)
                self.assert_output(run, in_any_order(expected))
                if kind not in ("semi", "anti"):  # they need only the right's keys, which fit
                    self.assert_shown([run], "Mode: multipass")
                    self.assert_counted([run], "Extra Passes")
        self.joins(left, right)

    def test_conditions_decide_what_matches_in_every_partition(self):
        left, right = with_digits(1, *uniform_tables(2500, 2500))
        for condition in CONDITIONS:
            self.joins(left, right, when=condition)
        runs = self.joins(*with_digits(2, *uniform_tables(40_000, 40_000)), when=LESS)
        self.assert_shown(runs, "Mode: multipass")

    def test_a_row_that_passes_the_condition_in_one_piece_is_matched(self):
        left = plain_table("a", with_hot_key(1, uniform_keys(1, 20, 40), 30), width=4000)
        right = plain_table("b", with_hot_key(2, uniform_keys(2, 20, 40), 30), width=4000)
        left, right = with_digits(1, left, right)
        # Few pairs pass, and the wide cells are needed to tell which, so they must be held.
        when = Condition(
            "l.m > r.n + 6 and l.a < r.b", lambda m, n: None not in (m, n) and m > n + 6
        )
        self.assert_counted(self.joins(left, right, when=when), "Extra Passes")

    def test_a_condition_without_keys(self):
        left, right = with_digits(
            1, plain_table("a", "pq" * 40, 3000), plain_table("b", "p" * 60, 3000)
        )
        when = Condition("l.m > r.n + 6", lambda m, n: None not in (m, n) and m > n + 6)
        self.assert_shown(self.joins(left, right, on=(), when=when), "Nested Loop")

    def test_rows_longer_than_the_working_memory(self):
        left = plain_table("a", ["p", "q", "", "p", "s", "t", "u", "q"], width=70_000)
        right = plain_table("b", ["q", "p", "z", "", "p", "y", "x", "t"], width=150_000)
        self.joins(left, right, [*BOTH_SIDES, "--algorithm grace"])

    def test_keys_longer_than_the_working_memory(self):
        p, q, s = ("k" * 70_000 + end for end in "pqs")
        self.joins(plain_table("a", [p, q, p]), plain_table("b", [s, p, p]))

    def test_only_null_keys(self):
        self.joins(plain_table("a", [""] * 6000), plain_table("b", [""] * 6000))

    def test_an_empty_side(self):
        empty, large = uniform_tables(0, 6000)
        self.joins(empty, large)
        self.joins(large, empty)

    def test_cross_join(self):
        small, large = uniform_tables(5, 6000)
        self.joins(small, large, kinds=["cross"])
        self.joins(large, small, kinds=["cross"])

    def test_unordered(self):
        self.joins(*uniform_tables(8000, 8000), [f"{build} --unordered" for build in BOTH_SIDES])

    def test_grace_partitions_even_what_would_fit(self):
        variants = [f"{build} --algorithm grace" for build in BOTH_SIDES]
        self.assert_shown(self.joins(*uniform_tables(100, 100), variants), "Mode: one-pass")
        self.joins(*uniform_tables(8000, 8000), variants)

    def test_wide_rows_of_which_few_match_are_fetched_again(self):
        wide = plain_table("a", [str(n) for n in range(400)], width=1000)
        narrow = plain_table("b", [str(n) for n in range(7, 4000, 50)])
        self.assert_shown(self.joins(wide, narrow, ["--build left"], ["inner"]), r"\bFetch\b")
        self.assert_shown(self.joins(narrow, wide, ["--build right"], ["inner"]), r"\bFetch\b")
        self.joins(wide, narrow, ["--build left"])
        self.joins(narrow, wide, ["--build right"])

    def test_the_trace_accounts_for_the_join(self):
        hot = plain_table("b", with_hot_key(1, uniform_keys(1, 3000, 4000), 3000))
        self.write_inputs(plain_table("a", uniform_keys(2, 6000, 4000)).text(), hot.text())
        args = "join l.csv r.csv --on k --build right --work-mem 64K"
        plain, traced = self.succeed(args), self.succeed(f"{args} --trace -")
        self.assert_output(traced, plain.out)
        self.succeed(f"{args} --trace trace.txt")
        for trace in (traced.err, self.read("trace.txt")):
            for word in ("memory", "partition", "block", "bucket", "filter", "hot"):
                self.assertIn(word, trace.lower())
