"""Which pictures a viewer sees, and in what order."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

from foveate.core.display import Box
from foveate.core.errors import InputError, UsageError
from foveate.io.name_matching import Names
from foveate.io.trackers import foveate_jsonl
from foveate.study.settings import Settings, read_settings
from foveate.study.stimuli import CONDITIONS_FILE, read_conditions, stimulus_files
from foveate.study.study import study_folder

PRACTICE_FOLDER = "practice"
_SUBJECT = re.compile(r"\w([\w .-]{0,58}[\w-])?")
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)


@dataclass(frozen=True)
class PlannedTrial:
    stimulus: str
    path: Path
    is_practice: bool = False
    mesh: str | None = None
    box: Box | None = None
    """Where stimuli.csv puts it."""


@dataclass(frozen=True)
class Plan:
    folder: Path
    settings: Settings
    subject: str
    trials: Sequence[PlannedTrial]

    @classmethod
    def of(cls, study: str | PathLike[str], subject: str) -> "Plan":
        """The same for the same subject and study, on any computer. Nothing is written."""
        subject, folder = _checked(subject), study_folder(study)
        settings = read_settings(folder / "study.toml")
        protocol, pictures = settings.protocol, folder / settings.stimuli.folder
        if not (files := stimulus_files(pictures)):
            raise InputError(pictures, "it holds no pictures. Add some, or run `foveate render`.")
        conditions, boxes = read_conditions(
            settings.file(folder, CONDITIONS_FILE), Names(files), settings.decimal_mark
        )
        rows = {row["stimulus"]: row for row in conditions.iter_rows(named=True)}
        meshes, sides = (
            {name: row[column] for name, row in rows.items() if row.get(column)}
            for column in ("mesh", "orientation")
        )
        names = shuffled(files, f"{protocol.seed} {subject}")
        if protocol.order == "listed":
            names = list(dict.fromkeys([*rows, *files]))
        elif protocol.order == "apart" and meshes:
            names = _views_apart(names, meshes, sides)

        def planned(name: str, is_practice: bool = False) -> PlannedTrial:
            return PlannedTrial(name, files[name], is_practice, meshes.get(name), boxes.get(name))

        count, extras = protocol.practice_trials, folder / PRACTICE_FOLDER
        if extras.is_dir() and (extra := list(stimulus_files(extras).items())):
            chosen = (extra[n % len(extra)] for n in range(count))
            practice = [
                PlannedTrial(f"{PRACTICE_FOLDER}/{name}", path, True) for name, path in chosen
            ]
        else:
            practice = [planned(name, True) for name in _practice_views(names, meshes, count)]
        return cls(folder, settings, subject, [*practice, *map(planned, names)])

    @property
    def path(self) -> Path:
        """The viewer's recording."""
        folder = self.folder / (self.settings.recordings.folder or "recordings")
        return folder / f"{self.subject}{foveate_jsonl.SUFFIX}"

    @cached_property
    def digests(self) -> dict[str, str]:
        return {t.stimulus: hashlib.sha256(t.path.read_bytes()).hexdigest() for t in self.trials}


def folded(name: str) -> str:
    """Equal for names that some file system would take for one."""
    return unicodedata.normalize("NFC", name).casefold()


def shuffled(names: Iterable[str], seed: str) -> list[str]:
    """By hashes, which unlike a library's generator never change between versions."""
    return sorted(names, key=lambda name: hashlib.sha256(ascii((seed, name)).encode()).digest())


def spread(groups: Iterable[Sequence[str]]) -> list[str]:
    """All the members, with the least distance between two of one group as great as it can be.

    The largest groups open each of as many rounds as they have members. The rest are dealt in
    turn to every round but the last, which keeps those rounds within one of the same length.
    """
    by_size = sorted(groups, key=len, reverse=True)
    most = len(by_size[0])
    rounds = [list(row) for row in zip(*(g for g in by_size if len(g) == most), strict=True)]
    for n, member in enumerate(m for group in by_size if len(group) < most for m in group):
        rounds[n % (most - 1)].append(member)
    return [member for members in rounds for member in members]


def _views_apart(
    names: list[str], meshes: Mapping[str, str], sides: Mapping[str, str]
) -> list[str]:
    """Within a mesh, upright and inverted views alternate, since they are the least alike."""
    by_mesh = _grouped(names, lambda name: meshes.get(name) or (name,))
    return spread(spread(_grouped(views, sides.get)) for views in by_mesh)


def _grouped(names: Iterable[str], key: Callable[[str], object]) -> list[list[str]]:
    groups: dict[object, list[str]] = {}
    for name in names:
        groups.setdefault(key(name), []).append(name)
    return list(groups.values())


def _practice_views(names: list[str], meshes: Mapping[str, str], count: int) -> list[str]:
    """For practice: the last view of whichever mesh would otherwise wait longest to be seen."""
    chosen: list[str] = []
    for _ in range(count):
        latest = _grouped([*chosen, *names], lambda name: meshes.get(name) or (name,))[-1]
        chosen.insert(0, next((name for name in latest[::-1] if name not in chosen), latest[-1]))
    return chosen


def _checked(typed: str) -> str:
    """The id names a file, on any system that the study may be copied to."""
    subject = unicodedata.normalize("NFC", typed.strip())
    if not _SUBJECT.fullmatch(subject) or _RESERVED_ON_WINDOWS.fullmatch(subject):
        raise UsageError(
            f"{typed!r} cannot be a subject's id, which names a file. Use up to 60 letters and "
            "digits, with any of . _ - or a space between them, as in s01."
        )
    return subject
