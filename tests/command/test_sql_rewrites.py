"""Queries that are not run as they are written give PostgreSQL's results all the same."""

import random

from oracle import OracleTest, Query
from test_alternatives import random_table

FILES = "-t l=l.csv -t r=r.csv"
TOTALS = "select n, a % 50 as m, count(*) as c, sum(b) as total, min(s) as s from l group by 1, 2"


class Rewrites(OracleTest):
    def setUp(self):
        super().setUp()
        rng = random.Random(1)
        tables = [random_table(rng, name, 1500) for name in "lr"]
        self.created = "".join(table.sql() for table in tables)
        self.write_inputs(*(table.csv() for table in tables))

    def compare(self, texts, ordered=False):
        queries = [Query(text, ordered) for text in texts]
        answers = self.ask(self.created, queries)
        for options in ("--threads 1", "--threads 3 --work-mem 64K"):
            self.check(self.created, queries, answers, options)
            self.check("", queries, answers, f"{options} {FILES}")

    def plan(self, text):
        return self.succeed(f"sql {FILES}", stdin=f"explain {text}").out

    def test_a_grouping_that_is_used_twice_is_run_once(self):
        twice = f"with w as ({TOTALS}) select * from w x join w y on x.m = y.m and x.n < y.n"
        self.compare(
            [
                twice,
                f"with w(p, q) as ({TOTALS}) select * from w where c > (select avg(c) from w)",
                f"with w as ({TOTALS}), v as (table w limit 999) table v union all table v",
                f"with w as ({TOTALS} having false) select * from w x full join w y using (m)",
                "with w as materialized (select a, s from l) select * from w join r using (s)",
            ]
        )
        self.assertEqual(self.plan(twice).count("CTE Scan on w"), 2)
        self.assertNotIn("CTE Scan", self.plan(twice.replace("w as", "w as not materialized")))
        self.assertNotIn("CTE Scan", self.plan(f"with w as ({TOTALS}) select * from w"))

    def test_a_kept_query_is_not_run_to_be_explained(self):
        failing = "with w as materialized (select 1 / (n - n) as q from l) select * from w x, w y"
        self.assertRegex(self.plan(failing), r"CTE Scan on w x .* rows=1\d\d\d ")
        self.assertIn("CTE Scan", self.succeed(f"sql {FILES} --explain", stdin=failing).out)
        self.assertRegex(self.plan(f"{failing} where x.q > (select count(*) from r)"), "q > .?1500")
        for run in ("", "explain analyze "):
            self.assertIn("division by zero", self.tenon(f"sql {FILES}", stdin=run + failing).err)
        needed = (
            "with v as materialized (select id from l),"
            " w as materialized (select id + 1 as id from v)"
            " select * from w where id < (select count(*) from w)"
        )
        self.assertRegex(self.plan(needed), "id < .?1500")
        beside = failing.replace(" select *", ", v as materialized (select id from l) select *")
        self.assertRegex(self.plan(f"{beside} where x.q > (select count(*) from v)"), "q > .?1500")

    def test_kept_rows_keep_their_spelling(self):
        self.write_inputs("k,v\n a ,1.50\nb\t, 2\n,\n a ,1.50\n", "k\n")
        inner = "select k, v, count(*) as n from l group by k, v"
        uses = [
            "select * from w x join w y using (n)",
            "select * from w union all select * from w",
            ", v as (select distinct k, v from w) select x.v, y.k from v x, v y, w where n = 2",
        ]
        for use in uses:
            for form in ("csv", "jsonl"):
                kept, inlined = (
                    self.succeed(
                        f"sql {FILES} --format {form}", stdin=f"with w as {how} ({inner}) {use}"
                    ).out
                    for how in ("", "not materialized")
                )
                self.assertIn(" a ", kept)
                self.assertCountEqual(kept.splitlines(), inlined.splitlines())

    def test_a_materialized_pipe_can_be_used_twice(self):
        query = "with w as materialized (select * from '-') select count(*) from w x, w y"
        self.assertEqual(self.succeed(f'sql "{query}"', stdin="k\n1\n2\n3\n").out, "count\n9\n")

    def test_conditions_go_into_the_arms_of_a_union(self):
        both = "(select a, s from l union {} select b + 1, s from r) u"
        tests = ["a < 90", "s like '%11' or a is null", "a = 7 and s is not null", "false"]
        self.compare(
            [f"select * from {both.format(way)} where {t}" for way in ("", "all") for t in tests]
        )
        plan = self.plan(f"select * from {both.format('all')} where s = 'x'")
        self.assertRegex(plan, r"(?s)Seq Scan on l.*Filter.*Seq Scan on r.*Filter")

    def test_a_long_list_is_not_copied_for_each_of_many_arms(self):
        arms = " union all ".join(["select k from t"] * 120)
        query = (
            "create table t as select k from generate_series(1, 9) k;"
            f"select count(*) from ({arms}) u where k > 2"
            " and (k = 3 or k in (select * from generate_series(5, 10000)))"
            " and (k = 3 or k in (select * from generate_series(7, 10000)))"
        )
        self.assertEqual(self.succeed("sql --memory 32M", stdin=query).out, "count\n480\n")

    def test_what_the_arms_of_a_long_or_share_is_found(self):
        for count in (3, 16, 300):
            arms = (f"l.n = {i % 3} and l.id = r.id and r.a = {i}" for i in range(count))
            query = f"select l.id, r.id from l, r where {' or '.join(arms)}"
            self.compare([query])
            self.assertRegex(self.plan(query), r"(?s)Hash Cond: .*Seq Scan on r[^\n]*\n *Filter")

    def test_runs_of_comparisons_with_constants(self):
        rng = random.Random(2)
        tests = []
        for _ in range(40):
            arms = []
            for _ in range(rng.randint(1, 3)):
                form = rng.choice(["{} {} {}", "not ({} {} {})"])
                column, operator = rng.choice("ab"), rng.choice(["=", "<>", "<", "<=", ">", ">="])
                values = rng.choices([3, 700, 700.5, 701, 1400, "null"], [4] * 5 + [1], k=4)
                arms += [form.format(column, operator, value) for value in values]
            tests += [" or ".join(arms), " and ".join(arms)]
        self.compare([f"select {test} as t, count(*) from l group by 1" for test in tests])

    def test_a_long_list_of_rows(self):
        rng = random.Random(4)
        texts = []
        for count, null in [(16, ""), (90, ", (null, 1)"), (900, ", (7, null)"), (900, "")]:
            rows = ", ".join(f"({rng.randrange(1500)}, {rng.randrange(3)})" for _ in range(count))
            texts.append(f"select id, (a, n) in ({rows}{null}) as t from l")
        self.compare(texts)

    def test_a_key_whose_rows_are_nearly_all_alike(self):
        alike = "(select n, case when id = 1400 then 'odd' else 'usual' end as s from r) r"
        twice = "(select * from l union all select * from l) l"
        self.compare(
            [
                f"select id from {twice} where {maybe} exists (select from {alike} where {test})"
                for maybe in ("", "not")
                for test in ("r.n = l.n and r.s <> 'usual' || left(l.s, 0)", "r.s || l.n = 'odd1'")
            ]
        )

    def test_a_long_case(self):
        rng = random.Random(3)
        texts = []
        for column, prefix in (("a", ""), ("s", "a key of many bytes ")) * 3:
            keys = [f"'{prefix}{rng.randrange(200)}'" for _ in range(rng.choice([17, 60, 300]))]
            keys[rng.randrange(len(keys))] = rng.choice(["null", keys[0]])
            arms = " ".join(f"when {key} then {i}" for i, key in enumerate(keys))
            texts.append(f"select id, case {column} {arms} else -1 end as c from l")
        self.compare(texts)

    def test_the_first_rows_of_an_order(self):
        values = ["a", "n", "s", "a - 700.25", "(b - 700)::float8", "left(b::text, 2)"]
        values += ["a::numeric * 10000000000000 - b", "date '2000-01-01' + a::int"]
        self.compare(
            [
                f"select id from l order by {value} {way}, id {limit}"
                for value in values
                for way in ("", "desc", "nulls first", "desc nulls last")
                for limit in ("limit 1", "limit 40 offset 30")
            ],
            ordered=True,
        )

    def test_a_cell_that_cannot_be_ordered_is_an_error_however_late_its_row_would_come(self):
        rows = [f"{i},{i},2020-01-01" for i in range(9000)]
        rows[8000] = "8000,Z9,soon"
        self.write_inputs("id,n,day\n" + "\n".join(rows) + "\n", "k\n")
        for column, cell in (("n", "Z9"), ("day", "soon")):
            query = f"select id from l order by id, {column} limit 3"
            for options in ("--threads 1", "--threads 3 --chunk-size 900"):
                run = self.tenon(f"sql {FILES} {options}", stdin=query)
                self.assertEqual(run.status, 1)
                self.assertIn(f'"{cell}" in column "{column}"', run.err)

    def test_keys_are_read_back_from_a_grouping(self):
        texts = ["nullif(left(a::text, n::int), '1')", "s::text"]
        keys = [*texts, "a::int", "a::int % 9, n::int", f"b::bigint * 9999999999, {texts[0]}"]
        self.compare(
            [f"select distinct {key} from l" for key in keys]
            + [f"select n, count(distinct {key}) from l group by n" for key in ("a", *texts)]
        )

    def test_numbers_come_back_from_a_table_as_they_went_in(self):
        edges = ["2147483647", "2147483648", "-2147483648", "-2147483649", "null"]
        decimals = [*(f"{edge} * 0.01" for edge in edges), "0.0", "1.500", "'NaN'"]
        lists = [f"({edge}::bigint), (-7), (null)" for edge in edges]
        lists += [f"(null), (-7.25), ({value})" for value in decimals]
        for i, rows in enumerate(lists):
            self.created += f"create table t{i} as select * from (values {rows}) v(x);"
        queries = [
            Query(f"select x, x > -7.3 as a, x = 0 as b from t{i}") for i in range(len(lists))
        ]
        self.check(self.created, queries, self.ask(self.created, queries))

    def test_square_roots_and_endings(self):
        roots = ["a::numeric", "a * b / 100.0", "a * 0.00001", "a::numeric * a * 1000000000000"]
        patterns = ["%11", "a%1%1", "%1_", "%s 1%1", "%a key of many bytes 12", "_%2"]
        self.compare(
            [f"select id, sqrt({value}) from l" for value in roots]
            + [f"select id from l where s like '{pattern}'" for pattern in patterns]
        )

    def test_subqueries_that_become_lists(self):
        self.compare(
            [
                f"select {column} {operator} {way} (select {column} from r where id < {rows}) as t,"
                " count(*) from l group by 1"
                for column in "as"
                for operator in ("=", "<>", "<", ">=")
                for way in ("any", "all")
                for rows in (9, 300)
            ]
        )

    def test_a_list_may_be_as_long_as_the_memory_allows(self):
        query = "select 30000 in (select * from generate_series(1, 30000)) as t"
        self.assertEqual(self.succeed(f"sql '{query}' --memory 256M").out, "t\nt\n")
        self.assertIn("more than 10000 distinct", self.tenon(f"sql '{query}' --memory 32M").err)
