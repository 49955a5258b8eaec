"""Operators, functions and casts against PostgreSQL, over each type's awkward values.

Each form is tried on constants, which are folded, and on columns. Where PostgreSQL fails, tenon
must fail in the same words. TENON_SEEDS=N tries N times as many combinations of values.
"""

import itertools
import random
import re

from harness import SEEDS
from oracle import OracleTest, Query

# A name, its SQL type, and its values, between bars.
DOMAINS = {
    "small": ("smallint", "0|1|-3|200|32767|-32768"),
    "int": ("int", "0|1|-1|7|-7|46341|2147483647|-2147483648"),
    "big": ("bigint", "0|-1|10|3037000500|9223372036854775807|-9223372036854775808"),
    "num": ("numeric", "0|1|-1.5|2.5|0.10|0.001|99.995|-12345.678|123456789.123456789|NaN"),
    "money": ("numeric(8,2)", "0|0.05|-2.5|19.99|999999.99"),
    "real": ("double precision", "0|1|-2.5|0.1|3.5|1e15|1e-5|123456.789|1e308|Infinity|NaN"),
    "bool": ("boolean", "true|false"),
    "text": (
        "text",
        '|a|B|abc|  a b |a,b|say "hi"|it\'s|école|日本語|50%|a_c|abcabc and some more',
    ),
    "short": ("varchar(3)", "|a|ab |abc"),
    "pattern": ("text", r"|%|_|a%|%c|%b%|a_c|_cole|___|%\%|a\_c|A%|%a%c%"),
    "count": ("int", "-2|0|1|2|5"),
    "date": ("date", "1970-01-01|1969-12-31|2000-02-29|2021-01-03|2024-12-30|1582-10-10"),
    "time": (
        "timestamp",
        "1970-01-01 00:00:00|1969-12-31 23:59:59.999999|2000-02-29 12:30:45.5|2021-01-03 08:00",
    ),
    "numeral": ("text", "0| 12 |-7|+3|007|1.5|1e3|32768|2147483648|9223372036854775808||x|1 2"),
    "truth": ("text", "t|TRUE|yes|on|1|f|no| off |0|maybe"),
    "moment": ("text", "2024-02-29|2023-02-29|2024-13-01|2024-01-02 03:04:05|2024-01-02T03:04|x"),
}
NUMBERS = ["small", "int", "big", "num", "money", "real"]
NUMBER_PAIRS = [(name, name) for name in NUMBERS]
NUMBER_PAIRS += [
    ("small", "int"),
    ("int", "big"),
    ("big", "num"),
    ("money", "int"),
    ("num", "real"),
]
PAIRS = NUMBER_PAIRS + [(name, name) for name in ("bool", "text", "date", "time")]
PAIRS += [("short", "text"), ("date", "time")]
FIELDS = ["year", "quarter", "month", "week", "day"]
TIME_FIELDS = [*FIELDS, "hour", "minute", "second"]

