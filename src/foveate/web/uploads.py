"""Dropped files, kept in a temporary folder of bounded size."""

import re
import secrets
import shutil
from collections import OrderedDict
from collections.abc import AsyncIterable
from pathlib import Path

from foveate.core.errors import FoveateError
from foveate.runtime.atomic_write import atomic

MAX_UPLOAD_BYTES = 2**30
MAX_KEPT_BYTES = 4 * 2**30
MAX_KEPT = 500
_LONGEST_NAME_BYTES = 200


class Uploads:
    """Each has a folder of its own, so a mesh finds only the files that came with it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: OrderedDict[str, Path] = OrderedDict()
        self._sizes: dict[str, int] = {}

    async def add(self, name: str, content: AsyncIterable[bytes], beside: str | None) -> str:
        """The new file's id or, for a texture or the like, that of the mesh it goes `beside`."""
        token = beside or secrets.token_hex(16)
        # A mesh may take pictures from one folder up, and that must still be its own upload.
        folder = self.path(beside).parent if beside else self._folder / token / "files"
        path = folder / _plain(name)
        try:
            with atomic(path) as partial, partial.open("wb") as file:
                async for chunk in content:
                    file.write(chunk)
        except BaseException:
            self._remove(token)
            raise
        self._paths.setdefault(token, path)
        self._sizes[token] = self._sizes.get(token, 0) + path.stat().st_size
        while len(self._paths) > MAX_KEPT or sum(self._sizes.values()) > MAX_KEPT_BYTES:
            self._remove(next(iter(self._paths)))
        return token

    def path(self, token: str) -> Path:
        try:
            self._paths.move_to_end(token)
            return self._paths[token]
        except KeyError:
            raise FoveateError("This file is no longer open. Drop it on the page again.") from None

    def _remove(self, token: str) -> None:
        self._paths.pop(token, None)
        self._sizes.pop(token, None)
        shutil.rmtree(self._folder / token, ignore_errors=True)


def _plain(name: str) -> str:
    """A name that stays in its folder on any system, and keeps its suffix."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).rstrip(". ")
    return name.encode(errors="replace")[-_LONGEST_NAME_BYTES:].decode(errors="ignore") or "file"
