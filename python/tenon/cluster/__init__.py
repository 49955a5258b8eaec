"""Run a join across machines, on a Dask distributed cluster.

    report = tenon.cluster.join(client, "a/*.csv", "b/*.csv", on="id", how="full", output="out/")
    print(report.explain())

Dask schedules and retries the tasks, and the library does all the work on rows. The inputs, the
scratch space and the output are on storage that all workers see.
"""

from typing import TYPE_CHECKING

from tenon import Key, Kind
from tenon._inputs import Path
from tenon.cluster import _request, _run
from tenon.cluster._report import Report
from tenon.cluster._request import Compression, Motion

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["Report", "join"]


def join(
    client: "Client",
    left: Path,
    right: Path,
    /,
    *,
    on: Key | None = None,
    how: Kind = "inner",
    output: Path | None = None,
    segments: int | None = None,
    motion: Motion = "auto",
    scratch: Path | None = None,
    compression: Compression | None = None,
    **options: object,
) -> Report:
    """Join two files or globs on the client's workers. The rows come in no order.

    output       A folder for part files, or with an extension one file. It appears whole or not at
                 all. Without it, the report gives the rows once, as an Arrow stream.
    segments     Into how many joins the work is cut. By default one for each of the workers'
                 threads, and more for large inputs.
    motion       Overrules the planner.
    scratch      Where moved rows wait. By default beside the output.
    compression  Of part files in a text format.

    The other options are those of `tenon.join`. `memory` and `threads` are each segment's.
    """
    if not hasattr(client, "nthreads"):
        raise TypeError(f"client takes a distributed.Client, not {type(client).__name__}")
    request = _request.make(
        (left, right), on, how, output, segments, motion, scratch, compression, options
    )
    return _run.run(client, request)