# In a form, <name> stands for a value of that domain.
FORMS = {
    "arithmetic": [
        *(f"<{a}> {operator} <{b}>" for a, b in NUMBER_PAIRS for operator in "+-*/"),
        *(f"<{a}> % <{b}>" for a, b in NUMBER_PAIRS if b != "real"),
        *(f"{f}(<{a}>)" for a in NUMBERS for f in ("-", "abs", "round", "floor", "ceil")),
        "mod(<int>, <int>)",
        "mod(<num>, <money>)",
        "round(<num>, <count>)",
        "<int> * 1.50",
        "<num> + '2'",
    ],
    "comparisons": [
        f"<{a}> {operator} <{b}>" for a, b in PAIRS for operator in ("=", "<", "is distinct from")
    ],
    "logic": [
        "<bool> and <bool>",
        "<bool> or not <bool>",
        *(f"<bool> is {test}" for test in ("true", "not false", "unknown", "not null")),
        "<count> between <count> and <count>",
        "<count> not between symmetric <count> and <count>",
        "<count> in (<count>, <count>, 5)",
        "<count> not in (<count>, 1.0)",
        "<text> in ('a', 'abc', null)",
        "case <count> when 1 then 'one' when <count> then <text> end",
        "case when <bool> then <int> else <num> end",
        *(f"{f}(<{a}>, <{b}>)" for a, b in PAIRS for f in ("coalesce", "nullif")),
    ],
    "casts": [
        *(f"<{a}>::{DOMAINS[b][0]}" for a in [*NUMBERS, "numeral"] for b in NUMBERS),
        *(f"<{a}>::text" for a in [*NUMBERS, "bool", "date", "time"]),
        *(f"<{a}>::{kind}" for a in ("moment", "date", "time") for kind in ("date", "timestamp")),
        "<truth>::boolean",
        "<int>::boolean",
        "<bool>::int",
        "cast(<text> as varchar(2))",
        "<num>::numeric(4,2)",
        "<num>::numeric(5)",
    ],
    "text": [
        *(f"<text> {operator} <pattern>" for operator in ("like", "not like", "ilike")),
        *(f"<text> || <{a}>" for a in ("text", "short", "int", "money", "date")),
        *(f"{f}(<text>)" for f in ("length", "octet_length", "lower", "upper", "reverse")),
        *(f"{f}(<text>)" for f in ("trim", "ltrim", "rtrim")),
        *(f"{f}(<text>, <count>)" for f in ("left", "right", "substr", "repeat", "lpad")),
        *(f"{f}(<text>, <short>)" for f in ("strpos", "starts_with", "btrim")),
        "substring(<text> from <count> for <count>)",
        "position(<short> in <text>)",
        "trim(leading 'a' from <text>)",
        "replace(<text>, <short>, <short>)",
        "rpad(<text>, <count>, <short>)",
        "split_part(<text>, <short>, <count>)",
        "concat(<text>, <count>, <short>)",
    ],
    "dates": [
        "<date> + <count>",
        "<date> - <count>",
        "<date> - <date>",
        "<date> < '2000-03-01'",
        *(f"extract({field} from <date>)" for field in [*FIELDS, "dow", "doy", "epoch"]),
        *(f"extract({field} from <time>)" for field in [*TIME_FIELDS, "dow", "doy", "epoch"]),
        *(f"date_trunc('{field}', <time>)" for field in TIME_FIELDS),
    ],
    "wrong_types": [
        "<int> + <text>",
        "<int> = <text>",
        "<date> + <date>",
        "<bool> + 1",
        "<int> and true",
        "<int> like 'a'",
        "lower(<int>)",
        "coalesce(<int>, <date>)",
        "<date>::int",
    ],
}
PLACE = re.compile(r"<(\w+)>")


def literals(domain):
    kind, values = DOMAINS[domain]
    quoted = ("'" + value.replace("'", "''") + "'" for value in values.split("|"))
    return [f"({value}::{kind})" for value in [*quoted, "null"]]


def filled(form, operands):
    remaining = iter(operands)
    return PLACE.sub(lambda _: next(remaining), form)


def within_38_digits(answer):
    return not re.search(r"\d{39}", answer.csv.replace(".", ""))


class Expressions(OracleTest):
    def check_failure(self, setup, query, answer):
        run = self.tenon("sql", stdin=setup + query)
        note = f"{setup}{query}\nPostgreSQL says: {answer.message}\n{run}"
        is_about_data = answer.state.startswith("22") or "cannot convert" in answer.message
        self.assertEqual(run.status, 1 if is_about_data else 2, note)
        if is_about_data:
            self.assertIn(answer.message.partition(":")[0], run.err, note)

    def compare(self, form):
        domains = PLACE.findall(form)
        rows = list(itertools.product(*map(literals, domains)))
        rows = random.Random(form).sample(rows, min(len(rows), 40 * SEEDS))
        queries = [Query(f"select {filled(form, row)} as x, 0 as n") for row in rows]
        cases = list(zip(rows, queries, self.ask("", queries), strict=True))

        names = "abc"[: len(domains)]
        columns = (f"{name} {DOMAINS[d][0]}" for name, d in zip(names, domains, strict=True))
        create = f"create table t({', '.join(columns)});\n"
        on_columns = Query(f"select {filled(form, names)} as x, * from t")

        def table(rows):
            values = ", ".join(f"({', '.join(row)})" for row in rows)
            return f"{create}insert into t values {values};\n"

        if good := [case for case in cases if not case[2].failed and within_38_digits(case[2])]:
            rows, queries, answers = zip(*good, strict=True)
            setup = table(rows)
            self.check("", queries, answers)
            self.check(setup, [on_columns], self.ask(setup, [on_columns]))
        one_of_each = {case[2].state: case for case in cases if case[2].failed}
        for row, query, answer in one_of_each.values():
            self.check_failure("", query.text, answer)
            self.check_failure(table([row]), on_columns.text, answer)


def as_test(forms):
    def test(self):
        for form in forms:
            with self.subTest(form):
                self.compare(form)

    return test


for topic, forms in FORMS.items():
    setattr(Expressions, f"test_{topic}", as_test(forms))
