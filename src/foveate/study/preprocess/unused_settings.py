"""Refusing the entries of study.toml that matched nothing in any recording."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from foveate.core.errors import InputError
from foveate.core.phrases import suggestion
from foveate.io.name_matching import Names, require_known
from foveate.io.trackers.formats import FORMATS
from foveate.study.preprocess.processed_recording import MESSAGE_KEYS
from foveate.study.preprocess.recording_set import RecordingSet
from foveate.study.unused_settings import UNKNOWN_SUBJECT, changed_keys


def require_settings_used(
    recorded: RecordingSet, pictures: Iterable[str] | None, source: Path
) -> None:
    if not recorded.readings:
        return
    chosen, rules, trials = (
        recorded.settings.recordings,
        recorded.settings.exclude,
        recorded.each_trial,
    )
    unread = " ".join(str(error.path) for error in recorded.failures)
    subjects = [subject for subject in rules.subjects if subject not in unread]
    require_known(subjects, set(recorded.trials["subject"]), source, UNKNOWN_SUBJECT)
    if pictures is not None:
        Names(pictures).require(filter(None, [*chosen.shown, *chosen.rename.values()]), source)
        named = {name for trial in trials if (name := trial.alias or trial.named)}
        if chosen.stimulus_from and not named:
            others = {key for one in recorded.readings.values() for key in one.other_sources}
            raise InputError(
                source,
                f"[recordings] stimulus_from is {chosen.stimulus_from!r}, which names a picture in "
                f"no trial. {suggestion(chosen.stimulus_from, others) if others else 'Remove it.'}",
            )
        require_known(chosen.rename, named, source, "[recordings] renames {}, which no trial names")
    found = {key for reading in recorded.readings.values() for key in reading.messages_found}
    for key in sorted(changed_keys(chosen) & set(MESSAGE_KEYS) - found):
        raise InputError(
            source,
            f"[recordings] {key} is {getattr(chosen, key)!r}, and no message has that text. "
            "Correct it, or remove it.",
        )
    tables = {"table"} if chosen.columns.names_gaze else {"table", *(form.name for form in FORMATS)}
    formats = {reading.format for reading in recorded.readings.values()}
    if "columns" in changed_keys(chosen) and not (formats & tables or recorded.failures):
        raise InputError(
            source,
            f"[recordings.columns] has no effect, since the recordings are {min(formats)} files. "
            "Remove it. In a tracker's table it can name only subject, trial and stimulus.",
        )
    kept = recorded.trials.filter(pl.col("fixations") > 0)
    for rule in sorted(changed_keys(rules) - {"subjects", "max_excluded_trials"}):
        if len(kept) and not recorded.trials[rule.removeprefix("max_")].count():
            raise InputError(
                source,
                f"[exclude] {rule} cannot be checked, since no recording holds what it takes to "
                "measure that. Remove it.",
            )
    if chosen.drift_correction and len(kept) and not kept["drift_deg"].count():
        raise InputError(
            source,
            "[recordings] drift_correction found the eye on the cross in no trial. Give the "
            "cross's place as start under [stimuli], or remove drift_correction.",
        )
