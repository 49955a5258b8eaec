"""A run that fails or is killed says why if it can, and leaves the disk as it found it."""

import contextlib
import os
import resource
import signal
import stat
import time
import unittest
from pathlib import Path

from generate import uniform_tables
from harness import CommandTest, encode

LEFT, RIGHT = (table.text() for table in uniform_tables(20_000, 20_000))
JOIN = "join l.csv r.csv --on k --full"
SPILLING = f"{JOIN} --work-mem 64K -o results/out.csv"


def open_files_under(folder, process):
    """The modes of the files in `folder`, named or not, that the process has open."""
    modes = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if link.readlink().parent == folder:
                modes.append(stat.S_IMODE(link.stat().st_mode))
    return modes


class Faults(CommandTest):
    def setUp(self):
        super().setUp()
        self.write_inputs(LEFT, RIGHT)
        (self.folder / "results").mkdir()
        self.write("results/out.csv", "as it was\n")

    def tearDown(self):
        self.assertEqual(os.listdir(self.temp), [])
        self.assertEqual(os.listdir(self.folder / "results"), ["out.csv"])
        self.assertEqual(self.read("results/out.csv"), "as it was\n")

    def on_a_full_disk(self, args):
        # ThreadSanitizer maps a file that it writes to TMPDIR, and crashes if that is cut short.
        limits = {resource.RLIMIT_FSIZE: 2048}
        return self.tenon(f"{args} --temp-dir scratch", limits=limits, tmpdir="nowhere")

    def test_bad_data_late_in_an_input(self):
        for name, text in [("l.csv", LEFT), ("r.csv", RIGHT)]:
            self.write(name, text + "one,too,many\n" + "p,1\n" * 5000 + "few\n")
            line = text.count("\n") + 1
            for args in (f"{JOIN} -o results/out.csv", f"{JOIN} -o results/new.csv", SPILLING):
                for options in ("--build left", "--build right --threads 4 --chunk-size 1000"):
                    self.assert_refused(self.tenon(f"{args} {options}"), 1, f"{name}:{line}:")
            self.write(name, text)

    def test_a_missing_temporary_directory(self):
        run = self.tenon(f"{SPILLING} --temp-dir nowhere")
        self.assert_refused(run, 1, "nowhere", "--temp-dir")

    def test_a_missing_tmpdir(self):
        self.assert_refused(self.tenon(SPILLING, tmpdir="nowhere"), 1, "nowhere", "--temp-dir")

    def test_a_temporary_directory_that_is_a_file(self):
        self.write("plain", "")
        self.assert_refused(self.tenon(f"{SPILLING} --temp-dir plain"), 1, "plain", "--temp-dir")

    @unittest.skipIf(os.geteuid() == 0, "root may write anywhere")
    def test_an_unwritable_temporary_directory(self):
        (self.folder / "locked").mkdir(0o500)
        self.assert_refused(self.tenon(f"{SPILLING} --temp-dir locked"), 1, "locked", "--temp-dir")

    def test_a_full_temporary_disk(self):
        for options in ("--build left", "--build right", "--algorithm grace"):
            run = self.on_a_full_disk(f"{JOIN} --work-mem 64K {options}")
            self.assert_refused(run, 1, "scratch", "--temp-dir")

    def test_a_full_output_disk(self):
        for name in ("results/out.csv", "results/new.csv"):
            self.assert_refused(self.on_a_full_disk(f"{JOIN} -o {name}"), 1, "results")

    def test_a_full_standard_output(self):
        with open("/dev/full", "wb") as full:
            for args in (JOIN, f"{JOIN} --explain", "--help"):
                self.assert_refused(self.tenon(args, stdout=full), 1, "No space left")

    def test_a_reader_that_stops_early(self):
        for options in ("--threads 1", "--threads 4", "--build left", "--work-mem 64K"):
            with self.subTest(options), self.started(f"{JOIN} {options}") as process:
                self.assertEqual(process.stdout.readline(), b"k,a,b\n")
                process.stdout.close()
                self.assertEqual((process.stderr.read(), process.wait()), (b"", 0))

    @contextlib.contextmanager
    def held_in_mid_run(self):
        """A join that has spilled, and waits for the rest of its left input."""
        args = "join - r.csv --on k --full --build right --work-mem 64K -o results/out.csv"
        with self.started(args, limits={}) as process:
            process.stdin.write(encode(LEFT + "p,1\n" * 1_000_000))
            process.stdin.flush()
            while not open_files_under(self.temp, process):
                self.assertIsNone(process.poll(), "it never spilled")
                time.sleep(0.01)
            yield process

    def test_signals(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            with self.subTest(number.name), self.held_in_mid_run() as process:
                process.send_signal(number)
                self.assertIn(process.wait(), (-number, 128 + number))

    def test_temporary_files_are_private(self):
        self.addCleanup(os.umask, os.umask(0))
        with self.held_in_mid_run() as process:
            self.assertEqual({mode & 0o077 for mode in open_files_under(self.temp, process)}, {0})
