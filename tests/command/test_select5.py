"""Runs sqllogictest's select5, joins of 4 to 64 tables, from ../shared/data."""

import csv
import hashlib
import unittest

from harness import ROOT, CommandTest

SELECT5 = ROOT.parent / "shared/data/sqllogictest/select5.test"
MARK = "end_of_result"


def read_records():
    """The script, and each query with the lines that it must give."""
    script, queries = "", []
    for record in SELECT5.read_text().strip().split("\n\n"):
        heading, _, body = record.partition("\n")
        sql, _, expected = body.partition("\n----\n")
        script += f"{sql};\n"
        if heading.startswith("query"):
            script += f"select 1 as {MARK};\n"
            queries.append((sql, expected))
    return script, queries


def as_recorded(result, hashed):
    """The values in sorted order, one to a line, or else the hash of those lines."""
    values = sorted(value for row in csv.reader(result.splitlines()[1:]) for value in row)
    if not hashed:
        return "\n".join(values)
    digest = hashlib.md5("".join(f"{value}\n" for value in values).encode()).hexdigest()
    return f"{len(values)} values hashing to {digest}"


@unittest.skipUnless(SELECT5.is_file(), f"there is no {SELECT5}")
class Select5(CommandTest):
    def test_every_query_gives_its_recorded_values(self):
        script, queries = read_records()
        self.assertEqual(len(queries), 732)
        results = self.succeed("sql", stdin=script).out.split(f"{MARK}\n1\n")[:-1]
        for (sql, expected), result in zip(queries, results, strict=True):
            self.assertEqual(as_recorded(result, "hashing to" in expected), expected, sql)
