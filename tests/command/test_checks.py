"""--validate, --require-match and the summary."""

import os
import pty
import random
import subprocess
from collections import Counter

from generate import numbered_table
from harness import COMMAND, HAS_SQL, SEEDS, CommandTest

ALGORITHMS = ["hash", "grace", "merge", "nested-loop", "block-nested-loop", "index"]
QUICK_PLANS = ["", "--build left", "--threads 1", "--algorithm merge --chunk-size 999"]
QUICK_PLANS += ["--work-mem 64K", "--memory 16M --algorithm grace", "--unordered"]
PLANS = QUICK_PLANS + [f"--algorithm {name} --chunk-size 200" for name in ALGORITHMS]
KINDS = ["", "--left", "--right", "--full", "--semi", "--anti"]
FILES, PIPES = ("file", "file"), ("stdin", "fifo")
SOURCES = [FILES, FILES, PIPES, ("stdin", "file"), ("file", "fifo")]


def plural(count, noun="row"):
    return f"{count} {noun}{'' if count == 1 else 's'}"


def side_line(name, keys, matched):
    line = f"{name}: {plural(len(keys))}, {matched} matched, {len(keys) - matched} unmatched"
    empty = sum(not key for key in keys)
    return line + (f"; {empty} with an empty key" if empty else "")


