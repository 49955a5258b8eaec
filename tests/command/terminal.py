"""Runs a program on a pseudo-terminal, and works out what its screen shows."""

import contextlib
import os
import pty
import re
import select
import signal
import subprocess
import termios
import time

from harness import PATIENCE

STYLE = re.compile(r"\x1b\[\d*m")


class Terminal:
    """Standard input, output and error, unless `how` gives others."""

    def __init__(self, test, command, columns=80, env=None, **how):
        self.test = test
        self.bytes = b""
        self.fd, other_end = pty.openpty()
        test.addCleanup(os.close, self.fd)
        termios.tcsetwinsize(other_end, (24, columns))
        usual = {
            "TERM": "xterm",
            "NO_COLOR": "",
            "TMPDIR": str(test.temp),
            "HOME": str(test.folder),
        }
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
        name = os.ttyname(other_end)

        def take_over():
            os.close(os.open(name, os.O_RDWR))  # so that Ctrl-C reaches it
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        self.process = test.enterContext(
            subprocess.Popen(
                command,
                cwd=test.folder,
                env=os.environ | usual | (env or {}),
                start_new_session=True,
                preexec_fn=take_over,
                **streams | how,
            )
        )
        test.addCleanup(self.process.kill)
        os.close(other_end)

    @property
    def text(self):
        return self.bytes.decode(errors="replace")

    @property
    def lines(self):
        """As they stand, once carriage returns have let text be overwritten."""
        lines = []
        for written in STYLE.sub("", self.text).split("\n"):
            line = ""
            for part in written.split("\r"):
                line = part + line[len(part) :]
            lines.append(line.rstrip())
        return lines if lines[-1] else lines[:-1]

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def read(self, deadline):
        """False once the program has ended."""
        ready = select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]
        self.test.assertTrue(ready, f"nothing more came after {self.text[-2000:]!r}")
        with contextlib.suppress(OSError):
            self.bytes += os.read(self.fd, 1 << 16)
            return True
        return False

    def expect(self, pattern):
        deadline = time.monotonic() + PATIENCE / 4
        while not re.search(pattern, self.text):
            self.test.assertTrue(self.read(deadline), f"no {pattern!r} in {self.text[-2000:]!r}")

    def finish(self):
        deadline = time.monotonic() + PATIENCE
        while self.read(deadline):
            pass
        return self.process.wait(PATIENCE)
