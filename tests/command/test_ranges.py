"""Range and as-of joins against a model.

The columns a and b hold points on a line, which are spelled as numbers, dates or text.
TENON_SEEDS=N tries N times as many random joins. A failure names its seed and shows the inputs.
"""

import bisect
import operator
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from typing import NamedTuple

from harness import SEEDS, CommandTest, showing_inputs
from model import KEYED_KINDS, Condition, Join, Table, bare, in_any_order

ALGORITHMS = ("hash", "grace", "merge", "index", "block-nested-loop", "nested-loop")


class Scale(NamedTuple):
    spell: Callable[[random.Random, int], str]
    two_steps: str | None  # in SQL, if points can be added to


def timestamp(rng, point):
    moment = datetime(2024, 2, 28, tzinfo=UTC) + timedelta(hours=point)
    return moment.astimezone(timezone(timedelta(hours=rng.choice([0, 2, -5])))).isoformat(" ")


SCALES = [
    Scale(lambda rng, point: str(point), "2"),
    Scale(lambda rng, point: format(point / 4, rng.choice(["g", ".2f", ".3f"])), "0.5"),
    Scale(lambda rng, point: str(2**62 + point), "2"),  # doubles cannot tell these apart
    Scale(lambda rng, point: str(-(10**17) + 50 * point), "100"),
    Scale(lambda rng, point: str(10**24 + point), "2"),
    Scale(lambda rng, point: str(date(1970, 1, 1) + timedelta(point)), "2"),
    Scale(timestamp, None),
    Scale(lambda rng, point: f"a long common prefix {point + 5000}", None),
]


class Span(NamedTuple):
    a: int | None
    b: int | None


def ascend(*points):
    return None not in points and list(points) == sorted(points)


def less(x, y):
    return x is not None and y is not None and x < y


def near(x, y, distance):
    return x is not None and y is not None and abs(x - y) <= distance


# Of a left span x and a right span y. {w} is two steps.
NARROW = [
    Condition("l.a between r.a and r.b", lambda x, y: ascend(y.a, x.a, y.b)),
    Condition("r.a between l.a and l.b", lambda x, y: ascend(x.a, y.a, x.b)),
    Condition("l.a >= r.a and l.a < r.b", lambda x, y: ascend(y.a, x.a) and less(x.a, y.b)),
    Condition("l.a <= r.b and r.a <= l.b", lambda x, y: ascend(x.a, y.b) and ascend(y.a, x.b)),
    Condition("r.b > l.a and l.b > r.a", lambda x, y: less(x.a, y.b) and less(y.a, x.b)),
    Condition("l.a between r.a - {w} and r.a + {w}", lambda x, y: near(x.a, y.a, 2)),
    Condition("l.a - {w} < r.a and r.a < l.a + {w}", lambda x, y: near(x.a, y.a, 1)),
    Condition(
        "l.a between r.a and r.b and l.b <> r.b",
        lambda x, y: ascend(y.a, x.a, y.b) and x.b not in (None, y.b),
    ),
    Condition("abs(l.a - r.a) < {w}", lambda x, y: near(x.a, y.a, 1)),
    Condition("r.b - l.a between 0 and {w}", lambda x, y: ascend(x.a, y.b) and near(x.a, y.b, 2)),
    Condition(
        "l.a >= r.a and (r.b is null or l.a < r.b)",
        lambda x, y: ascend(y.a, x.a) and (y.b is None or less(x.a, y.b)),
    ),
    Condition(
        "l.b is not null and l.a between r.a and r.b and r.a < r.b",
        lambda x, y: x.b is not None and ascend(y.a, x.a, y.b) and y.a < y.b,
    ),
    Condition("l.a > r.a and l.a <= r.b", lambda x, y: less(y.a, x.a) and ascend(x.a, y.b)),
    Condition(
        "l.b >= r.a and l.a < r.b and l.a between r.a and r.b",
        lambda x, y: ascend(y.a, x.b) and less(x.a, y.b) and ascend(y.a, x.a),
    ),
]
WIDE = [
    Condition("l.a < r.a", lambda x, y: less(x.a, y.a)),
    Condition("l.a >= r.b", lambda x, y: ascend(y.b, x.a)),
    Condition("l.a <= r.a and l.b < r.b", lambda x, y: ascend(x.a, y.a) and less(x.b, y.b)),
    Condition("l.a > r.a and r.b > l.b", lambda x, y: less(y.a, x.a) and less(x.b, y.b)),
    Condition("l.a not between r.a and r.b", lambda x, y: less(x.a, y.a) or less(y.b, x.a)),
    Condition("l.a < r.b or r.b is null", lambda x, y: less(x.a, y.b) or y.b is None),
    Condition("l.a < r.b or l.a is null", lambda x, y: less(x.a, y.b) or x.a is None),
]


