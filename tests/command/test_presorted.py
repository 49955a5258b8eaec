"""Sorted inputs are merged as they stream, and their order is never trusted."""

import itertools
import random
import re
import resource

from generate import LESS, plain_table, with_digits
from harness import CommandTest
from model import KEYED_KINDS, Join, Table, bare

NO_FILES = {resource.RLIMIT_FSIZE: 0}
ON = [("k", "k")]
ROWS = 5000
SPELLINGS = {
    "by bytes": lambda numbers: sorted(map(str, numbers)),
    "by value": lambda numbers: list(map(str, sorted(numbers))),
}


def sorted_tables(order, count=ROWS):
    """Keys of one to five digits. Some repeat, and some are on one side only."""
    rng = random.Random(1)
    numbers = [*range(12), *rng.sample(range(30_000), count)]
    return [plain_table(name, SPELLINGS[order](rng.choices(numbers, k=count))) for name in "ab"]


def moved(table, source, target):
    rows = list(table.rows)
    rows.insert(target, rows.pop(source))
    return Table(table.names, rows)


class Presorted(CommandTest):
    def check(self, left, right, kinds=KEYED_KINDS, on=ON, when=None, algorithm="merge", **how):
        self.write_inputs(left.text(), right.text())
        for kind, threads in zip(kinds, itertools.cycle([1, 2, 4])):
            join = Join(left, right, kind, on, when=when)
            options = f"--algorithm {algorithm} --work-mem 64K --threads {threads}"
            run = self.succeed(f"join l.csv r.csv {join.options()} {options}", **how)
            self.assert_output(run, join.output())

    def test_no_temporary_file_is_written(self):
        for order in SPELLINGS:
            with self.subTest(order):
                self.check(*sorted_tables(order), limits=NO_FILES)

    def test_nor_with_a_condition(self):
        self.check(*with_digits(1, *sorted_tables("by bytes")), when=LESS, limits=NO_FILES)

    def test_nor_with_two_key_columns(self):
        """`a` sorts before `ab` whatever the next column holds."""
        keys = sorted(itertools.product(["a", "ab", "b"], map(str, range(2000))))
        left, right = (
            Table(["k", "j", name], [[*map(bare, key), bare(name * 9)] for key in keys[::step]])
            for name, step in (("a", 2), ("b", 3))
        )
        self.check(left, right, ["inner", "full"], [*ON, ("j", "j")], limits=NO_FILES)

    def test_nor_when_one_key_is_by_bytes_and_the_other_by_value(self):
        names, numbers = ["a", "ab", "b"], range(2000)
        for parts in ((names, numbers), (numbers, names)):
            keys = list(itertools.product(*parts))
            left, right = (
                Table(["k", "j"], [[bare(str(part)) for part in key] for key in keys[::step]])
                for step in (2, 1)
            )
            self.check(left, right, ["inner", "full"], [*ON, ("j", "j")], limits=NO_FILES)

    def test_nor_when_the_rows_of_one_key_exceed_the_memory(self):
        left = plain_table("a", ["a", "hot", "hot", "hot", "y"])
        right = plain_table("b", ["b", *["hot"] * 3000, "y"], width=50)
        self.check(left, right, limits=NO_FILES)

    def test_hashing_the_same_inputs_would_need_one(self):
        self.write_inputs(*(table.text() for table in sorted_tables("by bytes")))
        run = self.tenon("join l.csv r.csv --on k --algorithm hash --work-mem 64K", limits=NO_FILES)
        self.assertEqual(run.status, 1, run)

    def test_a_merge_is_chosen_unasked_under_a_small_budget(self):
        for order in SPELLINGS:
            with self.subTest(order):
                tables = sorted_tables(order, 20_000)
                self.check(*tables, ["left"], algorithm="auto", limits=NO_FILES)
                plan = self.succeed("join l.csv r.csv --on k --left --work-mem 64K --explain").out
                self.assertRegex(plan, r"\AMerge Left Join")
                self.assertNotIn("Sort Key:", plan)

    def test_so_it_is_for_a_pipe_whose_first_keys_rise(self):
        left, right = sorted_tables("by bytes", 20_000)
        left = Table(
            left.names, [[key, bare("x" * 100)] for key, _ in left.rows]
        )  # of unknown length
        self.write("r.csv", right.text())
        args = "join - r.csv --on k --work-mem 64K"
        run = self.succeed(args, stdin=left.text(), limits=NO_FILES)
        self.assert_output(run, Join(left, right, "inner", ON).output())
        plan = self.succeed(f"{args} --explain", stdin=moved(left, 15_000, 0).text()).out
        self.assertRegex(plan, r"\AHash")

    def test_only_the_input_that_is_not_sorted_is_sorted(self):
        for order, side in itertools.product(SPELLINGS, (0, 1)):
            tables = sorted_tables(order)
            random.Random(1).shuffle(tables[side].rows)
            with self.subTest(order=order, shuffled=side):
                self.check(*tables)
                args = "join l.csv r.csv --on k --algorithm merge --work-mem 64K --analyze"
                plan = self.succeed(f"{args} -o out.csv").err
                self.assertEqual(re.findall(r"Sort Key: \W*(\w)", plan), ["lr"[side]])
                self.assertEqual("kept as probed" in plan, side == 1)

    def test_late_disorder_in_the_one_sorted_input(self):
        for side in (0, 1):
            tables = sorted_tables("by value", 20_000)
            random.Random(1).shuffle(tables[1 - side].rows)
            tables[side] = moved(tables[side], 100, 13_001)
            with self.subTest(side):
                self.check(*tables, ["inner", "full", "anti"])

    def plan_for(self, left, right):
        self.write_inputs(left.text(), right.text())
        return self.succeed("join l.csv r.csv --on k --work-mem 64K --analyze -o out.csv").err

    def test_sorted_runs_and_appended_rows_are_not_taken_for_order(self):
        left, right = sorted_tables("by bytes", 20_000)
        runs = Table(right.names, right.rows[::2] + right.rows[1::2])
        for table in (runs, moved(right, 100, 19_999)):
            self.assertRegex(self.plan_for(left, table), r"\AHash")

    def test_a_right_row_that_the_sample_missed_leaves_the_join_to_hashing(self):
        left, right = sorted_tables("by bytes", 20_000)
        candidates = (moved(right, 100, place) for place in range(15_000, 19_000, 170))
        late = next(t for t in candidates if "Fell Back: to hashing" in self.plan_for(left, t))
        self.check(left, late, algorithm="auto")
        run = self.succeed("join - r.csv --on k --full --work-mem 64K", stdin=left.text())
        self.assert_output(run, Join(left, late, "full", ON).output())

    def test_a_hot_key_is_held_while_memory_allows(self):
        left = plain_table("a", ["a", "hot", "hot", "hot", "y"])
        right = plain_table("b", ["b", *["hot"] * 9000, "y"], width=50)
        self.write_inputs(left.text(), right.text())
        for memory in ("2M", "8M", "64M"):
            run = self.succeed(f"join l.csv r.csv --on k --algorithm merge --work-mem {memory}")
            self.assert_output(run, Join(left, right, "inner", ON).output())

    def test_a_row_out_of_order_changes_nothing(self):
        moves = [(100, ROWS - 1), (ROWS // 3, ROWS * 2 // 3), (ROWS - 1, ROWS * 3 // 5)]
        kinds = itertools.cycle(KEYED_KINDS[1:])
        for order in SPELLINGS:
            left, right = sorted_tables(order)
            for move in moves:
                with self.subTest(order, move=move):
                    self.check(moved(left, *move), right, ["full", next(kinds)])
                    self.check(left, moved(right, *move), ["inner", next(kinds)])

    def test_a_fall_between_two_batches_or_two_morsels_is_seen(self):
        """A chunk has three or four rows here, of which the first is a batch of its own."""
        right = plain_table("b", map(str, range(10_000, 20_000)))
        ordered = plain_table("a", map(str, range(10_000, 20_000, 50)))
        shuffled = Table(ordered.names, random.Random(1).sample(ordered.rows, len(ordered.rows)))
        args = "join l.csv r.csv --on k --algorithm merge --threads 1 --chunk-size 64 --analyze"

        def is_found_by_the_join(left, place):  # and not by the planner's sample
            late = moved(right, 100, place)
            self.write_inputs(left.text(), late.text())
            run = self.succeed(args)
            self.assert_output(run, Join(left, late, "inner", ON).output())
            return "Fell Back" in run.err

        for left in (ordered, shuffled):
            stretches = (range(start, start + 4) for start in range(4600, 9000, 170))
            self.assertTrue(any(all(is_found_by_the_join(left, p) for p in s) for s in stretches))

    def test_a_late_key_that_is_null_or_no_plain_number_changes_nothing(self):
        left, right = sorted_tables("by value")
        late = plain_table("c", ["", "007", "-1", "x"]).rows
        late_left, late_right = (
            Table(t.names, t.rows[:-900] + late + t.rows[-900:]) for t in (left, right)
        )
        for tables in ((late_left, right), (left, late_right), (late_left, late_right)):
            self.check(*tables, ["full"])

    def test_sides_sorted_in_different_ways(self):
        self.check(sorted_tables("by bytes")[0], sorted_tables("by value")[1], ["full"])

    def test_a_pipe_that_falls_out_of_order(self):
        left, right = sorted_tables("by bytes")
        self.write_inputs(left.text(), right.text())
        late_left, late_right = moved(left, 100, ROWS - 1), moved(right, 100, ROWS - 1)
        for inputs, piped, join in (
            ("- r.csv", late_left, Join(late_left, right, "full", ON)),
            ("l.csv -", late_right, Join(left, late_right, "full", ON)),
        ):
            args = f"join {inputs} {join.options()} --algorithm merge --work-mem 64K"
            self.assert_output(self.succeed(args, stdin=piped.text()), join.output())
