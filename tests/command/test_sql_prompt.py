"""The prompt on a terminal, and the backslash commands."""

import os
import pty
import re
import select
import subprocess
import termios

from harness import COMMAND, PATIENCE, CommandTest

PROMPT = r"[>#] \Z"
UP, END_OF_INPUT = "\x1b[A", "\x04"


class Describe(CommandTest):
    def test_a_table_is_described_with_its_columns_and_indexes(self):
        script = """create table stock(id int primary key, name varchar(20) not null, day date);
            create index by_name on stock(name);\n\\d stock\n"""
        run = self.succeed("sql", stdin=script)
        for pattern in (
            r"id\W+integer\W+not null",
            r"name\W+character varying\(20\)\W+not null",
            r"day\W+date",
            r"stock_pkey.*PRIMARY KEY.*\(id\)",
            r"by_name.*\(name\)",
        ):
            self.assertRegex(run.out + run.err, pattern)

    def test_the_tables_are_listed(self):
        self.write("l.csv", "k\np\n")
        run = self.succeed("sql -t given=l.csv", stdin="create table made(n int);\n\\d\n")
        for name in ("given", "made"):
            self.assertIn(name, run.out + run.err)

    def test_control_characters_in_names_are_spelled_out(self):
        self.write("l\x1b.csv", "k\x1b[2J,v\x9b\np,q\n")
        script = 'create table "t\x1b" as table l; create index on "t\x1b"("k\x1b[2J");\n'
        run = self.succeed("sql -t l=l\x1b.csv", stdin=script + "\\d\n\\d l\n\\d t\x1b\n")
        self.assertIn(" k\\x1b[2J | text |", run.out)
        self.assertNotRegex(run.out, "[\x1b\x9b]")

    def test_an_unknown_table_or_command(self):
        for line in ("\\d nope\n", "\\nope\n"):
            run = self.tenon("sql", stdin=line)
            self.assert_sql_refused(run, 2)
            self.assertIn("nope", run.err)


class Prompt(CommandTest):
    def setUp(self):
        super().setUp()
        self.terminal, other_end = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        termios.tcsetwinsize(other_end, (24, 200))
        # The history must not reach the real home.
        home = dict.fromkeys(("HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"), str(self.folder))
        self.process = self.enterContext(
            subprocess.Popen(
                [*COMMAND, "sql"],
                cwd=self.folder,
                env=os.environ | home | {"TERM": "vt100", "TMPDIR": str(self.temp)},
                preexec_fn=lambda: os.login_tty(other_end),
            )
        )
        self.addCleanup(self.process.kill)
        os.close(other_end)
        self.type("", "")

    def type(self, keys, answer):
        """Waits for `answer`, then for a prompt at which keys are read one by one."""
        os.write(self.terminal, keys.encode())
        screen = ""
        while not re.search(f"(?s){answer}.*{PROMPT}", screen):
            ready, _, _ = select.select([self.terminal], [], [], PATIENCE / 4)
            self.assertTrue(ready, f"no {answer!r} and prompt after {keys!r} in {screen!r}")
            screen += os.read(self.terminal, 4096).decode(errors="replace")
        for _ in range(1000):
            if not termios.tcgetattr(self.terminal)[3] & termios.ICANON:
                break
            select.select([], [], [], 0.01)

    def test_a_statement_may_span_lines(self):
        self.type("select 1200 +\n", "\n")
        self.type("34 as total;\n", "total.*1234")

    def test_an_error_leaves_the_session_and_its_tables_as_they_were(self):
        self.type("create table t(n int primary key); insert into t values (700);\n", "\n")
        self.type("select nope from t;\n", r"does not exist.*\^")
        self.type("insert into t values (1), (700);\n", "duplicate key")
        self.type("select sum(n) + 77 from t;\n", "777")

    def test_the_up_arrow_recalls_a_statement(self):
        self.type("select 1200 + 34;\n", "1234")
        self.type(f"{UP}\n", "1234")

    def test_the_end_of_input_ends_the_session(self):
        os.write(self.terminal, END_OF_INPUT.encode())
        self.assertEqual(self.process.wait(PATIENCE), 0)

    def test_backslash_q_ends_the_session(self):
        os.write(self.terminal, b"\\q\n")
        self.assertEqual(self.process.wait(PATIENCE), 0)
