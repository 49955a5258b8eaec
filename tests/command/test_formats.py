"""JSON Lines, gzip and zstd output, and the change from one dialect to another."""

import csv
import io
import json
import random
import resource
import subprocess
import unittest
import zlib

from harness import SANITIZED, SEEDS, CommandTest

JOIN = "join l.csv r.csv --on k"
PIECES = ['"', '"', "\\", ",", ";", "\t", "\n", "\r", " ", "\x01", "\x7f", "é", "東", "😀", "7"]


def random_cell(rng):
    size = rng.choice([0, 1, 1, 2, 3, 8, 31, 32, 62, 63, 64, 65, 200])
    share = rng.choice([0, 0, 0.03, 0.5, 1])
    return "".join(rng.choice(PIECES) if rng.random() < share else "a" for _ in range(size))


def as_text(rows, delimiter, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    return text.getvalue()


def objects(text):
    """Each as its pairs, so that a repeated key would show."""
    assert not text or text.endswith("\n")
    text.encode()  # strictly UTF-8
    return [json.loads(line, object_pairs_hook=list) for line in text.split("\n")[:-1]]


class RandomCells(CommandTest):
    def prepare(self, seed):
        """Writes the inputs, and returns the call and the rows of its result."""
        rng = random.Random(seed)
        names = [["k", 'a "b"', "c\\", "d" * 90], ["k", "é", "f"]]
        left, right = (
            [[str(key), *(random_cell(rng) for _ in header[1:])] for key in range(count)]
            for header, count in zip(names, (1500, 1400), strict=True)
        )
        options = ""
        for side, header, rows in zip(("left", "right"), names, (left, right), strict=True):
            delimiter = rng.choice(",;\t")
            quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
            self.write(f"{side[0]}.csv", as_text([header, *rows], delimiter, quoting))
            options += f" --{side}-delimiter '{delimiter}'"
        right += [["", "", ""]] * 100
        result = [ours + theirs[1:] for ours, theirs in zip(left, right, strict=True)]
        return f"{JOIN} --left{options}", names[0] + names[1][1:], result

    def test_json_holds_every_cell_as_it_was(self):
        for seed in range(6 * SEEDS):
            call, names, rows = self.prepare(seed)
            expected = [[(n, c or None) for n, c in zip(names, row, strict=True)] for row in rows]
            first = self.succeed(f"{call} --format jsonl --threads 1")
            for got, wanted in zip(objects(first.out), expected, strict=True):
                self.assertEqual(got, wanted, f"seed {seed}")
            for options in ("--threads 4", "--work-mem 64K", "--algorithm merge"):
                self.assert_output(self.succeed(f"{call} --format jsonl {options}"), first.out)
            unordered = self.succeed(f"{call} --format jsonl --unordered --threads 4")
            self.assertEqual(sorted(unordered.out.split("\n")), sorted(first.out.split("\n")))

    def test_another_dialect_holds_every_cell_as_it_was(self):
        for seed in range(6 * SEEDS):
            call, names, rows = self.prepare(seed)
            for form, delimiter in (("csv", ","), ("tsv", "\t")):
                out = self.succeed(f"{call} --format {form}").out
                read = csv.reader(io.StringIO(out, newline=""), delimiter=delimiter, strict=True)
                for got, wanted in zip(read, [names, *rows], strict=True):
                    self.assertEqual(got, wanted, f"seed {seed}")

    def test_quotes_stay_only_where_the_new_dialect_needs_them(self):
        cells = ['"a,b"', '"a""b"', '"""a"', '"a\tb"', '"a\nb"', '" a"', '"a "', '""', '"a"']
        tabbed = ["a,b", 'a"b', '"""a"', '"a\tb"', '"a\nb"', '" a"', '"a "', "", "a"]
        self.write_inputs("k,v\n" + "".join(f'"1",{cell}\r\n' for cell in cells), "k\n1\n")
        expected = "k\tv\n" + "".join(f"1\t{cell}\n" for cell in tabbed)
        self.assert_output(self.succeed(f"{JOIN} --format tsv"), expected)

    def test_a_broken_field_is_an_error_in_any_dialect(self):
        self.write_inputs('k,a,b\n1,"x","y"z\n', "k\n1\n")
        self.assert_refused(self.tenon(f"{JOIN} --select k,a --format tsv"), 1, "l.csv:2")


class JsonLines(CommandTest):
    def test_the_extension_asks_for_it_and_cells_stay_strings(self):
        self.write_inputs("k,a\n007, 1.10 \n", "k,b\n007,true\n")
        for name in ("out.jsonl", "out.NDJSON"):
            self.succeed(f"{JOIN} -o {name}")
            self.assertEqual(self.read(name), '{"k":"007","a":" 1.10 ","b":"true"}\n')

    def test_every_spelling_of_null_is_null(self):
        self.write_inputs('k,a,b,c\n1,,"",NA\n', "k,d\n1,NA\n")
        expected = '{"k":"1","a":null,"b":null,"c":null,"d":"NA"}\n'
        self.assert_output(self.succeed(f"{JOIN} --left-null NA --format jsonl"), expected)

    def test_a_quoted_null_is_null_in_a_key_of_either_side(self):
        self.write_inputs('k,a\n"",1\n', 'k,b\n"",2\n')
        expected = '{"k":null,"a":"1","b":null}\n{"k":null,"a":null,"b":"2"}\n'
        self.assert_output(self.succeed(f"{JOIN} --full --format jsonl"), expected)

    def test_no_rows_are_no_lines(self):
        self.write_inputs("k\n1\n", "k\n2\n")
        self.succeed(f"{JOIN} -o out.jsonl")
        self.assertEqual(self.read("out.jsonl"), "")

    def test_sql_values_have_their_types(self):
        values = {
            "-7": "-7",
            "1.50": "1.50",
            "'1e300'::float8": "1e+300",
            "'nan'::float8": '"NaN"',
            "'-inf'::float8": '"-Infinity"',
            "round(0.5, 30) * round(0.0000000000000000000000000000001, 35) * 0": None,
            "1 < 2": "true",
            "1 > 2": "false",
            "null::int": "null",
            "''": '""',
            "'t'": '"t"',
            "date '2024-02-29'": '"2024-02-29"',
            "k": '"007"',
            "a": "null",
        }
        self.write("l.csv", 'k,a\n007,""\n')
        for value, expected in values.items():
            query = f"select {value} as v from 'l.csv'"
            expected = expected or self.succeed("sql", stdin=query).out.split()[1]
            run = self.succeed("sql --format jsonl", stdin=query)
            self.assert_output(run, f'{{"v":{expected}}}\n')

    def test_a_repeated_name_loses_no_value(self):
        run = self.succeed("sql --format jsonl 'select 1 a, 2 a, 3 a_2, 4 a'")
        self.assertEqual(objects(run.out), [[("a", 1), ("a_3", 2), ("a_2", 3), ("a_4", 4)]])

    def test_a_cell_longer_than_the_buffers(self):
        cell = '\x01é"' * 100_000
        self.write_inputs(as_text([["k", "a"], *[["1", cell]] * 3], ",", csv.QUOTE_ALL), "k\n1\n")
        for options in ("", "--unordered"):
            run = self.succeed(f"{JOIN} --format jsonl --memory 32M {options}")
            self.assertTrue(objects(run.out) == [[("k", "1"), ("a", cell)]] * 3)

    def test_bytes_that_are_no_utf8_are_refused(self):
        overlong, surrogate, too_high, cut = (
            b"\xc0\xaf",
            b"\xed\xa0\x80",
            b"\xf4\x90\x80\x80",
            b"\xe6\x9d",
        )
        for bad in (
            b"\xe9",
            b"\xe9s",
            b"\x80",
            b"\xe0\x80\x80",
            overlong,
            surrogate,
            too_high,
            cut,
        ):
            self.write_inputs(f"k,town\n1,Caf{bad.decode(errors='surrogateescape')}\n", "k\n1\n")
            run = self.tenon(f"{JOIN} -o out.jsonl")
            self.assert_refused(run, 1, "town", '"Caf"', f"0x{bad[0]:x}", "--encoding")
            self.assertFalse((self.folder / "out.jsonl").exists())
        self.write_inputs("k,Caf\udce9\n1,Caf\udce9\n", "k\n1\n")
        self.assert_refused(self.tenon(f"{JOIN} --format jsonl"), 1, "column 2", "--encoding")
        run = self.succeed(f"{JOIN} --format jsonl --encoding latin1")
        self.assert_output(run, '{"k":"1","Café":"Café"}\n')


class Compression(CommandTest):
    def setUp(self):
        super().setUp()
        rng = random.Random(1)
        rows = "".join(f"{i % 900},{rng.randbytes(i % 40).hex()}\n" for i in range(60_000))
        self.write_inputs(f"k,a\n{rows}", "k,b\n" + "".join(f"{i},b{i}\n" for i in range(800)))

    def unpacked(self, name):
        path = self.folder / name
        if path.suffix == ".gz":
            return zlib.decompress(path.read_bytes(), wbits=31).decode()  # only the first member
        return subprocess.run(
            ["zstd", "-dc", path], capture_output=True, check=True
        ).stdout.decode()

    def test_the_bytes_are_the_same_under_any_plan(self):
        plans = ("--threads 1", "--threads 4", "--memory 16M", "--work-mem 64K", "--build left")
        for form, packing in (("csv", "gz"), ("tsv", "zst"), ("jsonl", "gz"), ("jsonl", "zst")):
            name, results = f"out.{form}.{packing}", set()
            for options in plans:
                self.succeed(f"{JOIN} -o {name} {options}")
                results.add((self.folder / name).read_bytes())
            self.assertEqual(len(results), 1, name)
            plain = self.succeed(f"{JOIN} --format {form}")
            self.assert_output(plain, self.unpacked(name))
            self.assertLess(len(results.pop()), len(plain.out) * 0.7)

    def test_an_empty_result_is_an_archive_still(self):
        for name in ("out.jsonl.gz", "out.jsonl.zst"):
            self.succeed(f"sql 'select 1 where false' -o {name}")
            self.assertGreater((self.folder / name).stat().st_size, 0)
            self.assertEqual(self.unpacked(name), "")

    def test_bytes_that_do_not_shrink(self):
        cell = random.Random(2).randbytes(700_000).translate(None, b'",\r\n\0')
        (self.folder / "l.csv").write_bytes(b"k,a\n1,x\n" + b"1,x\n" * 5000 + b"1,x" + cell + b"\n")
        plain = self.succeed(JOIN).out.encode(errors="surrogateescape")
        for name in ("out.gz", "out.zst"):
            self.succeed(f"{JOIN} -o {name}")
            tool = "gzip" if name == "out.gz" else "zstd"
            self.assertTrue(subprocess.check_output([tool, "-dc", self.folder / name]) == plain)

    def test_the_queries_of_a_script_follow_each_other(self):
        self.succeed("sql 'select 1 as a; select 2 as b' -o out.zst")
        self.assertEqual(self.unpacked("out.zst"), "a\n1\nb\n2\n")

    def test_a_full_disk_leaves_no_file(self):
        for name in ("out.csv.gz", "out.csv.zst"):
            run = self.tenon(
                f"{JOIN} -o {name} --threads 4", limits={resource.RLIMIT_FSIZE: 200_000}
            )
            self.assert_refused(run, 1, name)
            self.assertFalse((self.folder / name).exists())

    @unittest.skipIf(SANITIZED, "a sanitizer has memory of its own")
    def test_it_stays_within_the_budget(self):
        rows = "".join(f"{i},{i * 7919:040}\n" for i in range(400_000))
        self.write_inputs(f"k,a\n{rows}", f"k,b\n{rows}")
        for name in ("pipe.gz", "pipe.zst"):
            (self.folder / name).symlink_to("/dev/stdout")
            peak_kib, _ = self.peak_and_lines(f"{JOIN} --memory 16M -o {name}")
            self.assertTrue(0 < peak_kib <= 16 * 1024, peak_kib)
