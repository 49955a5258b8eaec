"""--match, and the note on keys that nearly match."""

import random
import unicodedata
from decimal import Decimal, InvalidOperation

from generate import numbered_table
from harness import SEEDS, CommandTest

ALGORITHMS = ["hash", "grace", "merge", "nested-loop", "block-nested-loop", "index"]
PLANS = [f"--algorithm {name}" for name in ALGORITHMS] + ["--build left", "--work-mem 64K"]
LETTERS = "aAsSßẞéÉeE\u0301\u0327çÇσΣςİıǅǆжЖﬁﬃ\u212a\u212bå가\u1100\u1161\u11a8漢𐐀𐐨"
NUMBERS = [
    "7",
    "007",
    "7.0",
    "+7",
    "7e0",
    "70e-1",
    ".7",
    "0.70",
    "-7",
    "-07.00",
    "0",
    "-0",
    "000",
    "0.0",
    "1e3",
    "1E3",
    "1000",
    "7a",
    "07a",
    "7A",
]
NUMBERS += ["12345678901234567890123", "012345678901234567890123.0", "12345678901234567890124"]


def matched_form(key, matching):
    key = key if "exact" in matching else key.strip(" ")
    if "number" in matching:
        try:
            return Decimal(key)
        except InvalidOperation:
            pass
    if "case" in matching:
        return unicodedata.normalize("NFC", unicodedata.normalize("NFD", key).casefold())
    return key


def random_key(rng):
    word = "".join(rng.choices(LETTERS, k=rng.choice([1, 1, 2, 2, 3])))
    key = rng.choice([word, word, f"Long-ASCII-{word}", f"LONG-ascii-{word}", rng.choice(NUMBERS)])
    return rng.choice([key, key, key, f" {key}", f"{key} "])


class Match(CommandTest):
    def test_against_python(self):
        for seed in range(SEEDS):
            for matching in ["case", "number", "exact", "case,number", "exact,number,case"]:
                rng = random.Random(f"{seed}{matching}")
                left, right = ([random_key(rng) for _ in range(400)] for _ in "lr")
                self.write_inputs(numbered_table("a", left), numbered_table("b", right))
                forms = [matched_form(key, matching) for key in right]
                expected = "k,a,b\n" + "".join(
                    f"{key},{i},{j}\n"
                    for i, key in enumerate(left)
                    for own in [matched_form(key, matching)]
                    for j, form in enumerate(forms)
                    if own == form
                )
                for plan in PLANS:
                    with self.subTest(seed=seed, matching=matching, plan=plan):
                        run = self.succeed(f"join l.csv r.csv --on k --match {matching} {plan}")
                        self.assert_output(run, expected)

    def test_what_is_not_utf8_has_only_its_ascii_folded(self):
        self.write_inputs("k\nCAF\udcc9\nCAF\udce9\n", "k,b\ncaf\udce9,1\n")
        run = self.succeed("join l.csv r.csv --on k --match case")
        self.assertEqual(run.out, "k,b\nCAF\udce9,1\n")

    def test_each_step_matches_so(self):
        self.write_inputs("k,a\n x,1\n", "k,b\n X,2\ny ,3\n")
        self.write("s.csv", "k,c\n x,4\ny,5\nY ,6\n")
        run = self.succeed("join l.csv r.csv s.csv --on k --full --match case,exact")
        self.assertEqual(run.out, "k,a,b,c\n x,1,2,4\ny ,,3,6\ny,,,5\n")

    def test_an_unknown_way_is_refused(self):
        self.write_inputs("k\n", "k\n")
        self.assert_refused(self.tenon("join l.csv r.csv --match case,fuzzy"), 2, "fuzzy", "exact")

    def test_an_index_serves_only_the_matching_that_it_was_built_for(self):
        self.write_inputs("k\n7\nAB\n x\n", "k,b\n007,1\nab,2\n x,3\nx,4\n")
        rows = {
            "": " x,3\n x,4\n",
            "--match number": "7,1\n x,3\n x,4\n",
            "--match case": "AB,2\n x,3\n x,4\n",
            "--match exact": " x,3\n",
        }
        for built in rows:
            self.succeed(f"index r.csv --on k {built}")
            for asked, expected in rows.items():
                with self.subTest(built=built, asked=asked):
                    command = f"join l.csv r.csv --on k --algorithm index {asked}"
                    run = self.succeed(command)
                    self.assertEqual(run.out, "k,b\n" + expected)
                    self.assertEqual("unsuitable" in run.err, built != asked, run)
                    plan = self.succeed(f"{command} --explain").out
                    self.assertEqual("tenon-index" in plan, built == asked, plan)


