"""Which viewer each trial belongs to, and which trials and viewers are left out."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from foveate.gaze.quality import Exclusion
from foveate.study.preprocess.processed_recording import ProcessedRecording, ProcessedTrial
from foveate.study.settings import ExcludeSettings, RecordingSettings


def name_subjects(
    readings: Mapping[str, ProcessedRecording], chosen: RecordingSettings, root: Path
) -> None:
    stems = {name: Path(name.removesuffix(".gz")).stem for name in readings}
    folders = {name: (root / name).resolve().parent.name for name in readings}
    # s01/gaze.csv and s02/gaze.csv are told apart by their folders.
    options = stems, folders, {name: name for name in readings}
    distinct = next(one for one in options if len(set(one.values())) == len(one))
    prefixes = {name: re.split(r"(?<=.)[_ ]", stem)[0] for name, stem in stems.items()}
    named_by = {"file": stems, "file prefix": prefixes, "folder": folders}
    trials = [(name, trial) for name, one in readings.items() for trial in one.trials]
    viewings = {(name, trial.stimulus) for name, trial in trials if trial.stimulus}
    is_placeholder = len({trial.subject for _, trial in trials}) == 1 and len(viewings) > len(
        {stimulus for _, stimulus in viewings}
    )
    for name, trial in trials:
        if chosen.subject_from in named_by:
            trial.subject = named_by[chosen.subject_from][name]
        elif trial.subject and is_placeholder and not chosen.subject_from:
            notice = (
                f"Every file gives its subject as {trial.subject!r}, so each was taken for another "
                'viewer. If they are one, put subject_from = "recording" under [recordings].'
            )
            readings[name].notices.extend({notice} - set(readings[name].notices))
            trial.subject = distinct[name]
        elif not trial.subject and distinct is not stems:
            notice = (
                "The files' names repeat, and each was taken for another viewer. If that is wrong, "
                "give subject_from under [recordings]."
            )
            readings[name].notices.extend({notice} - set(readings[name].notices))
        trial.subject = trial.subject or distinct[name]
    files = Counter(subject for subject, _ in {(trial.subject, name) for name, trial in trials})
    for name, trial in trials:
        if files[trial.subject] > 1:
            trial.trial = f"{distinct[name]}/{trial.trial}"


def exclude(trials: Iterable[ProcessedTrial], rules: ExcludeSettings) -> None:
    limits = Exclusion(rules.max_data_loss, rules.max_precision_rms_deg, rules.max_accuracy_deg)
    by_subject: dict[str | None, list[ProcessedTrial]] = {}
    for trial in trials:
        if not trial.left_out:
            by_subject.setdefault(trial.subject, []).append(trial)
            reasons = limits.reasons(trial.quality)
            worst, limit = trial.validation_error_deg, rules.max_validation_error_deg
            if limit and worst and worst > limit:
                miss = "unseen" if worst == float("inf") else f"{worst:.2f}° off"
                reasons.append(f"a validation point was {miss}, against a limit of {limit:g}°")
            if trial.subject in rules.subjects:
                reasons = ["study.toml excludes this viewer"]
            trial.left_out = "; ".join(reasons) or None
    for own in by_subject.values():
        excluded = sum(trial.left_out is not None for trial in own)
        if excluded > rules.max_excluded_trials * len(own):
            reason = f"{excluded} of this viewer's {len(own)} trials were excluded"
            for trial in own:
                trial.left_out = trial.left_out or reason
