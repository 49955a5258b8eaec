"""How long and deep SQL may be, and the memory that it may use."""

import resource
import unittest

from harness import SANITIZED, CommandTest

STATEMENT_LIMIT = (32 << 20) // 256  # at --memory 32M
ROWS = 1_000_000


def nested(count):
    """Statements that go `count` levels deep, each in its own way."""
    return [
        "select " + "+".join(["1"] * count),
        "select " + "(" * count + "1" + ")" * count,
        "select " + "not " * count + "true",
        "select " + "- " * count + "1",
        "select 1" + "::int" * count,
        "select " + "abs(" * count + "1" + ")" * count,
        "select " + "case when true then " * count + "1" + " end" * count,
        "select " + "(select " * count + "1" + ")" * count,
        "select * from (" * count + "select 1" + ") s" * count,
        "select 1" + " union all select 1" * count,
    ]


def chain(count):
    joins = "".join(f" join t t{i} on t{i}.n = t{i - 1}.n" for i in range(1, count))
    return f"create table t as select generate_series(1, 3) n; select count(*) from t t0{joins}"


class Statements(CommandTest):
    def test_the_length_of_a_statement(self):
        def statement(size):
            return f"select length('{'x' * size}') as n;"

        size = STATEMENT_LIMIT - 100
        run = self.succeed("sql --memory 32M", stdin=statement(size) * 3)
        self.assert_output(run, f"n\n{size}\n" * 3)
        run = self.tenon("sql --memory 32M", stdin=statement(STATEMENT_LIMIT))
        self.assert_sql_refused(run, 2)
        self.assertIn("--memory", run.err)

    def test_deep_statements_are_refused(self):
        for statement in nested(5000):
            with self.subTest(statement[:40]):
                run = self.tenon("sql", stdin=statement)
                self.assert_sql_refused(run, 2)
                self.assertRegex(run.err, r"\A.*\b(1,?000|128)\b")

    def test_statements_near_the_limit_run_or_are_refused(self):
        for statement in [*nested(240), *nested(490), *nested(990)]:
            run = self.tenon("sql", stdin=statement)
            self.assertIn(run.status, (0, 2), f"{statement[:40]}\n{run}")

    @unittest.skipIf(SANITIZED, "the sanitizers keep the caller's stack")
    def test_a_small_stack_changes_no_limit(self):
        sorts = "select * from (" * 120 + "select 1" + " order by 1 limit 5) s" * 120
        for statement in [sorts, *nested(490), *nested(990)]:
            run = self.tenon("sql", stdin=statement, limits={resource.RLIMIT_STACK: 256 << 10})
            self.assertIn(run.status, (0, 2), f"{statement[:40]}\n{run}")

    def test_ordinary_depths_run(self):
        for statement in nested(100):
            with self.subTest(statement[:40]):
                self.assertRegex(self.succeed("sql", stdin=statement).out, r"\n(1|100|t)\n\Z")

    def test_long_lists_are_not_deep(self):
        numbers = [str(n) for n in range(5000)]
        values = f"(values ({'), ('.join(numbers)})) v(n)"
        query = f"select count(*) from {values} where n in ({', '.join(numbers[::2])})"
        self.assert_output(self.succeed("sql", stdin=query), "count\n2500\n")

    def test_the_number_of_tables(self):
        self.assert_output(self.succeed("sql", stdin=chain(128)), "count\n3\n")
        run = self.tenon("sql", stdin=chain(129))
        self.assert_sql_refused(run, 2)
        self.assertIn("128", run.err)

    def test_too_little_memory(self):
        self.assert_refused(self.tenon("sql 'select 1' --memory 31M"), 2, "--memory", "32M")


class Spilling(CommandTest):
    def test_sorts_groupings_and_tables_in_64_kilobytes(self):
        count = 60_000
        rows = [(n * 7919 % count, f"text-{n % 20_000:09}") for n in range(count)]
        self.write("t.csv", "n,s\n" + "".join(f"{n},{s}\n" for n, s in rows))
        groups = {}
        for n, s in rows:
            groups.setdefault(s, []).append(n)
        results = {
            "select n, s from t order by n desc": sorted(rows, reverse=True),
            "select n, s from t order by n limit 9000 offset 5": sorted(rows)[5:9005],
            "select s, sum(n), count(distinct n % 2) from t group by s order by s": [
                (s, sum(ns), len({n % 2 for n in ns})) for s, ns in sorted(groups.items())
            ],
            "select s from t union select s from t order by 1": [(s,) for s in sorted(groups)],
        }
        create = (
            "create table t(n int primary key, s text); copy t from 't.csv' (format csv, header);"
        )
        for options, setup in (("-t t=t.csv --threads 4", ""), ("--threads 1", create)):
            for query, expected in results.items():
                run = self.succeed(f"sql {options} --work-mem 64K", stdin=setup + query)
                run.out = run.out.partition("\n")[2]
                self.assert_output(run, "".join(",".join(map(str, r)) + "\n" for r in expected))

    def test_explain_says_what_spilled(self):
        setup = "set work_mem = '64kB'; create table t as select generate_series(1, 50000) n;"
        setup += "set enable_mergejoin = off;"
        for query, pattern in {
            "select n from t order by n desc": r"Sort Method: external \w+ +Disk: \d+kB",
            "select n, count(*) from t group by n": r"Disk Usage: [1-9]",
            "select * from t a join t b using (n)": r"Mode: (one-pass|multipass)",
        }.items():
            with self.subTest(query):
                run = self.succeed("sql", stdin=f"{setup} explain analyze {query}")
                self.assertRegex(run.out, pattern)

    @unittest.skipIf(SANITIZED, "the sanitizers' memory is outside the budget")
    def test_resident_memory_stays_within_the_budget(self):
        rows = "".join(f"{n * 7919 % ROWS},text-{n:040}\n" for n in range(ROWS))
        self.write("t.csv", "n,s\n" + rows)
        for script in (
            "select * from t order by s desc",
            "select s, count(*), max(n) from t group by s",
            "create table c as select * from t; select * from c",
            "create table c(n int, s text primary key); insert into c select * from t; table c",
            "select distinct a.s, c.n from t a join t b using (n) full join t c on b.s = c.s",
        ):
            with self.subTest(script):
                args = f"sql '{script}' -t t=t.csv --memory 32M --threads 64"
                peak_kib, lines = self.peak_and_lines(args)
                self.assertEqual(lines, ROWS + 1)
                self.assertIn(peak_kib, range(1, 32 << 10))
