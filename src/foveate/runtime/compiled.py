"""Hot loops, compiled by numba on first use and kept on disk.

numba's public cache misses a change in another module, so this extends its private one. Before
raising numba's bound in pyproject.toml, run tests/runtime/test_compiled.py with the new version.
"""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event, serialize
from numba.core.runtime.nrt import rtsys

from foveate.runtime.cache import code_digest, load, store
from foveate.runtime.progress import announce_compiling

Function = TypeVar("Function", bound=Callable[..., Any])

_LAYERS = "core", "gaze", "image", "metrics", "surface"
"""Where kernels may be, and all that they can import."""

widened = cast(Callable[[Any], int], np.intp)
"""An index at full width, so that a kernel that takes it is compiled for only one."""


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Kernels release the GIL and start no threads, since their callers run in threads."""
    options |= {"nogil": True, "no_cfunc_wrapper": True}

    def compiled(function: Function) -> Function:
        dispatcher = numba.njit(**options)(function)
        # Raised where neither the package's folder nor the user's cache can be written to.
        with suppress(RuntimeError):
            dispatcher._cache = _Cache(function)
        return cast(Function, dispatcher)

    return compiled


class _Cache(caching.FunctionCache):
    """numba's cache, less its index, which two runs at once can point at the wrong code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(Path(self.cache_path), self._impl.filename_base)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first load its whole compiler, which takes half a second.
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            self._save_overload(sig, data)


class _CheckedFiles(caching.IndexDataCacheFile):
    """A file for each signature. One that is damaged or out of date is compiled again."""

    def __init__(self, folder: Path, kernel_name: str) -> None:
        super().__init__(str(folder), kernel_name, None)
        self._folder, self._kernel_name = folder, kernel_name

    def load(self, key: Any) -> Any:
        content = load(self._path(key), _sources_stamp())
        return content and serialize.loads(content)

    def save(self, key: Any, data: Any) -> None:
        store(self._path(key), self._dump(data), _sources_stamp())

    def _path(self, key: Any) -> Path:
        name = hashlib.sha256(repr(key[:2]).encode()).hexdigest()[:16]
        return self._folder / f"{self._kernel_name}.{name}.nbc"


@cache
def _sources_stamp() -> bytes:
    """Kernels take in code and constants from other modules, so any change outdates them all."""
    versions = f"{numba.__version__} {sys.version}".encode()
    return hashlib.sha256(versions + code_digest(*_LAYERS)).digest()


class _Announcer(event.Listener):
    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("foveate"):
            announce_compiling()

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
