"""Seeded inputs: small and awkward ones for the reader, large and plain ones for spilling."""

import random

from model import Condition, Join, Table, bare, quoted

DELIMITERS = ",;\t|"
SHORT_KEYS = ["1", "2", "7", "07", "7.0", "-7", "a", "A", "ab", "é", "NA", "1234567", "12345678"]
LONG_KEYS = ["123456789", "12345678a", "k" * 16, "k" * 17, "k" * 70 + "1", "k" * 70 + "2"]
AWKWARD_KEYS = ["", "", " a", "a ", "a b", "a,b", "a;b", "a\tb", 'a"b', '"a"', "a\nb", "a\r\nb"]
PLAIN_PIECES = ["x", "yz", "0.50", "日本", "a b", "w" * 29, "w" * 67]
AWKWARD_PIECES = ['"', '""', '","', '"\n', "\n", "\r", "\r\n", "\n\n", " x ", "\udcff", *DELIMITERS]

LEFT_CONDITIONS = [
    Condition("l.m > 2", lambda m, n: m is not None and m > 2),
    Condition("l.m is null or l.m % 2 = 0", lambda m, n: m is None or m % 2 == 0),
    Condition("1 = 2", lambda m, n: False),
]
LESS = Condition("l.m < r.n", lambda m, n: None not in (m, n) and m < n)
CONDITIONS = [
    *LEFT_CONDITIONS,
    LESS,
    Condition("l.m = r.n", lambda m, n: m is not None and m == n),
    Condition("l.m + r.n = 9 or r.n = 1", lambda m, n: n == 1 or None not in (m, n) and m + n == 9),
    Condition("l.m is distinct from r.n", lambda m, n: m != n),
    Condition("r.n is null", lambda m, n: n is None),
    Condition(
        "coalesce(r.n, 0) < 5 and l.m <> 3", lambda m, n: (n or 0) < 5 and m not in (None, 3)
    ),
]


def spelled(rng, value, delimiter, tidy):
    """One of the ways to write `value` in a file; well formed if `tidy`."""
    must_quote = (
        any(c in value for c in (delimiter, "\r", "\n"))
        or value.lstrip(" \t").startswith('"')
        or value != value.strip("\t")
        or (tidy and '"' in value)
    )
    if must_quote or rng.random() < 0.15:
        if tidy or rng.random() < 0.9:
            return quoted(value)
        return quoted(value, *rng.choice([(" ", ""), ("", " "), ("  ", " ")]))
    return bare(value)


def awkward_table(rng, key_names, other_names, keys, count, delimiter):
    names = [*key_names, *other_names]
    rng.shuffle(names)
    pieces = PLAIN_PIECES + rng.choice([[], AWKWARD_PIECES, AWKWARD_PIECES])
    tidy = rng.random() < 0.5
    rows = []
    for _ in range(count):
        values = dict(zip(key_names, rng.choice(keys), strict=True))
        values |= {name: "".join(rng.choices(pieces, k=rng.randrange(4))) for name in other_names}
        row = [spelled(rng, values[name], delimiter, tidy) for name in names]
        if any(field.raw for field in row):  # bare delimiters are no row
            rows.append(row)
    return Table(names, rows, delimiter)


def awkward_join(rng, kind, sizes):
    """A join on one to three columns, whose sides share some of their keys."""
    on = [(f"k{i}", rng.choice([f"k{i}", f"k{i}", f"j{i}"])) for i in range(rng.randint(1, 3))]
    numbers = [str(n) for n in range(1 + max(sizes))]
    parts = rng.choice([SHORT_KEYS, LONG_KEYS, SHORT_KEYS + LONG_KEYS + AWKWARD_KEYS, numbers])
    parts = parts + rng.choice([[], [""]])
    keys = [rng.choices(parts, k=len(on)) for _ in range(rng.randint(3, 3 + max(sizes)))]
    delimiters = rng.choice([",,", 2 * rng.choice(DELIMITERS), rng.choices(DELIMITERS, k=2)])

    def side(i, others, own_keys):
        others = rng.sample(others, rng.randint(1, len(others)))
        return awkward_table(rng, [p[i] for p in on], others, own_keys, sizes[i], delimiters[i])

    third = len(keys) // 3
    left = side(0, ["a", "b", "c", "v"], keys[third:])
    right = side(1, ["x", "y", "z", "v"], keys[:-third])
    if kind == "cross":
        return Join(left, right, kind, [])
    return Join(left, right, kind, on, nulls_equal=rng.random() < 0.3)


def with_digits(seed, left, right):
    """The tables with the columns that conditions are about."""
    rng = random.Random(seed)
    digits = [bare(digit) for digit in ["", *"0123456789"]]
    return [
        Table([*t.names, name], [[*row, rng.choice(digits)] for row in t.rows], t.delimiter)
        for t, name in ((left, "m"), (right, "n"))
    ]


def add_conditions(rng, join):
    """Gives `join` a --when, a --where or both. A small one may lose its keys."""
    join.left, join.right = with_digits(rng.random(), join.left, join.right)
    if join.on and rng.random() < 0.8:
        join.when = rng.choice(CONDITIONS)
        if len(join.left.rows) * len(join.right.rows) < 1000 and rng.random() < 0.3:
            join.on, join.nulls_equal = [], False
    if not join.when or rng.random() < 0.3:
        join.where = rng.choice(LEFT_CONDITIONS if join.kind in ("semi", "anti") else CONDITIONS)


def awkward_text(rng, table):
    """The table as a file, with any line ends, and perhaps a byte-order mark and blank rows."""
    ends = rng.choice([["\n"], ["\n"], ["\r\n"], ["\r"], ["\n", "\r\n", "\r"]])
    blank_share = rng.choice([0, 0, 0.2])
    blanks = ["", "  ", table.delimiter, table.delimiter * (len(table.names) - 1)]
    lines = [table.delimiter.join(rng.choice([n, n, f'"{n}"', f" {n} "]) for n in table.names)]
    for row in table.rows:
        while rng.random() < blank_share:
            lines.append(rng.choice(blanks))
        lines.append(table.delimiter.join(field.raw for field in row))
    text = rng.choice(["", "", "\ufeff"]) + "".join(line + rng.choice(ends) for line in lines)
    return text.rstrip("\r\n") if rng.random() < 0.3 else text


def numbered_table(name, keys, width=0):
    """The text of columns k and `name`, which numbers the rows in at least `width` digits."""
    return f"k,{name}\n" + "".join(f"{key},{i:0{width}}\n" for i, key in enumerate(keys))


def plain_table(name, keys, width=12):
    """Columns k and `name`, a row for each key. The cells differ, and a few span two lines."""
    rows = []
    for i, key in enumerate(keys):
        cell = f"{name}{i}".ljust(width, ".")
        rows.append([bare(key), quoted(cell + '\n"') if i % 50 == 7 else bare(cell)])
    return Table(["k", name], rows)


def uniform_keys(seed, count, distinct):
    """Keys drawn from `distinct` values, short and long, with one in a hundred NULL."""
    numbers = random.Random(seed).choices(range(distinct), k=count)
    return ["" if n % 100 == 99 else f"key-{n:09}" if n % 3 else str(n) for n in numbers]


def with_hot_key(seed, keys, count):
    keys = keys + ["hot"] * count
    random.Random(seed).shuffle(keys)
    return keys


def uniform_tables(left_count, right_count):
    distinct = max(left_count, right_count)
    left = plain_table("a", uniform_keys(1, left_count, distinct))
    return left, plain_table("b", uniform_keys(2, right_count, distinct))
