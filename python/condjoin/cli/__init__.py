"""The command line. Exit status: 0 done, 1 bad data, 2 bad usage or config."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import sys
from collections.abc import Sequence

from condjoin import _core
from condjoin.cli.arguments import build_parser
from condjoin.cli.commands import COMMANDS, UsageError, is_on_cluster
from condjoin.cli.display import tell
from condjoin.errors import Error, coding_memory_errors

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
# pyarrow works without these, but imports them if it can, which takes longer than many a job.
_OPTIONAL_FOR_PYARROW = ("numpy", "pandas", "cloudpickle", "pyarrow._azurefs", "pyarrow._hdfs")
# Raised once a file is open, but mended in the command or the job.
_USAGE_CODES = (
    "column-clash",
    "column-missing",
    "config-key-missing",
    "option-invalid",
    "reindex-membership-column-missing",
    "sheet-missing",
    "source-has-no-header",
)


def main(argv: Sequence[str] | None = None, *, owns_process: bool = False) -> int:
    try:
        parser = build_parser()
        options = parser.parse_args(argv)
        if options.command is None:
            parser.print_help()
            return 2
        if owns_process and not is_on_cluster(options):
            _set_up_for_streams()
        with coding_memory_errors():
            COMMANDS[options.command](options)
        sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except UsageError as error:
        tell(f"error: {error.__cause__}")
        return 2
    except Error as error:
        tell(f"error: {error}")
        return 2 if error.code in _USAGE_CODES else 1
    except BrokenPipeError:
        pass  # the reader, such as head, has all it wants
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:
        tell(f"error: {type(error).__name__}: {error}")
        return 1
    return 0


def _set_up_for_streams() -> None:
    """Settings for a run without Dask. They hold for the whole process."""
    _core.keep_freed_memory()
    for unused in _OPTIONAL_FOR_PYARROW:
        sys.modules.setdefault(unused, None)  # type: ignore[arg-type]


def console() -> None:
    """`main` for a process of its own."""
    # Dask imports NumPy, whose threads would sit idle.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Where Arrow's builds have jemalloc, a stream touches half the memory with it.
    if sys.platform == "linux" and os.uname().machine == "x86_64":
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "jemalloc")
    # Importing makes many objects and no garbage, and the collector would walk them again and again.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    status = main(owns_process=True)
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    # Every file is closed, and tearing down the interpreter would only take time.
    os._exit(status)
