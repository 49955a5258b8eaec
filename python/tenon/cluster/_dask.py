"""All that is asked of Dask."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from tenon._errors import Error
from tenon.cluster import _storage, _task

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class _Call:
    """Opaque, since Dask would search a list or a dataclass for tasks."""

    def __init__(self, function: Callable[[Item], object], item: Item) -> None:
        self._function = function
        self._item = item

    def make(self) -> object:
        """Bad data is an answer, and no reason for Dask to log a traceback."""
        try:
            return self._function(self._item)
        except Error as error:
            return error.with_traceback(None)
        except OSError as error:
            return Error(f"{error.filename}: {error.strerror}")


async def _abandon(run: str, folders: Sequence[str]) -> None:
    await asyncio.to_thread(_storage.remove, folders)  # so a task that starts now fails at once
    await asyncio.to_thread(_task.stop, run)
    await asyncio.to_thread(_storage.remove, folders)  # NFS keeps a file for as long as it is open


class Cluster:
    def __init__(self, client: Any, run: str) -> None:
        self._client = client
        self.run = run
        self._calls = 0

    def threads(self) -> int:
        by_worker: dict[str, int] = self._client.nthreads()
        return max(sum(by_worker.values()), 1)

    def map(
        self, label: str, function: Callable[[Item], Outcome], items: Sequence[Item]
    ) -> Iterator[Outcome]:
        """The outcomes in order, so that of several errors the first is the one raised.

        Dask runs a call again if its worker dies, so each must bear being repeated.
        """
        from distributed import KilledWorker

        self._calls += 1
        keys = [(f"tenon-{label}-{self.run}{self._calls:02}", i) for i in range(len(items))]
        calls = [_Call(function, item) for item in items]
        futures = self._client.map(_Call.make, calls, key=keys)[::-1] if calls else []
        try:
            while futures:
                outcome = futures[-1].result()
                futures.pop().release()
                if isinstance(outcome, Error):
                    raise outcome
                yield outcome
        except KilledWorker as error:
            raise Error(f"workers keep dying under this join: {error}") from None
        finally:
            for future in futures:
                future.release()

    def call(self, label: str, function: Callable[[Item], Outcome], item: Item) -> Outcome:
        (outcome,) = self.map(label, function, [item])
        return outcome

    def abandon(self, folders: Sequence[str]) -> None:
        """Stop the run's tasks and remove its folders, from wherever that is still possible."""
        _storage.remove(folders)
        with contextlib.suppress(Exception):
            self._client.run(_abandon, self.run, folders, on_error="ignore")
