"""Notices and progress, on standard error."""

import logging
import re
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from foveate.runtime.progress import before_compiling, listening

_LOG_PERIOD_S = 5
_COMPILING = "Compiling code that no earlier job needed. This takes up to half a minute, once."


def printable(text: str) -> str:
    """File names and cells may hold control codes, which a terminal would obey."""
    return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def say(*notices: str) -> None:
    for notice in notices:
        print(printable(notice), file=sys.stderr)


def show(result: str) -> None:
    """Print a result, on standard output."""
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(result).encode(encoding, "replace").decode(encoding))


def answer_ctrl_c() -> None:
    """Threads cannot be stopped, so say why the command is still there if they take a while."""
    notice = threading.Timer(1, say, ["Finishing the files in hand. Ctrl-C again stops at once."])
    notice.daemon = True

    def interrupted(*details: Any) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        notice.start()
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupted)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def progress_bars() -> AbstractContextManager[None]:
    """Also passes on what the library logs."""
    library = logging.getLogger("foveate")
    library.setLevel(logging.INFO)
    library.handlers = [_Notices()]
    before_compiling[:] = [lambda: say(_COMPILING)]
    return listening(_bar if sys.stderr.isatty() else _log)


def _bar(items: Iterable[Any], task: str, total: int) -> Iterator[Any]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn

    columns = SpinnerColumn(), *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        yield from progress.track(items, total, description=task)


def _log(items: Iterable[Any], task: str, total: int) -> Iterator[Any]:
    """Where no terminal can redraw a bar, a line now and then."""
    due = time.monotonic() + _LOG_PERIOD_S
    for done, item in enumerate(items, 1):
        if time.monotonic() > due:
            say(f"{task}: {done} of {total}")
            due = time.monotonic() + _LOG_PERIOD_S
        yield item
