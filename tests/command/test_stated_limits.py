"""Each limit of docs/limits.md that no other suite has, at the limit and past it."""

import resource
import unittest

from harness import SANITIZED, CommandTest

WIDE = 100_000


def numbered(pattern, count, between=","):
    return between.join(pattern.format(n) for n in range(count))


class Joins(CommandTest):
    def test_inputs(self):
        self.write("t.csv", "k,a\n1,x\n")
        # A sanitized build has larger frames, and no stack of its own.
        count, limits = (32, {}) if SANITIZED else (128, {resource.RLIMIT_STACK: 1 << 20})
        for options in ("", "--full", "--unordered", "--algorithm merge", "--algorithm grace"):
            run = self.succeed(f"join {'t.csv ' * count} --on k {options}", limits=limits)
            self.assertEqual(run.out.split("\n")[1:], ["1" + ",x" * count, ""])
        self.assert_refused(self.tenon(f"join {'t.csv ' * 129} --on k"), 2, "128")

    def test_lines_above_a_header(self):
        self.write("r.csv", "k\n1\n")
        self.write("l.csv", "title\n" * 99 + "k,a\n1,x\n")
        self.assert_output(self.succeed("join l.csv r.csv --on k"), "k,a\n1,x\n")
        self.write("l.csv", "title\n" * 100 + "k,a\n1,x\n")
        self.assert_refused(self.tenon("join l.csv r.csv --on k"), 2, '"k"')
        self.assert_output(self.succeed("join l.csv r.csv --on k --left-skip 100"), "k,a\n1,x\n")

    def test_more_threads_than_there_can_be(self):
        self.write("t.csv", "k\n" + numbered("{}\n", 3000, ""))
        for threads in (256, 257, 10**12):
            args = f"join t.csv t.csv --count --chunk-size 32 --memory 4G --threads {threads}"
            self.assert_output(self.succeed(args), "3000\n")

    def test_columns_of_an_index_and_a_long_key(self):
        row = numbered("{}" + "x" * 10_000, 17)
        self.write("t.csv", f"{numbered('c{}', 17)}\n{row}\n")
        self.succeed(f"index t.csv --on {numbered('c{}', 16)}")
        run = self.succeed(f"join t.csv t.csv --on {numbered('c{}', 16)} --semi --algorithm index")
        self.assert_output(run, self.read("t.csv"))
        self.assert_refused(self.tenon(f"index t.csv --on {numbered('c{}', 17)}"), 2, "16")

    def test_a_count_of_rows(self):
        factors = {"a": 3577, "b": 42799, "c": 92737, "d": 649657}
        for name, rows in factors.items():
            self.write(f"{name}.csv", "k\n" + "1\n" * rows + "2\n" * (name == "a"))
        join = "join a.csv b.csv c.csv d.csv --on k --count"
        self.assert_output(self.succeed(join), f"{2**63 - 1}\n")
        self.assert_refused(self.tenon(f"{join} --left"), 1, "too many rows to count")

    def test_numbers_of_any_length_as_keys(self):
        digits = "123456789" * 1000
        self.write_inputs(f"k\n{digits}\n{digits}1\n", f"k\n0{digits}.0\n")
        self.assert_output(self.succeed("join l.csv r.csv --match number"), f"k\n{digits}\n")


class Statements(CommandTest):
    def assert_limit(self, statement, most, said):
        self.succeed("sql", stdin=statement(most))
        run = self.tenon("sql", stdin=statement(most + 1))
        self.assertIn(run.status, (1, 2), run)
        self.assertIn(said, run.err)

    def test_queries_in_a_with(self):
        self.assert_limit(
            lambda n: f"with {numbered('q{} as (select 1)', n)} select 1", 1000, "1000"
        )

    def test_columns_of_a_table(self):
        self.assert_limit(lambda n: f"create table t({numbered('c{} int', n)})", 1600, "1600")

    def test_digits(self):
        self.assert_limit(lambda n: f"select '{'9' * n}'::numeric", 38, "out of range")

    def test_varchar(self):
        self.assert_limit(lambda n: f"select 'x'::varchar({n})", 10485760, "10485760")

    def test_a_computed_text(self):
        limit = (32 << 20) // 32
        query = "sql \"select length(repeat('x', {}))\" --memory 32M"
        self.assert_output(self.succeed(query.format(limit)), f"length\n{limit}\n")
        self.assert_refused(self.tenon(query.format(limit + 1)), 1, "1M", "--memory")

    def test_the_parts_of_an_expression(self):
        test = f"coalesce({','.join('n' * 9999)}) between {{}} and 99"  # of 20,005 parts
        query = "select {} from generate_series(1, 1) n"
        self.assert_limit(lambda n: query.format(numbered(test, n, " or ")), 52, "1048576 parts")

    def test_the_columns_of_subqueries_are_not_written_out(self):
        steps = "".join(f", q{i + 1} as (select n + n as n from q{i})" for i in range(60))
        query = f"with q0 as (select n::int8 from generate_series(1, 1) n){steps} table q60"
        run = self.succeed("sql", stdin=f"select n from ({query}) s where n > 0")
        self.assert_output(run, f"n\n{2**60}\n")

    def test_an_operand_that_is_used_twice(self):
        query = "select coalesce({}) between 1 and 2 from generate_series(1, 1) n"
        self.assert_limit(lambda n: query.format(",".join("n" * n)), 9999, "10000")


@unittest.skipIf(SANITIZED, "it adds only time")
class Width(CommandTest):
    """At these widths, work that grows with their square takes seconds and stands out."""

    def test_a_glob_of_files_with_other_columns(self):
        for name in "ab":
            self.write(f"part-{name}.csv", f"k,{numbered(name + '{}', WIDE)}\n1{',x' * WIDE}\n")
        self.write("r.csv", "k\n1\n")
        run = self.succeed("join 'part-*' r.csv --on k --select a99999,b99999")
        self.assert_output(run, "a99999,b99999\nx,\n,x\n")

    def test_thousands_of_key_columns(self):
        self.write("t.csv", f"{numbered('c{}', WIDE)}\n{numbered('{}', WIDE)}\n")
        keys = ",".join(f"c{n}" for n in range(WIDE - 1, WIDE - 15_000, -1))
        self.assert_output(self.succeed(f"join t.csv t.csv --on {keys} --count"), "1\n")

    def test_queries_over_all_columns(self):
        text = f"{numbered('c{}', WIDE)}\n{numbered('{}', WIDE)}\n"
        self.write("t.csv", text)
        for query in ("select distinct * from t", "table t union table t"):
            self.assert_output(self.succeed(f"sql '{query}' -t t=t.csv"), text)
