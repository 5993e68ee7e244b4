"""Results that are too large to hold, and so are written as they are made."""

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import ClassVar

from foveate.core.result import Result
from foveate.runtime.output_folder import output_folder


class FolderResult(Result):
    JOB: ClassVar[str]

    def __init__(self, out: str | PathLike[str] | None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="foveate-") if out is None else out)
        """Where the files are. Unless the call gave `out`, they last as long as this object."""
        self.files: Sequence[str] = ()
        """Their names within it, the one to open first at the end."""
        self._source = self.folder.absolute()
        if out is None:
            weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Copy the files to this folder, and return the one to open first."""
        with output_folder(Path(folder), self.JOB) as results:
            for name in self.files:
                (results.draft / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self._source / name, results.draft / name)
            results.publish(self.files)
        return Path(folder, *self.files[-1:])
