"""Costly arrays kept on disk between runs, keyed by content, parameters and code."""

import hashlib
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from foveate.runtime.atomic_write import atomic

MAX_BYTES = 4 * 2**30

_enabled = ContextVar("cache enabled", default=False)


def cache_folder() -> Path:
    return Path(os.environ.get("FOVEATE_CACHE") or user_cache_path("foveate"))


@cache
def code_digest(*layers: str) -> bytes:
    """Of these folders' code and weights, or all. The version stays the same between commits."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for layer in layers or [""]:
        for parent, folders, names in os.walk(package / layer):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for name in sorted(name for name in names if name.endswith((".py", ".safetensors"))):
                digest.update(Path(parent, name).read_bytes())
    return digest.digest()


@contextmanager
def caching() -> Iterator[None]:
    """Within this block `cached` uses the disk. Scoring and fitting do; predicting does not."""
    token = _enabled.set(True)
    try:
        yield
    finally:
        _enabled.reset(token)
        if not _enabled.get():
            _trim(cache_folder() / "arrays")


def is_caching() -> bool:
    return _enabled.get()


def with_cache(work: Callable[[Any], Any], item: object) -> Any:
    """Carries `caching` to a cluster's worker."""
    token = _enabled.set(True)
    try:
        return work(item)
    finally:
        _enabled.reset(token)


def cached(compute: Callable[[], np.ndarray], key: Callable[[], object]) -> np.ndarray:
    """`compute()`, or its stored result. `key()` lists, in plain values, all it depends on."""
    if not _enabled.get():
        return compute()
    name = hashlib.sha256(repr((code_digest(), key())).encode()).hexdigest()
    path = cache_folder() / "arrays" / name
    if content := load(path):
        with suppress(OSError):
            path.touch()
        return array_from(content)
    result = compute()
    store(path, array_bytes(result))
    return result


def store(path: Path, content: bytes, stamp: bytes = b"") -> None:
    """Store with a checksum. A cache that is full or read-only costs time and nothing else."""
    with suppress(OSError), atomic(path) as partial, partial.open("wb") as file:
        file.writelines([_checksum(content, stamp), content])


def load(path: Path, stamp: bytes = b"") -> bytes | None:
    """What `store` stored; None if it is missing, damaged, or was stored with another stamp."""
    with suppress(OSError), path.open("rb") as file:
        checksum, content = file.read(len(_checksum(b"", stamp))), file.read()
        return content if checksum == _checksum(content, stamp) else None
    return None


def array_bytes(array: np.ndarray) -> bytes:
    content = BytesIO()
    np.save(content, array, allow_pickle=False)
    return content.getvalue()


def array_from(content: bytes | memoryview) -> np.ndarray:
    array: np.ndarray = np.load(BytesIO(content), allow_pickle=False)
    return array


def _checksum(content: bytes, stamp: bytes) -> bytes:
    return stamp + zlib.crc32(content).to_bytes(4)


def _trim(folder: Path) -> None:
    """Drop the least recently used entries beyond the size cap."""
    with suppress(OSError):
        entries = [(entry.stat(), entry) for entry in folder.iterdir()]
        kept = 0
        for status, entry in sorted(entries, key=lambda pair: -pair[0].st_mtime):
            kept += status.st_size
            if kept > MAX_BYTES:
                entry.unlink(missing_ok=True)
