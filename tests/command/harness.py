"""Runs the command under test, each test in a folder of its own.

TENON names the command (default: build/tenon) and TENON_EMULATOR a program to run it under.
TENON_SANITIZE is not empty when it was built with sanitizers, and TENON_SQL is OFF when it was
built without SQL. TENON_SEEDS=N makes the random tests try N times as many inputs.
"""

import contextlib
import itertools
import os
import re
import resource
import shlex
import signal
import subprocess
import tempfile
import threading
import unittest
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = [
    *os.environ.get("TENON_EMULATOR", "").split(),
    Path(os.environ.get("TENON", ROOT / "build/tenon")).resolve(),
]
SANITIZED = bool(os.environ.get("TENON_SANITIZE"))
HAS_SQL = os.environ.get("TENON_SQL") != "OFF"
SEEDS = int(os.environ.get("TENON_SEEDS", "1"))
PATIENCE = 120  # seconds until a run counts as hung


@dataclass
class Run:
    args: str
    status: int
    out: str
    err: str

    def __str__(self):
        return f"tenon {self.args}\nexited with {self.status} and said:\n{self.err}"


def encode(text):
    """UTF-8, in which the surrogates U+DC80 to U+DCFF stand for bytes that are not."""
    return text.encode(errors="surrogateescape")


def decode(data):
    return data.decode(errors="surrogateescape")


def restrict(limits):
    """Runs in the child. A write past RLIMIT_FSIZE then fails, as it does on a full disk."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for limit, value in limits.items():
        resource.setrlimit(limit, (value, value))


@contextlib.contextmanager
def showing_inputs(seed, texts):
    """A failure within names the seed and shows the start of both inputs."""
    try:
        yield
    except AssertionError as failure:
        failure.add_note(f"seed:  {seed}\nleft:  {texts[0]!r:.2000}\nright: {texts[1]!r:.2000}")
        raise


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.temp = self.folder / "scratch"
        self.temp.mkdir()

    def write(self, name, text):
        path = self.folder / name
        path.unlink(missing_ok=True)
        path.write_bytes(encode(text))
        return path

    def read(self, name):
        return decode((self.folder / name).read_bytes())

    def write_inputs(self, left, right):
        self.write("l.csv", left)
        self.write("r.csv", right)

    @contextlib.contextmanager
    def fifo(self, name, text):
        """A named pipe that gives `text` to its first reader."""
        path = self.folder / name
        os.mkfifo(path)

        def feed():
            with contextlib.suppress(BrokenPipeError):
                path.write_bytes(encode(text))

        feeder = threading.Thread(target=feed)
        feeder.start()
        try:
            yield name
        finally:
            while feeder.is_alive():  # it waits for a reader if the command never opened the pipe
                os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
                feeder.join(0.01)
            path.unlink()

    @contextlib.contextmanager
    def started(
        self, args, stdout=subprocess.PIPE, stderr=subprocess.PIPE, limits=None, tmpdir=None
    ):
        """The running command. With `limits`, even empty, its signals are set by `restrict`."""
        with subprocess.Popen(
            [*COMMAND, *shlex.split(args)],
            cwd=self.folder,
            env=os.environ | {"TMPDIR": str(tmpdir or self.temp)},
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=stderr,
            preexec_fn=None if limits is None else lambda: restrict(limits),
        ) as process:
            watchdog = threading.Timer(PATIENCE, process.kill)
            watchdog.start()
            try:
                yield process
            finally:
                watchdog.cancel()
                process.kill()

    def tenon(self, args, stdin="", **how):
        """Runs the command to its end. No run may leave a temporary file."""
        with self.started(args, **how) as process:
            out, err = process.communicate(encode(stdin))
        run = Run(args, process.returncode, decode(out or b""), decode(err or b""))
        self.assertEqual(list(self.temp.iterdir()), [], run)
        return run

    def peak_and_lines(self, args):
        """The peak resident KiB of a run that writes much to its end, and the lines it writes."""
        peak_kib = lines = 0
        # ru_maxrss would count the Python process that the command was forked from.
        with self.started(args) as process:
            while block := process.stdout.read(1 << 18):
                lines += block.count(b"\n")
                status = Path(f"/proc/{process.pid}/status").read_text()
                if found := re.search(r"VmHWM:\s*(\d+)", status):
                    peak_kib = int(found[1])
            self.assertEqual(process.wait(), 0, process.stderr.read())
        return peak_kib, lines

    def succeed(self, args, **how):
        run = self.tenon(args, **how)
        self.assertEqual(run.status, 0, run)
        return run

    def join_from(self, sources, texts, options):
        """A join that must succeed. Each side's text comes by a "file", a "fifo" or "stdin"."""
        with contextlib.ExitStack() as fifos:
            paths, stdin = [], ""
            for side, source, text in zip("lr", sources, texts, strict=True):
                if source == "file":
                    paths.append(self.write(f"{side}.csv", text).name)
                elif source == "fifo":
                    paths.append(fifos.enter_context(self.fifo(f"{side}.fifo", text)))
                else:
                    paths.append("-")
                    stdin = text
            return self.succeed(" ".join(["join", *paths, *filter(None, options)]), stdin=stdin)

    def assert_refused(self, run, status, *says):
        self.assertEqual(run.status, status, run)
        self.assertRegex(run.err, r"\Atenon: [^\x00-\x1f\x7f]+\n\Z", "not one clean line")
        for text in says:
            self.assertIn(text, run.err)

    def assert_sql_refused(self, run, status):
        """One clean line, and then perhaps a line of the query with a caret under it."""
        self.assertEqual(run.status, status, run)
        self.assertRegex(run.err, r"\Atenon: [^\x00-\x1f\x7f]+\n(.+\n[ \t]*\^\n)?\Z")

    def assert_caret(self, run, text):
        line, caret = run.err.split("\n")[-3:-1] if run.err.endswith("^\n") else ("", "")
        self.assertTrue(line.startswith(text, len(caret) - 1), f"no caret at {text!r} from {run}")

    def assert_output(self, run, expected):
        """Names the first line that differs; unittest's own diff is too slow for long texts."""
        if run.out == expected:
            return
        pairs = itertools.zip_longest(run.out.split("\n"), expected.split("\n"))
        for number, (got, wanted) in enumerate(pairs, 1):
            if got != wanted:
                self.fail(f"line {number} is\n{got!r:.300}, not\n{wanted!r:.300}\n{run}")
