"""One call of the library on a worker. src/api/task/orders.h describes what it is told."""

import json
import os
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tenon import _core, _options

Answer = dict[str, Any]

# Dask pauses a worker at 80% of its limit, and kills it at 95%.
_SHARE_OF_LIMIT = 0.75
_LEAST_MEMORY = 16 << 20
_LEAST_FOR_PARQUET = 128 << 20  # much of it is for code, which a worker's tasks share

_changed = threading.Condition()
_running: dict[_core.Query, str] = {}  # or waiting to, with the name of each one's run
_memory_at_rest = 0
_memory_taken = 0


def spelled(path: str) -> str:
    return os.fsencode(path).hex()


def text_of(spelling: str) -> str:
    return os.fsdecode(bytes.fromhex(spelling))


@dataclass(frozen=True)
class Task:
    run: str
    inputs: Sequence[str]
    settings: Sequence[_options.Setting]
    orders: str
    output: str | None  # tells every task the format, and is written by those that make the result
    may_use_parquet: bool
    memory: int | None  # what the user asked for, in bytes

    def query(self, **defaults: object) -> _core.Query:
        query = _core.Query(_core.JOIN)
        given = {setting[0] for setting in self.settings}
        own = _options.settings(defaults | {"task": self.orders, "output": self.output})
        for setting in *self.settings, *(one for one in own if one[0] not in given):
            query.set(*setting)
        for path in self.inputs:
            query.add_input(os.fsencode(path))
        return query


def _room(worker: Any) -> int:
    """What the worker's limit leaves for all its tasks."""
    from distributed.system import MEMORY_LIMIT

    global _memory_at_rest
    if not _running:
        _memory_at_rest = worker.monitor.get_process_memory()
    limit = worker.memory_manager.memory_limit or MEMORY_LIMIT // 2
    return int(_SHARE_OF_LIMIT * limit - _memory_at_rest)


def perform(task: Task) -> Answer:
    """A task has its thread's share of the room, or what the user says up to all of it.

    If that is more than its share, fewer tasks run at once.
    """
    from distributed import get_worker

    global _memory_taken
    worker = get_worker()
    with _changed:
        room = _room(worker)
        least = _LEAST_FOR_PARQUET if task.may_use_parquet else _LEAST_MEMORY
        memory = max(room // worker.state.nthreads, least)
        query = task.query(memory=memory, threads=1, temp_dir=worker.local_directory)
        if task.memory:
            memory = min(task.memory, max(room, least))
            query.set("memory", b"%d" % memory)
        _running[query] = task.run
        _changed.wait_for(lambda: not _memory_taken or _memory_taken + memory <= room)
        _memory_taken += memory
    try:
        begun = time.time()
        query.run()
    finally:
        with _changed:
            del _running[query]
            _memory_taken -= memory
            _changed.notify_all()
    answer: Answer = json.loads(query.plan() or "")
    return answer | {"begun": begun}


def stop(run: str) -> None:
    """End this worker's tasks of a run, and wait until they have."""
    with _changed:
        while queries := [query for query, name in _running.items() if name == run]:
            for query in queries:
                query.cancel()
            _changed.wait()
