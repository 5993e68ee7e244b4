"""Finding a study's recordings and reading them, each distinct one once."""

import glob
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from foveate.core.display import Box
from foveate.core.errors import InputError
from foveate.io.folders import files_under
from foveate.io.image import IMAGE_SUFFIXES
from foveate.io.name_matching import Names
from foveate.io.recording import NotARecordingError
from foveate.runtime.files_read import note_read
from foveate.runtime.jobs import WORKER_DIED, run_jobs
from foveate.runtime.output_folder import results_in
from foveate.study.preprocess.process_recording import read_file
from foveate.study.preprocess.processed_recording import ProcessedRecording, RecordingJob
from foveate.study.preprocess.recording_set import RecordingSet
from foveate.study.preprocess.subjects import exclude, name_subjects
from foveate.study.preprocess.trial_stimuli import exclude_namesakes
from foveate.study.settings import RecordingSettings, Settings

SUFFIXES = (
    ".asc", ".edf", ".csv", ".tsv", ".txt", ".gz", ".xls", ".json", ".jsonl", ".dat", ".log",
)  # fmt: skip


def find_recordings(folder: Path, chosen: RecordingSettings) -> tuple[Path, list[Path]]:
    """The folder that recordings are named from, and the files that may be recordings."""
    root = folder / (chosen.folder or ("." if chosen.files else "recordings"))
    if not root.is_dir():
        raise InputError(root, "there is no such folder. A study keeps its recordings here.")
    # foveate's own tables have a time, an x and a y, but are no recordings.
    paths, results = [], cache(lambda parent: set(results_in(parent)))
    for pattern in chosen.files or ["."]:
        is_literal = (root / pattern).exists()
        found = [pattern] if is_literal else glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
        if not found:
            raise InputError(root / pattern, "study.toml names this recording, which is not there.")
        for path in (root / name for name in sorted(found)):
            inside = files_under(path, SUFFIXES) if path.is_dir() else [note_read(path)]
            paths += [one for one in inside if is_literal or one not in results(one.parent)]
    return root, [p for p in dict.fromkeys(paths) if p.suffix.lower() not in IMAGE_SUFFIXES]


def read_recordings(
    root: Path,
    paths: Sequence[Path],
    settings: Settings,
    pictures: Mapping[str, Path] | None = None,
    boxes: Mapping[str, Box] | None = None,
    *,
    traces: int = 0,
    overrules_screen: bool = False,
    workers: int | None = None,
) -> RecordingSet:
    jobs = [
        RecordingJob(path, settings, pictures, boxes or {}, traces, overrules_screen)
        for path in paths
    ]
    results = run_jobs(
        "Reading recordings",
        read_file,
        jobs,
        ProcessedRecording,
        workers=workers,
        is_done=lambda result: isinstance(result, ProcessedRecording),
        lost=lambda job: InputError(job.path, WORKER_DIED),
    )
    groups: dict[str, dict[str, ProcessedRecording]] = {}
    errors: dict[str, InputError] = {}
    for path, result in zip(paths, results, strict=True):
        name = path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
        if isinstance(result, InputError):
            errors[name] = result
        else:
            groups.setdefault(result.identity, {})[name] = result
    readings: dict[str, ProcessedRecording] = {}
    copies: dict[str, str] = {}
    for group in groups.values():
        best = max(group, key=lambda name: (*_completeness(group[name]), -len(name)))
        readings[best] = group[best]
        copies |= {name: best for name in group if name != best}
    skipped, failures, stood_in_for = [], [], []
    for name, error in errors.items():
        converted = Path(name).with_suffix(".asc").as_posix()
        if isinstance(error, NotARecordingError):
            skipped.append(name)
        elif name.lower().endswith(".edf") and converted in readings:
            readings[converted].notices.append(
                f"It is used in place of {name}, because {error.reason}"
            )
            stood_in_for.append(name)
        else:
            failures.append(InputError(name, error.reason))
    if len(kinds := {one.viewers or settings.viewers for one in readings.values()}) > 1:
        raise InputError(
            root,
            f"it mixes gaze of two kinds, {' and '.join(sorted(kinds))}. Keep them in separate "
            "studies, or name one kind's files under [recordings].",
        )
    trials = [trial for one in readings.values() for trial in one.trials]
    if pictures:
        exclude_namesakes(trials, Names(pictures), root)
    name_subjects(readings, settings.recordings, root)
    exclude(trials, settings.exclude)
    return RecordingSet(settings, readings, copies, skipped, failures, stood_in_for)


def _completeness(reading: ProcessedRecording) -> tuple[bool, int, int]:
    fixations = sum(len(trial.fixations) for trial in reading.trials)
    return fixations > 0, reading.samples, fixations
