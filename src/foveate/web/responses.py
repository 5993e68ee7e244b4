"""The two kinds of answer that are not JSON."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from starlette.responses import Response


class Binary(Response):
    media_type = "application/octet-stream"


def written(suffix: str, write: Callable[[Path], object]) -> Binary:
    """What one of the library's writers puts in a file. The page gives it its name."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"download{suffix}")
        write(path)
        return Binary(path.read_bytes())
