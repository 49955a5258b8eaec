"""Join two files or globs on a Dask cluster. The inputs and the output are on storage that all
workers see. The options are those of tenon join, of which --memory and --threads are each
segment's."""

import argparse
import contextlib
import logging
import signal
import sys
import warnings
from collections.abc import Iterator
from typing import Any, get_args

import tenon
import tenon.cluster
from tenon import _core
from tenon.cluster._request import REFUSED, Compression, Motion

_LOOPBACK = "127.0.0.1"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m tenon.cluster", None, __doc__, allow_abbrev=False)
    parser.add_argument("inputs", nargs=2, metavar="INPUT", help="the left, and then the right")
    add = parser.add_argument_group("Cluster").add_argument
    add("-o", "--output", metavar="DIR", help="a folder for parts, or with an extension one file")
    add("--scheduler", metavar="ADDRESS", help="by default a local cluster, bound to loopback")
    add("--workers", type=int, metavar="N", help="of a local cluster; by default one for each core")
    add("--segments", type=int, metavar="N", help="by default one for each thread, or more")
    add("--motion", choices=get_args(Motion), default="auto", help="overrule the planner")
    add("--scratch", metavar="DIR", help="where moved rows wait; by default beside the output")
    add("--compression", choices=get_args(Compression), help="of the parts")
    groups: dict[str | None, Any] = {}
    for name, value, group, text, takers in _core.OPTIONS:
        if not takers & _core.JOIN or name == "output":
            continue
        if group not in groups:
            groups[group] = parser.add_argument_group(group)
        is_listed = group and name.replace("-", "_") not in REFUSED
        how = {"action": "append", "metavar": value} if value else {"action": "store_true"}
        shown = text.replace("%", "%%") if is_listed else argparse.SUPPRESS
        groups[group].add_argument(f"--{name}", help=shown, **how)
    return parser


def _options(parser: argparse.ArgumentParser) -> dict[str, Any]:
    options = vars(parser.parse_args())
    for name, values in options.items():
        if isinstance(values, list) and name != "inputs" and not name.endswith("null"):
            if len(values) > 1 and name != "match":
                parser.error(f"--{name.replace('_', '-')} is given twice")
            options[name] = ",".join(values)
    if not (options["output"] or options["explain"] or options["count"]):
        parser.error("give -o DIR for the result")
    if options["workers"] is not None and (options["scheduler"] or options["workers"] < 1):
        parser.error("--workers takes a number from 1 up, and does not go with --scheduler")
    return options


@contextlib.contextmanager
def _client(scheduler: str | None, workers: int | None) -> Iterator[Any]:
    try:
        import distributed
        from dask.system import CPU_COUNT
    except ImportError:
        raise tenon.Error("this needs Dask; install the package distributed") from None
    dask: Any = distributed
    with contextlib.ExitStack() as stack:
        if scheduler is None:
            # Ctrl-C reaches the workers too, which must outlive it to be stopped in order.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            cluster = dask.LocalCluster(
                n_workers=workers or CPU_COUNT,
                threads_per_worker=1,
                host=_LOOPBACK,
                dashboard_address=f"{_LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
            scheduler = stack.enter_context(cluster)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        try:
            client = dask.Client(scheduler)
        except (OSError, ValueError) as error:
            raise tenon.Error(f"cannot reach the scheduler: {error}") from None
        yield stack.enter_context(client)


def _say(message: object, *_: object) -> None:
    print(f"tenon: {message}", file=sys.stderr)


def main() -> int:
    options = _options(_parser())
    warnings.showwarning = _say  # type: ignore[assignment]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    left, right = options.pop("inputs")
    try:
        with _client(options.pop("scheduler"), options.pop("workers")) as client:
            report = tenon.cluster.join(client, left, right, **options)
    except tenon.Error as error:
        _say(error)
        return 2 if isinstance(error, tenon.UsageError) else 1
    except KeyboardInterrupt:
        return 130
    if options["explain"] or options["analyze"]:
        print(report.explain(), end="", file=sys.stderr if options["analyze"] else sys.stdout)
    if options["count"] and report.rows is not None:
        print(report.rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())
