"""Seeded tables, and join queries on them that have one right answer.

The answer is the same whether the tables are typed or text files: nothing is divided, and every
decimal has two places.
"""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

from model import spell
from oracle import Query

INT, DECIMAL, TEXT, DATE = "int", "numeric(12,2)", "text", "date"
KEYS = ("k", "j")
TYPES = {"k": INT, "j": INT, "n": INT, "d": DECIMAL, "s": TEXT, "day": DATE}
TABLES = {"t0": "k j s n", "t1": "k s d", "t2": "j k day n", "t3": "j d day s"}
VALUES = {
    INT: ["0", "1", "1", "2", "2", "3", "10", "-1"],
    DECIMAL: ["0.00", "1.00", "1.50", "2.00", "10.00", "-0.25"],
    TEXT: ["a", "a", "b", "B", "ab", "a,b", "é", "a text of more than sixteen bytes"],
    DATE: ["1999-12-31", "2000-01-01", "2024-02-29"],
}


def literal(kind, value):
    if value is None:
        return f"null::{kind}"
    return {TEXT: f"'{value}'", DATE: f"date '{value}'"}.get(kind, value)


class Table(NamedTuple):
    """Its first column is never NULL, as a line of bare commas would be no row."""

    name: str
    types: dict[str, str]
    rows: list[list[str | None]]

    def sql(self):
        columns = ", ".join(f"{name} {kind}" for name, kind in self.types.items())
        script = f"create table {self.name}({columns});\n"
        rows = [", ".join("null" if v is None else f"'{v}'" for v in row) for row in self.rows]
        for start in range(0, len(rows), 500):
            script += (
                f"insert into {self.name} values ({'), ('.join(rows[start : start + 500])});\n"
            )
        return script

    def indexes(self):
        keys = (key for key in KEYS if key in self.types)
        return "".join(f"create index on {self.name}({k}); analyze {self.name};\n" for k in keys)

    def csv(self):
        lines = [self.types, *([spell(v or "", ",") for v in row] for row in self.rows)]
        return "".join(",".join(line) + "\n" for line in lines)


def random_table(rng, name, large):
    """A large table's keys have about as many values as it has rows, so joins do not grow."""
    count = rng.choice([300, 2000, 4000] if large else [0, 1, 3, 4, 5, 6, 6, 8, 8, 8])
    null_share = rng.choice([0, 0.02] if large else [0, 0.15, 0.3])

    def value(column):
        if rng.random() < null_share:
            return None
        if large and column in KEYS:
            return str(rng.randrange(3000))
        return rng.choice(VALUES[TYPES[column]])

    columns = TABLES[name].split()
    types = {f"{name}_id": INT} | {column: TYPES[column] for column in columns}
    return Table(name, types, [[str(i), *map(value, columns)] for i in range(count)])


class Column(NamedTuple):
    sql: str
    kind: str
    is_key: bool = False


@dataclass
class Source:
    """An item of FROM."""

    sql: str
    qualified: list[Column]
    starred: list[Column]  # what * stands for, by bare names

    def unambiguous(self):
        names = [column.sql for column in self.starred]
        return [column for column in self.starred if names.count(column.sql) == 1]

    def columns(self):
        return self.qualified + self.unambiguous()


def aliased(sql, alias, columns):
    qualified = [column._replace(sql=f"{alias}.{column.sql}") for column in columns]
    return Source(f"{sql} {alias}", qualified, columns)


def beside(sql, left, right):
    return Source(sql, left.qualified + right.qualified, left.starred + right.starred)


