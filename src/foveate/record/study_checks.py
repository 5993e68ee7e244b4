"""Whether a new recording belongs in its study: `score` must read it, and the others, aright."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from foveate.core.errors import InputError, UsageError
from foveate.core.viewer_kinds import ViewerKind
from foveate.io.folders import files_under
from foveate.io.recording import read_recording
from foveate.io.trackers import foveate_jsonl
from foveate.record import study_changes
from foveate.record.recording_log import RecordingLog
from foveate.record.trial_order import Plan, folded
from foveate.study.preprocess.read_recordings import SUFFIXES


def require_scorable(plan: Plan) -> None:
    settings, chosen = plan.settings, plan.settings.recordings
    table = plan.folder / settings.fixations.file
    if "file" in settings.fixations.model_fields_set or (table.exists() and not chosen.folder):
        raise InputError(
            table,
            "`foveate score` would read this table and not the new recordings. Record into a "
            "copy of the study that has only its stimuli and screen.",
        )
    misleading = {
        "files": chosen.files,
        "shown": chosen.shown,
        "stimulus_from": chosen.stimulus_from,
        "own_placement": not chosen.own_placement,
        "subject_from": chosen.subject_from in ("file prefix", "folder"),
        "rename": any(chosen.rename.get(t.stimulus, t.stimulus) != t.stimulus for t in plan.trials),
    }
    if keys := [key for key, is_set in misleading.items() if is_set]:
        raise InputError(
            plan.folder / "study.toml",
            f"with {keys[0]} under [recordings], `foveate score` would miss or misread the new "
            "recordings. Record into a copy of the study without it.",
        )


def require_like_other_viewers(plan: Plan, viewers: ViewerKind) -> None:
    for other, history in _others(plan):
        top = other.relative_to(plan.path.parent).parts[0]
        names = [top, Path(top).stem, *(outcome.sitting.subject for outcome in history.outcomes)]
        if folded(plan.subject) in map(folded, names):
            raise UsageError(
                f"{other} already holds a viewer of that name. Choose another --subject or, to "
                "resume, spell it as it was."
            )
        _require_same_kind(other, history, plan, viewers)
        if _is_scored(history, plan) and (changed := study_changes.between_viewers(history, plan)):
            raise InputError(
                other,
                f"it would be misread, as {'; '.join(changed)}. Put that back, or list "
                f"{history.outcomes[0].sitting.subject} in subjects under [exclude], or record "
                "into a copy of the study without its recordings.",
            )


def previous_viewer(plan: Plan) -> foveate_jsonl.History | None:
    dates = {path: h.outcomes[0].sitting.date for path, h in _others(plan) if _is_scored(h, plan)}
    with suppress(InputError):
        return RecordingLog(max(dates, key=dates.__getitem__)).history if dates else None
    return None


def _is_scored(history: foveate_jsonl.History, plan: Plan) -> bool:
    excluded = plan.settings.exclude.subjects
    return bool(history.outcomes) and history.outcomes[0].sitting.subject not in excluded


def _others(plan: Plan) -> Iterator[tuple[Path, foveate_jsonl.History]]:
    """Each other file and, if foveate recorded it, its events up to the first trial."""
    for path in files_under(plan.path.parent, SUFFIXES):
        name = path.relative_to(plan.path.parent).as_posix()
        if unicodedata.normalize("NFC", name) != plan.path.name:
            yield (
                path,
                _read_to_first_trial(path)
                if path.suffix == foveate_jsonl.SUFFIX
                else foveate_jsonl.History(),
            )


def _read_to_first_trial(path: Path) -> foveate_jsonl.History:
    history = foveate_jsonl.History()
    with suppress(InputError), path.open(encoding="utf-8-sig", errors="replace") as lines:
        for event in foveate_jsonl.events_in(path, lines):
            history.add(event)
            if history.outcomes:
                break
    return history


def _require_same_kind(
    other: Path, history: foveate_jsonl.History, plan: Plan, viewers: ViewerKind
) -> None:
    stated = history.outcomes[0].sitting.viewers if history.outcomes else "people"
    if (plan.settings.viewers if stated == "people" else stated) == viewers:
        return
    with suppress(InputError):
        # A lab's notes and tables hold no gaze, and mix with nothing.
        theirs = read_recording(other).viewers or plan.settings.viewers
        theirs_is, ours_is = ("eye" if kind == "people" else kind for kind in (theirs, viewers))
        raise UsageError(
            f"{other} holds {theirs_is} data, which is never pooled with {ours_is} data. Record "
            "into a copy of the study without its recordings."
        )
