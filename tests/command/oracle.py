"""Compares the results of `tenon sql` with PostgreSQL's."""

import csv
import re
import shlex
from typing import NamedTuple

from harness import CommandTest
from model import in_any_order, spell
from postgres import postgres

MARK = "end_of_result"
NULL = "(null)"


class Query(NamedTuple):
    text: str
    ordered: bool = False  # its ORDER BY leaves no choice


class Answer(NamedTuple):
    csv: str
    state: str  # the SQLSTATE
    message: str

    @property
    def failed(self):
        return self.state != "00000"


def respelled(output):
    """psql's CSV, with NULL and the empty string told apart in tenon's way."""
    rows = (row or [""] for row in csv.reader(output.splitlines(keepends=True)))
    special = {NULL: "", "": '""'}
    return "".join(",".join(special.get(v, spell(v, ",")) for v in row) + "\n" for row in rows)


def comparable(query, text):
    """tenon starts a row that would be all empty with `""`, and PostgreSQL does not."""
    text = re.sub(r'(?m)^""(?=,*$)', "", text)
    return text if query.ordered else in_any_order(text)


class OracleTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(postgres())

    def ask(self, setup, queries):
        """PostgreSQL's answers, in a session whose tables go with it."""
        script = f"set search_path = pg_temp;\n{setup}\n\\set ON_ERROR_STOP off\n"
        script += f"\\pset format csv\n\\pset tuples_only off\n\\pset null {NULL}\n"
        for query in queries:
            script += f"{query.text};\n\\echo {MARK} :SQLSTATE :LAST_ERROR_MESSAGE\n"
        found = re.findall(rf"(?s)(.*?){MARK} (\w+) ?([^\n]*)\n", self.server.psql(script))
        self.assertEqual(len(found), len(queries))
        return [Answer(respelled(rows), *outcome) for rows, *outcome in found]

    def agree_together(self, options, setup, cases):
        script = "".join(f"{query.text};\nselect 1 as {MARK};\n" for query, _ in cases)
        run = self.tenon(f"sql {options}", stdin=setup + script)
        results = run.out.split(f"{MARK}\n1\n")[:-1]
        return (run.status, len(results)) == (0, len(cases)) and all(
            comparable(query, result) == comparable(query, answer.csv)
            for (query, answer), result in zip(cases, results, strict=True)
        )

    def check_alone(self, options, setup, query, answer, files):
        self.write("query.sql", f"{setup}{query.text};\n")
        try:
            run = self.succeed(f"sql -f query.sql {options}")
            run.out = comparable(query, run.out)
            self.assert_output(run, comparable(query, answer.csv))
        except AssertionError as failure:
            failure.add_note(f"PostgreSQL gives:\n{answer.csv:.1000}\nTo reproduce:")
            for name in [*files, "query.sql"]:
                failure.add_note(f"cat >{name} <<'END'\n{self.read(name)}END")
            failure.add_note(shlex.join(["tenon", "sql", "-f", "query.sql", *options.split()]))
            raise

    def check_both_ways(self, tables, settings, queries, answers, options, indexes=""):
        """Checks the queries on tables that are created, and then on files."""
        with self.subTest(tables="created"):
            created = "".join(table.sql() for table in tables)
            self.check(settings + created + indexes, queries, answers, options)
        files = [self.write(f"{table.name}.csv", table.csv()).name for table in tables]
        options += "".join(f" -t {table.name}={table.name}.csv" for table in tables)
        with self.subTest(tables="files"):
            self.check(settings, queries, answers, options, files)

    def check(self, setup, queries, answers, options="", files=()):
        """Runs the queries in one process. Of those that go wrong, the shortest is shown."""
        cases = list(zip(queries, answers, strict=True))
        for query, answer in cases:
            self.assertFalse(answer.failed, f"PostgreSQL refuses {query.text}\n{answer.message}")
        if self.agree_together(options, setup, cases):
            return
        for query, answer in sorted(cases, key=lambda case: len(case[0].text)):
            self.check_alone(options, setup, query, answer, files)
        script = "".join(f"{query.text};\n" for query in queries)
        self.fail(f"each is right alone, but not in one run with {options}:\n{setup}{script}")