class Checks(CommandTest):
    def refusal(self, left, right, options):
        """The one message of a failed check, which leaves no file and is the same from pipes."""
        self.write_inputs(left, right)
        run = self.tenon(f"join l.csv r.csv {options} -o out.csv")
        self.assert_refused(run, 3)
        with self.fifo("r.fifo", right):
            piped = self.tenon(f"join - r.fifo {options} -o out.csv", stdin=left)
        self.assert_refused(piped, 3)
        message = piped.err.replace("r.fifo", "r.csv").replace("standard input", "l.csv")
        self.assertEqual(message, run.err)
        self.assertFalse((self.folder / "out.csv").exists())
        return run.err.removeprefix("tenon: ").removesuffix("\n")

    def test_a_repeated_key(self):
        left, right = (
            numbered_table("a", "abcbcb"),
            numbered_table("b", ["x", '"y\n"', "", "", "z", "x"]),
        )
        on_left = (
            'l.csv:3: the key "b" is in 3 rows, the first on line 3 and the last on line 7, and 1 '
            "more key is repeated; --validate 1:m wants each key once on the left"
        )
        on_right = (
            'r.csv:2: the key "x" is in 2 rows, on lines 2 and 8; --validate {} wants each key '
            "once on the right"
        )
        for plan in PLANS:
            with self.subTest(plan=plan):
                for promise in ["1:m", "m:1", "1:1"]:
                    self.assertEqual(
                        self.refusal(left, right, f"--on k --validate {promise} {plan}"),
                        on_left if promise == "1:m" else on_right.format(promise),
                    )

    def test_a_row_without_partner(self):
        for plan in PLANS + KINDS:
            with self.subTest(plan=plan):
                self.assertEqual(
                    self.refusal(
                        numbered_table("a", "azaqz"),
                        numbered_table("b", "ba"),
                        f"--require-match {plan} --on k",
                    ),
                    'l.csv:3: the key "z" has no partner in r.csv; --require-match wants one for '
                    "each left row, and 3 of 5 have none",
                )

    def test_kept_promises_change_nothing(self):
        texts = [numbered_table("a", "abab"), numbered_table("b", ["a", "", "b", "", "c"])]
        for sources in [FILES, PIPES]:
            run = self.join_from(sources, texts, ["--on k --validate m:1 --require-match"])
            self.assertEqual((run.out, run.err), ("k,a,b\na,0,0\nb,1,2\na,2,0\nb,3,2\n", ""))

    def test_keys_are_compared_as_the_join_compares_them(self):
        left, right = numbered_table("a", ["", "Q"]), numbered_table("b", ["Ab", "", "aB", ""])
        self.assertIn(
            '"Ab" is in 2 rows', self.refusal(left, right, "--on k --validate m:1 --match case")
        )
        self.assertIn(
            '"" is in 2 rows', self.refusal(left, right, "--on k --validate m:1 --nulls-equal")
        )
        self.assertIn(
            'l.csv:2: the key "" is empty', self.refusal(left, right, "--on k --require-match")
        )
        self.assertIn(
            'l.csv:3: the key "Q" has',
            self.refusal(left, right, "--on k --require-match --nulls-equal --match case"),
        )
        self.assertIn(
            '("a", "1") is in 2 rows, on lines 2 and 4',
            self.refusal("k,n\n", "k,n\na,1\na,2\na,1\n", "--on k,n --validate m:1"),
        )

    def test_nothing_is_written_before_files_are_checked(self):
        self.write_inputs(
            numbered_table("a", ["k"] * 60_000 + ["z"]), numbered_table("b", ["k"] * 60_000)
        )
        for option in ["--validate 1:m", "--validate m:1", "--require-match"]:
            run = self.tenon(f"join l.csv r.csv --on k {option}")
            self.assertEqual((run.status, run.out), (3, ""))

    def test_a_reader_that_leaves_early_spares_no_check(self):
        self.write("r.csv", numbered_table("b", range(100_000)))
        for last, status in [(100_000, 3), (5, 3), (0, 0)]:
            check = "--validate 1:1" if last == 5 else "--require-match"
            with (
                self.fifo("l.fifo", numbered_table("a", [*range(1, 100_000), last])),
                self.started(f"join l.fifo r.csv --on k {check} --chunk-size 4096") as process,
            ):
                process.stdout.readline()
                process.stdout.close()
                self.assertEqual(process.wait(), status)

    def test_more_keys_than_fit(self):
        keys = [f"account-{n:012}" for n in random.Random(1).sample(range(10**9), 40_000)]
        left, right = (
            numbered_table("a", [*keys[:30_000], "stray", keys[20_000]]),
            numbered_table("b", keys),
        )
        for plan in QUICK_PLANS:
            with self.subTest(plan=plan):
                self.assertIn(
                    "is in 2 rows, on lines 20002 and 30003;",
                    self.refusal(left, right, f"--on k --validate 1:1 {plan}"),
                )
                self.assertIn(
                    'l.csv:30002: the key "stray"',
                    self.refusal(left, right, f"--on k --require-match {plan}"),
                )

    def test_a_condition_is_part_of_the_match(self):
        if not HAS_SQL:
            self.skipTest("needs SQL")
        left, right = "k,t\na,5\na,1\nb,9\n", "k,s\na,3\nb,4\n"
        for option in ["--when 't > s'", "--asof t=s", "--when 't > s' --where 't = 9'"]:
            for kind in KINDS:
                with self.subTest(option=option, kind=kind):
                    self.assertIn(
                        'l.csv:3: the key "a" has no partner',
                        self.refusal(left, right, f"--on k --require-match {option} {kind}"),
                    )
        self.assertIn("l.csv:3: this row", self.refusal(left, right, "--asof t=s --require-match"))

    def test_each_step_is_checked(self):
        self.write_inputs("k,t\n1,x\n2,y\n3,x\n4,z\n", "k\n1\n2\n3\n4\n")
        self.write("s.csv", "t\nx\ny\n")
        command = "join l.csv r.csv s.csv --on k --on t"
        self.succeed(f"{command} --validate m:1")
        run = self.tenon(f"{command} --validate 1:1")
        self.assert_refused(run, 3, 'the join up to r.csv: the key "x" is in 2 rows;')
        run = self.tenon(f"{command} --require-match --unordered")
        self.assert_refused(run, 3, 'l.csv:5: the key "z" has no partner in s.csv')

    def test_an_empty_input_is_no_excuse(self):
        self.write_inputs("k\n1\n", "k\n1\n")
        self.write("s.csv", "k\n")
        for plan in PLANS:
            for inputs in ["l.csv s.csv", "l.csv r.csv s.csv"]:
                run = self.tenon(f"join {inputs} --on k --require-match -o out.csv {plan}")
                self.assert_refused(run, 3, 'l.csv:2: the key "1" has no partner in s.csv')

    def test_the_files_of_a_glob_are_told_apart(self):
        for name, keys in [("a", "xy"), ("b", "z"), ("c", "wz")]:
            self.write(f"part-{name}.csv", numbered_table("b", keys))
        self.write("l.csv", "k\n")
        run = self.tenon("join l.csv 'part-*.csv' --on k --validate m:1")
        self.assert_refused(
            run, 3, 'part-b.csv:2: the key "z" is in 2 rows, the last at part-c.csv:3'
        )

    def test_rows_that_are_read_twice_are_rejected_once(self):
        self.write_inputs("k,a\np,1\nq,2,3\n", "k\np\n")
        plain = self.succeed("join l.csv r.csv --rejects bad.csv --on k").err, self.read("bad.csv")
        run = self.succeed(
            "join l.csv r.csv --rejects bad.csv --on k --validate 1:1 --require-match"
        )
        self.assertEqual((run.err, self.read("bad.csv")), plain)

    def test_wrong_calls(self):
        self.write_inputs("k\n", "k\n")
        self.assert_refused(self.tenon("join l.csv r.csv --validate m:m"), 2, "1:1|1:m|m:1")
        for option in ["--validate 1:1", "--match case"]:
            self.assert_refused(self.tenon(f"join l.csv r.csv --cross {option}"), 2, "key")


