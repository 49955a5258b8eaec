"""Installs the build that TENON_BUILD names, and uses the copy as other projects would."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TENON_BUILD", ROOT / "build")).resolve()
EXAMPLE = ROOT / "examples/library"
INPUTS = [ROOT / "examples/orders.csv", ROOT / "examples/customers.csv"]
HAS_PARQUET = (BUILD / "tenon-parquet.so").exists()


def run(*command, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise AssertionError(f"{command} exited with {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        run("cmake", "--install", BUILD, "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved")
        cls.libdir = next(cls.prefix.rglob("libtenon.a")).parent
        cls.expected = run(BUILD / "tenon", "join", *INPUTS, "--on", "customer")

    def assert_joins(self, program, is_shared, inputs=INPUTS):
        self.assertEqual(
            run(program, *inputs, "customer", LD_LIBRARY_PATH=self.libdir), self.expected
        )
        self.assertEqual("libtenon.so" in run("readelf", "-d", program), is_shared)

    def compile(self, name, *options, source=EXAMPLE / "join.c", is_static=False):
        query = ["pkg-config", "--cflags", "--libs", "tenon", *["--static"] * is_static]
        flags = run(*query, PKG_CONFIG_PATH=self.libdir / "pkgconfig").split()
        flags = ["-l:libtenon.a" if is_static and flag == "-ltenon" else flag for flag in flags]
        run("cc", "-Wall", "-Wextra", "-Werror", *options, source, *flags, "-o", self.folder / name)
        return self.folder / name

    def test_pkg_config(self):
        self.assert_joins(self.compile("shared", "-std=c99", "-pedantic"), is_shared=True)
        self.assert_joins(self.compile("static", is_static=True), is_shared=False)

    def test_cmake(self):
        build = self.folder / "example"
        run("cmake", "-S", EXAMPLE, "-B", build, CMAKE_PREFIX_PATH=self.prefix)
        run("cmake", "--build", build)
        self.assert_joins(build / "join", is_shared=True)
        self.assert_joins(build / "join-static", is_shared=False)

    def test_libraries_define_what_the_header_declares_and_no_more(self):
        header = run("cc", "-E", "-P", self.prefix / "include/tenon.h")
        declared = set(re.findall(r"\b(tenon_\w+)(?<!_fn)\(", header))
        self.assertIn("tenon_run", declared)
        for option, name in ("--dynamic", "libtenon.so"), ("--extern-only", "libtenon.a"):
            listing = run("nm", option, "--defined-only", self.libdir / name)
            self.assertEqual(set(re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE)), declared)

    def test_command_and_manual(self):
        command = self.prefix / "bin/tenon"
        self.assertEqual(run(command, "join", *INPUTS, "--on", "customer"), self.expected)
        self.assertIn(".TH", (self.prefix / "share/man/man1/tenon.1").read_text())

    @unittest.skipUnless(HAS_PARQUET, "Parquet is not turned on")
    def test_parquet_needs_nothing_of_the_build(self):
        orders = self.folder / "orders.parquet"
        run(self.prefix / "bin/tenon", "sql", f"select * from '{INPUTS[0]}'", "-o", orders)
        self.assert_joins(self.compile("parquet"), is_shared=True, inputs=[orders, INPUTS[1]])
        for path in re.findall(r"=> (\S+)", run("ldd", self.prefix / "lib/tenon/tenon-parquet.so")):
            self.assertTrue(path.startswith((str(self.prefix), "/lib", "/usr/lib")), path)

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "this is not Debian")
    def test_debian_package(self):
        config = BUILD / "CPackConfig.cmake"
        run("cpack", "--config", config, "-B", self.folder, "-DCPACK_DEBIAN_COMPRESSION_TYPE=zstd")
        (package,) = self.folder.glob("tenon_*.deb")
        self.assertRegex(run("dpkg-deb", "--field", package, "Depends"), r"libisal2.*libc6 \(>=")
        run("dpkg-deb", "--extract", package, self.folder / "deb")
        usr = self.folder / "deb/usr"
        self.assertEqual(run(usr / "bin/tenon", "join", *INPUTS, "--on", "customer"), self.expected)
        for name in "libtenon.so", "libtenon.a", "tenon.h", "tenon.pc", "tenon.1*":
            self.assertTrue(any(usr.rglob(name)), name)
