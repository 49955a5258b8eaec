"""Builds the Python package as pip's users do, and uses it away from the checkout."""

import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from test_c_library import INPUTS, ROOT, run

# Unoptimised, since that is several times quicker to compile.
BUILD_OPTIONS = ["--no-build-isolation", "--no-index", "-Ccmake.build-type=None"]

USE = """
import pathlib, sys, tenon
assert pathlib.Path(tenon.__file__).is_relative_to(sys.prefix)
assert pathlib.Path(tenon.__file__).with_name("py.typed").exists()
tenon.join(sys.argv[1], sys.argv[2], on="customer").write(sys.argv[3])
"""


class Wheel(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.venv = self.folder / "venv"
        run(sys.executable, "-m", "venv", "--without-pip", self.venv)
        # The files as they are now, whether or not they are committed or this is a clone.
        self.source = self.folder / "source"
        generated = shutil.ignore_patterns("build", ".*", "__pycache__")
        shutil.copytree(ROOT, self.source, ignore=generated)

    def pip(self, *arguments):
        run(sys.executable, "-m", "pip", "--isolated", "--no-cache-dir", *arguments)

    def assert_works(self, result):
        """The environment has no other package."""
        shutil.rmtree(self.source)
        result = self.folder / result
        run(self.venv / "bin/python", "-I", "-c", USE, *INPUTS, result)
        command = self.venv / "bin/tenon"
        self.assertEqual(
            run(command, "sql", f"select * from '{result}'"),
            run(command, "join", *INPUTS, "--on", "customer"),
        )

    def test_built_wheel(self):
        self.pip("wheel", *BUILD_OPTIONS, "--wheel-dir", self.folder, self.source)
        (wheel,) = self.folder.glob("tenon-*-cp311-abi3-*.whl")
        self.pip("--python", self.venv, "install", "--no-index", wheel)
        self.assert_works("result.parquet")  # libparquet is in the environment that built it

    def test_git_url(self):
        git = ["git", "-C", self.source, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        for step in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Test"]:
            run(*git, *step)
        options = [*BUILD_OPTIONS, "-Ccmake.define.TENON_PARQUET=OFF", "--prefix", self.venv]
        self.pip("install", *options, "--ignore-installed", f"git+{self.source.as_uri()}")
        self.assert_works("result.csv")