class NearMiss(CommandTest):
    def note(self, left, right, options="", sources=("file", "file")):
        texts = [numbered_table("a", left), numbered_table("b", right)]
        return self.join_from(sources, texts, ["--on k", options]).err

    def test_the_whole_note(self):
        self.assertEqual(
            self.note(["5", '"two\nlines"', "6"], ["6.0", "5"]),
            'tenon: "6" (l.csv:5) and "6.0" (r.csv:2) differ only in how the number is spelled; '
            "--match number joins them\n",
        )

    def test_causes_and_remedies(self):
        for left, right, options, says in [
            ("Ab", "aB", "", "letter case; --match case joins"),
            ("STRASSE", "straße", "", "letter case; --match case joins"),
            ("caf\u00e9", "cafe\u0301", "", "how accents are encoded; --match case joins"),
            ("0058", "58", "", "leading zeros; --match number joins"),
            ("0058", "58", "--match case", "leading zeros; --match case,number joins"),
            ("1e3", "1000", "", "how the number is spelled"),
            ("2024-01-05", "2024-01-05 00:00:00", "", "how the date is spelled"),
            ("2024-01-05T09:30:00Z", "2024-01-05 09:30", "", "how the date is spelled"),
            ("2024-01-05", "05.01.2024", "", "how the date is spelled"),
            ("1/25/2024", "2024-01-25", "", "how the date is spelled"),
            ('"a "', "a", "", "blanks inside quotes"),
            ("a ", "a", "--match exact", "blanks count under --match exact"),
            ("a\u00a0b", "a b", "", '"a<U+00A0>b" (l.csv:2)'),
            ("a\u00a0", "a", "", "invisible characters"),
            ("A", "\ufeffa\u200b", "", "invisible characters and letter case"),
            ("a\x1b", "a", "", '"a<U+001B>"'),
        ]:
            with self.subTest(left=left, right=right):
                self.assertIn(says, self.note([left], [right], options))

    def test_a_remedy_does_join_them(self):
        self.write_inputs("k,n\nAb,07\n", "k,n\naB,7.0\n")
        run = self.succeed("join l.csv r.csv --on k,n")
        self.assertIn('("Ab", "07") (l.csv:2) and ("aB", "7.0") (r.csv:2)', run.err)
        self.assertIn("--match case,number joins them", run.err)
        run = self.succeed("join l.csv r.csv --on k,n --match case,number")
        self.assertEqual((run.out, run.err), ("k,n\nAb,07\n", ""))

    def test_nothing_to_say(self):
        for left, right, options in [
            (["a", "A"], ["A", "a"], ""),
            (["a"], ["a", "A"], "--left"),
            (["a"], ["A"], "--quiet"),
            (["2024-01-05"], ["2024-05-01"], ""),
            (["01/05/2024"], ["05/01/2024"], ""),
            (["2024-01-05 10:00"], ["2024-01-05 01:00"], ""),
            (["e"], ["é"], ""),
            (["A07"], ["A7"], ""),
            (["10"], ["1"], ""),
        ]:
            with self.subTest(left=left, right=right):
                self.assertEqual(self.note(left, right, options), "")

    def test_every_plan_and_source(self):
        for plan in PLANS:
            for sources in [("file", "file"), ("stdin", "fifo")]:
                with self.subTest(plan=plan, sources=sources):
                    note = self.note(["x", "y", "Z"], ["x", "z"], plan, sources)
                    self.assertRegex(note, r'"Z" \(.*:4\) and "z" \(r\.\w+:3\)')

    def test_a_join_through_an_index(self):
        self.write_inputs(numbered_table("a", ["x", "Z"]), numbered_table("b", ["x", "z"]))
        self.succeed("index r.csv --on k")
        self.assertIn("--match case", self.succeed("join l.csv r.csv --on k --algorithm index").err)

    def test_a_later_step(self):
        self.write_inputs("k,t\n1,Red\n", "k\n1\n")
        self.write("s.csv", "t\nred\n")
        run = self.succeed("join l.csv r.csv s.csv --on k --on t")
        self.assertIn('"Red" (l.csv:2) and "red" (s.csv:2)', run.err)

    def test_inputs_whose_first_rows_have_no_key_in_common(self):
        numbers = range(1, 100_000)
        for spell, cause in [("{}.0", "how the number is spelled"), ("{:06}", "leading zeros")]:
            falling = [spell.format(n) for n in reversed(numbers)]
            for right in [falling, falling[40_000:50_000]]:
                for plan in ["--build left", "--build right", "--memory 16M"]:
                    with self.subTest(cause=cause, rows=len(right), plan=plan):
                        self.assertIn(cause, self.note(numbers, right, plan, ("stdin", "fifo")))

    def test_inputs_larger_than_the_sample(self):
        rng = random.Random(1)
        numbers = range(60_000)
        padded = [f"{n:08}" for n in rng.sample(numbers, len(numbers))]
        twins = [f"k{n}" for n in numbers]
        shouted = [key.upper() for key in twins]
        for plan in ["--build left", "--build right", "--algorithm merge", "--memory 16M"]:
            for sources in [("file", "file"), ("stdin", "fifo")]:
                with self.subTest(plan=plan, sources=sources):
                    self.assertIn("leading zeros", self.note(padded, numbers, plan, sources))
                    # The samples hold only near misses, but every key has its partner further on.
                    self.assertEqual(self.note(twins + shouted, shouted + twins, plan, sources), "")
