"""What the command says about itself: help, version, notes and plans."""

import re

from generate import uniform_tables
from harness import CommandTest

JOIN = "join l.csv r.csv --on k"


class Reports(CommandTest):
    def setUp(self):
        super().setUp()
        self.write_inputs("k,a\np,1\n", "k,b\np,2\n")

    def test_version(self):
        self.assertRegex(self.succeed("--version").out, r"\Atenon \d+\.\d+\.\d+\n\Z")

    def test_help_lists_the_options_but_not_those_for_tests(self):
        text = self.succeed("join --help").out
        for option in ("--on", "--when", "--full", "--select", "--memory", "--explain"):
            self.assertIn(option, text)
        for option in ("--chunk-size", "--scanner"):
            self.assertNotIn(option, text)
        for command in ("tenon join", "tenon sql"):
            self.assertIn(command, self.succeed("--help").out)

    def test_no_arguments_is_a_wrong_call(self):
        self.assertEqual(self.tenon("").status, 2)

    def test_quiet_drops_the_note_about_an_assumed_key(self):
        self.assertNotEqual(self.succeed("join l.csv r.csv").err, "")
        self.assertEqual(self.succeed("join l.csv r.csv --quiet").err, "")

    def test_explain_prints_the_plan_and_stops(self):
        plan = self.succeed(f"{JOIN} --explain -o out.csv").out
        for text in ("Hash Join", "Hash Cond:", "Seq Scan", "l.csv", "r.csv"):
            self.assertIn(text, plan)
        self.assertNotIn("Execution Time:", plan)
        self.assertFalse((self.folder / "out.csv").exists())

    def test_explain_names_the_kind(self):
        for kind in ("Left", "Right", "Full", "Semi", "Anti"):
            plan = self.succeed(f"{JOIN} --{kind.lower()} --build right --explain").out
            self.assertIn(f"Hash {kind} Join", plan)

    def test_a_left_join_hashes_a_much_smaller_left(self):
        self.write_inputs(*(table.text() for table in uniform_tables(100, 100_000)))
        plan = self.succeed(f"{JOIN} --left --explain").out
        self.assertRegex(plan, r"->  Hash\b.*\n(?:(?!.*Seq Scan).*\n)*.*Seq Scan.*l\.csv")

    def test_analyze_runs_and_then_reports(self):
        run = self.succeed(f"{JOIN} --analyze")
        self.assert_output(run, "k,a,b\np,1,2\n")
        for text in ("Mode: optimal", "Buckets:", "Batches:", "Memory Usage:", "Execution Time:"):
            self.assertIn(text, run.err)

    def test_estimates_do_not_rest_on_the_first_rows(self):
        short, long = "p,1\n", f"p,{'x' * 397}\n"
        for rows in (
            [short] * 10_000 + [long] * 10_000,
            [long] * 100 + [short * 10] * 50_000,
            [f"p,{'x' * 60_000}\n"] * 100,
        ):
            text = "".join(rows)
            self.write("l.csv", "k,a\n" + text)
            plan = self.succeed(f"{JOIN} --explain").out
            estimate = int(re.search(r"Seq Scan on l\.csv.* rows=(\d+)", plan)[1])
            self.assertLess(abs(estimate / text.count("\n") - 0.75), 0.35, plan)
