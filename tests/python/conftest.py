"""These tests import tenon from PYTHONPATH, and run the command that TENON names."""

import os
import subprocess
from pathlib import Path

import pytest

COMMAND = Path(os.environ.get("TENON", Path(__file__).parents[2] / "build/tenon")).resolve()
PYTHONPATH = os.path.abspath(os.environ.get("PYTHONPATH", "."))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", PYTHONPATH)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(monkeypatch):
    """Runs tenon, and returns its standard output, or its message if it should fail."""
    monkeypatch.delenv("LD_PRELOAD", raising=False)  # a sanitized command has its own runtime

    def run(*arguments, status=0, wrapper=(), **how):
        line = [*wrapper, COMMAND, *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, timeout=120, **how)
        assert done.returncode == status, done.stderr
        return (done.stderr if status else done.stdout).decode(errors="surrogateescape")

    return run
