"""The one owner of output folders. It replaces only files that it wrote, and that are unchanged.

Results are made in a hidden folder and then moved into place. A manifest for each job, also hidden,
has a line with the name and SHA-256 of every file that was moved.
"""

import hashlib
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from foveate.core.errors import UsageError
from foveate.runtime.atomic_write import naming, write_text

HIDDEN = ".foveate"
FORMAT_VERSION = 1
PAGE = "index.html"
_MAKERS_OF_STIMULI = "render", "simplify", "simulate"
"""What these jobs write is meant as input."""
_ABANDONED_S = 7 * 24 * 3600


class OutputFolder:
    """Write under `draft`, by the names that the files are to have in `folder`."""

    def __init__(self, folder: Path, job: str, manifest: Path, scratch: Path) -> None:
        self.folder, self._job, self._manifest = folder, job, manifest
        self.draft, self._replaced = scratch / "new", scratch / "old"
        self._digests = _read_manifest(manifest)

    def holds(self, digests: dict[str, str]) -> bool:
        return all(self._digests.get(n) == each and self._is_own(n) for n, each in digests.items())

    def require_replaceable(self, names: Iterable[str]) -> None:
        for name in names:
            if not os.path.lexists(path := self.folder / name) or self._is_own(name):
                continue
            # Another run may have written it meanwhile.
            self._digests = _read_manifest(self._manifest)
            if not self._is_own(name):
                cause = (
                    "has been changed since foveate wrote it"
                    if name in self._digests
                    else f"is already there, and is not known as a result of `foveate {self._job}`"
                )
                raise UsageError(f"{path} {cause}. Move or rename it, or choose another --out.")

    def publish(self, names: Iterable[str], withdrawn: Iterable[str] = ()) -> None:
        """Move these from `draft` into place, and remove the `withdrawn`: all of it, or none."""
        # A page vouches for the files beside it, so it is the first to go and the last to come.
        names = sorted(names, key=lambda name: name.endswith(".html"))
        self.require_replaceable(names)
        leaving = [name for name in {*withdrawn} - {*names} if self._is_own(name)]
        leaving += [name for name in names if os.path.lexists(self.folder / name)]
        earlier = {name: self._digests[name] for name in leaving if name in self._digests}
        digests = {name: file_digest(self.draft / name) for name in names}
        with ExitStack() as undo:
            for name in sorted(leaving, key=lambda name: not name.endswith(".html")):
                self._move(name, self.folder, self._replaced, undo)
            self._note(digests)
            undo.callback(self._note, earlier)
            for name in names:
                self._move(name, self.draft, self.folder, undo)
            undo.pop_all()
        for name in leaving:
            (self._replaced / name).unlink()
            _remove_empty((self.folder / name).parent, self.folder)

    def drafted(self) -> list[str]:
        files = (path for path in self.draft.rglob("*") if path.is_file())
        return [path.relative_to(self.draft).as_posix() for path in files]

    def replace_all(self) -> None:
        """Publish the whole draft, in place of all that this job wrote before."""
        self.publish(self.drafted(), self._digests)

    @contextmanager
    def in_place(self, name: str) -> Iterator[Path]:
        """For a writer that must see the folder, as a mesh's does to name its textures."""
        self.require_replaceable([name])
        yield self.folder / name
        self._note({name: file_digest(self.folder / name)})

    def _is_own(self, name: str) -> bool:
        path = self.folder / name
        if not path.is_file() or path.is_symlink():
            return False
        # An empty file, as `mktemp` leaves, holds nothing to lose.
        is_empty = not path.stat().st_size
        return is_empty or (name in self._digests and self._digests[name] == file_digest(path))

    def _move(self, name: str, source: Path, target: Path, undo: ExitStack) -> None:
        with naming(self.folder / name):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).replace(target / name)
        undo.callback((target / name).replace, source / name)

    def _note(self, digests: dict[str, str]) -> None:
        with naming(self.folder), self._manifest.open("a", encoding="utf-8") as file:
            file.write(_manifest_lines(digests))
        self._digests |= digests


@contextmanager
def output_folder(folder: Path, job: str, label: str = "") -> Iterator[OutputFolder]:
    """`label` tells apart one job's results that may lie side by side, such as fitted models."""
    hidden = (folder := folder.expanduser()) / HIDDEN
    name = f"{job}-{hashlib.sha256(os.fsencode(label)).hexdigest()[:12]}" if label else job
    # Not from `tempfile`: on Windows, its files would stay private to their owner when moved.
    scratch = hidden / f"draft-{secrets.token_hex(4)}"
    results = OutputFolder(folder, job, manifest := hidden / f"{name}.jsonl", scratch)
    existing = next(filter(os.path.lexists, (folder, *folder.absolute().parents)))
    try:
        try:
            results.draft.mkdir(parents=True)
        except OSError as error:
            raise UsageError(
                f"{folder} cannot be written to ({error.strerror}). Choose another --out."
            ) from None
        yield results
    except OSError as error:
        if error.filename and Path(error.filename).is_relative_to(results.draft):
            error.filename = str(folder / Path(error.filename).relative_to(results.draft))
        raise
    finally:
        with suppress(OSError):
            _tidy(manifest, scratch)
        _remove_empty(hidden, existing)


def require_replaceable(folder: Path, job: str, names: Iterable[str], label: str = "") -> None:
    """Before long work, so that it is not lost for want of a place."""
    with output_folder(folder, job, label) as results:
        results.require_replaceable(names)


def results_in(folder: Path) -> Iterator[Path]:
    """The reports, maps and tables that foveate wrote to this folder, which are nobody's input."""
    for manifest in (folder / HIDDEN).glob("*.jsonl"):
        if not manifest.name.startswith(_MAKERS_OF_STIMULI):
            yield from (folder / name for name in _read_manifest(manifest))


def is_edited(path: Path, job: str) -> bool:
    """Whether the job wrote this file, and somebody has changed it since."""
    written = _read_manifest(path.parent / HIDDEN / f"{job}.jsonl").get(path.name)
    return bool(written) and path.is_file() and written != file_digest(path)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _manifest_lines(digests: dict[str, str]) -> str:
    entries = (
        {"format_version": FORMAT_VERSION, "file": n, "sha256": d} for n, d in digests.items()
    )
    # The first break ends a line that a power cut may have left open.
    return "".join(f"\n{json.dumps(entry)}" for entry in entries)


def _read_manifest(path: Path) -> dict[str, str]:
    """A line that cannot be read only keeps its file from being replaced."""
    digests = {}
    with suppress(OSError):
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                name = Path(entry["file"])
                is_inside = not (name.anchor or ".." in name.parts)
                if is_inside and entry["format_version"] <= FORMAT_VERSION:
                    digests[entry["file"]] = entry["sha256"]
    return digests


def _tidy(manifest: Path, scratch: Path) -> None:
    """Remove this run's draft, those of killed runs, and the lines of files that are gone."""
    for draft in manifest.parent.glob("draft-*"):
        if draft == scratch or time.time() - draft.stat().st_mtime > _ABANDONED_S:
            shutil.rmtree(draft, ignore_errors=True)
    folder = manifest.parent.parent
    if digests := {n: d for n, d in _read_manifest(manifest).items() if (folder / n).exists()}:
        write_text(manifest, _manifest_lines(digests))
    else:
        manifest.unlink(missing_ok=True)


def _remove_empty(folder: Path, top: Path) -> None:
    """This folder and those above it, up to but not including `top`, as long as they are empty."""
    with suppress(OSError):
        for each in folder.absolute(), *folder.absolute().parents:
            if each == top.absolute():
                return
            each.rmdir()
