"""The output and the scratch folders. Workers do this, as the client may not see the storage.

The result is made in a hidden folder beside the output, and renamed when it is complete. No task
makes a folder, so one that runs late leaves nothing behind.
"""

import contextlib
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
    rejects: dict[str, str]  # by path, the folder in which that file is made; one for each file

    @property
    def folders(self) -> list[str]:
        return [self.moved, self.gathered, self.staging, *self.rejects.values()]

    @property
    def is_parquet(self) -> bool:
        return self.extension == "parquet" or self.name.lower().endswith(".parquet")

    def moved_side(self, side: int) -> str:
        return f"{self.moved}/{side}"

    def rejected(self, side: int, split: int) -> str:
        return f"{self.moved_side(side)}/{split}.rejects"

    def part(self, segment: int, segments: int) -> str:
        return f"part-{segment:05}-of-{segments:05}.{self.extension}"

    def result(self, segment: int = 0, segments: int = 1) -> str | None:
        """Where that segment's rows are until they are published."""
        if self.output is None:
            return None
        name = self.part(segment, segments) if self.has_parts else self.name
        return os.path.join(self.staging, name)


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
    if os.path.realpath(scratch) == output:
        raise UsageError("scratch cannot be the output, which is replaced; name another folder")
    beside = os.path.dirname(output) if output else scratch
    rejects = {path: os.path.realpath(path) for path in request.rejects if path}
    folders = {
        real: os.path.join(os.path.dirname(real), f".tenon-{run}-rejects{i}")
        for i, real in enumerate(rejects.values())
    }
    return Places(
        output=output,
        has_parts=has_parts,
        extension=".".join(filter(None, [request.format or "csv", request.compression])),
        staging=os.path.join(beside, f".tenon-{run}-result"),
        moved=os.path.join(scratch, f".tenon-{run}-moved"),
        gathered=os.path.join(scratch, f".tenon-{run}-gathered"),
        name=os.path.basename(given),
        rejects={path: folders[real] for path, real in rejects.items()},
    )


def _check_rejects(places: Places, inputs: Sequence[str]) -> None:
    for path in places.rejects:
        real = os.path.realpath(path)
        if places.output in (real, os.path.dirname(real)):
            raise UsageError(f"rejects cannot go to {path}, where the result goes")
        if os.path.exists(real) and (
            not os.path.isfile(real) or any(os.path.samefile(real, one) for one in inputs)
        ):
            raise UsageError(f"rejects cannot go to {path}, which is an input or no regular file")


def prepare(places: Places, inputs: Sequence[str]) -> list[Stamp]:
    """Makes the folders, in which nobody else may read the rows. Returns the inputs' stamps."""
    _check_rejects(places, inputs)
    for folder in *places.folders, *map(places.moved_side, SIDES):
        parent = os.path.dirname(folder)
        if not os.path.isdir(parent):
            raise Error(f"there is no folder {parent}, or a worker does not see it")
        is_public = folder == places.staging and not os.path.exists(places.output or parent)
        os.makedirs(folder, 0o777 if is_public else 0o700, exist_ok=True)
    return stamps(inputs)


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


def concatenate(pieces: Sequence[str], folder: str) -> None:
    with open(f"{folder}/all", "wb") as whole:
        for path in pieces:
            with open(path, "rb") as piece:
                shutil.copyfileobj(piece, whole)


def _publish_file(new: str, path: str) -> None:
    if os.path.exists(new):
        if os.path.exists(path):
            _keep_access(path, new)
        os.rename(new, path)


def _publish_parts(new: str, folder: str) -> None:
    old = f"{new}-old"
    try:
        if os.path.exists(new):
            for name in os.listdir(new):
                if not _PART.fullmatch(name):  # begun by a worker that was killed
                    os.unlink(os.path.join(new, name))
            _check_replaceable(folder)
            if os.path.exists(folder):
                _keep_access(folder, new)
                os.rename(folder, old)
            os.rename(new, folder)
    finally:
        if os.path.exists(old) and not os.path.exists(folder):
            os.rename(old, folder)
    remove([old])


def finish(places: Places, kept: str | None) -> None:
    """If this was cut short at any step, doing it again completes it."""
    if places.output and places.has_parts:
        _publish_parts(places.staging, places.output)
    elif places.output:
        _publish_file(os.path.join(places.staging, places.name), places.output)
    for path, folder in places.rejects.items():
        _publish_file(f"{folder}/all", os.path.realpath(path))
    remove([folder for folder in places.folders if folder != kept])


def remove(folders: Sequence[str]) -> None:
    """Each is renamed first, so that no task adds to it and none publishes what is half gone."""
    for folder in folders:
        with contextlib.suppress(OSError):
            os.rename(folder, f"{folder}-gone")
        shutil.rmtree(f"{folder}-gone", ignore_errors=True)
