"""The includes of the C sources against the table of folders in docs/architecture.md."""

import re
import unittest

from harness import ROOT


def read_table():
    """For each folder, the folders and headers that it may include. A row uses only those above."""
    allowed = {}
    text = (ROOT / "docs/architecture.md").read_text()
    table = text[text.index("| Folder | Holds | Uses |") :].split("\n\n")[0]
    for folder, uses in re.findall(r"^\| `(.+?)` \|.*\| (.+) \|$", table, re.MULTILINE):
        if uses.endswith(" only"):
            used = {uses.split("`")[1]}
        elif uses == "all of these":
            used = {*allowed, "include/tenon.h"}
        elif uses == "libc":
            used = set()
        else:
            used = set().union(*(allowed[f"src/{name}"] for name in uses.split(", ")))
        allowed[folder] = {folder, "include/tenon_arrow.h", *used}
    return allowed


def sources(folder):
    return [path for path in (ROOT / folder).rglob("*") if path.suffix in (".c", ".cc", ".h")]


def includes(source):
    for name in re.findall(r'^#\s*include "(.+)"', source.read_text(), re.MULTILINE):
        places = (folder / name for folder in (source.parent, ROOT / "src", ROOT / "include"))
        yield next(path for path in places if path.exists()).resolve().relative_to(ROOT)


class Layers(unittest.TestCase):
    def test_every_folder_is_in_the_table(self):
        folders = {f"src/{path.name}" for path in (ROOT / "src").iterdir()}
        self.assertEqual(folders, {name for name in read_table() if name.startswith("src/")})

    def test_includes_run_as_the_table_says(self):
        strays = [
            f"{source.relative_to(ROOT)} includes {header}"
            for folder, allowed in read_table().items()
            for source in sources(folder)
            for header in includes(source)
            if not any(header.is_relative_to(place) for place in allowed)
        ]
        self.assertEqual(strays, [])
