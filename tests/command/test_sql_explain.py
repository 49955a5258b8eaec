"""EXPLAIN in PostgreSQL's words, and the examples."""

import json
import re

from harness import ROOT
from oracle import OracleTest

EXAMPLES = ROOT / "examples"
ESTIMATE = r"\(cost=\d+\.\d\d\.\.\d+\.\d\d rows=\d+ width=\d+\)"
TABLES = """
create table a(site int, cat int, cat2 int);
create table b(site int, from_cat int);
insert into a select n % 50, n % 7, n % 11 from generate_series(1, 5000) n;
insert into b select n % 50, n % 7 from generate_series(1, 100) n;
analyze a; analyze b;
"""
OWN_KEYS = {"Mode"}


def hashed(table):
    """A Hash straight above a scan of `table`."""
    return rf"->  Hash  .*\n(?:(?!.*->).*\n)*.*->  Seq Scan on (?:\w+\.)?{table}\b"


def actual(rows):
    return rf"{ESTIMATE} \(actual time=[\d.]+\.\.[\d.]+ rows={rows} loops=1\)"


def nodes(plan):
    yield plan
    for child in plan.get("Plans", []):
        yield from nodes(child)


class Explain(OracleTest):
    def example(self, name, options=""):
        (self.folder / "examples").symlink_to(EXAMPLES)
        return self.succeed(f"sql -f examples/{name}.sql {options}").out

    def explain(self, query):
        return self.succeed("sql", stdin=f"{TABLES} explain {query}").out

    def conditions(self, on):
        """The columns in each kind of condition of the join."""
        plan = self.explain(f"select * from a join b on {on}")
        lines = re.findall(r"(Hash Cond|Join Filter): (.*)", plan)
        return {kind: set(re.findall(r"\b[ab]\.\w+", text)) for kind, text in lines}

    def test_the_outer_joins_hash_the_small_table(self):
        script = (EXAMPLES / "outer-joins.sql").read_text().replace("10000000", "200000")
        plans = re.findall(
            r"(?s).*?Execution Time: .*? ms\n", self.succeed("sql", stdin=script).out
        )
        for plan, kind, rows in zip(plans, ("Right", "Full"), (10_000, 200_000), strict=True):
            self.assertRegex(plan, rf"(?m)^ ?Hash {kind} Join  {actual(rows)}")
            self.assertRegex(plan, hashed("t1"))
            self.assertRegex(plan, r"Buckets: \d+  Batches: 1  Memory Usage: \d+kB")
            self.assertIn("Output: t1.id, t1.info, t2.id, t2.info", plan)
            for text in (
                "Hash Cond: (t2.id = t1.id)",
                "Buffers:",
                "Mode: optimal",
                "Planning Time:",
            ):
                self.assertIn(text, plan)

    def test_the_employees_join_hashes_the_departments(self):
        tables = "-t employee=examples/employee.csv -t deptment=examples/deptment.csv"
        plan = self.example("employees", tables)
        self.assertRegex(plan, rf"(?m)^ ?Hash Join  {ESTIMATE}$")
        self.assertRegex(plan, hashed("deptment") + r".* rows=102 ")
        self.assertRegex(plan, r"Seq Scan on employee a .* rows=1000 ")
        self.assertIn("Hash Cond: (a.deptno = b.deptno)", plan)
        self.assertNotIn("Execution Time:", plan)

    def test_the_spending_example(self):
        lines = self.example("spending").splitlines()
        self.assertEqual(lines[:2], ["name,items,spent", "Björn Lind,2,95.50"])
        self.assertEqual(lines[-1], "Dara Quinn,0,0")

    def test_an_or_is_filtered_after_hashing(self):
        found = self.conditions("a.site = b.site AND (a.cat = b.from_cat OR a.cat2 = b.from_cat)")
        self.assertEqual(found["Hash Cond"], {"a.site", "b.site"})
        self.assertEqual(found["Join Filter"], {"a.cat", "a.cat2", "b.from_cat"})

    def test_two_equalities_are_both_hashed(self):
        found = self.conditions("a.site = b.site AND a.cat = b.from_cat")
        self.assertEqual(found, {"Hash Cond": {"a.site", "b.site", "a.cat", "b.from_cat"}})

    def test_an_equality_in_every_arm_of_an_or_is_hashed(self):
        arms = (f"a.site = b.site AND a.{name} = b.from_cat" for name in ("cat", "cat2"))
        self.assertEqual(self.conditions(" OR ".join(arms))["Hash Cond"], {"a.site", "b.site"})

    def test_the_nodes_are_named(self):
        for query, text in {
            "select * from a join b on a.site is not distinct from b.site": "Hash Cond:",
            "select * from a join b on a.site <> b.site": "Nested Loop",
            "select * from a left join b using (site)": "Hash Left Join",
            "select * from a where site in (select site from b)": "Hash Semi Join",
            "select * from a where not exists (select from b where site = cat)": "Hash Anti Join",
            "select * from a order by cat desc": "Sort Key:",
        }.items():
            self.assertIn(text, self.explain(query), query)

    def test_a_filter_is_pushed_into_the_scan(self):
        plan = self.explain("select * from a join b using (site) where cat = 3")
        self.assertRegex(plan, r"Seq Scan on a .*\n +Filter: \((a\.)?cat = 3\)")

    def test_json_is_valid_and_safe_whatever_the_names(self):
        self.write("odd.csv", 'a\udce9\x1b\u202e\\"b\n1\n')
        text = self.explain("(verbose, format json) select * from 'odd.csv'")
        self.assertTrue(text.isascii() and "\x1b" not in text, text)
        self.assertIn('a\ufffd\x1b\u202e\\"b', json.loads(text)[0]["Plan"]["Output"][0])

    def test_json_has_postgresqls_keys(self):
        statement = """(analyze, verbose, buffers, format json)
            select a.site, count(*) from a join b on a.site = b.site and a.cat < b.from_cat
            where cat2 > 1 group by 1 order by 2 limit 5;"""
        [ours] = json.loads(self.explain(statement))
        [theirs] = json.loads(self.server.psql(f"{TABLES} explain {statement}"))
        self.assertLessEqual({"Plan", "Planning Time", "Execution Time"}, set(ours))
        self.assertLessEqual(set(ours), set(theirs))
        self.assertEqual(ours["Plan"]["Actual Rows"], 5)

        expected = {node["Node Type"]: set(node) for node in nodes(theirs["Plan"])}
        known = OWN_KEYS.union(*expected.values())
        drawn = {"Startup Cost", "Total Cost", "Plan Rows", "Plan Width", "Output", "Plans"}
        drawn |= {"Actual Total Time", "Actual Rows", "Actual Loops", "Relation Name", "Alias"}
        drawn |= {"Join Type", "Hash Cond", "Join Filter", "Sort Key", "Group Key", "Hash Buckets"}
        found = {node["Node Type"]: set(node) for node in nodes(ours["Plan"])}
        self.assertEqual(set(found), set(expected))
        for kind, keys in found.items():
            self.assertLessEqual(expected[kind] & drawn, keys, kind)
            self.assertEqual(
                {key for key in keys - known if "Bloom" not in key} - {"Pages"}, set(), kind
            )

    def test_the_options_apply_to_every_query(self):
        script = "'select 1 as a; select * from generate_series(2, 2) b'"
        planned = self.succeed(f"sql {script} --explain")
        self.assertRegex(planned.out, r"\AResult .*\n\nFunction Scan .*\n\Z")
        analyzed = self.succeed(f"sql {script} --analyze")
        self.assertEqual(analyzed.out, self.succeed(f"sql {script}").out)
        self.assertEqual(analyzed.err.count("Execution Time"), 2)
