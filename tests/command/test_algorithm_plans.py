"""What plans say of the algorithms, and that the cost model's pages are those that are counted."""

import itertools
import random
import re
import resource

from generate import numbered_table
from harness import ROOT, CommandTest

JOIN = "join l.csv r.csv --on k"
QUERY = "select l.k, b from 'l.csv' l join 'r.csv' r on l.k = r.k"
ONLY_MERGE = "set enable_hashjoin = off; set enable_nestloop = off; set enable_indexscan = off;"
ALGORITHMS = ("hash", "grace", "merge", "index", "block-nested-loop", "nested-loop")
NO_FILES = {resource.RLIMIT_FSIZE: 0}
ALTERNATIVE = r"Alternative: (.+?) +pages=(\d+) +cost=([\d.]+)"


class Plans(CommandTest):
    def setUp(self):
        super().setUp()
        self.keys = random.Random(1).sample(range(5000), 5000)
        self.write_inputs(numbered_table("a", self.keys), numbered_table("b", self.keys[::2]))

    def sql(self, script):
        return self.succeed("sql", stdin=script).out

    def test_a_forced_algorithm_is_named(self):
        for algorithm, words in {
            "merge": r"\AMerge Left Join.*Merge Cond: \(l.k = r.k\)(.*->  Sort .*Sort Key: ){2}",
            "nested-loop": r"\ANested Loop",
            "block-nested-loop": r"\ANested Loop",
            "index": r"\ANested Loop.*Index Scan",
            "grace": r"\AHash \w+ Join",
        }.items():
            plan = self.succeed(f"{JOIN} --left --algorithm {algorithm} --explain").out
            self.assertRegex(plan, f"(?s){words}")
            self.assertIn(f"Algorithm: {algorithm}\n", plan)
        self.assertNotIn("Algorithm:", self.succeed(f"{JOIN} --algorithm hash --explain").out)

    def test_with_no_key_and_no_bound_there_is_only_a_loop(self):
        for algorithm in ("merge", "index"):
            plan = self.succeed(f"join l.csv r.csv --cross --algorithm {algorithm} --explain").out
            self.assertIn("Algorithm: block-nested-loop\n", plan)

    def test_the_cheapest_alternative_is_first_and_wins(self):
        for plan in (
            self.succeed(f"{JOIN} --explain").out,
            self.sql(f"explain (alternatives) {QUERY}"),
        ):
            names, _, costs = zip(*re.findall(ALTERNATIVE, plan), strict=True)
            self.assertEqual(names[0], "hash", plan)
            self.assertLessEqual({"merge", "nested-loop", "block-nested-loop"}, set(names))
            self.assertEqual(min(costs, key=float), costs[0], plan)
            self.assertRegex(plan, r"\AHash Join(?s:.*)Chosen Because: \w")
        self.assertNotIn("Alternative:", self.sql(f"explain {QUERY}"))

    def test_settings_rule_algorithms_out_until_they_are_reset(self):
        for settings, node in (
            (ONLY_MERGE, "Merge Join"),
            ("set enable_hashjoin = off; set enable_mergejoin = off;", "Nested Loop"),
            (f"{ONLY_MERGE} set enable_hashjoin = on;", "Hash Join"),
            (f"{ONLY_MERGE} reset enable_hashjoin;", "Hash Join"),
        ):
            self.assertRegex(self.sql(f"{settings} explain {QUERY}"), rf"\A{node}", settings)

    def test_what_is_ruled_out_is_used_if_nothing_else_can_be(self):
        query = "select * from 'l.csv' l join 'r.csv' r on l.k + r.k = 3"
        self.assertRegex(self.sql(f"{ONLY_MERGE} explain {query}"), r"\ANested Loop")

    def test_a_merge_under_order_by_on_its_key_needs_no_sort_above_it(self):
        for spell in (int, "k{}".format):
            keys = list(map(spell, self.keys))
            self.write_inputs(numbered_table("a", keys), numbered_table("b", keys[::2]))
            rows = sorted((key, i) for i, key in enumerate(keys[::2]))
            expected = "k,b\n" + "".join(f"{key},{b}\n" for key, b in rows)
            for settings in (ONLY_MERGE, f"{ONLY_MERGE} set work_mem = '64kB';"):
                with self.subTest(key=keys[0], settings=settings):
                    run = self.succeed("sql", stdin=f"{settings} {QUERY} order by l.k")
                    self.assert_output(run, expected)
                    plan = self.sql(f"{settings} explain {QUERY} order by l.k")
                    self.assertNotIn("Sort", plan[: plan.index("Merge Join")], plan)