class Summary(CommandTest):
    def summary(self, texts, options, sources=FILES):
        run = self.join_from(sources, texts, ["--summary", options])
        said = run.err.replace("r.fifo", "r.csv").replace("standard input", "l.csv")
        lines = said.replace("tenon: ", "").splitlines()
        return [one for one in lines if "--algorithm" not in one], run.out.count("\n") - 1

    def check_by_key(self, left, right, kind, plan, sources):
        counts = [Counter(filter(None, keys)) for keys in (left, right)]
        expected = [
            side_line("l.csv", left, sum(key in counts[1] for key in left)),
            side_line("r.csv", right, sum(key in counts[0] for key in right)),
        ]
        busy = [(-n * counts[1][key], key) for key, n in counts[0].items() if counts[1][key] > 1]
        if busy and kind not in ("--semi", "--anti"):
            key = min(busy)[1]
            expected.append(
                f'rows multiplied: the most repeated key, "{key}", has {plural(counts[0][key])} '
                f"in l.csv and {counts[1][key]} in r.csv"
            )
        with self.subTest(kind=kind, plan=plan, sources=sources):
            texts = [numbered_table("a", left), numbered_table("b", right)]
            lines, rows = self.summary(texts, f"--on k {kind} {plan}", sources)
            self.assertEqual(lines, [*expected, f"{plural(rows)} out"])

    def test_every_plan_and_kind(self):
        for seed in range(SEEDS):
            rng = random.Random(seed)
            keys = ["", *map(str, range(60)), *(f"a-longer-key-{n}" for n in range(60))]
            for plan in PLANS:
                for kind in KINDS:
                    sides = [rng.choices(keys, k=rng.choice([0, 9, 150, 150])) for _ in "lr"]
                    self.check_by_key(*sides, kind, plan, rng.choice(SOURCES))

    def test_larger_inputs(self):
        rng = random.Random(1)
        for plan in QUICK_PLANS:
            for sizes in [(30_000, 30_000), (500, 40_000), (40_000, 500)]:
                sides = [[f"key-{rng.randrange(50_000):06}" for _ in range(n)] for n in sizes]
                if "merge" in plan:
                    sides = [sorted(sides[0]), sorted(sides[1][:-9]) + sides[1][-9:]]
                self.check_by_key(*sides, rng.choice(KINDS), plan, rng.choice(SOURCES))

    def test_hot_keys(self):
        left = ["hot"] * 5_000 + ["warm"] * 600 + ["cold", "lone"]
        right = ["warm", "hot", "warm", "cold", "other"]
        for plan in QUICK_PLANS:
            for sides in [(left, right), (right, left)]:
                self.check_by_key(*sides, "", plan, FILES)

    def test_repeated_right_keys_of_which_the_join_needs_one(self):
        rng = random.Random(1)
        left, right = ([f"key-{rng.randrange(4_000)}" for _ in range(n)] for n in (3_000, 12_000))
        shared = set(left) & set(right)
        expected = [
            side_line(name, keys, sum(key in shared for key in keys))
            for name, keys in [("l.csv", left), ("r.csv", right)]
        ]
        for option in ["--semi", "--anti", "--first", "--first --full", "--count"]:
            for plan in ["", "--work-mem 64K", "--work-mem 512K --threads 7"]:
                for sources in [FILES, PIPES]:
                    with self.subTest(option=option, plan=plan, sources=sources):
                        texts = [numbered_table("a", left), numbered_table("b", right)]
                        lines, _ = self.summary(texts, f"--on k {option} {plan}", sources)
                        self.assertEqual(lines[:2], expected)

    def test_keys_of_several_parts(self):
        texts = ["k,n\na,\nb,1\n", "k,n\na,\na,\nb,2\n"]
        for plan in PLANS:
            lines, _ = self.summary(texts, f"--on k,n --nulls-equal {plan}")
            self.assertEqual(lines[0], "l.csv: 2 rows, 1 matched, 1 unmatched; 1 with an empty key")
            self.assertIn('key, ("a", ""), has 1 row in l.csv and 2 in r.csv', lines[2])

    def test_options_that_shape_the_result_leave_the_matches(self):
        texts = [numbered_table("a", "aabcz"), numbered_table("b", "abbdd")]
        for plan in PLANS:
            for option in ["--count", "--first", "--unmatched u.csv", "--semi --unmatched u.csv"]:
                with self.subTest(plan=plan, option=option):
                    self.assertEqual(
                        self.summary(texts, f"--on k {option} {plan}")[0][:2],
                        [side_line("l.csv", "x" * 5, 3), side_line("r.csv", "x" * 5, 3)],
                    )

    def test_conditions(self):
        if not HAS_SQL:
            self.skipTest("needs SQL")
        rng = random.Random(1)
        left, right = (rng.choices(["", *"abcdefghijklmnopqrstuvwxyz"], k=70) for _ in "lr")
        texts = [numbered_table("a", left), numbered_table("b", right)]
        pairs = [
            (i, j) for i, a in enumerate(left) for j, b in enumerate(right[:i]) if a == b != ""
        ]
        partners = Counter(i for i, _ in pairs)
        row = min(partners, key=lambda i: (-partners[i], i))
        expected = [
            side_line("l.csv", left, len(partners)),
            side_line("r.csv", right, len({j for _, j in pairs})),
            f"rows multiplied: the row with most partners, l.csv:{row + 2} "
            f'with the key "{left[row]}", has {partners[row]}',
        ]
        for plan in PLANS:
            for kind in KINDS:
                with self.subTest(plan=plan, kind=kind):
                    options = f"--on k --when 'b < a' {kind} {plan}"
                    lines, _ = self.summary(texts, options, rng.choice(SOURCES))
                    known = 1 if kind in ("--semi", "--anti") else 3
                    self.assertEqual(lines[:known], expected[:known])

    def test_as_of(self):
        lines, _ = self.summary(["t\n1\n5\n6\n", "s\n2\n4\n9\n"], "--asof t=s")
        self.assertEqual(
            lines,
            [
                "l.csv: 3 rows, 2 matched, 1 unmatched",
                "r.csv: 3 rows, 1 matched, 2 unmatched",
                "2 rows out",
            ],
        )

    def test_a_filter_changes_only_the_rows_out(self):
        if not HAS_SQL:
            self.skipTest("needs SQL")
        texts = [numbered_table("a", "abc") + "\n,\n", numbered_table("b", "bc")]
        self.assertEqual(
            self.summary(texts, "--on k --where 'a = 1'")[0],
            [
                "l.csv: 3 rows, 2 matched, 1 unmatched; 2 blank rows skipped",
                "r.csv: 2 rows, 2 matched, 0 unmatched",
                "1 row out",
            ],
        )

    def test_an_index_is_not_read_for_its_sake(self):
        self.write_inputs(numbered_table("a", "abz"), numbered_table("b", "abbc"))
        self.succeed("index r.csv --on k")
        self.assertEqual(
            self.succeed("join l.csv r.csv --on k --algorithm index --summary").err,
            "tenon: l.csv: 3 rows, 2 matched, 1 unmatched\n"
            "tenon: r.csv: not read in full, as its rows were looked up in an index\n"
            "tenon: 3 rows out\n",
        )
        if HAS_SQL:  # the filter keeps a row that has a partner from being looked up
            run = self.succeed(
                "join l.csv r.csv --on k --algorithm index --summary --where 'a > 0'"
            )
            self.assertIn("tenon: l.csv: 3 rows\n", run.err)

    def test_three_inputs(self):
        self.write("s.csv", numbered_table("c", "bd"))
        texts = [numbered_table("a", "abc"), numbered_table("b", "ab")]
        self.assertEqual(
            self.summary(texts, "s.csv --on k")[0],
            [
                "l.csv: 3 rows, 2 matched, 1 unmatched",
                "r.csv: 2 rows, 2 matched, 0 unmatched",
                "the join up to r.csv: 2 rows, 1 matched, 1 unmatched",
                "s.csv: 2 rows, 1 matched, 1 unmatched",
                "1 row out",
            ],
        )

    def test_it_never_fails_a_join(self):
        self.write_inputs(
            numbered_table("a", range(50_000)), numbered_table("b", range(0, 50_000, 100))
        )
        run = self.succeed("join l.csv r.csv --on k --summary --memory 16M --temp-dir missing")
        self.assertIn("l.csv: 50000 rows", run.err)
        self.assertIn("500 rows out", run.err)

    def test_only_a_terminal_gets_it_unasked(self):
        def said_on_terminal(*options):
            ours, theirs = pty.openpty()
            command = [*COMMAND, "join", "l.csv", "r.csv", "--on", "k", "-o", "out.csv", *options]
            subprocess.run(command, cwd=self.folder, stderr=theirs, check=True)
            os.write(theirs, b"end")
            said = b""
            while not said.endswith(b"end"):
                said += os.read(ours, 4096)
            os.close(ours)
            os.close(theirs)
            return said.decode().removesuffix("end")

        self.write_inputs(numbered_table("a", "ab"), numbered_table("b", "b"))
        self.assertIn("l.csv: 2 rows, 1 matched, 1 unmatched", said_on_terminal())
        self.assertEqual(said_on_terminal("--quiet"), "")
        self.assertEqual(self.succeed("join l.csv r.csv --on k").err, "")
