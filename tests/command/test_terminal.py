"""What a terminal gets: tables, the progress bar, and what Ctrl-C does."""

import os
import shlex
import signal
import subprocess
import unicodedata

from harness import COMMAND, CommandTest
from terminal import Terminal

JOIN = "join l.csv r.csv --on k"
CTRL_C = "\x03"


def columns_of(text):
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
    )


class TerminalTest(CommandTest):
    def start(self, args, **how):
        return Terminal(self, [*COMMAND, *shlex.split(args)], **how)

    def shown(self, args, **how):
        terminal = self.start(f"{args} --quiet", **how)
        self.assertEqual(terminal.finish(), 0, terminal.text)
        return terminal


class Tables(TerminalTest):
    def test_text_is_aligned_to_the_left_and_numbers_to_the_right(self):
        self.write_inputs('k,name\n7,"Lee, ""Al"""\n120,\n', "k;paid\n7;9.50\n120;-1200.25\n")
        self.assertEqual(
            self.shown(JOIN).lines,
            [
                "  k | name      |     paid",
                "----+-----------+---------",
                '  7 | Lee, "Al" |     9.50',
                "120 |           | -1200.25",
                "(2 rows)",
            ],
        )

    def test_sql_gets_one_too(self):
        lines = self.shown("sql \"select 1e3::float8 as n, 'x' as t where false\"").lines
        self.assertEqual(lines, ["n | t", "--+--", "(0 rows)"])

    def test_wide_and_combining_characters_line_up_at_any_width(self):
        names = ["東京都千代田区", "e\u0301te\u0301" * 4, "😀😀 ok", "ｆｕｌｌ", "한국어", "plain"]
        rows = "".join(f"{i},{name},{name}\n" for i, name in enumerate(names))
        self.write_inputs(f"k,名前,a\n{rows}", f"k,b,c\n{rows}")
        for width in (200, 61, 60, 40, 21, 20, 12):
            lines = self.shown(JOIN, columns=width).lines
            self.assertLessEqual(max(map(columns_of, lines[: 2 + len(names)])), width, lines)
            bars = {
                tuple(columns_of(line[:at]) for at, c in enumerate(line) if c in "|+")
                for line in lines[: 2 + len(names)]
            }
            self.assertEqual(len(bars), 1, lines)
            self.assertEqual("…" in "".join(lines), width < 200, lines)
            self.assertEqual("for all" in " ".join(lines), width < 200, lines)

    def test_hangul_letters_join_their_syllable_and_spacing_marks_take_a_column(self):
        korean, hindi = unicodedata.normalize("NFD", "한국"), "\u0915\u093e"
        self.write_inputs(f"a,k\n{korean},1\n{hindi},1\n", "k\n1\n")
        self.assertEqual(self.shown(JOIN).lines[2:4], [f"{korean} | 1", f"{hindi}   | 1"])

    def test_columns_are_left_out_of_the_middle(self):
        names = ",".join(f"column{i}" for i in range(30))
        self.write_inputs(f"k,{names}\n1,{names}\n", "k,last\n1,end\n")
        lines = self.shown(JOIN, columns=100).lines
        self.assertRegex(lines[0], r"^k \| column0 \| .* \| … \| .* \| column29 \| last$")
        self.assertRegex(lines[3], r"1 row; \d+ of 32 columns; for all, use -o")

    def test_a_long_result_is_shortened_to_its_first_rows(self):
        self.write_inputs("k\n" + "".join(f"{i}\n" for i in range(50_000)), "j\na\nb\n")
        for threads in (1, 4):
            lines = self.shown(f"join l.csv r.csv --cross --threads {threads}").lines
            self.assertEqual(lines[2:-1], [f"{i:2} | {j}" for i in range(20) for j in "ab"])
            self.assertRegex(lines[-1], "100000 rows, the first 40 shown.*-o FILE")

    def test_nothing_in_a_cell_or_a_name_is_obeyed(self):
        self.write_inputs('k,a\x1b[2J\n1,"\x07\r\n\t\x9b\u202e\udce9."\n', "k\n1\n")
        terminal = self.shown(JOIN, env={"NO_COLOR": "1"})
        self.assertEqual(terminal.lines[0], r"k | a\x1b[2J")
        self.assertEqual(terminal.lines[2], r"1 | \x07\x0d\x0a\x09\x9b\u202e\xe9.")
        self.assertRegex(terminal.text, r"\A[ -~\r\n]*\Z")

    def test_styles_can_be_turned_off(self):
        self.write_inputs("k\n1\n", "k\n1\n")
        self.assertIn("\x1b[1mk", self.shown(JOIN).text)
        for env in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
            self.assertNotIn("\x1b", self.shown(JOIN, env=env).text)

    def test_another_format_can_be_asked_for(self):
        self.write_inputs("k,a\n1,\x1b\n", "k\n1\n")
        self.assertEqual(self.shown(f"{JOIN} --format csv").lines, ["k,a", r"1,\x1b"])

    def test_a_pipe_gets_every_row_and_cell_whole(self):
        cells = ["x" * (i % 90) + "." for i in range(30_000)] + ["y" * 150]
        self.write_inputs("a,k\n" + "".join(f"{cell},1\n" for cell in cells), "k\n1\n")
        rows = "".join(f"{cell:150} | 1\n" for cell in cells)
        expected = f"{'a':150} | k\n{'-' * 150}-+--\n{rows}(30001 rows)\n"
        for options in ("--threads 1", "--threads 4", "--memory 16M"):
            self.assert_output(self.succeed(f"{JOIN} --format table {options}"), expected)