@dataclass
class SpanJoin(Join):
    spans: list[list[Span]] = field(default_factory=list)  # by side and row

    def test(self, condition):
        left, right = self.spans
        return lambda i, r: condition.holds(left[i], right[r])


@dataclass
class AsOfJoin(SpanJoin):
    since: str = "a"  # the right's column; the left's is a

    def options(self):
        return f"{super().options()} --asof {'a' if self.since == 'a' else 'a=b'}"

    def pairs(self):
        left, right = self.spans
        since = [getattr(span, self.since) for span in right]
        keyed = SpanJoin(self.left, self.right, "inner", self.on, self.nulls_equal, self.when)
        keyed.spans = self.spans
        latest = {}
        for i, r in keyed.pairs():
            if ascend(since[r], left[i].a) and since[r] >= since[latest.get(i, r)]:
                latest[i] = r
        rows = range(len(left))
        if self.kind in ("semi", "anti"):
            return [(i, None) for i in rows if (i in latest) == (self.kind == "semi")]
        pairs = [(i, latest.get(i)) for i in rows if i in latest or self.kind in ("left", "full")]
        if self.kind in ("right", "full"):
            pairs += [(None, r) for r in sorted(set(range(len(right))) - set(latest.values()))]
        return pairs


def random_spans(rng, count, reach):
    """Most are short. A few are very long, end before they start, or lack an end."""
    spans = []
    for _ in range(count):
        a = rng.randint(-reach, reach)
        b = a + rng.choices([rng.randrange(5), -2, reach], [30, 2, 1])[0]
        spans.append(Span(*(None if spans and rng.random() < 0.07 else point for point in (a, b))))
    if rng.random() < 0.2:
        spans.sort(key=lambda span: (span.a is None, span.a))
    return spans


def span_table(rng, spans, scale, keys, width):
    rows = []
    for i, span in enumerate(spans):
        points = ["" if point is None else scale.spell(rng, point) for point in span]
        cells = [f"row{i}".ljust(width, "."), rng.choice(keys), rng.choice("xy"), *points]
        rows.append(list(map(bare, cells)))
    return Table(["row", "k", "j", "a", "b"], rows)


