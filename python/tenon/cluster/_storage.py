"""The output and the scratch folders. Workers do this, as the client may not see the storage.

The result is made in a hidden folder beside the output, and renamed when it is complete. No task
makes a folder, so one that runs late leaves nothing behind.
"""

import os
import re
import shutil
import stat
from collections.abc import Sequence
from dataclasses import dataclass

from tenon._errors import Error, UsageError
from tenon.cluster._request import SIDES, Request

_PART = re.compile(r"part-\d{5,}-of-\d{5,}\.(csv|tsv|jsonl|parquet)(\.gz|\.zst)?")
_EXTENSION = re.compile(r"\.[A-Za-z]{2,7}\Z")

Stamp = tuple[int, int]


@dataclass(frozen=True)
class Places:
    output: str | None  # with links followed
    has_parts: bool
    extension: str  # of the parts
    staging: str  # holds the result until it is complete
    moved: str  # has a folder of motion files for each side
    gathered: str  # the segments' rows, on their way to one file or a stream
    name: str  # of the one file

    @property
    def folders(self) -> list[str]:
        return [self.moved, self.gathered, self.staging]

    @property
    def is_parquet(self) -> bool:
        return self.extension == "parquet" or self.name.lower().endswith(".parquet")

    def moved_side(self, side: int) -> str:
        return f"{self.moved}/{side}"

    def result(self, segment: int = 0, segments: int = 1) -> str | None:
        """Where that segment's rows are until they are published."""
        if self.output is None:
            return None
        part = f"part-{segment:05}-of-{segments:05}.{self.extension}"
        return os.path.join(self.staging, part if self.has_parts else self.name)


def _check_replaceable(folder: str) -> None:
    if not os.path.exists(folder):
        return
    if not os.path.isdir(folder):
        raise UsageError(f"{folder} is a file, and no folder for parts; name another output")
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not (_PART.fullmatch(entry.name) and entry.is_file(follow_symlinks=False)):
            raise UsageError(
                f"{folder} holds {entry.name!r}, which is no part of an earlier result; "
                "name a new or empty folder"
            )
    if os.path.ismount(folder):
        raise UsageError(f"{folder} is a mount point, and cannot be replaced; name a folder in it")


def choose(request: Request, run: str, directory: str) -> Places:
    """`directory` is the client's."""
    for path in request.inputs:
        if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
            raise UsageError(f"{path} is not a regular file, so workers cannot share it")
    given = request.output or ""
    output = os.path.realpath(given) if given else None
    has_parts = bool(given) and (os.path.isdir(given) or not _EXTENSION.search(given))
    if output and has_parts:
        _check_replaceable(output)
        if output == directory:
            raise UsageError("the output would replace the current directory; name a folder in it")
        if request.format == "table":
            raise UsageError("format table is for one file, not for parts")
    elif output and os.path.exists(output) and not os.path.isfile(output):
        raise UsageError(f"{given} is not a regular file")
    elif output and request.compression:
        raise UsageError("compression is for parts; one file's name ends in .gz or .zst")
    if output and os.path.exists(output) and not os.access(output, os.W_OK):
        raise Error(f"cannot write {given}: Permission denied")
    scratch = request.scratch or (os.path.dirname(output) if output else directory)
    beside = os.path.dirname(output) if output else scratch
    return Places(
        output=output,
        has_parts=has_parts,
        extension=".".join(filter(None, [request.format or "csv", request.compression])),
        staging=os.path.join(beside, f".tenon-{run}-result"),
        moved=os.path.join(scratch, f".tenon-{run}-moved"),
        gathered=os.path.join(scratch, f".tenon-{run}-gathered"),
        name=os.path.basename(given),
    )


def make(places: Places) -> None:
    """Nobody else may read the rows on their way."""
    for folder in *places.folders, *map(places.moved_side, SIDES):
        parent = os.path.dirname(folder)
        if not os.path.isdir(parent):
            raise Error(f"there is no folder {parent}, or a worker does not see it")
        is_public = folder == places.staging and not os.path.exists(places.output or parent)
        os.makedirs(folder, 0o777 if is_public else 0o700, exist_ok=True)


def stamps(paths: Sequence[str]) -> list[Stamp]:
    return [(about.st_size, about.st_mtime_ns) for about in map(os.stat, paths)]


def _keep_access(old: str, new: str) -> None:
    """Nobody may read the new result who could not read the old one."""
    about = os.stat(old)
    mode = stat.S_IMODE(about.st_mode)
    try:
        os.chown(new, about.st_uid if os.geteuid() == 0 else -1, about.st_gid)
    except PermissionError:
        mode &= ~stat.S_IRWXG
    os.chmod(new, mode)


def _publish(places: Places) -> None:
    """If this was cut short at any step, doing it again completes it."""
    assert places.output
    new = places.staging if places.has_parts else os.path.join(places.staging, places.name)
    old = f"{places.staging}-old"
    if os.path.exists(new):
        if places.has_parts:
            for name in os.listdir(new):
                if not _PART.fullmatch(name):  # begun by a worker that was killed
                    os.unlink(os.path.join(new, name))
            _check_replaceable(places.output)
        if os.path.exists(places.output):
            _keep_access(places.output, new)
            if places.has_parts:
                os.rename(places.output, old)
        os.rename(new, places.output)
    elif not os.path.exists(places.output):
        raise Error(f"{places.staging} was removed before the result was complete")
    remove([old])


def finish(places: Places, kept: str | None) -> None:
    if places.output:
        _publish(places)
    remove([folder for folder in places.folders if folder != kept])


def remove(folders: Sequence[str]) -> None:
    for folder in folders:
        for _ in range(3):  # a task may just have added a file
            shutil.rmtree(folder, ignore_errors=True)
