"""Random join queries against PostgreSQL, on created tables and on files with the same rows.

TENON_SEEDS=N tries N times as many. A failure prints commands that reproduce it.
"""

import random

from generate_sql import TABLES, Generator, random_table
from harness import SEEDS, CommandTest
from oracle import OracleTest


class Joins(OracleTest):
    def compare(self, seed, count, large=False, make=Generator.statement):
        rng = random.Random(seed)
        tables = [random_table(rng, name, large) for name in TABLES]
        queries = [make(Generator(rng, tables, large)) for _ in range(count)]
        created = "".join(table.sql() for table in tables)
        # PostgreSQL runs some subqueries once for each row.
        indexes = "".join(table.indexes() for table in tables)
        cases = zip(queries, self.ask(created + indexes, queries), strict=True)
        # Random conditions often leave no rows, which shows little.
        kept = [(q, a) for q, a in cases if a.failed or a.csv.count("\n") > 1 or rng.random() < 0.3]
        queries, answers = zip(*kept, strict=True)

        settings = "set work_mem = '64kB';\n" if large else ""
        options = f"--threads {rng.randint(1, 4)}"
        with self.subTest(seed=seed):
            self.check_both_ways(tables, settings, queries, answers, options)

    def test_small_tables(self):
        for seed in range(40 * SEEDS):
            self.compare(seed, 30)

    def test_tables_larger_than_the_working_memory(self):
        for seed in range(4 * SEEDS):
            self.compare(seed, 20, large=True)

    def test_more_tables_than_are_ordered_by_a_full_search(self):
        for seed in range(6 * SEEDS):
            self.compare(seed, 10, make=lambda of: of.long_chain(of.rng.randint(10, 24)))


class Conditions(CommandTest):
    def sql(self, query):
        self.write_inputs("x\n" + "1\n2\n" * 50_000 + "n/a\n", "n\n2\n3\n")
        return self.succeed(f'sql "{query}" -t l=l.csv -t r=r.csv').out

    def test_a_key_is_not_computed_where_its_guard_is_false(self):
        guarded = "x <> 'n/a' and x + 1 = n"
        for rest, count in (
            (f"l left join r on {guarded}", 100_001),
            (f"r full join l on {guarded}", 100_001),
            (f"l where not exists (select from r where {guarded})", 1),
        ):
            self.assertEqual(self.sql(f"select count(*) from {rest}"), f"count\n{count}\n")

    def test_an_outer_join_whose_padding_a_later_join_drops_is_inner(self):
        start = "explain select 1 from l left join r on x < r.n"
        self.assertNotRegex(self.sql(f"{start} join r c on c.n = r.n"), "Left|Right")
        self.assertRegex(self.sql(f"{start} left join r c on c.n = r.n"), "Loop (Left|Right)")

    def test_exists_hashes_its_subquery_if_rows_have_many_candidates(self):
        few = "generate_series(1, 1000) n"
        plan = self.sql(f"explain select 1 from {few} where exists (select from l where x <> n)")
        self.assertRegex(plan, r"Materialize.*\n.*Seq Scan on l")

    def test_a_fault_beyond_a_limit_is_no_error_on_any_number_of_threads(self):
        self.write("l.csv", "x\n" + "".join(f"{x}\n" for x in range(200_000)) + "n/a\n" * 200_000)
        for threads in (1, 2, 8):
            options = f"-t l=l.csv --threads {threads}"
            for x in range(140_000, 200_000, 5000):
                run = self.succeed(f'sql "select x from l where x + 0 = {x} limit 1" {options}')
                self.assertEqual(run.out, f"x\n{x}\n")
            run = self.tenon(f'sql "select x from l where x + 0 = 5 limit 2" {options}')
            self.assertEqual(run.status, 1, run)
            self.assertIn("l.csv:200002", run.err)

    def test_many_joins_take_fewer_threads_rather_than_fail(self):
        self.write("l.csv", "k,v\n" + "".join(f"{k},{k:040}\n" for k in range(20_000)))
        joins = "".join(f" join l l{i} on l{i}.k = l.k" for i in range(70))
        args = f'sql "select count(*) from l{joins}" -t l=l.csv --memory 32M --threads 4'
        self.assertEqual(self.succeed(args).out, "count\n20000\n")
