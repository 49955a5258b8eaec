"""The floor: what one thread takes to read the inputs and write as many bytes as the result."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from bench.join import Join
from bench.process import settle
from bench.settings import Settings

BLOCK_BYTES = 256 * 1024


def read_files(paths: Iterable[Path]) -> None:
    """Also serves to bring them into the page cache."""
    block = bytearray(BLOCK_BYTES)
    for path in paths:
        with path.open("rb", buffering=0) as file:
            while file.readinto(block):
                pass


def read_inputs(join: Join) -> None:
    read_files((join.left, join.right))


def seconds(settings: Settings, join: Join, output_bytes: int) -> float:
    block = memoryview(b"x" * BLOCK_BYTES)

    def once() -> float:
        settle(settings.output)
        start = time.perf_counter()
        read_inputs(join)
        with settings.output.open("wb", buffering=0) as file:
            os.posix_fallocate(file.fileno(), 0, output_bytes)
            remaining = output_bytes
            while remaining:
                remaining -= file.write(block[:remaining])
        return time.perf_counter() - start

    return min(once() for _ in range(settings.runs))
