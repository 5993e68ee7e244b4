"""Finished jobs kept in the cache, so that a run that is cut short can resume."""

import hashlib
import shutil
from collections import Counter
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from foveate.runtime.cache import array_bytes, array_from, cache_folder, code_digest, load, store
from foveate.runtime.files_read import reads_so_far, stamp

KEPT_RUNS = 5
_ARRAY, _PATH, _FRAME = 1, 2, 3


class Checkpoint:
    """Belongs to one call of this code, in one working folder."""

    def __init__(self, call: object) -> None:
        name = hashlib.sha256(ascii((code_digest(), Path.cwd(), call)).encode()).hexdigest()
        self._folder = cache_folder() / "unfinished" / name
        self._passes: Counter[str] = Counter()
        with suppress(OSError):
            runs = sorted(self._folder.parent.iterdir(), key=stamp, reverse=True)
            for abandoned in set(runs[KEPT_RUNS:]) - {self._folder}:
                shutil.rmtree(abandoned, ignore_errors=True)

    def keys(self, task: str, items: int) -> list[str]:
        """Names for the results of the run's next pass of this task, after all that it has read."""
        self._passes[task] += 1
        state = hashlib.sha256(ascii((items, sorted(reads_so_far().items()))).encode()).hexdigest()
        return [f"{task} {self._passes[task]} {state[:24]} {n}" for n in range(items)]

    def load(self, key: str, kind: Any) -> Any:
        """The result, or None if it is missing or damaged."""
        with suppress(ValueError):
            if content := load(self._folder / key):
                return msgspec.msgpack.decode(
                    content, type=kind, ext_hook=_unpack, dec_hook=_validated
                )
        return None

    def save(self, key: str, result: object) -> None:
        with suppress(UnicodeError):
            store(self._folder / key, msgspec.msgpack.encode(result, enc_hook=_pack))

    def close(self) -> None:
        """The run is complete."""
        shutil.rmtree(self._folder, ignore_errors=True)


def _pack(value: Any) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Path):
        return msgspec.msgpack.Ext(_PATH, str(value).encode())
    if hasattr(value, "model_dump"):
        return value.model_dump(exclude_unset=True)
    if isinstance(value, np.ndarray):
        return msgspec.msgpack.Ext(_ARRAY, array_bytes(value))
    return msgspec.msgpack.Ext(_FRAME, value.write_ipc(None).getvalue())


def _validated(kind: Any, value: object) -> object:
    return kind.model_validate(value) if hasattr(kind, "model_validate") else value


def _unpack(code: int, content: memoryview) -> object:
    if code == _PATH:
        return Path(str(content, "utf-8"))
    if code == _ARRAY:
        return array_from(content)
    import polars as pl

    return pl.read_ipc(BytesIO(content))