class MergeUnderOrderBy(CommandTest):
    ROWS = tuple((g, n) for g in ("a", "ab", "b") for n in range(-500, 4000))

    def check(self, left, right, order, kind="inner", **how):
        """Returns the plan, as it ran."""
        self.write_inputs(
            *("g,k\n" + "".join(f"{g},{k}\n" for g, k in rows) for rows in (left, right))
        )
        joined = f"'l.csv' l {kind} join 'r.csv' r using (k, g)"
        query = f"select l.g, l.k, r.k from {joined} order by {order}"
        expected = self.succeed("sql", stdin=f"set enable_mergejoin = off; {query}").out
        merging = f"{ONLY_MERGE} set work_mem = '64kB';"
        self.assert_output(self.succeed("sql --threads 3", stdin=merging + query, **how), expected)
        plan = self.succeed("sql", stdin=f"{merging} explain analyze {query}").out
        self.assertRegex(plan, r"\AMerge .*\n.*Merge Cond: .* AND ")
        return plan

    def test_sorted_inputs_stream(self):
        for kind in ("inner", "left"):
            for rows, order in ((self.ROWS, "1, 2"), (self.ROWS[::-1], "1 desc, 2 desc")):
                plan = self.check(rows[::2], rows[::3], order, kind, limits=NO_FILES)
                self.assertNotIn("Sort", plan)

    def test_empty_keys_that_give_no_row_may_come_first(self):
        rows = (("", 1), ("a", ""), *self.ROWS)
        self.assertNotIn("Sort", self.check(rows, rows, "1, 2", limits=NO_FILES))
        self.check(rows, rows, "1, 2", "left")

    def test_inputs_in_another_order_are_sorted(self):
        plan = self.check(self.ROWS[::2], self.ROWS[::3], "2 desc, 1", "left")
        self.assertIn("Sort Key: l.k DESC, l.g\n", plan)

    def test_a_late_row_out_of_order_comes_out_in_its_place(self):
        late = (*self.ROWS[1:], self.ROWS[0])
        for left, right in ((late, self.ROWS), (self.ROWS, late)):
            self.check(left, right, "1, 2", "left")

    def test_a_late_padded_number_matches_only_itself(self):
        self.check((*self.ROWS, ("c", "007")), (*self.ROWS, ("c", 7), ("c", "007")), "1, 2")


