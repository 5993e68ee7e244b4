"""Looking at a lab's folder, to draft its study.toml."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path

from foveate.core.display import Box
from foveate.core.errors import FoveateError, InputError
from foveate.core.phrases import listed
from foveate.io.folders import files_under
from foveate.io.image import IMAGE_SUFFIXES
from foveate.io.name_matching import Names
from foveate.study.areas import FILE as AREAS_FILE
from foveate.study.preprocess.infer_columns import guess_columns, holds_fixations, infer_columns
from foveate.study.preprocess.process_recording import NO_SCREEN
from foveate.study.preprocess.read_recordings import find_recordings, read_recordings
from foveate.study.preprocess.recording_set import RecordingSet
from foveate.study.preprocess.settings_draft import HOW_SHOWN, SettingsDraft, Status, as_toml
from foveate.study.preprocess.trial_stimuli import MISSING, UNNAMED
from foveate.study.settings import RecordingSettings, read_settings
from foveate.study.stimuli import CONDITIONS_FILE, read_conditions, stimulus_files
from foveate.study.study import Study, uses_recordings

_OWN_FILES = CONDITIONS_FILE, AREAS_FILE, "cameras.json"
_SAMPLE_COLUMNS = "time", "x", "y", "trial", "stimulus", "subject"


def infer_settings(folder: Path, home: Path) -> tuple[SettingsDraft, RecordingSet | None]:
    """A draft for a study.toml that will lie in `home`, and the recordings as it reads them."""
    if not folder.is_dir():
        raise InputError(folder, "there is no such folder. Give the one with pictures and gaze.")
    folder, home = folder.resolve(), home.resolve()
    draft = SettingsDraft(folder.name)

    def written(path: Path) -> str:
        return (path.relative_to(home) if path.is_relative_to(home) else path).as_posix()

    if (folder / "study.toml").exists():
        _copy_settings(draft, folder, written)
        return draft, None
    if home != folder and any((folder / name).exists() for name in _OWN_FILES):
        draft.add("", "read", "where the conditions and areas are", source=written(folder))

    pictures = {}
    if place := _picture_folder(folder):
        pictures = stimulus_files(place)
        draft.add(
            "stimuli", "read", f"the folder of pictures ({len(pictures)})", folder=written(place)
        )
    else:
        draft.add(
            "stimuli", "needed", "the pictures that were shown; none is here", folder="stimuli"
        )
    boxes: dict[str, Box] = {}
    try:
        boxes = read_conditions(folder / CONDITIONS_FILE, Names(pictures))[1]
    except InputError as error:
        draft.add(
            "stimuli", "needed", f"a correction to {CONDITIONS_FILE}: {error.reason.rstrip('.')}"
        )
    root = folder / "recordings" if (folder / "recordings").is_dir() else folder
    paths = find_recordings(root, RecordingSettings(folder="."))[1]
    paths = [path for path in paths if path.name not in _OWN_FILES]

    def read() -> RecordingSet:
        return read_recordings(root, paths, draft.settings, pictures, boxes)

    recorded = read()
    exports = {name for name, one in recorded.readings.items() if one.format != "table"}
    exports |= {copy for copy, kept in recorded.copies.items() if kept in exports}
    exports |= {str(error.path) for error in recorded.failures}
    layouts = {p: guess_columns(p) for p in paths if p.relative_to(root).as_posix() not in exports}
    tables = [path for path, columns in layouts.items() if holds_fixations(columns)]
    if set(tables) & {root / name for name in recorded.readings}:
        paths = [path for path in paths if path not in tables]
        recorded = read()
    samples = [columns for columns in layouts.values() if columns and not holds_fixations(columns)]
    if samples and not recorded.readings:
        named = {role: samples[0][role] for role in _SAMPLE_COLUMNS if role in samples[0]}
        draft.add("recordings.columns", "assumed", "what each column holds, by its header", **named)
        recorded = read()
    if tables and not recorded.readings:
        table = max(tables, key=lambda path: (path.name == "fixations.csv", path.stat().st_size))
        if len(alike := [path for path in tables if layouts[path] == layouts[table]]) > 1:
            why = (
                f"the one table to read. {len(alike)} have this layout "
                f"({listed(path.name for path in alike)}). If each is a part of the study, join "
                "them end to end; headers may repeat"
            )
            # Left as it is, this names no table, so that a part is never scored as the whole.
            draft.add("fixations", "needed", why)
            draft.add("fixations", "assumed", "the name of that table", file="all-fixations.csv")
        else:
            draft.add("fixations", "read", "the table of fixations", file=written(table))
        infer_columns(draft, table, layouts[table], pictures)
        _try_table(draft, home)
        return draft, None

    if source := _best_source(recorded):
        why = f"each trial's picture is named by {source!r}, which matches the pictures' names"
        draft.add("recordings", "assumed", why, stimulus_from=source)
        recorded = read()
    elif len(pictures) == 1 and {t.left_out for t in recorded.each_trial} == {UNNAMED}:
        why = "every trial showed the only picture, since the recordings name none"
        draft.add("recordings", "assumed", why, shown=next(iter(pictures)))
        recorded = read()
    _infer_files(draft, recorded, written(root), root == folder)
    if recorded.readings:
        _infer_screen(draft, recorded)
        _infer_stimuli(draft, recorded, pictures)
        _infer_methods(draft, recorded)
    return draft, recorded


def _copy_settings(draft: SettingsDraft, folder: Path, written: Callable[[Path], str]) -> None:
    """What a study says of itself is never replaced by a guess."""
    settings = read_settings(folder / "study.toml")
    stated = settings.model_dump(exclude_unset=True, exclude_none=True, exclude={"format_version"})
    draft.title = stated.pop("title", draft.title)
    stated["source"] = written(folder / (settings.source or ""))
    stated.setdefault("stimuli", {})["folder"] = written(folder / settings.stimuli.folder)
    if uses_recordings(folder, settings):
        root = find_recordings(folder, settings.recordings)[0]
        stated.setdefault("recordings", {})["folder"] = written(root)
    else:
        stated.setdefault("fixations", {})["file"] = written(folder / settings.fixations.file)
    for name, value in stated.items():
        section, values = (name, value) if isinstance(value, dict) else ("", {name: value})
        draft.add(section, "read", "from the study's own study.toml", **values)
    draft.findings.append(f"{folder.name} is a study already, so its own settings are used.")


def _picture_folder(folder: Path) -> Path | None:
    if (folder / "stimuli").is_dir():
        return folder / "stimuli"
    parents = {path.parent for path in files_under(folder, IMAGE_SUFFIXES)}
    return Path(os.path.commonpath(list(parents))) if parents else None


def _try_table(draft: SettingsDraft, home: Path) -> None:
    if not draft.marked("needed"):
        try:
            study = Study.from_settings(home, draft.settings)
        except FoveateError as error:
            draft.add("fixations", "needed", f"a correction to {error}")
        else:
            draft.findings += [str(study).strip("<>") + ".", *map(str, study.failures)]


def _best_source(recorded: RecordingSet) -> str | None:
    """Where else pictures are named, if no recording names one itself and one place is best."""
    if any(trial.stimulus for trial in recorded.each_trial):
        return None
    ranked = _sources(recorded).most_common(2)
    return ranked[0][0] if ranked and (len(ranked) == 1 or ranked[0][1] > ranked[1][1]) else None


def _sources(recorded: RecordingSet) -> Counter[str]:
    return sum((Counter(one.other_sources) for one in recorded.readings.values()), Counter())


def _infer_files(draft: SettingsDraft, recorded: RecordingSet, root: str, is_shared: bool) -> None:
    formats = Counter(reading.format for reading in recorded.readings.values())
    found = ", ".join(f"{number} {name}" for name, number in formats.items())
    if not formats:
        if recorded.failures:
            why = f"a recording that can be used. {recorded.failures[0]}"
            draft.add("recordings", "needed", why.rstrip("."))
        else:
            why = "a tracker's export, a table of fixations, or the headers of a table of samples"
            draft.add("recordings.columns", "needed", why, time="header", x="header", y="header")
        draft.add("recordings", "assumed", "the recordings are in this folder", folder=root)
        return
    draft.findings.append(f"Recordings: {found}.")
    names = [*recorded.readings, *recorded.copies, *(str(e.path) for e in recorded.failures)]
    names += recorded.stood_in_for
    # Patterns, so that recordings added later are found too.
    patterns = sorted({("**/*" if "/" in name else "*") + Path(name).suffix for name in names})
    files = {"files": patterns} if is_shared else {}
    draft.add("recordings", "read", f"the recordings ({found})", folder=root, **files)
    subjects = recorded.trials["subject"].unique(maintain_order=True).to_list()
    draft.add(
        "recordings",
        "assumed",
        f"these are different viewers: {listed(subjects)}"
        if len(subjects) > 1
        else f"there is one viewer, {subjects[0]}",
    )
    why = 'name viewers by "recording", "file", "file prefix" (up to a _) or "folder"'
    draft.add("recordings", "optional", why, subject_from="file")


def _infer_screen(draft: SettingsDraft, recorded: RecordingSet) -> None:
    readings, usual = recorded.readings.values(), recorded.display
    sizes = {one.display.screen_px for one in readings}
    is_needed = any(
        one.frame.startswith("screen") and not one.display.screen_px for one in readings
    )
    if len(sizes - {None}) > 1:
        draft.add("display", "read", "the screens differ, so each recording's own is used")
    elif None not in sizes:
        stated = usual.model_dump(exclude_none=True)
        draft.add("display", "read", "the screen, as the recordings give it", **stated)
    if is_needed:
        width, height = next(iter(sizes - {None}), None) or (1920, 1080)
        why = "the screen's size in pixels, which not every recording gives"
        draft.add("display", "needed", why, width_px=width, height_px=height)
    if usual.is_assumed:
        draft.add("display", "assumed", "a desktop screen's size and distance, for visual angles")
        size = {} if is_needed or None not in sizes else {"width_px": 1920, "height_px": 1080}
        draft.add("display", "optional", "the real ones", **size, width_cm=53.1, distance_cm=65)


def _infer_stimuli(
    draft: SettingsDraft, recorded: RecordingSet, pictures: Mapping[str, Path]
) -> None:
    trials = recorded.each_trial
    matched = [trial for trial in trials if trial.stimulus]
    seen = {trial.stimulus for trial in matched}
    draft.findings.append(
        f"{len(matched)} of {len(trials)} trials match a picture, and {len(seen)} of "
        f"{len(pictures)} pictures were seen."
    )
    status: Status = "optional" if matched else "needed"
    if named := [trial.named or "" for trial in trials if trial.left_out == MISSING]:
        why = f"pictures for {listed(named)}. If theirs are named otherwise, list them"
        draft.add("recordings", status, why, **{f"rename.{as_toml(named[0])}": "picture.jpg"})
    if any(trial.left_out == UNNAMED for trial in trials):
        sources = list(_sources(recorded))
        why = (
            "which picture each trial showed, where the recording does not say. Give one of these: "
            'a variable\'s name, "messages", "trial label" or "file name"'
            + (f" ({listed(sources)} would fit)" if sources else "")
            + "; or the pictures in order"
        )
        source = sources[0] if sources else "messages"
        draft.add("recordings", status, why, stimulus_from=source, shown=["a.jpg", "b.jpg"])

    unplaced = [trial for trial in matched if not trial.shown and trial.left_out != NO_SCREEN]
    placed = [trial for trial in matched if trial.placed_by == "recording" and trial.box]
    if any("placement" in (trial.left_out or "") for trial in unplaced):
        draft.add("stimuli", "needed", HOW_SHOWN, placement="centred")
    elif placed and len(placed) == len(matched) and (common := recorded.placement):
        draft.add("stimuli", "read", "how the recordings place every picture", placement=common)
    elif placed:
        draft.add("stimuli", "read", f"the recordings place the picture in {len(placed)} trials")
    elif any(trial.box for trial in matched):
        draft.add("stimuli", "assumed", "pictures of the screen's size filled it")
    elif any(trial.placed_by for trial in trials):
        draft.add("stimuli", "read", "the recordings say where pictures were on the screen")
    elif any(one.frame.startswith("screen") for one in recorded.readings.values()):
        why = f"{HOW_SHOWN}. Pictures of the screen's own size need none"
        draft.add("stimuli", "needed", why, placement="centred")
    if not draft.marked("needed"):
        try:
            recorded.require_fixations(Path(draft.title))
        except InputError as error:
            draft.add("recordings", "needed", f"a correction: {error.reason.partition(' See ')[0]}")


def _infer_methods(draft: SettingsDraft, recorded: RecordingSet) -> None:
    cues = [trial.onset_from for trial in recorded.each_trial]
    if marked := [cue for cue in cues if cue]:
        draft.add("recordings", "read", f"the onsets, from {listed(marked)}")
    if None in cues:
        why = f"the onset is the trial's start, in {cues.count(None)} of {len(cues)} trials"
        draft.add("recordings", "assumed", why)
        why = "text in the message that marks the onset"
        draft.add("recordings", "optional", why, onset_message="image_onset")
    why = 'the detector: "default", "kim", "kubota", or "tracker" for its own fixations'
    draft.add("recordings", "optional", why, method="default")
    why = "shift each trial so that it starts on the cross"
    draft.add("recordings", "optional", why, drift_correction=True)
    draft.add("stimuli", "assumed", "each viewing began at the screen's centre")
    limits = {"max_data_loss": 0.25, "max_precision_rms_deg": 0.5, "max_accuracy_deg": 1.5}
    why = "leave out poor trials, or named viewers; reports list them"
    draft.add("exclude", "optional", why, **limits, subjects=["pilot"])
