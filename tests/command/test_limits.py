"""What a join may use: memory, open files and disk."""

import re
import resource
import unittest

from generate import uniform_tables
from harness import SANITIZED, CommandTest
from model import Join

RECORD_LIMIT = (16 << 20) // 32  # at --memory 16M


def wide_table(prefix, columns, rows):
    header = ",".join(["k", *(f"{prefix}{n}" for n in range(1, columns))])
    return header + "\n" + "".join(f"{n}{',ab' * (columns - 1)}\n" for n in range(rows))


class Limits(CommandTest):
    def test_few_files_are_open_at_once(self):
        join = Join(*uniform_tables(40_000, 40_000), "full", [("k", "k")])
        self.write_inputs(join.left.text(), join.right.text())
        expected = join.output()
        for options in ("--build left", "--build right", "--algorithm grace"):
            args = f"join l.csv r.csv {join.options()} {options} --work-mem 64K --threads 4"
            self.assert_output(self.succeed(args, limits={resource.RLIMIT_NOFILE: 64}), expected)

    def test_a_piped_left_is_not_copied_to_disk_when_the_right_fits(self):
        left, right = uniform_tables(40_000, 100)
        self.write("r.csv", right.text())
        for kind in ("inner", "full"):
            join = Join(left, right, kind, [("k", "k")])
            run = self.succeed(
                f"join - r.csv {join.options()} --work-mem 64K --analyze --temp-dir scratch",
                stdin=left.text(),
                limits={resource.RLIMIT_FSIZE: 0},
                tmpdir="nowhere",  # or ThreadSanitizer writes a file of its own
            )
            self.assert_output(run, join.output())
            self.assertIn("Mode: optimal", run.err)

    def test_a_record_under_the_limit_is_joined(self):
        cell = "x" * (RECORD_LIMIT - 100)
        self.write_inputs(f"k,a\np,{cell}\n", f"k,b\np,{cell}\n")
        run = self.succeed("join l.csv r.csv --on k --memory 16M")
        self.assert_output(run, f"k,a,b\np,{cell},{cell}\n")

    def test_a_record_over_the_limit_is_refused(self):
        self.write("r.csv", "k,b\np,1\n")
        one_line = "x" * (RECORD_LIMIT + 100)
        runaway_quote = '"' + "q,2\n" * RECORD_LIMIT
        for cell in (one_line, runaway_quote):
            text = f"k,a\np,1\np,{cell}\np,1\n"
            self.write("l.csv", text)
            for inputs in ("l.csv r.csv", "r.csv l.csv"):
                run = self.tenon(f"join {inputs} --on k --memory 16M")
                self.assert_refused(run, 1, "l.csv:3:")
            run = self.tenon("join - r.csv --on k --memory 16M", stdin=text)
            self.assert_refused(run, 1, ":3:")

    @unittest.skipIf(SANITIZED, "the sanitizers' memory is outside the budget")
    def test_resident_memory_stays_within_the_budget(self):
        count = 500_000
        rows = "".join(f"key-{n * 7919 % count},{n:040}\n" for n in range(count))
        self.write_inputs("k,a\n" + rows, "k,b\n" + rows)
        for build in ("left", "right"):
            args = f"join l.csv r.csv --on k --full --build {build} --memory 16M --threads 64"
            peak_kib, lines = self.peak_and_lines(args)
            self.assertEqual(lines, count + 1)
            self.assertIn(peak_kib, range(1, 16 << 10), args)

    @unittest.skipIf(SANITIZED, "the sanitizers' memory is outside the budget")
    def test_many_columns_are_joined_within_the_budget_that_a_refusal_names(self):
        self.write_inputs(wide_table("a", 22_000, 100), wide_table("a", 22_000, 100))
        for options in ("", "--select l.*,r.*", "--full --build left"):
            args = f"join l.csv r.csv --on k {options} --memory"
            run = self.tenon(f"{args} 16M")
            self.assert_refused(run, 1, "44000 columns are too many")
            mib = int(re.search(r"--memory to (\d+)M", run.err)[1])
            self.assertLessEqual(mib, 32)
            peak_kib, lines = self.peak_and_lines(f"{args} {mib}M")
            self.assertEqual(lines, 101)
            self.assertIn(peak_kib, range(1, mib << 10), args)

    def test_one_input_of_too_many_columns_is_refused_by_name(self):
        self.write_inputs("k" + "," * 400_000 + "\n", "k\n")
        run = self.tenon("join l.csv r.csv --on k --memory 16M")
        self.assert_refused(run, 1, "l.csv: 400001 columns are too many")

    def test_many_columns_are_selected_by_name(self):
        self.write_inputs(wide_table("a", 9000, 1), wide_table("b", 9000, 1))
        names = [f"{side}{n}" for side in "ba" for n in range(1, 9000)]
        run = self.succeed(f"join l.csv r.csv --on k --select {','.join(names).upper()}")
        self.assert_output(run, f"{','.join(names)}\n{','.join(['ab'] * len(names))}\n")

    def assert_left_is_read(self, text, options, expected):
        """From a file and from a pipe. A bad row after `text` must be named by its line."""
        self.write("r.csv", "k\n0\n")
        line = len(text.splitlines()) + 1
        for left in ("l.csv", "-"):
            args = f"join {left} r.csv {options} --memory 16M --quiet"
            self.write("l.csv", text)
            self.assert_output(self.succeed(args, stdin=text), expected)
            if "--on" in options:
                self.write("l.csv", text + "x\n")
                self.assert_refused(self.tenon(args, stdin=text + "x\n"), 1, f":{line}:")

    def test_a_wide_header_is_found_under_a_title(self):
        for options in ("--on k", ""):
            for delimiter in ",;":
                text = "Report\nof today\n" + wide_table("a", 9000, 3).replace(",", delimiter)
                expected = wide_table("a", 9000, 1).replace(",", delimiter)
                self.assert_left_is_read(text, options, expected)

    def test_any_number_of_lines_is_passed_over(self):
        table = "k,a\n0,1\n"
        for end in ("\n", "\r\n", "\r"):
            skipped = f'"ab{end}' * 200_000
            self.assert_left_is_read(skipped + table, "--on k --left-skip 200000", table)
            self.assert_left_is_read(end * 600_000 + table, "--on k", table)
        self.assert_left_is_read(", ,\n" * 200_000 + table, "--on k", table)
        self.assert_left_is_read("x" * 600_000 + "\n" + table, "--on k --left-skip 1", table)

    def test_one_worker_at_a_time_holds_a_long_fetched_row(self):
        long, short = "x" * (2 * 2**20 - 100), "y" * 1500
        right = "".join(f"{n},{long if n == 7 else short}\n" for n in range(50_000))
        keys = [7 if n % 200 == 0 else n * 8 for n in range(6000)]
        self.write_inputs("k,a\n" + "".join(f"{k},{'z' * 100}\n" for k in keys), "k,b\n" + right)
        for options in ("", "--unordered"):
            args = f"join l.csv r.csv --on k --build right --memory 64M --threads 8 {options}"
            self.assertIn("Fetch", self.succeed(f"{args} --explain").out)
            peak_kib, lines = self.peak_and_lines(args)
            self.assertEqual(lines, len(keys) + 1)
            self.assertTrue(SANITIZED or peak_kib < 24 << 10, peak_kib)
