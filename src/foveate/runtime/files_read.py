"""Which files a run has read, so that it resumes only with results that they would still give."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

Stamp = tuple[int, ...]
Reads = dict[str, Stamp]

_reads: ContextVar[Reads | None] = ContextVar("files read", default=None)


def stamp(path: Path) -> Stamp:
    """Changes whenever the file does. It is empty if there is no file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def note_read(path: Path) -> Path:
    """Every reader calls this before it opens a file, or finds it missing."""
    if (reads := _reads.get()) is not None:
        reads.setdefault(str(path.absolute()), stamp(path))
    return path


def reads_so_far() -> Reads:
    """Those of the innermost `noting_reads`, to look at or to add to."""
    reads = _reads.get()
    return {} if reads is None else reads


@contextmanager
def noting_reads() -> Iterator[Reads]:
    reads: Reads = {}
    token = _reads.set(reads)
    try:
        yield reads
    finally:
        _reads.reset(token)


def are_unchanged(reads: Reads) -> bool:
    return all(stamp(Path(path)) == was for path, was in reads.items())
