"""Matching the names that people type, of files or of anything else, to those that exist."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from foveate.core.errors import InputError
from foveate.core.phrases import suggestion
from foveate.io.image import IMAGE_SUFFIXES

_SAME_SUFFIX = {".jpeg": ".jpg", ".tiff": ".tif"}


def require_known(typed: Iterable[str], known: Collection[str], source: Path, what: str) -> None:
    """Refuse the first name that is not known. `what` says where it stands, and what it lacks."""
    for name in typed:
        if name not in known:
            raise InputError(source, f"{what.format(repr(name))}. {suggestion(name, known)}")


class _Name(NamedTuple):
    folders: tuple[str, ...]
    """Innermost first."""
    stem: str
    suffix: str

    @classmethod
    def of(cls, name: str) -> "_Name":
        path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/").casefold())
        if path.suffix not in (*IMAGE_SUFFIXES, ".npy"):
            return cls(path.parts[-2::-1], path.name, "")
        return cls(path.parts[-2::-1], path.stem, _SAME_SUFFIX.get(path.suffix, path.suffix))

    def shared_folders(self, other: "_Name") -> int:
        pairs = zip(self.folders, other.folders, strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    def other_folder(self, other: "_Name") -> str | None:
        """The innermost folder in which this name contradicts the other."""
        depth = self.shared_folders(other)
        return self.folders[depth] if depth < min(len(self.folders), len(other.folders)) else None


class Names:
    """Finds the file that a typed name means, whatever its case, folder or suffix.

    `source` is always the file in which the names were typed, for errors.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {name: _Name.of(name) for name in sorted(names)}
        self._folders = {folder for name in self._names.values() for folder in name.folders}
        self._by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name, parts in self._names.items():
            for ending in {(parts.stem,), (parts.stem, *parts.folders[:1])}:
                self._by_ending[ending].append(name)

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def find(self, typed: str, source: Path) -> str | None:
        """For a name alone. Only `match` sees two names that would share one file."""
        if typed in self._names:
            return typed
        asked = _Name.of(typed)

        def closeness(name: str) -> tuple[int, bool, bool, bool, bool]:
            own = self._names[name]
            return (
                asked.shared_folders(own),
                not asked.other_folder(own),
                (own.stem, own.suffix) == (asked.stem, asked.suffix),
                own.stem != asked.stem,
                own.folders == asked.folders,
            )

        # A map of a.png may be called a.png.npy.
        suffix = PurePosixPath(typed).suffix.casefold() if asked.suffix else ""
        stems = {asked.stem, asked.stem + suffix}
        candidates = [
            name
            for stem in sorted(stems)
            for name in self._by_ending.get((stem, *asked.folders[:1]))
            or self._by_ending.get((stem,), [])
            if asked.other_folder(self._names[name]) not in self._folders
        ]
        match sorted(candidates, key=closeness, reverse=True):
            case [first, second, *_] if closeness(first) == closeness(second):
                raise InputError(
                    source, f"{typed!r} could be {first} or {second}. Give the whole name."
                )
            case [first, *_]:
                return first
        return None

    def match(self, typed: Iterable[str], source: Path) -> dict[str, str | None]:
        """Each name's file, or None. A file is never lent to a name that means another."""
        asked = {name: _Name.of(name) for name in typed}
        found = {name: self.find(name, source) for name in asked}
        pairs = [(name, asked[name], self._names[file]) for name, file in found.items() if file]
        # Where some names spell a file's folder or suffix rightly, the others mean what they say.
        spelt_folders = {own.folders for _, one, own in pairs if one.shared_folders(own)
                         and not one.other_folder(own)}  # fmt: skip
        spelt_suffixes = {own for _, one, own in pairs if one.suffix == own.suffix}
        claims: dict[tuple[_Name, str], str] = {}
        for name, one, own in pairs:
            if (one.other_folder(own) and own.folders in spelt_folders) or (
                one.suffix not in ("", own.suffix) and own in spelt_suffixes
            ):
                found[name] = None
                continue
            for part, value in ("folder", one.folders[:1]), ("suffix", one.suffix):
                rival = claims.setdefault((own, part), name) if value else name
                if value not in (asked[rival].folders[:1], asked[rival].suffix):
                    raise InputError(
                        source,
                        f"{rival!r} and {name!r} both match {found[name]}. If they are two "
                        f"pictures, give each a file with that {part}. If not, spell them alike.",
                    )
        return found

    def require(self, typed: Iterable[str], source: Path) -> dict[str, str]:
        """`match`, where a name that matches nothing is an error."""
        found = self.match(typed, source)
        unknown = (name for name, file in found.items() if file is None)
        require_known(unknown, self._names, source, "it names {}, which is not among the stimuli")
        return {name: file for name, file in found.items() if file}
