"""Inputs that are compressed, in another encoding, or no text at all."""

import bz2
import gzip
import io
import itertools
import lzma
import random
import subprocess
import tarfile
import zipfile

from harness import SANITIZED, CommandTest, decode

ROWS = 60_000
LEFT = "k,a\n" + "".join(f'{n % 977},"{n}\n{n * n}"\n' for n in range(ROWS))
RIGHT = "k,b\n" + "".join(f"{n},x{n}\n" for n in range(0, 977, 2))


def zstd(data, *options):
    return subprocess.run(
        ["zstd", "-c", *options], input=data, capture_output=True, check=True
    ).stdout


PACKERS = {"gzip": lambda data: gzip.compress(data, 1), "zstd": zstd}


def zipped(*names):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            archive.writestr(
                name,
                "application/vnd.oasis.opendocument.spreadsheet" if name == "mimetype" else "k\n",
            )
    return file.getvalue()


def tarred():
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return file.getvalue()


class Decoding(CommandTest):
    def join(self, data, options="", right=RIGHT):
        self.write_inputs(decode(data), right)
        return self.tenon(f"join l.csv r.csv {options or '--on k'}")

    def assert_joins(self, data, expected, *how):
        run = self.join(data, *how)
        self.assertEqual(run.status, 0, run)
        self.assert_output(run, expected)

    def test_an_archive_gives_what_its_text_does(self):
        plain = self.join_from(("file", "file"), (LEFT, RIGHT), ["--on k --full"]).out
        for pack in PACKERS.values():
            texts = [decode(pack(text.encode())) for text in (LEFT, RIGHT)]
            for sources, options in [
                (("file", "file"), ""),
                (("stdin", "fifo"), "--memory 32M --threads 3"),
                (("file", "file"), "--build left --work-mem 64K"),
                (("fifo", "file"), "--algorithm merge --threads 1"),
            ]:
                self.assert_output(
                    self.join_from(sources, texts, ["--on k --full", options]), plain
                )

    def test_chunks_that_are_unpacked_ahead_keep_their_order(self):
        expected = self.join(LEFT.encode()).out
        for name, pack in PACKERS.items():
            packed = pack(LEFT.encode())
            for threads, chunk in [(2, 1000), (32, 1000), (3, 100_000)]:
                with self.subTest(name=name, threads=threads):
                    options = f"--on k --threads {threads} --chunk-size {chunk}"
                    self.assert_output(self.join(packed, options), expected)
                    self.assert_refused(self.join(packed[:-999], options), 1, "truncated")

    def test_members_may_end_anywhere(self):
        rng, data = random.Random(1), LEFT.encode()
        plain = self.join(data).out
        for pack, count in ((PACKERS["gzip"], 9000), (zstd, 5)):
            cuts = [0, 0, *sorted(rng.choices(range(len(data)), k=count)), len(data)]
            self.assert_joins(b"".join(pack(data[a:b]) for a, b in itertools.pairwise(cuts)), plain)
        self.assert_joins(gzip.compress(data, 1) + bytes(3000), plain)
        self.assert_joins(b"\x50\x2a\x4d\x18\x01\0\0\0x" + zstd(data), plain)

    def test_a_long_gzip_header(self):
        member = gzip.compress(b"k\n0\n")
        named = member[:3] + b"\x08" + member[4:10] + b"n" * 70_000 + b"\0" + member[10:]
        self.assert_joins(named, "k,b\n0,x0\n")

    def test_a_truncated_or_damaged_archive_is_an_error(self):
        for name, pack in PACKERS.items():
            whole = pack(LEFT.encode())
            for size in (4, 12, len(whole) // 2, len(whole) - 4, len(whole) - 1):
                self.assert_refused(
                    self.join(whole[:size], "--on k -o out.csv"), 1, "l.csv", name, "truncated"
                )
            self.assert_refused(self.join(whole + whole[:20], "--on k -o out.csv"), 1, "truncated")
            for damaged in (whole + b"more", whole[:-2] + bytes([whole[-2] ^ 1]) + whole[-1:]):
                self.assert_refused(self.join(damaged, "--on k -o out.csv"), 1, "l.csv", "damaged")
            self.assertFalse((self.folder / "out.csv").exists())

    def test_the_smaller_archive_is_hashed(self):
        many = "k,a\n" + "".join(f"{n},{n * n}\n" for n in range(400_000))
        for pack in PACKERS.values():
            self.write("many", decode(pack(many.encode())))
            self.write("some", decode(pack(many[: many.index("\n100000,") + 1].encode())))
            for inputs in ("many some", "some many"):
                plan = self.succeed(f"join {inputs} --on k --unordered --explain").out
                self.assertIn("on some", plan.partition("->  Hash")[2])

    def test_a_zstd_window_stays_within_the_budget(self):
        wide = zstd(LEFT.encode(), "--long=24")
        run = self.join(wide, "--on k --memory 16M")
        self.assert_refused(run, 1, "l.csv", "zstd", "raise --memory to ")
        memory = run.err.partition("raise --memory to ")[2].split()[0]
        self.assertEqual(self.join(wide, f"--on k --memory {memory}").status, 0)
        self.write("l.csv", decode(zstd((LEFT + LEFT[4:] * 9).encode())))
        peak_kib, lines = self.peak_and_lines("join l.csv l.csv --on a --semi --memory 16M")
        self.assertEqual(lines, 20 * ROWS + 1)
        self.assertTrue(SANITIZED or peak_kib <= 16 * 1024, peak_kib)

    def test_two_globs_of_zstd_files_fit_the_least_budget(self):
        for name in ("z1", "z2"):
            self.write(name, decode(zstd(RIGHT.encode())))
        run = self.succeed("join z? z? --on k --semi --memory 16M")
        self.assert_output(run, RIGHT + RIGHT.partition("\n")[2])

    def test_codecs_on_all_sides_fit_the_least_budget(self):
        rows = "".join(f"{n},{n:060}\n" for n in range(40_000))
        for name in ("z1", "z2"):
            self.write(name, decode(zstd(f"k,a\n{rows}".encode())))
        self.write("l.csv", "k\n7\nx\n")
        self.succeed("join l.csv z? --on k -o o.gz --unmatched u.zst --memory 16M --threads 2")
        result = gzip.decompress((self.folder / "o.gz").read_bytes()).decode()
        self.assertEqual(result, "k,a\n" + f"7,{7:060}\n" * 2)

    def test_a_bad_cell_in_an_archive_has_its_line(self):
        data = gzip.compress(b"k,n\n" + b"0,1\n" * 400_000 + b"0,x\n")
        self.assert_refused(self.join(data, "--on k --where 'n > 1'"), 1, "l.csv:400002")

    def test_encodings(self):
        # The second byte of these is a pipe or a backslash.
        for name, word in (
            ("gbk", "亅乗"),
            ("shift_jis", "ポ表"),
            ("utf-16", "é\u2c2c😀"),
            ("latin1", "é"),
        ):
            text = f"{word}|k\n" + "".join(f"{word * (n % 7)}|{n}\n" for n in range(30_000))
            keys = "k\n" + "".join(f"{n}\n" for n in range(30_000))
            for data in (text.encode(name), gzip.compress(text.encode(name), 1)):
                self.assert_joins(data, text, f"--on k --left-encoding {name}", keys)

    def test_an_encoding_in_sql(self):
        self.write("l.csv", decode("部门\n研发\n".encode("gbk")))
        run = self.succeed("sql \"select * from read_csv('l.csv', encoding => 'gbk')\"")
        self.assert_output(run, "部门\n研发\n")

    def test_a_wrong_encoding(self):
        for tail in (b"\xff,1\n", b"\x81"):
            run = self.join(b"k,a\n" + b"0,1\n" * 5000 + tail, "--on k --encoding gbk")
            self.assert_refused(run, 1, "l.csv:5002", "gbk")
        self.assert_refused(
            self.join(b"k\n", "--on k --encoding klingon"), 2, "klingon", "iconv -l"
        )

    def test_what_is_no_text_is_named(self):
        text = "k,a\np,1\n"
        for data, *says in [
            (b"", "empty"),
            (gzip.compress(b""), "empty"),
            (text.encode("utf-16"), "--encoding utf-16"),
            (text.encode("utf-16-le"), "--encoding utf-16le"),
            (text.encode("utf-16-be"), "--encoding utf-16be"),
            (zipped("[Content_Types].xml", "xl/workbook.xml"), "xlsx", "CSV"),
            (zipped("mimetype"), "ods", "CSV"),
            (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "xls", "CSV"),
            (zipped("a.csv"), "zip", "unzip -p"),
            (tarred(), "tar"),
            (bz2.compress(text.encode()), "bzcat"),
            (lzma.compress(text.encode()), "xzcat"),
            (gzip.compress(gzip.compress(text.encode())), "twice"),
            (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + gzip.compress(LEFT[:5000].encode()), "binary"),
            *((random.Random(seed).randbytes(5000), "binary") for seed in range(30)),
        ]:
            self.assert_refused(self.join(data), 1, "l.csv", *says)
        self.assert_refused(self.tenon("join scratch r.csv"), 1, "directory", "'scratch/*.csv'")

    def test_only_plain_text_is_indexed(self):
        self.write("l.csv", decode(gzip.compress(b"k\n1\n")))
        self.assert_refused(self.tenon("index l.csv --on k"), 1, "compressed")