class Pages(CommandTest):
    def test_the_documented_commands_count_within_a_fifth_of_the_prediction(self):
        page = (ROOT / "docs/algorithms.md").read_text().partition("## The cost model")[2]
        algorithms = set()
        for args in re.findall(r"(?m)(?:^|`)tenon ([^`\n]*)", page):
            run = self.succeed(args)
            if forced := re.search(r"--algorithm (\S+)", args):
                algorithms.add(forced[1])
                with self.subTest(args):
                    self.assert_pages_agree(run)
        self.assertEqual(algorithms, set(ALGORITHMS))

    def test_narrow_and_wide_rows_at_small_budgets(self):
        keys = random.Random(1).sample(range(9000), 9000)
        for spelling, width in (("{}", 0), ("{}", 30), ("user-{:08}@example.org", 10), ("{}", 900)):
            rows = [f"{spelling.format(key)},{'x' * width}\n" for key in keys[: 9000 - 8 * width]]
            self.write_inputs("k,a\n" + "".join(rows), "k,b\n" + "".join(rows[::-1]))
            self.write("few.csv", "k,a\n" + "".join(rows[:30]))
            for algorithm, memory in itertools.product(ALGORITHMS, ("64K", "256K", "1M")):
                if algorithm == "block-nested-loop" and memory != "64K":
                    continue  # slow, and it has only a block or two
                left = "few.csv" if algorithm == "nested-loop" else "l.csv"
                options = f"--algorithm {algorithm} --work-mem {memory} --threads 1 --analyze"
                with self.subTest(key=spelling, width=width, options=options):
                    run = self.succeed(f"join {left} r.csv --on k {options} -o out.csv")
                    self.assert_pages_agree(run, least=40)

    def test_spilled_range_joins(self):
        rng = random.Random(1)
        joins = ("--asof a", "--on k --asof a", "--left --when 'l.a between r.a and r.b'")
        for width, arrange in itertools.product((0, 200), (list, sorted)):
            texts = (
                "k,a,b,c\n"
                + "".join(
                    f"s{rng.randrange(20)},{a},{a + 300},{'x' * width}\n"
                    for a in arrange(rng.sample(range(10**7), count))
                )
                for count in (10_000, 30_000)
            )
            self.write_inputs(*texts)
            for join, memory in itertools.product(joins, ("512K", "1500K")):
                args = f"join l.csv r.csv {join} --work-mem {memory} --threads 1 --analyze"
                with self.subTest(width=width, arrange=arrange, args=args):
                    self.assert_pages_agree(self.succeed(f"{args} -o out.csv"))

    def assert_pages_agree(self, run, least=100):
        pages = re.search(r"Pages: predicted=(\d+) counted=(\d+)", run.err)
        self.assertTrue(pages, run)
        fewer, more = sorted(map(int, pages.groups()))
        self.assertGreater(fewer, least, run)
        self.assertLessEqual(more, 1.2 * fewer, run)


class Choices(CommandTest):
    def setUp(self):
        super().setUp()
        rows = "k,g,day\n" + "".join(f"{n},1,{2000 + n}-01-01\n" for n in range(2000, 0, -1))
        self.write_inputs(rows, rows + "Z9,1,soon\n")

    def test_a_late_cell_without_a_partner_does_not_stop_a_merge_that_gives_the_order(self):
        for key, expected in (("k", "1\n2\n3\n"), ("day", "2001-01-01\n2002-01-01\n2003-01-01\n")):
            query = f"select l.{key} from 'l.csv' l join 'r.csv' r using ({key}) order by 1 limit 3"
            run = self.succeed("sql", stdin=f"{ONLY_MERGE} {query}")
            self.assertEqual(run.out, f"{key}\n{expected}")

    def test_an_order_on_one_key_of_two_leaves_both_as_keys(self):
        query = "explain select 1 from 'l.csv' l join 'r.csv' r using (g, k) order by l.g"
        run = self.succeed("sql", stdin=f"{ONLY_MERGE} {query}")
        self.assertRegex(run.out, r"\AMerge Join.*\n.*Merge Cond: .* AND ")

    def test_a_key_that_is_not_ordered_by_matches_as_it_would_anywhere(self):
        rows = "k,m\n" + "".join(f"{n},{n}\n" for n in range(50)) + "1,x\n"
        self.write_inputs(rows + "60,1.0\n61, 2\n", rows + "60,1\n61,2\n")
        query = "select l.k from 'l.csv' l join 'r.csv' r using (k, m) order by 1"
        run = self.succeed("sql", stdin=f"{ONLY_MERGE} {query}")
        self.assert_output(
            run, self.succeed("sql", stdin=f"set enable_mergejoin = off; {query}").out
        )

    def test_a_test_of_one_side_does_not_rule_out_a_range_join(self):
        when = "--when 'l.k >= 0 and l.k between r.k and r.k + 1'"
        self.assertIn("Range Cond:", self.succeed(f"join l.csv l.csv --left {when} --explain").out)
