"""Random join queries against PostgreSQL, with algorithms switched off.

TENON_SEEDS=N tries N times as many. A failure prints commands that reproduce it.
"""

import random

from generate_sql import TABLES, Generator, random_table
from harness import SEEDS
from oracle import OracleTest, Query

METHODS = ("hashjoin", "mergejoin", "nestloop", "indexscan")
ALLOWED = [METHODS[1:], ["mergejoin"], ["nestloop"], ["nestloop", "indexscan"], []]
ORDERED_TABLES = """
create table a(i int, t text, d numeric, day date);
insert into a select n * 7919 % 3001 - 1500, 'k' || n * 31 % 2003, (n * 13 % 2500 - 900) / 4.0,
    date '1968-01-01' + n * 17 % 2500 from generate_series(1, 3000) n;
insert into a values (null, null, null, null), (null, '', null, null);
create table b as select * from a where i % 3 <> 0 or i is null;
"""


def allowing(methods):
    return "".join(f"set enable_{method} = off;\n" for method in METHODS if method not in methods)


class Settings(OracleTest):
    def compare(self, seed, count, large=False):
        rng = random.Random(seed)
        tables = [random_table(rng, name, large) for name in TABLES]
        queries = [Generator(rng, tables, large).statement() for _ in range(count)]
        created = "".join(table.sql() for table in tables)
        indexes = "".join(table.indexes() for table in tables)
        answers = self.ask(created + indexes, queries)
        for methods in ALLOWED:
            settings = "set work_mem = '64kB';\n" * large + allowing(methods)
            options = f"--threads {rng.randint(1, 4)}"
            with self.subTest(seed=seed, methods=methods):
                self.check_both_ways(tables, settings, queries, answers, options, indexes)

    def test_small_tables(self):
        for seed in range(1000, 1000 + 8 * SEEDS):
            self.compare(seed, 25)

    def test_tables_larger_than_the_working_memory(self):
        for seed in range(1000, 1000 + SEEDS):
            self.compare(seed, 8, large=True)

    def test_a_merge_under_order_by_is_in_order(self):
        queries = [
            Query(
                f"select a.{key} from a {kind} join b on a.{key} = b.{key} order by 1 {way}", True
            )
            for key in ("i", "t", "d", "day")
            for kind in ("inner", "left", "right", "full")
            for way in ("", "desc", "nulls first")
        ]
        answers = self.ask(ORDERED_TABLES, queries)
        for options in ("--threads 1", "--threads 3 --work-mem 64K"):
            self.check(allowing(["mergejoin"]) + ORDERED_TABLES, queries, answers, options)

    def test_a_merge_on_several_keys_gives_their_order(self):
        rng = random.Random(1)
        tables = ORDERED_TABLES + "create table c as select * from b order by t, i;"
        queries = []
        for _ in range(60):
            keys = rng.sample(["i", "t", "d", "day"], rng.randint(2, 3))
            ordered = rng.sample(keys, rng.randint(1, len(keys)))
            ways = [f"x.{key} {rng.choice(['', '', 'desc', 'nulls first'])}" for key in ordered]
            tests = [f"x.{key} {rng.choice(['=', 'is not distinct from'])} y.{key}" for key in keys]
            left, on = rng.choice("ac"), " and ".join(tests)
            joined = rng.choice(
                [
                    f"join c y on {on}",
                    f"left join c y on {on}",
                    f"where exists (select from c y where {on})",
                    f"where not exists (select from b y where {on})",
                ]
            )
            columns = ", ".join(f"x.{key}" for key in ordered)
            text = f"select {columns} from {left} x {joined} order by {', '.join(ways)}"
            queries.append(Query(text, True))
        answers = self.ask(tables, queries)
        for options in ("--threads 1", "--threads 3 --work-mem 64K"):
            self.check(allowing(["mergejoin"]) + tables, queries, answers, options)