def random_join(rng, make, kind, sizes, conditions, width=0):
    scale = rng.choice(SCALES)
    when = rng.choice([c for c in conditions if scale.two_steps or not c or "{w}" not in c.sql])
    when = when and when._replace(sql=when.sql.format(w=scale.two_steps))
    on = rng.choice([[], [], [("k", "k")], [("k", "k"), ("j", "j")]])
    spans = [random_spans(rng, size, 3 + max(sizes) // 3) for size in sizes]
    left, right = (span_table(rng, s, scale, ["p", "p", "pq", "q", ""], width) for s in spans)
    return make(left, right, kind, on, bool(on) and rng.random() < 0.3, when, spans=spans)


class SpanTest(CommandTest):
    def check(self, seed, rng, join, variants):
        texts = join.left.text(), join.right.text()
        expected = join.output()
        for variant in variants:
            sources = rng.choice([("file", "file")] * 3 + [("stdin", "file"), ("file", "stdin")])
            options = [join.options(), variant, f"--threads {rng.randint(1, 4)}"]
            with showing_inputs(seed, texts):
                self.assert_output(self.join_from(sources, texts, options), expected)


class Ranges(SpanTest):
    def test_small_inputs(self):
        for seed in range(240 * SEEDS):
            rng = random.Random(seed)
            kind, sizes = KEYED_KINDS[seed % 6], rng.choices([0, 1, 5, 12, 30, 30], k=2)
            join = random_join(rng, SpanJoin, kind, sizes, NARROW + WIDE)
            other = rng.choice(["auto", "index", "block-nested-loop", "nested-loop"])
            self.check(seed, rng, join, ["--algorithm merge", f"--algorithm {other}"])

    def test_inputs_larger_than_the_working_memory(self):
        for seed in range(12 * SEEDS):
            rng = random.Random(seed)
            sizes = rng.choice([(2000, 30), (30, 2000), (300, 300)])
            join = random_join(rng, SpanJoin, KEYED_KINDS[seed % 6], sizes, NARROW, width=300)
            self.check(seed, rng, join, ["--algorithm merge", "--algorithm merge --work-mem 64K"])

    def test_more_intervals_open_at_once_than_the_memory_holds(self):
        rng = random.Random(1)
        points = [Span(n, n) for n in (900, -2000, 0, 5)]
        nested = [Span(-n, n) for n in rng.sample(range(1000), 1000)]
        for spans, when in (([points, nested], NARROW[0]), ([nested, points], NARROW[1])):
            left, right = (span_table(rng, side, SCALES[0], ["p"], 150) for side in spans)
            for kind in KEYED_KINDS:
                join = SpanJoin(left, right, kind, [], when=when, spans=spans)
                self.check(1, rng, join, ["--algorithm merge --work-mem 64K"])

    def test_numbers_of_every_size_and_sign_are_in_order(self):
        rng = random.Random(1)
        for seed in range(4 * SEEDS):
            numbers = ["0", "0.00", "inf", "-inf"]
            for _ in range(40):
                digits = str(rng.randrange(10 ** rng.randint(1, 37)))
                scale, sign = rng.choice([0, 0, 3, 20, 90]), rng.choice(["", "-"])
                numbers += [
                    f"{sign}{digits}e-{scale}",
                    f"{sign}{digits}{rng.choice('01')}e-{scale + 1}",
                ]
            self.write_inputs(*(name + "".join(f"\n{n}" for n in numbers) for name in "ab"))
            for name, holds in OPERATORS.items():
                pairs = (
                    f"{a},{b}\n" for a in numbers for b in numbers if holds(Decimal(a), Decimal(b))
                )
                with self.subTest(seed=seed):
                    run = self.succeed(
                        f"join l.csv r.csv --when 'l.a {name} r.b' --algorithm merge"
                    )
                    self.assert_output(run, "a,b\n" + "".join(pairs))

    def test_one_key_with_many_rows_and_one_row_with_many_matches(self):
        rng = random.Random(1)
        spans = [[Span(n, n + 3) for n in (-7, 40_000, 900, 0)], []]
        spans[0].append(Span(-(10**6), 10**6))
        spans[1] = [Span(n, n + 9) for n in rng.choices(range(-100, 50_000), k=40_000)]
        for scale in (SCALES[0], SCALES[4]):
            left, right = (span_table(rng, side, scale, ["p"], 0) for side in spans)
            join = SpanJoin(left, right, "left", [], when=NARROW[4], spans=spans)
            self.check(1, rng, join, [f"--algorithm merge --work-mem {m}M" for m in (7, 9, 64)])

    def test_a_large_band_is_merged_unasked(self):
        count = 30_000
        points = [n * 7919 % count * 10 for n in range(count)]
        self.write_inputs(*(name + "".join(f"\n{p}" for p in points) for name in "ab"))
        args = "join l.csv r.csv --when 'l.a between r.b - 10 and r.b + 10'"
        self.assertRegex(self.succeed(f"{args} --explain").out, r"(?s)\AMerge Join.*Range Cond: ")
        place = {point: i for i, point in enumerate(points)}
        pairs = (
            (a, b)
            for a in points
            for b in sorted(place.keys() & {a - 10, a, a + 10}, key=place.get)
        )
        self.assert_output(self.succeed(args), "a,b\n" + "".join(f"{a},{b}\n" for a, b in pairs))


class ManyCandidates(CommandTest):
    def rows(self, seed, count):
        rng = random.Random(seed)
        points = (rng.randrange(5000) for _ in range(count))
        lines = (f"{a},{a + rng.randrange(600)},{rng.randrange(300)}\n" for a in points)
        return "a,b,n\n" + "".join(lines)

    def test_the_first_match_is_that_of_a_nested_loop(self):
        ranges = ["l.a >= r.a", "l.a < r.a", "l.a between r.a and r.b", "l.a - r.a between 0 and 9"]
        for seed, count in enumerate([3000, 40_000]):  # the larger is sorted in pieces
            self.write_inputs(self.rows(9, 120), self.rows(seed, count))
            for bounds in ranges:
                for rest in ("true", "l.n <> r.n", "(l.n + r.n) % 290 = 0", "l.n + r.n < 0"):
                    join = f"join l.csv r.csv --first --full --when '{bounds} and {rest}'"
                    expected = self.succeed(f"{join} --algorithm nested-loop").out
                    run = self.succeed(f"{join} --algorithm merge --threads 3")
                    self.assert_output(run, expected)


class AsOf(SpanTest):
    def random_join(self, rng, seed, sizes, width=0):
        conditions = [None] * len(WIDE) + WIDE + NARROW
        join = random_join(rng, AsOfJoin, KEYED_KINDS[seed % 6], sizes, conditions, width)
        join.since = rng.choice("ab")
        return join

    def test_small_inputs(self):
        for seed in range(200 * SEEDS):
            rng = random.Random(seed)
            join = self.random_join(rng, seed, rng.choices([0, 1, 5, 12, 30, 30], k=2))
            self.check(seed, rng, join, [rng.choice(["", "--algorithm merge"])])

    def test_the_last_of_equals_is_taken_when_order_is_given_up(self):
        self.write_inputs("t\n9\n", "t,n\n" + "".join(f"5,{n}\n" for n in range(50_000)))
        args = "join l.csv r.csv --asof t --unordered --threads 4 --chunk-size 4096"
        self.assert_output(self.succeed(args), "t,t_right,n\n9,5,49999\n")

    def test_inputs_larger_than_the_working_memory(self):
        for seed in range(12 * SEEDS):
            rng = random.Random(seed)
            join = self.random_join(
                rng, seed, rng.choice([(2000, 30), (30, 2000), (300, 300)]), 300
            )
            self.check(seed, rng, join, ["", "--work-mem 64K"])

    def test_a_spilled_search_of_intervals_takes_the_nearest(self):
        rng = random.Random(1)
        spans = [[Span(n, n) for n in range(400)], [Span(n, n + 9) for n in range(400)]]
        left, right = (span_table(rng, side, SCALES[0], ["p"], 300) for side in spans)
        when = Condition("l.a <= r.b", lambda x, y: x.a <= y.b)
        join = AsOfJoin(left, right, "inner", [], when=when, spans=spans)
        self.check(1, rng, join, ["--work-mem 64K"])

    def test_rows_in_order_of_time_stream_past_spilled_ones_until_the_order_breaks(self):
        rng = random.Random(1)
        quotes = [(rng.randrange(9), t) for t in range(0, 60_000, 3)]
        trades = [(rng.randrange(10), t + rng.randrange(4)) for t in range(0, 60_000, 2)]
        since = [[t for key, t in quotes if key == k] for k in range(10)]

        def text(rows):
            return "k,t\n" + "".join(f"{k},{t}\n" for k, t in rows)

        def line(k, t):
            place = bisect.bisect(since[k], t)
            return f"{k},{t},{since[k][place - 1] if place else ''}\n"

        self.write("r.csv", text(quotes))
        args = "join - r.csv --on k --asof t --left --work-mem 512K --chunk-size 4096 --analyze"
        for rows in (trades, trades[:9000] + rng.sample(trades[9000:], 21_000)):
            run = self.succeed(f"{args} --threads 2", stdin=text(rows))
            self.assertEqual(run.out, "k,t,t_right\n" + "".join(line(*row) for row in rows))
            self.assertIn("temp read", run.err)
            self.assertEqual("kept as probed" in run.err, rows is trades, run.err)

    def test_more_right_rows_than_the_memory_has_bits_for(self):
        times, count = range(0, 90_000, 7), 30_000
        since = [n * 7919 % count * 3 for n in range(count)]
        self.write_inputs(*("t\n" + "".join(f"{n}\n" for n in side) for side in (times, since)))
        taken = {t // 3 * 3 for t in times}
        pairs = "".join(f"{t},{t // 3 * 3}\n" for t in times)
        expected = f"t,t_right\n{pairs}" + "".join(f",{n}\n" for n in since if n not in taken)
        args = "join l.csv r.csv --asof t --full --work-mem 64K --chunk-size 4096"
        self.assert_output(self.succeed(args), expected)
        unordered = self.succeed(f"{args} --unordered").out
        self.assertEqual(in_any_order(unordered), in_any_order(expected))

    def test_a_cross_join_and_other_algorithms_are_refused(self):
        self.write_inputs("k,t\np,1\n", "k,t\np,1\n")
        for option in ("--cross", *(f"--on k --algorithm {a}" for a in ALGORITHMS if a != "merge")):
            self.assert_refused(self.tenon(f"join l.csv r.csv --asof t {option}"), 2, "--asof")


JUNK = "n/a"
OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS = [
    ["l.a >= r.a", "l.a <= r.b"],
    ["r.a > l.a", "r.a <= l.b"],
    ["l.a < r.b", "r.a < l.b"],
    ["l.a <= r.a", "l.a >= r.a"],
    ["l.b >= r.b", "l.a >= r.a", "l.a < r.b"],
    ["l.a > r.b"],
    ["l.a <= r.b"],
]


def verdict(comparisons, x, y):
    """Whether two spans pass them all; None if that hangs on a cell that is no number."""
    undecided = False
    for comparison in comparisons:
        first, name, second = comparison.split()
        a, b = (getattr(x if column[0] == "l" else y, column[2]) for column in (first, second))
        if JUNK in (a, b):
            undecided |= None not in (a, b)
        if None in (a, b) or (JUNK not in (a, b) and not OPERATORS[name](a, b)):
            return False
    return None if undecided else True


class UnreadableCells(SpanTest):
    def random_join(self, rng, kind, sizes, width):
        """A join, and whether it must fail."""
        comparisons = rng.choice(COMPARISONS)
        spans = [random_spans(rng, size, max(sizes)) for size in sizes]
        for side in rng.choices(spans, k=rng.randint(1, 2)):
            row = rng.randrange(len(side))
            side[row] = side[row]._replace(**{rng.choice("ab"): JUNK})
        keys = [f"k{n}" for n in range(rng.choice([1, 4, min(sizes), 2 * max(sizes)]))]
        left, right = (span_table(rng, side, SCALES[0], keys, width) for side in spans)
        when = Condition(" and ".join(comparisons), lambda x, y: verdict(comparisons, x, y))
        verdicts = [[] for _ in spans[0]]
        for i, r in Join(left, right, "inner", [("k", "k")]).pairs():
            verdicts[i].append(when.holds(spans[0][i], spans[1][r]))
        one_will_do = kind in ("semi", "anti")
        fails = any(None in row and not (one_will_do and True in row) for row in verdicts)
        return SpanJoin(left, right, kind, [("k", "k")], when=when, spans=spans), fails

    def check_outcome(self, seed, sizes, width, variants):
        join, fails = self.random_join(random.Random(seed), KEYED_KINDS[seed % 6], sizes, width)
        texts, expected = (join.left.text(), join.right.text()), join.output()
        self.write_inputs(*texts)
        for variant in variants:
            with showing_inputs(seed, texts):
                run = self.tenon(f"join l.csv r.csv {join.options()} {variant}")
                if fails:
                    self.assert_refused(run, 1, f'"{JUNK}" in column', ".csv:")
                else:
                    self.assertEqual(run.status, 0, run)
                    self.assert_output(run, expected)
        return fails

    def test_every_algorithm_fails_just_where_the_result_hangs_on_one(self):
        variants = [*(f"--algorithm {a}" for a in ALGORITHMS), "--build left", "--build right"]
        outcomes = {self.check_outcome(seed, (20, 20), 0, variants) for seed in range(72 * SEEDS)}
        self.assertEqual(outcomes, {True, False})

    def test_inputs_larger_than_the_working_memory(self):
        variants = [
            f"--algorithm {a} --work-mem 64K" for a in ("hash", "merge", "block-nested-loop")
        ]
        outcomes = {self.check_outcome(s, (250, 250), 300, variants) for s in range(24 * SEEDS)}
        self.assertEqual(outcomes, {True, False})

    def test_the_first_match_spares_later_ones(self):
        filler = "".join(f"q,{n},{'.' * 300}\n" for n in range(400))
        variants = [f"--algorithm {a} --work-mem {m}" for a in ALGORITHMS for m in ("64K", "9M")]
        args = "join l.csv r.csv --on k --when 'l.a <= r.b' --first --select a,b --quiet"
        for variant in variants:
            self.write_inputs("k,a\np,1\n", f"k,b,c\np,5,\np,{JUNK},\np,7,\n{filler}")
            self.assert_output(self.succeed(f"{args} {variant}"), "a,b\n1,5\n")
            self.write("r.csv", f"k,b,c\np,0,\np,{JUNK},\np,7,\n{filler}")
            self.assert_refused(self.tenon(f"{args} {variant}"), 1, "r.csv:3")

    def test_a_null_beside_one_decides(self):
        self.write_inputs("k,a\np,\nq,1\nq,2\n", f"k,b\nq,1\nq,9\nq,9\np,{JUNK}\n")
        for algorithm in ALGORITHMS:
            args = f"join l.csv r.csv --on k --when 'abs(l.a - r.b) < 1' --algorithm {algorithm}"
            self.assert_output(self.succeed(args), "k,a,b\nq,1,1\n")

    def test_a_key_that_cannot_be_computed_always_fails(self):
        self.write_inputs(f"a,b\n1,1\n2,1\n3,1\n{JUNK},9\n", "a,b\n1,5\n")
        for algorithm in ALGORITHMS:
            args = (
                f"join l.csv r.csv --when 'l.a + 0 = r.a + 0 and l.b < r.b' --algorithm {algorithm}"
            )
            self.assert_refused(self.tenon(args), 1, "l.csv:5", JUNK)


class Planning(CommandTest):
    def write_ranges(self, step, count=20_000):
        """Each point is in one interval. A `step` of 1 leaves both files sorted."""
        order = [n * step % count * 10 for n in range(count)]
        self.write_inputs(
            "a\n" + "".join(f"{n + 3}\n" for n in order),
            "floor,lo,hi,roof\n" + "".join(f"0,{n},{n + 9},999999\n" for n in order),
        )
        return count

    def test_the_narrowest_bounds_are_searched_by(self):
        self.write_ranges(7919)
        narrow = r"Range Cond: \(\(l.a >= r.lo\) AND \(l.a <= r.hi\)\)"
        when = "--when 'l.a >= r.floor and l.a <= r.roof and l.a >= r.lo and l.a <= r.hi' --explain"
        self.assertRegex(self.succeed(f"join l.csv r.csv {when}").out, narrow)
        when = "--when 'l.a >= r.floor and l.a between r.lo and r.hi and l.a <= r.roof' --explain"
        piped = self.succeed(f"join - r.csv {when}", stdin=self.read("l.csv"))
        self.assertRegex(piped.out, narrow)

    def test_differences_and_open_ends_give_bounds(self):
        self.write_ranges(7919)
        for when in (
            "abs(l.a - r.lo) < 5",
            "r.lo - l.a between -5 and 0",
            "l.a >= r.lo and (l.a < r.hi or r.hi is null)",
        ):
            plan = self.succeed(f"join l.csv r.csv --when '{when}' --explain").out
            self.assertRegex(plan, r"Range Cond: .* AND ")

    def test_estimates_are_near_the_truth(self):
        for step in (1, 7919):
            count = self.write_ranges(step)
            for when, rows in (
                ("l.a between r.lo and r.hi", count),
                ("l.a between r.lo - 500 and r.hi + 500", 101 * count),
                ("l.a < r.lo", count * count / 2),
            ):
                for args in (
                    f"join l.csv r.csv --when '{when}' --explain",
                    f"sql -t l=l.csv -t r=r.csv 'explain select * from l join r on {when}'",
                ):
                    estimate = int(re.search(r"rows=(\d+)", self.succeed(args).out)[1])
                    self.assertTrue(rows / 4 < estimate < rows * 4, (step, args, estimate, rows))
