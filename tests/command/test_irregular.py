"""Random files with short, long and broken rows, against the same files made regular."""

import random

from harness import SEEDS, CommandTest

PLANS = [
    "",
    "--build left --threads 3 --chunk-size 700",
    "--algorithm grace --work-mem 64K",
    "--algorithm merge",
    "--algorithm index",
    "--algorithm block-nested-loop --work-mem 64K",
]


def irregular(rng, name, count, with_bad_rows):
    """The text, the same made regular, and its bad rows."""
    delimiter, end = rng.choice(",;"), rng.choice(["\n", "\r\n", "\r"])
    header = delimiter.join(["k", f"{name}1", f"{name}2"])
    lines, regular, bad = [header], [header], []
    for key in sorted(rng.choices(range(count), k=count)):
        cells = [str(key), *rng.choices(["", "x" * 70, '"a,b;\nc"', '9" nail', '""'], k=2)]
        chance = rng.random()
        if with_bad_rows and chance < 0.05:
            bad.append(delimiter.join(rng.choice([[*cells, "", "x"], [*cells[:2], '"a"b']])))
            lines.append(bad[-1])
            continue
        kept = rng.randint(1, 6) if chance < 0.4 else 3
        lines.append(delimiter.join([*cells, "", "", ""][:kept]))
        regular.append(delimiter.join([*cells[:kept], "", ""][:3]))
    return end.join(lines), end.join(regular), "".join(f"{line}\n" for line in bad)


class Irregular(CommandTest):
    def check(self, seed, options):
        rng = random.Random(seed)
        texts, regular, bad = zip(
            *(irregular(rng, name, 2500, "rejects" in options) for name in "ab"), strict=True
        )
        expected = self.join_from(("file", "file"), regular, ["--on k --full"]).out
        for plan in PLANS:
            sources = rng.choices(["file", "file", "fifo"], k=2)
            self.assert_output(
                self.join_from(sources, texts, ["--on k --full", options, plan]), expected
            )
            if "rejects" in options:
                self.assertEqual(self.read("bad.txt"), "".join(bad), (seed, plan))

    def test_ragged_rows(self):
        for seed in range(3 * SEEDS):
            self.check(seed, "--ragged")

    def test_rejects_are_written_once_and_in_order(self):
        for seed in range(3 * SEEDS):
            self.check(seed, "--ragged --rejects bad.txt")

    def test_a_scan_that_stops_early_loses_no_rejects(self):
        self.write("l.csv", "k,a\n" + "".join(f"{n},x\n{n}\n" for n in range(50_000)))
        script = "select k from 'l.csv' limit 1; select count(*) from 'l.csv'"
        run = self.succeed("sql --rejects bad.txt --threads 3", stdin=script)
        self.assert_output(run, "k\n0\ncount\n50000\n")
        self.assertEqual(self.read("bad.txt"), "".join(f"{n}\n" for n in range(50_000)))

    def test_an_index_knows_whether_rows_were_padded(self):
        self.write_inputs("k\n7\n", "k,b\n" + "".join(f"{n}\n" for n in range(5000)))
        self.succeed("index r.csv --on k --ragged")
        join = "join l.csv r.csv --on k --algorithm index"
        self.assertIn("tenon-index", self.succeed(f"{join} --ragged --explain").out)
        self.assert_output(self.succeed(f"{join} --ragged"), "k,b\n7,\n")
        self.assertEqual(self.tenon(join).status, 1)
        self.assertIn("5000 bad rows", self.succeed(f"{join} --rejects bad.txt").err)
        self.assert_refused(self.tenon("index r.csv --on k --rejects bad.txt"), 2, "--rejects")

    def test_a_late_value_past_the_names_is_not_lost(self):
        self.write_inputs("k,a,\n" + "p,1,\n" * 20_000 + "p,1,x\n", "k\np\n")
        self.assert_refused(self.tenon("join l.csv r.csv --on k"), 1, "l.csv:20002", "--names")
        run = self.succeed("join l.csv r.csv --on k --left-skip 1 --left-names k,a,note")
        self.assertTrue(run.out.endswith("p,1,\np,1,x\n"))
