"""A small left input that is hashed, and whose many matches are put in order by counting."""

import random
import re

from harness import CommandTest

JOIN = "join l.csv r.csv --on k"


def rows(seed, count, keys, cell):
    rng = random.Random(seed)
    return [(f"a{i}", rng.choice(keys), cell(rng)) for i in range(count)]


def text(header, lines):
    return "".join(",".join(line) + "\n" for line in [header.split(","), *lines])


def short(rng):
    return rng.choice(["", "x", '"y,z"', "w" * 253, "w" * 254, "w" * 300])


class SmallLeft(CommandTest):
    def check(self, left, right, options=""):
        """Returns what the analysis says of the inner join."""
        self.write_inputs(text("a,k,b", left), text("c,k,d", right))
        matches = {}
        for c, key, d in right:
            matches.setdefault(key, []).append((c, d, "both"))
        matches.pop("", None)
        keys = {key for _, key, _ in left} - {""}
        pairs = [
            (*row, *match) for row in left for match in matches.get(row[1], [("-", "-", "left")])
        ]
        alone = [("-", key, "-", c, d, "right") for c, key, d in right if key not in keys]
        inner = [row[:-1] for row in pairs if row[-1] == "both"]
        for threads in (1, 32):
            how = f"{JOIN} --build left --threads {threads} {options}"
            run = self.succeed(f"{how} --full --fill - --indicator")
            self.assert_output(run, text("a,k,b,c,d,_match", pairs + alone))
            piped = f"{how} --full --fill - --indicator".replace("r.csv", "-")
            self.assert_output(self.succeed(piped, stdin=self.read("r.csv")), run.out)
            run = self.succeed(f"{how} --select d,a,c")
            self.assert_output(run, text("d,a,c", [(d, a, c) for a, _, _, c, d in inner]))
            run = self.succeed(f"{how} --analyze")
            self.assert_output(run, text("a,k,b,c,d", inner))
        return run.err

    def test_many_matches_of_rows_in_many_chunks(self):
        keys = ["", *map(str, range(900))]
        left, right = rows(1, 1000, keys[:800], short), rows(2, 20_000, keys[:1] + keys[50:], short)
        self.check(left, right, "--chunk-size 4000")

    def test_the_left_cells_are_not_held_for_each_match(self):
        left = rows(8, 20, ["1", "2"], lambda _: "w" * 500)
        analysis = self.check(left, rows(9, 1000, ["1", "2"], lambda _: "x"))
        self.assertLess(int(re.search(r"Sort Method: .*: (\d+)kB", analysis)[1]), 2000)

    def test_every_right_row_matches(self):
        keys = [str(key) for key in range(50)]
        self.check([("a", key, "b") for key in keys], rows(3, 5000, keys, short))

    def test_a_long_cell_among_short_ones(self):
        right = rows(4, 3000, ["1", "2", "3"], short)
        right[2000] = ("long", "2", "w" * 1_000_000)
        self.check(rows(5, 4, ["2", "3", "4"], short), right)

    def test_far_more_matches_than_memory_holds(self):
        def table(seed, count, hot):
            lines = [("a", f"{seed}-{i}", "b") for i in range(count)]
            return lines + rows(seed, hot, ["hot"], lambda _: "w" * 40)

        self.check(table(6, 300, 100), table(7, 3000, 600), "--work-mem 2M")

    def test_memory_runs_out_within_a_chunk_and_between_chunks(self):
        keys = [f"k{i}" for i in range(4000)]
        left = rows(10, 400, keys, short) + rows(11, 60, ["hot", "warm"], short)
        right = rows(12, 6000, keys + ["hot", "warm"] * 200, lambda rng: "w" * rng.randrange(90))
        for chunk in (500, 200_000):
            self.check(left, right, f"--work-mem 2M --chunk-size {chunk}")
