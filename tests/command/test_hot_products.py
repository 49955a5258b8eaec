"""A spilled join's hot keys, whose right rows are set aside until the result is in order."""

import random
import re

from harness import CommandTest

JOIN = "join l.csv r.csv --on k"
SET_ASIDE = "are set aside"
# Otherwise it is chance whether the hot key's few left rows stay in memory.
SPILLED_LEFT = "--build left --algorithm grace"


def table(seed, count, hot, cell=lambda rng: rng.choice(["", "x", '"y,z"', "w" * 260])):
    """`hot` says how many further rows each hot key has."""
    rng = random.Random(seed)
    rows = [(f"a{i}", str(rng.randrange(count)), "b") for i in range(count)]
    rows += [(f"h{i}", key, cell(rng)) for key, copies in hot.items() for i in range(copies)]
    rng.shuffle(rows)
    return rows


def text(header, rows):
    return "".join(",".join(row) + "\n" for row in [header.split(","), *rows])


class HotProducts(CommandTest):
    def check(self, left, right, options):
        """Compares with the join in memory. Returns the analyses of the inner joins."""
        self.write_inputs(text("a,k,b", left), text("c,k,d", right))
        analyses = []
        for kind in ("", "--full --fill - --indicator", "--right --select d,k,a,c"):
            expected = self.succeed(f"{JOIN} {kind} --build right").out
            for threads, build in (1, SPILLED_LEFT), (4, "--build right"):
                how = f"{kind} {options} {build} --threads {threads} --analyze --trace -"
                run = self.succeed(f"{JOIN} {how}")
                self.assert_output(run, expected)
                self.assertIn(SET_ASIDE, run.err)
                analyses += [run.err] * (not kind)
        return analyses

    def test_the_product_is_not_sorted(self):
        left, right = table(1, 6000, {"hot": 60}), table(2, 6000, {"hot": 1500})
        for analysis in self.check(left, right, "--work-mem 256K"):
            self.assertLess(int(re.search(r"Sort Method: .*: (\d+)kB", analysis)[1]), 2000)

    def test_short_and_long_keys_and_ones_that_a_side_lacks(self):
        both = ["7", "a key of more than eight bytes", "a key of more than eight bytes too", ""]
        left = table(3, 5000, dict.fromkeys([*both, "left only"], 8) | {"rare": 1})
        right = table(4, 5000, dict.fromkeys([*both, "right only", "rare"], 700))
        self.check(left, right, "--work-mem 128K --chunk-size 3000")

    def test_keys_with_one_hash(self):
        keys = ["z", "z\0", "z\0\0"]
        left, right = (
            table(5, 5000, dict.fromkeys(keys, 6)),
            table(6, 5000, dict.fromkeys(keys[:2], 600)),
        )
        self.check(left, right, "--work-mem 128K")

    def test_rows_longer_than_a_read(self):
        def long(rng):
            return "w" * rng.choice([1, 3000, 40_000])

        left, right = table(7, 100, {"hot": 5}, long), table(8, 100, {"hot": 40}, long)
        self.check(left, right, "--work-mem 2M --algorithm grace")

    def test_the_summary_counts_every_pair(self):
        hot = ["hot", "hot\0", "a key of more than eight bytes"]
        left = table(9, 5000, dict(zip(hot, (9, 5, 7), strict=True)))
        right = table(10, 5000, dict(zip(hot, (900, 40, 1300), strict=True)))
        self.write_inputs(text("a,k,b", left), text("c,k,d", right))
        # A pipe cannot be counted afterwards.
        for join in JOIN, JOIN.replace("l.csv", "-"):
            expected = self.succeed(f"{join} --summary", stdin=self.read("l.csv")).err
            self.assertRegex(expected, "has 7 rows in .* and 1300 in")
            for build in SPILLED_LEFT, "--build right":
                options = f"--summary {build} --work-mem 256K --trace trace.txt"
                spilled = self.succeed(f"{join} {options}", stdin=self.read("l.csv"))
                self.assertIn(SET_ASIDE, self.read("trace.txt"))
                self.assertEqual(spilled.err, expected)