class Generator:
    """Makes one query. Large tables are always joined by an equality of keys."""

    def __init__(self, rng, tables, large):
        self.rng, self.large = rng, large
        self.numbers = itertools.count()
        self.relations = {
            table.name: [Column(name, kind, name in KEYS) for name, kind in table.types.items()]
            for table in tables
        }

    def chance(self, share):
        return self.rng.random() < share

    def fresh(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def constant(self, kind):
        return literal(kind, None if self.chance(0.08) else self.rng.choice(VALUES[kind]))

    def column(self, columns, kind):
        fitting = [column.sql for column in columns if column.kind == kind]
        return self.rng.choice(fitting) if fitting else self.constant(kind)

    def key(self, columns):
        keys = [column for column in columns if column.is_key]
        return self.rng.choice(keys or [c for c in columns if c.kind == INT]).sql

    def value(self, columns, kind):
        a, b = self.column(columns, kind), self.column(columns, kind)
        if self.chance(0.65):
            return a
        constant = self.constant(kind)
        forms = [constant, f"coalesce({a}, {constant})", f"coalesce({a}, {b})", f"nullif({a}, {b})"]
        forms += {
            INT: [f"({a} + {b})", f"({a} % 2)", f"length({self.column(columns, TEXT)})"],
            DECIMAL: [f"({a} - {b})", f"({a} * 2)"],
            TEXT: [f"({a} || {b})", f"lower({a})"],
            DATE: [],
        }[kind]
        if self.chance(0.2):
            return f"case when {self.predicate(columns)} then {a} else {constant} end"
        return self.rng.choice(forms)

    def comparison(self, left, right, operators):
        kind = self.rng.choice(left).kind
        other = self.rng.choice([INT, DECIMAL]) if kind == DECIMAL else kind
        return f"{self.value(left, kind)} {self.rng.choice(operators)} {self.value(right, other)}"

    def predicate(self, columns):
        sql, kind, _ = self.rng.choice(columns)
        a, b, maybe_not = self.constant(kind), self.constant(kind), self.rng.choice(["", "not "])
        match self.rng.randrange(12):
            case 0 | 1:
                return f"{sql} is {maybe_not}null"
            case 2:
                return f"{sql} {maybe_not}in ({a}, {b})"
            case 3:
                return f"{sql} {maybe_not}between {a} and {b}"
            case 4:
                return f"coalesce({sql}, {a}) {self.rng.choice(['=', '<>'])} {a}"
            case 5 | 6 | 7:
                return f"({self.predicate(columns)} or {self.predicate(columns)})"
            case 8:
                test = self.rng.choice(["is not true", "is not false", "is null", "= false"])
                return f"(({self.predicate(columns)} and {self.predicate(columns)}) {test})"
        return self.comparison(columns, columns, ["=", "<>", "<", ">=", "is distinct from"])

    def link(self, left, right, hashable=False):
        """A condition between two sets of columns."""
        keys = [self.key(side) + " + 0" * self.chance(0.15) for side in (left, right)]
        equality = " = ".join(keys)
        both = left + right
        if not (hashable or self.large) and self.chance(0.45):
            arms = [f"{equality} and {self.predicate(both)}" for _ in range(2)]
            equality = self.rng.choice(
                [
                    self.comparison(left, right, ["="]),
                    self.comparison(left, right, ["is not distinct from"]),
                    self.comparison(left, right, ["<", "<=", "<>"]),
                    f"coalesce({self.key(left)}, 1) = {self.key(right)}",
                    f"({equality} or {self.predicate(both)})",
                    f"({' or '.join(arms)})",
                    self.rng.choice(["true", "false", self.predicate(both)]),
                ]
            )
        sides = self.rng.choices([left, right, both], k=self.rng.choice([0, 0, 0, 1, 1, 2]))
        conjuncts = [equality, *map(self.predicate, sides)]
        self.rng.shuffle(conjuncts)
        return " and ".join(conjuncts)

    def leaf(self, depth):
        if depth and self.chance(0.3):
            query, columns = self.query(depth - 1, self.rng.randint(1, 2))
            return aliased(f"({query.text})", self.fresh("q"), columns)
        if not self.large and self.chance(0.05):
            rows = ", ".join(f"({self.constant(INT)}, {self.constant(TEXT)})" for _ in range(3))
            columns = [Column("k", INT, True), Column("s", TEXT)]
            source = aliased(f"(values {rows})", self.fresh("v"), columns)
            source.sql += "(k, s)"
            return source
        name = self.rng.choice(list(self.relations))
        return aliased(name, self.fresh("a"), self.relations[name])

    def join_by_name(self, left, kind, right):
        """USING or NATURAL, or None if the sides' names allow neither."""
        shared = [column for column in left.unambiguous() if column in right.unambiguous()]
        keys = [column for column in shared if column.is_key]
        if not keys:
            return None
        names = {c.sql for c in left.starred} & {c.sql for c in right.starred}
        if len(names) == len(shared) and self.chance(0.3):
            source = beside(f"{left.sql} natural {kind} {right.sql}", left, right)
        else:
            shared = list(dict.fromkeys([self.rng.choice(keys), self.rng.choice(keys + shared)]))
            using = ", ".join(column.sql for column in shared)
            source = beside(f"{left.sql} {kind} {right.sql} using ({using})", left, right)
        source.starred = shared + [column for column in source.starred if column not in shared]
        return source

    def source(self, depth, count):
        if count == 1:
            return self.leaf(depth)
        split = self.rng.randrange(1, count)
        left, right = self.source(depth, split), self.source(depth, count - split)
        if split > 1 and self.chance(0.5):
            left.sql = f"({left.sql})"
        if count - split > 1:
            right.sql = f"({right.sql})"
        if not self.large and self.chance(0.06):
            return beside(f"{left.sql} cross join {right.sql}", left, right)
        kind = self.rng.choice(["join", "left join", "left join", "right join", "full join"])
        if self.chance(0.3) and (source := self.join_by_name(left, kind, right)):
            return source
        visible = beside("", left, right).columns()
        sides = ([c for c in side.columns() if c in visible] for side in (left, right))
        on = self.link(*sides, hashable=kind == "full join")  # PostgreSQL can do no other
        return beside(f"{left.sql} {kind} {right.sql} on {on}", left, right)

    def membership(self, depth, outer):
        """[NOT] EXISTS or [NOT] IN."""
        inner = self.leaf(0) if self.large else self.source(depth, self.rng.choice([1, 1, 2]))
        conjuncts = self.filters(depth, inner)
        if self.chance(0.65):
            conjuncts.append(self.link(outer, inner.columns()))
        rest = f"from {inner.sql}{self.where(conjuncts)}"
        maybe_not = self.rng.choice(["", "not "])
        if self.chance(0.5):
            return f"{maybe_not}exists (select {self.rng.choice('1*')} {rest})"
        kind = self.rng.choice(inner.qualified).kind
        wanted = self.value(inner.columns(), kind)
        return f"{self.value(outer, kind)} {maybe_not}in (select {wanted} {rest})"

    def scalar(self):
        inner = self.leaf(0)
        function = self.rng.choice(["min", "max", "count"])
        rest = f"from {inner.sql}{self.where(self.filters(0, inner))}"
        return f"(select {function}({self.key(inner.qualified)}) {rest})"

    def filters(self, depth, source):
        conjuncts = [self.predicate(source.columns())] if self.chance(0.35) else []
        while depth and self.chance(0.25):
            conjuncts.append(self.membership(depth - 1, source.qualified))
        if depth and self.chance(0.06):
            conjuncts.append(f"{self.key(source.qualified)} <= {self.scalar()}")
        return conjuncts

    def where(self, conjuncts):
        self.rng.shuffle(conjuncts)
        return f" where {' and '.join(conjuncts)}" if conjuncts else ""

    def aggregate(self, columns, kind):
        functions = {INT: ["count", "sum"], DECIMAL: ["sum", "avg"]}.get(kind, [])
        function = self.rng.choice(["min", "max", *functions, *functions])
        if function == "count" and self.chance(0.5):
            return "count(*)"
        operand = self.column(
            columns, self.rng.choice(columns).kind if function == "count" else kind
        )
        call = f"{function}({self.rng.choice(['', '', 'distinct '])}{operand})"
        return f"round({call}, 2)" if function == "avg" else call

    def select(self, depth, count, outputs):
        """One SELECT with the columns `outputs`, of which the first is a key."""
        commas = self.rng.randrange(count) if self.chance(0.25) else 0
        source, conjuncts = self.source(depth, count - commas), []
        for _ in range(commas):
            other = self.leaf(depth)
            conjuncts.append(self.link(source.qualified, other.qualified))
            source = beside(f"{source.sql}, {other.sql}", source, other)
        rest = f"from {source.sql}{self.where(conjuncts + self.filters(depth, source))}"
        columns = source.columns()
        items = [self.key(columns)]
        if self.chance(0.25):
            groups = [Column(items[0], INT), *self.rng.sample(columns, self.rng.randint(0, 1))]
            if self.chance(0.2):
                items = [f"max({items[0]})"]
            else:
                rest += f" group by {', '.join(group.sql for group in groups)}"
            items += [self.aggregate(columns, output.kind) for output in outputs[1:]]
            if self.chance(0.3):
                rest += f" having {self.aggregate(columns, INT)} {self.rng.choice('<>')} 2"
        else:
            items += [self.value(columns, output.kind) for output in outputs[1:]]
            if depth and outputs[-1].kind == INT and self.chance(0.1):
                items[-1] = self.scalar()
        named = ", ".join(f"{item} as {c.sql}" for item, c in zip(items, outputs, strict=True))
        return f"select {'distinct ' * self.chance(0.15)}{named} {rest}"

    def order(self, count):
        ways = ["", "", " desc", " nulls first", " desc nulls last"]
        places = self.rng.sample(range(1, count + 1), count)
        text = " order by " + ", ".join(f"{place}{self.rng.choice(ways)}" for place in places)
        if self.chance(0.5):
            text += f" limit {self.rng.choice([0, 1, 3, 5, 5, 20]) * (150 if self.large else 1)}"
        return text + (f" offset {self.rng.randint(0, 3)}" if self.chance(0.25) else "")

    def query(self, depth, count):
        """A query over `count` items of FROM, and its columns."""
        outputs = [Column(self.rng.choice(KEYS), INT, True)]
        for kind in self.rng.choices(
            [INT, INT, INT, TEXT, DECIMAL, DATE], k=self.rng.randint(1, 4)
        ):
            outputs.append(Column(self.fresh("c"), kind))
        text = self.select(depth, count, outputs)
        while self.chance(0.13):
            operator = self.rng.choice(["union", "union all"])
            text += f" {operator} {self.select(0, self.rng.randint(1, 2), outputs)}"
        if ordered := self.chance(0.25):
            text += self.order(len(outputs))
        return Query(text, ordered), outputs

    def statement(self):
        prefix = ""
        if self.chance(0.15):
            query, self.relations["w"] = self.query(1, self.rng.randint(1, 2))
            self.relations.pop(self.rng.choice(list(TABLES)))  # so that w is likelier to be used
            prefix = f"with w as ({query.text}) "
        count = self.rng.choice([1, 2, 2, 3, 3, 3, 4] if self.large else [1, 2, 2, 3, 3, 4, 4, 5])
        if self.chance(0.3):
            source = self.source(1, count)
            return Query(f"{prefix}select * from {source.sql}{self.where(self.filters(2, source))}")
        query, _ = self.query(self.rng.choice([0, 1, 1, 2]), count)
        return query._replace(text=prefix + query.text)

    def long_chain(self, count):
        """Joins on the tables' first columns, which are unique, so that results stay small."""
        text, ids, columns = "", [], []
        for name in self.rng.choices(list(self.relations), k=count):
            source = aliased(name, self.fresh("a"), self.relations[name])
            own = source.qualified
            if ids:
                kind = self.rng.choices(["", "left", "right", "full"], [4, 8, 1, 1])[0]
                on = [f"{self.rng.choice(ids)} = {own[0].sql}"]
                on += [self.predicate(columns[-10:] + own)] * self.chance(0.15)
                source.sql = f" {kind} join {source.sql} on {' and '.join(on)}"
            text, columns = text + source.sql, columns + own
            ids.append(own[0].sql)
        where = self.where([self.predicate(columns)] * self.chance(0.4))
        return Query(f"select {', '.join(ids)} from {text}{where}")
