"""A private PostgreSQL server, for the tests and the benchmarks to compare with."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

DEBIAN_PROGRAMS = Path("/usr/lib/postgresql")
PATIENCE = 60  # seconds for the server to start
SETTINGS = ["listen_addresses=", "fsync=off", "jit=off", "timezone=UTC", "log_min_messages=fatal"]


def program(name: str) -> str:
    """Version 15's, whose results tenon gives, or else any."""
    folders = [DEBIAN_PROGRAMS / "15/bin", *DEBIAN_PROGRAMS.glob("*/bin"), *os.get_exec_path()]
    if path := shutil.which(name, path=os.pathsep.join(map(str, folders))):
        return path
    raise RuntimeError(f"{name} is missing; install PostgreSQL (Debian: postgresql)")


def run(command: list[str], folder: Path, stdin: str = "") -> str:
    # Variables such as PGHOSTADDR would lead to another server.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    done = subprocess.run(
        command, input=stdin.encode(), capture_output=True, cwd=folder, env=environment, check=False
    )
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]}: status {done.returncode}: {done.stderr.decode()}")
    return done.stdout.decode()


@dataclass(frozen=True)
class Postgres:
    folder: Path  # holds the data and the socket

    def psql(self, script: str) -> str:
        """What the script prints in a new session, without headings. An error is raised."""
        options = ["-XqAt", "-v", "ON_ERROR_STOP=on", "-h", str(self.folder), "-U", "postgres"]
        return run([program("psql"), *options], self.folder, script)

    def answers(self) -> bool:
        with contextlib.suppress(RuntimeError):
            return self.psql("select 1") == "1\n"
        return False


@contextlib.contextmanager
def postgres() -> Iterator[Postgres]:
    """The server listens on a Unix socket alone, and ends with this process if that is killed."""
    with tempfile.TemporaryDirectory(prefix="postgres-") as name:
        server = Postgres(Path(name))
        launcher = ["setpriv", "--pdeathsig=QUIT"]
        if os.getuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(name, "postgres")
            launcher += ["--reuid=postgres", "--regid=postgres", "--clear-groups"]
        options = ["--locale=C", "--encoding=UTF8", "--auth=trust", "--no-sync", "-U", "postgres"]
        run([*launcher, program("initdb"), *options, "data"], server.folder)

        command = [*launcher, program("postgres"), "-D", "data", "-k", name, "-p", "5432"]
        command += [f"--{setting}" for setting in SETTINGS]
        log = server.folder / "log"
        with log.open("w") as file, subprocess.Popen(command, cwd=name, stderr=file) as process:
            try:
                deadline = time.monotonic() + PATIENCE
                while not server.answers():
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()}")
                    time.sleep(0.02)
                yield server
            finally:
                process.send_signal(signal.SIGQUIT)
