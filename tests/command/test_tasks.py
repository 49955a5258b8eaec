"""The tasks of tenon.cluster, run by the command so that sanitizers and other builds see them."""

import json
import random

from harness import CommandTest

JOIN = "join l.csv r.csv --on k --full"


def spelled(path):
    return str(path).encode().hex()


class Tasks(CommandTest):
    def task(self, orders, options=""):
        return json.loads(self.succeed(f"{JOIN} --memory 16M {options} --task '{orders}'").out)

    def rows(self, name):
        return sorted(self.read(name).splitlines())

    def test_surveys_follow_quotes_under_both_suppositions(self):
        self.write_inputs('k,v\n1,"a\r\n2,b\r"\r3,5" c\n4,""\n', "k\n")
        stretches = [f"stretch {spelled('l.csv')} 44 4 {a} {b}" for a, b in [(4, 9), (9, 28)]]
        self.assertEqual(
            self.task(f"survey {' '.join(stretches)}")["stretches"],
            [[4, 1, [1, 0], 10, 1, 0], [10, 4, [0, 0], 16, 2, 0]],
        )

    def test_scattered_joined_and_gathered_rows_are_those_of_one_join(self):
        rng = random.Random(1)

        def rows(count, keys):
            cells = ["", '"a,b"', "x" * 300]
            return [f"{rng.choice(keys)},{rng.choice(cells)}\n" for _ in range(count)]

        left = [*rows(9000, ["", *["7"] * 300, *range(900)]), f"1,{'y' * 400_000}\n"]
        right = ["7,hot\n", *rows(800, ["", *range(500, 1400)])]
        self.write_inputs("k,v\n" + "".join(left), "k,w\n" + "".join(right))
        halves = [len("".join(left[:n])) + 4 for n in (0, 4000, len(left))]
        (hot, _), *_ = sorted(
            self.task(f"sample slice 0 9 {halves[2]} 1 route 5 3 0")["keys"], key=lambda k: -k[1]
        )
        for folder in "0", "1", "all":
            (self.folder / folder).mkdir()

        def scatter(side, number, rest=""):
            target = spelled(f"{side}/{number}")
            orders = f"scatter side {side} {rest} to {target} route 5 3 {number} hot {hot}"
            return [count for count, _ in self.task(orders)["buckets"]]

        sent = [scatter(0, i, f"slice 0 {halves[i]} {halves[i + 1]} 2") for i in (0, 1)]
        lefts, rights = [*map(sum, zip(*sent, strict=True))], scatter(1, 0)
        self.assertEqual((lefts[3], rights[3]), (sum(row[:2] == "7," for row in left), 1))
        total = 0
        for i in range(3):
            share = f"piece 3 {lefts[3] * i // 3} {lefts[3] * (i + 1) // 3}"
            total += self.task(
                f"join from {spelled(0)} 2 999999 piece {i} 0 {lefts[i]} {share} "
                f"side 1 from {spelled(1)} 1 0 piece {i} 0 {rights[i]} piece 3 0 1 "
                f"to {spelled(f'all/{i}')}"
            )["rows"]
        self.task(f"gather from {spelled('all')} 3 0 piece 0 0 {total}", "-o gathered.csv")
        self.succeed(f"{JOIN} -o expected.csv")
        self.assertEqual(self.rows("gathered.csv"), self.rows("expected.csv"))

    def test_wrong_orders_are_refused(self):
        self.write_inputs("k\n1\n", "k\n1\n")
        for orders, status in [
            ("dance", 2),
            ("scatter", 2),
            ("join slice 0", 2),
            ("join slice 3 2 4 1", 1),
            ("join slice 0 2 99 1", 1),
            (f"join from {spelled('.')} 0 0 piece 0 0 5", 1),
        ]:
            with self.subTest(orders):
                self.assert_refused(self.tenon(f"{JOIN} --task '{orders}'"), status)
