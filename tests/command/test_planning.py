"""The side that is hashed, and advice on memory that holds when it is followed."""

import functools
import gzip
import random
import re

from generate import numbered_table
from harness import CommandTest

JOIN = "join l.csv r.csv --on k"


table = functools.partial(numbered_table, width=8)


def hashed(plan):
    return re.search(r"->  Hash  .*\n(?:(?!.*Seq Scan).*\n)*.*Seq Scan on .* ([lr])  ", plan)[1]


class BuildSide(CommandTest):
    def test_a_result_that_may_be_large_is_not_sorted_to_spare_a_small_table(self):
        left = table("a", (n % 10 for n in range(2000)))
        right = table("b", (n % 10 for n in range(30_000)))
        self.write_inputs(left, right)
        for inputs, stdin in (("l.csv r.csv", ""), ("- r.csv", left), ("l.csv -", right)):
            plan = self.succeed(f"join {inputs} --on k --explain", stdin=stdin).out
            self.assertEqual(hashed(plan), "r", plan)

    def test_a_hot_key_that_the_left_sample_may_miss_is_allowed_for(self):
        left = table("a", ("hot" if 50_000 <= n < 50_020 else n for n in range(100_000)))
        right = table("b", ("hot" if n % 5 == 0 else f"x{n}" for n in range(300_000)))
        self.write_inputs(left, right)
        self.assertEqual(hashed(self.succeed(f"{JOIN} --explain").out), "r")

    def test_compressed_facts_are_not_taken_to_have_unique_keys(self):
        draw = random.Random(1).randrange
        facts = "".join(f"{draw(20_000)},{draw(50)}\n" for _ in range(300_000))
        (self.folder / "f.csv.gz").write_bytes(gzip.compress(f"k,j\n{facts}".encode(), 1))
        self.write_inputs(table("a", range(20_000)), table("b", range(50)))
        query = "select 1 from 'l.csv' l, 'f.csv.gz' f, 'r.csv' r where f.k = l.k and f.j = r.k"
        plan = self.succeed(f'sql "explain {query}"').out
        self.assertIn("f.csv.gz", re.search("Seq Scan.*", plan)[0], plan)
        self.assertGreater(int(re.search("rows=([0-9]+)", plan)[1]), 100_000, plan)

    def test_the_lines_of_long_quoted_cells_are_not_taken_for_rows(self):
        cell = '"' + "some, words\n" * 800 + '"'
        self.write_inputs("k,a\n" + "".join(f"{n},{cell}\n" for n in range(300)), "k,b\n1,2\n")
        plan = self.succeed(f"{JOIN} --explain").out
        self.assertAlmostEqual(
            int(re.search("Scan on l.csv.*rows=([0-9]+)", plan)[1]), 300, delta=30
        )

    def test_a_piped_right_that_fits_spills_nothing(self):
        self.write("l.csv", table("a", range(1000)))
        args = "join l.csv - --on k --build right --memory 16M --analyze"
        run = self.succeed(args, stdin=table("b", range(60_000)))
        self.assertIn("Mode: optimal", run.err)


class Advice(CommandTest):
    def check(self, options, advice, mode):
        options += " --algorithm hash"
        first = self.succeed(f"{JOIN} {options} --analyze")
        setting = re.search(f"Would Be {advice} With: (.*)", first.err)
        self.assertTrue(setting, first)
        second = self.succeed(f"{JOIN} {options} {setting[1]} --analyze")
        self.assertRegex(second.err, f"Mode: {mode}")
        self.assert_output(second, first.out)

    def check_both(self, options):
        self.check(options, "Optimal", "optimal")
        self.check(options, "One-Pass", "(one-pass|optimal)")

    def test_more_memory_may_bring_more_threads(self):
        self.write_inputs(table("a", range(60_000)), table("b", range(60_000)))
        for threads in (1, 8):
            self.check_both(f"--work-mem 64K --threads {threads}")

    def test_work_mem_is_of_no_use_beyond_memory(self):
        self.write_inputs(
            table("a", range(100_000), width=100), table("b", range(100_000), width=100)
        )
        self.check("--work-mem 1M --memory 16M", "Optimal", "optimal")
        self.check("--memory 16M --threads 16", "Optimal", "optimal")

    def test_first_rows_that_mislead(self):
        short = "".join(f"s{n},\n" for n in range(6000))
        long = "".join(f"k{n},{n:0200}\n" for n in range(20_000))
        for rows in (short + long, long[: 100 * 205].rpartition("\n")[0] + "\n" + short * 3):
            self.write_inputs("k,a\n" + rows, "k,b\n" + rows)
            self.check_both("--work-mem 64K")

    def test_a_hot_key_on_both_sides(self):
        self.write_inputs(
            table("a", ["hot"] * 40, width=4000), table("b", ["hot"] * 40, width=4000)
        )
        self.check("--work-mem 64K", "Optimal", "optimal")
        # With a condition, the key's right rows cannot be set aside, which takes further passes.
        self.check_both("--work-mem 64K --when 'l.a <> r.b'")