class Progress(TerminalTest):
    """Each run waits for a pipe, or has no end, so it lasts for as long as the test likes."""

    def start_on_a_pipe(self, options=""):
        self.write("r.csv", "k,b\n1,2\n")
        terminal = self.start(f"join - r.csv {options}", stdin=subprocess.PIPE)
        terminal.process.stdin.write(b"k,a\n1,1\n")
        terminal.process.stdin.flush()
        return terminal

    def test_it_makes_way_for_notes_and_the_table(self):
        terminal = self.start_on_a_pipe()
        terminal.expect(r"reading .*B read")
        terminal.process.stdin.close()
        self.assertEqual(terminal.finish(), 0)
        self.assertRegex(terminal.lines[0], r"^tenon: joining on k, .*have$")
        self.assertEqual(terminal.lines[1:5], ["k | a | b", "--+---+--", "1 | 1 | 2", "(1 row)"])
        self.assertNotIn("so far", "".join(terminal.lines))

    def test_it_is_gone_before_an_error(self):
        terminal = self.start_on_a_pipe("--on k")
        terminal.expect("reading")
        terminal.process.stdin.write(b"1,2,3\n")
        terminal.process.stdin.close()
        self.assertEqual(terminal.finish(), 1)
        self.assertRegex("\n".join(terminal.lines), r"\Atenon: standard input:3: .*\Z")

    def test_it_shows_the_time_left_and_is_gone_after_ctrl_c(self):
        self.write_inputs("a\n" + "1234567\n" * 1_000_000, "b\n" + "7\n" * 20_000)
        terminal = self.start("join l.csv r.csv --cross -o /dev/null --chunk-size 512")
        terminal.expect(r"joining \[[# ]{20}\] \d+%  [\d.]+ \w*B of 7.7 MiB, \d\w+ left")
        terminal.type(CTRL_C)
        self.assertEqual(terminal.finish(), -signal.SIGINT)
        self.assertEqual(terminal.lines, [])

    def test_ctrl_c_at_the_prompt_ends_only_the_statement(self):
        terminal = self.start("sql")
        terminal.expect("=> ")
        terminal.type("create table t as select 41 as n;\n")
        terminal.type("select count(*) from generate_series(1, 1000000000000) n where n % 7 < 0;\n")
        terminal.expect("so far")
        terminal.type(CTRL_C)
        terminal.expect(r"(?s)cancelled.*=> ")
        terminal.type("select n + 1 as answer from t;\n")
        terminal.expect(r"(?s)answer.*42.*1 row")
        self.assertNotIn("so far", "".join(terminal.lines))
        self.assertEqual(os.listdir(self.temp), [])
