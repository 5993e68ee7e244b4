"""Results that are too large to hold, and so are written as they are made."""

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import ClassVar

from foveate.core.errors import InputError
from foveate.core.result import Result
from foveate.runtime.files_read import Stamp, stamp
from foveate.runtime.output_folder import output_folder


class FolderResult(Result):
    JOB: ClassVar[str]

    def __init__(self, out: str | PathLike[str] | None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="foveate-") if out is None else out).expanduser()
        """Where the files are. Unless the call gave `out`, they last as long as this object."""
        self._source, self._stamps = self.folder.absolute(), dict[str, Stamp]()
        if out is None:
            weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def finish(self, files: Sequence[str]) -> None:
        """These have been written, with the one to open first at the end."""
        self._stamps = {name: stamp(self._source / name) for name in files}

    def save(self, folder: str | PathLike[str]) -> Path:
        """Copy the files to this folder, and return the one to open first."""
        folder = Path(folder).expanduser()
        if folder.resolve() != self._source.resolve():
            with output_folder(folder, self.JOB) as results:
                for name, was in self._stamps.items():
                    if stamp(source := self._source / name) != was:
                        raise InputError(source, "it has changed since this call. Repeat the call.")
                    (results.draft / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(source, results.draft / name)
                results.publish(self._stamps)
        return Path(folder, *list(self._stamps)[-1:])
