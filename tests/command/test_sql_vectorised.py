"""Tables long enough for the loops over whole batches give PostgreSQL's results: with values that
suit those loops, with NULLs, and with a few values that they must leave to the loops over rows."""

import random
from decimal import Decimal

from harness import SEEDS
from oracle import OracleTest, Query

ROWS = 6000
COLUMNS = "id int, a int, b bigint, c smallint, m numeric(12, 2), x numeric, d date, s text"
ODD = {
    "a": ["2147483647", "-2147483648"],
    "b": ["9223372036854775807", "-9223372036854775808", "4294967296"],
    "m": ["'NaN'", "9999999999.99"],
    "x": ["1.5", "'Infinity'", "123456789012345678901234.567", "9007199254740.993"],
    "d": ["'0001-01-01'", "'9999-12-31'", "'2000-02-29'"],
}
ORDERS = ["=", "<>", "<", "<=", ">", ">="]


def random_table(rng, name, null_share, odd_share):
    """Its ids rise, so that the bounds of chunks tell them apart."""

    def row(number):
        usual = {
            "a": rng.randint(-50, 50),
            "b": number // 3 * rng.choice([1, -1]),
            "c": rng.randint(1, 100),
            "m": f"{rng.randint(-300, 300) / 100:.2f}",
            "x": f"{rng.randint(-3000, 3000) / 1000:.3f}",
            "d": f"'{rng.randint(1890, 2110)}-{rng.randint(1, 12)}-{rng.randint(1, 28)}'",
            "s": f"'{'k' * rng.choice([1, 9, 20, 300])}{rng.randrange(200)}'",
        }
        for column in usual:
            if rng.random() < null_share:
                usual[column] = "null"
            elif column in ODD and rng.random() < odd_share:
                usual[column] = rng.choice(ODD[column])
        return f"({number}, {', '.join(map(str, usual.values()))})"

    rows = ", ".join(map(row, range(ROWS)))
    return f"create table {name}({COLUMNS}); insert into {name} values {rows};\n"


def random_test(rng):
    column, *others = rng.choice(
        [
            ["id", "17", "2500", "5990.5", "-1", "b"],
            ["a", "0", "45", "-49.5", "2.0", "2147483647", "3000000000", "c"],
            ["b", "-900", "1999", "0.1", "99999999999999999999", "a"],
            ["m", "0", "2.9", "-1.25", "1.255", "-2.951", "'NaN'", "x", "a"],
            ["x", "2.9", "-0.0005", "1.500", "'Infinity'", "m"],
            ["d", "'1900-03-01'", "'2100-01-01'"],
        ]
    )
    if column in "ab" and rng.random() < 0.3:
        items = [*rng.sample(range(-60, 60), 20), *rng.sample(["null", 7, 8, 10**6], 1)]
        return f"{column} {rng.choice(['in', 'not in'])} ({', '.join(map(str, items))})"
    return f" {rng.choice(ORDERS)} ".join(rng.sample([column, rng.choice(others)], 2))


def random_condition(rng):
    tests = [random_test(rng) for _ in range(3)]
    form = rng.choice(["{}", "{} and {}", "{} or {} or {}", "{} and ({} or {})", "not ({} or {})"])
    return form.format(*tests)


def random_queries(rng):
    for _ in range(40):
        yield Query(
            "select count(*), sum(id), sum(b), min(a), max(b), sum(m), min(m), max(x), count(s),"
            f" max(s), count(nullif({random_test(rng)}, false))"
            f" from t where {random_condition(rng)}"
        )
    for key in [
        "a",
        "b",
        "id / 2",
        "-id % 700",
        "id * 1000",
        "s",
        "a::bigint * c - id",
        "b / nullif(c - 50, 0) % 7",
        "extract(year from d)",
        "extract(month from d), extract(day from d)",
        "extract(epoch from d::timestamp), extract(dow from d)",
        "case when a > 40 then b end",
        "round(m)",
        "case when a is null then 1 when id >= 0 then c end",
        f"case when {random_condition(rng)} then a when {random_test(rng)} then 3 else c end",
    ]:
        where = rng.choice(["true", random_condition(rng)])
        yield Query(
            f"select {key}, count(*), count(a), sum(b), sum(m), sum(x), sum(a * m), min(id) from t"
            f" where {where} group by {key}"
        )
    for column in "abmxd":
        order = f"{column} {rng.choice(['asc', 'desc'])} nulls {rng.choice(['first', 'last'])}"
        yield Query(f"select id from t order by {order}, id limit 7", ordered=True)
    for test in ["p.a <> q.a", "p.m + q.m = 1", "p.s <> q.s and p.x <> q.x"]:
        for few, many in [(3, 700), (600, 40), (40, 40)]:
            yield Query(
                f"select count(*), sum(p.id * q.id), min(q.s), max(p.s) from t p join t q on {test}"
                f" where p.id % {ROWS // few} = 0 and q.id < {many}"
            )
    yield Query("select count(*) from t p join t q on p.a <> q.c where p.id < 99 and q.id > 5000")
    yield Query("select count(*) from t where (a, c) not in (select c, a from t where id < 300)")


class Vectorised(OracleTest):
    def test_results(self):
        rng = random.Random(1)
        for shares in [(0, 0), (0.05, 0), (0, 0.0005), (0.001, 0.01)] * SEEDS:
            created, queries = random_table(rng, "t", *shares), list(random_queries(rng))
            answers = self.ask(created, queries)
            for options in ("--threads 3", "--threads 2 --work-mem 128K"):
                with self.subTest(shares=shares, options=options):
                    self.check(created, queries, answers, options)

    def test_one_bad_row_in_a_batch_is_an_error(self):
        series = "from generate_series(1, 2000) k"
        for query, message in {
            f"select sum(2147482900 + k) {series}": "integer out of range",
            f"select sum(k::smallint * 30::smallint) {series}": "smallint out of range",
            f"select sum(7 % (k - 900)) {series}": "division by zero",
            f"select sum((-2147483647 - k / 2000) / -1) {series}": "integer out of range",
            f"select count(*) {series}, generate_series(1, 99) j where 1 / (k - j - 1900) <> 5": (
                "division by zero"
            ),
        }.items():
            self.assertIn(message, self.tenon("sql", stdin=query).err, query)
        spared = f"select count(*) {series} where k = 900 or 7 % (k - 900) = 0"
        self.assertEqual(self.succeed("sql", stdin=spared).out, "count\n5\n")

    def test_not_in_is_hashed_until_a_column_has_a_null(self):
        created = (
            "create table p as select k as a, k % 7 as b from generate_series(1, 3000) k;"
            "create table q as select k * 2 as a, k % 5 as b from generate_series(1, 2000) k;"
        )
        plain = "select count(*) from p where (a, b) not in (select a, b from q)"
        self.assertIn("Hash Cond", self.succeed("sql", stdin=f"{created} explain {plain}").out)
        queries = [
            Query(plain),
            Query("select count(*) from p where a not in (select a from q where b = 3)"),
            Query(plain.replace("a, b from q", "q.a, p.b from p left join q using (a)")),
        ]
        for added in ("", "insert into q values (null, 3);", "insert into p values (4, null);"):
            self.check(created + added, queries, self.ask(created + added, queries))

    def test_many_close_keys_are_joined_and_grouped(self):
        created = (
            "create table p as select k * 31 % 150001 - 99 as a from generate_series(1, 700000) k;"
            "create table q as select k * 7 % 140000 / 2 as a, k from generate_series(1, 70000) k;"
            "create table r as select k * 7 % 140003 as a, k from generate_series(1, 140000) k;"
        )
        queries = [
            Query("select count(*), sum(p.a::bigint * k) from p join q using (a)"),
            Query("select count(*), sum(p.a::bigint * r.k) from p join r using (a)"),
            Query("select count(*), sum(a * n) from (select a, count(*) n from p group by a) g"),
        ]
        self.check(created, queries, self.ask(created, queries), "--threads 3")

    def test_partners_are_taken_from_a_dimension_table(self):
        rng = random.Random(2)
        facts = (
            "create table f as select k, nullif(k * 31 % 6100 - 50, 7) as id"
            " from generate_series(1, 60000) k;"
        )
        queries = [
            Query(f"select {shown} from f {kind} join {side} on f.id = t.id {rest}")
            for kind in ("inner", "left")
            for side in ("t", "(select * from t where id % 3 > 0) t")
            for shown, rest in [
                ("count(*), sum(k::bigint * a), sum(b), count(b)", ""),
                ("sum(k * m), count(m), min(m)", ""),
                ("sum(k * x), max(d)", ""),
                ("s, count(*), sum(k)", "group by s"),
                ("k, s, c", "where k % 2 = 0 and (k + coalesce(c, 0)) % 50 = 0"),
            ]
        ]
        queries += [
            Query(
                f"select w, count(*), sum(k), max(y) from f left join (select {key} as id,"
                f" {text} as w, c::float8 as y from t group by 1, 2, 3) t using (id) group by w"
            )
            for key in ("id", "id / 2")
            for text in (
                "(id % 1024)::text",
                "(id % 1025)::text",
                "nullif(repeat('x', c % 40), 'x')",
            )
        ]
        for shares in [(0, 0), (0.05, 0), (0.01, 0.001)]:
            created = facts + random_table(rng, "t", *shares)
            answers = self.ask(created, queries)
            for options in ("--threads 3", "--threads 2 --work-mem 1M"):
                with self.subTest(shares=shares, options=options):
                    self.check(created, queries, answers, options)

    def test_extremes_of_texts_that_begin_alike(self):
        queries = [
            Query(
                f"select min(s), max(s) from (select nullif(substr('{start}' || k * 7919 % 5003, 1,"
                " 40 - k % 41), '') as s from generate_series(1, 5000) k) t"
                f" where s is null or length(s) > {shortest}"
            )
            for start in ("", "a" * 7, "é" * 7, "a" * 15, "a" * 16, "a" * 30)
            for shortest in (0, 16)
        ]
        self.check("", queries, self.ask("", queries))

    def test_cells_are_ordered_as_numbers_however_they_are_spelled(self):
        rng = random.Random(3)
        cells = []
        for _ in range(3000):
            digits = "".join(rng.choices("00019", k=rng.randint(1, 18)))
            point = rng.randint(1, len(digits))
            number = f"{int(digits[:point])}.{digits[point:]}".rstrip(".")
            cells.append(rng.choice(["", "", "-"]) + number + rng.choice(["", "", "", "e0"]))
        rows = [f"{i},{cell}\n" for i, cell in enumerate(cells)]
        rows.sort(key=lambda row: Decimal(row.split(",")[1]))
        self.write("t.csv", "i,n\n" + "".join(rng.sample(rows, len(rows))))
        ordered = self.succeed("sql", stdin="select i, n from 't.csv' order by n, i")
        self.assertEqual(ordered.out, "i,n\n" + "".join(rows))

    def test_rows_that_a_table_leaves_out_count_as_removed_by_the_filter(self):
        script = (
            "create table t as select k from generate_series(1, 100000) k;"
            "explain analyze select * from t where k between 70001 and 70010"
        )
        self.assertIn("Rows Removed by Filter: 99990\n", self.succeed("sql", stdin=script).out)
