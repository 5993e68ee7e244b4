"""What was done with a study's recordings, in sentences."""

from typing import TYPE_CHECKING

import polars as pl

from foveate.core.phrases import count, listed

if TYPE_CHECKING:
    from foveate.study.preprocess.recording_set import RecordingSet

FILES = "fixations.csv", "quality.csv", "quality-by-subject.csv"
"""The tables of `foveate fixations`."""
_DETECTORS = {
    "default": "found by foveate's default detector, a velocity threshold of 35°/s that rises "
    "with the noise, with a least duration of 35 ms",
    "kim": "found by the rule of Kim et al. (15°/s, 15 px, 133 ms)",
    "kubota": "found by the rule of Kubota et al. (22°/s)",
    "pointer": "where the pointer stayed within 1° for at least 100 ms",
    "tracker": "the tracker's own, of the eye seen longest",
}
_RULES = {
    "max_data_loss": "data loss above {:.0%}",
    "max_precision_rms_deg": "RMS noise above {:g}°",
    "max_accuracy_deg": "a calibration error above {:g}°",
    "max_validation_error_deg": "a validation point more than {:g}° off",
}
_MEANS = {
    "data_loss": "data loss was {:.1%}",
    "precision_rms_deg": "precision (RMS) was {:.2f}°",
    "accuracy_deg": "accuracy at the latest validation or drift check was {:.2f}°",
}
_NO_SAMPLES = (
    "It has no samples, so the tracker's own fixations were used. Trackers cut at smaller "
    "saccades than foveate does, which can double a next-fixation score."
)
_MAX_REASONS = 20


def remarks(recorded: "RecordingSet") -> list[str]:
    return [*map(str, recorded.failures), *left_out(recorded), *notices(recorded)]


def left_out(recorded: "RecordingSet") -> list[str]:
    """The trials and files that gave no fixations, and why."""
    lines = []
    groups = recorded.trials.drop_nulls("left_out").partition_by("left_out")
    for trials in groups[:_MAX_REASONS]:
        which = (
            f"{subject} on {stimulus or named or f'trial {trial}'}"
            for subject, trial, stimulus, named in trials.select(
                "subject", "trial", "stimulus", "named"
            ).rows()
        )
        reason = trials["left_out"][0].rstrip(".")
        lines.append(f"{count(len(trials), 'trial')} left out ({listed(which)}): {reason}.")
    if more := sum(map(len, groups[_MAX_REASONS:])):
        lines.append(f"{count(more, 'more trial')} left out; quality.csv gives each reason.")
    if recorded.copies:
        pairs = (f"{copy} (as {kept})" for copy, kept in recorded.copies.items())
        lines.append(f"Counted once, being the same recording: {listed(pairs)}.")
    if recorded.skipped:
        lines.append(f"Skipped, having no gaze that foveate knows: {listed(recorded.skipped)}.")
    return lines


def notices(recorded: "RecordingSet") -> list[str]:
    """What was assumed, and what was asked for but could not be done."""
    settings, files = recorded.settings, dict[str, list[str]]()
    for name, reading in recorded.readings.items():
        is_instead = reading.method == "tracker" != settings.recordings.method
        own = [_NO_SAMPLES] if is_instead else []
        for notice in reading.notices + own:
            files.setdefault(notice, []).append(name)
    lines = [f"{listed(names)}: {notice}" for notice, names in files.items()]
    kept = recorded.trials.filter(pl.col("left_out").is_null())
    timed = [t for t in recorded.each_trial if not (t.left_out or t.lacks_start_times)]
    if untimed := sum(not trial.onset_from for trial in timed):
        lines.append(
            f"The onset is not marked in {count(untimed, 'trial')}, so times count from the "
            "trial's start. If a message marks it, give onset_message under [recordings]."
        )
    if settings.recordings.drift_correction and (unmoved := kept["drift_deg"].null_count()):
        lines.append(
            f"Drift was not corrected in {count(unmoved, 'trial')}: the eye was not on the cross."
        )
    for rule in _RULES:
        unknown = kept[rule.removeprefix("max_")].null_count()
        if unknown and getattr(settings.exclude, rule) is not None:
            lines.append(f"{rule} could not be checked in {count(unknown, 'trial')}, now kept.")
    if len({reading.display.screen_px for reading in recorded.readings.values()} - {None}) > 1:
        lines.append("The screens differ. Models are given the most usual view of each picture.")
    return lines


def methods(recorded: "RecordingSet") -> str:
    chosen, rules = recorded.settings.recordings, recorded.settings.exclude
    readings, trials = recorded.readings.values(), recorded.trials
    formats = listed(
        (one.format + (f" at {one.rate_hz:.0f} Hz" if one.rate_hz else "") for one in readings), 8
    )
    used = [one.method for one in readings]
    detectors = "; and ".join(
        _DETECTORS[method]
        + (f" in {count(used.count(method), 'recording')}" if len(set(used)) > 1 else "")
        for method in dict.fromkeys(used)
    )
    kept = trials.filter(pl.col("left_out").is_null())
    means = [text.format(kept[name].mean()) for name, text in _MEANS.items() if kept[name].count()]
    limits = [
        text.format(limit)
        for rule, text in _RULES.items()
        if (limit := getattr(rules, rule)) is not None
    ]
    recalibrated = sum(t.is_recalibrated and not t.left_out for t in recorded.each_trial)
    placed = kept.filter(placed_by="recording")["left_px"].count()
    sentences = [
        f"Gaze came from {count(len(readings), 'recording')} ({formats}).",
        recalibrated
        and f"A second, polynomial calibration was applied to {count(recalibrated, 'trial')}.",
        chosen.drift_correction
        and f"Drift was corrected from the start cross in "
        f"{count(kept['drift_deg'].count(), 'trial')}.",
        f"Fixations were {detectors}.",
        chosen.stimulus_from and f"Each trial's stimulus was taken from {chosen.stimulus_from!r}.",
        chosen.shown and "Each trial's stimulus was taken from a list in the study's settings.",
        placed and f"The recordings gave the stimulus's place in {count(placed, 'trial')}.",
        *_timing(recorded),
        rules.subjects and f"We excluded {count(len(set(rules.subjects)), 'viewer')} by name.",
        limits and f"Trials were excluded for {' or '.join(limits)}.",
        rules.max_excluded_trials < 1
        and f"Viewers who lost more than {rules.max_excluded_trials:.0%} of trials were excluded.",
        f"{len(kept):,} of {count(len(trials), 'trial')} were kept.",
        means and f"In these, on average, {', '.join(means)}.",
    ]
    return " ".join(sentence for sentence in sentences if sentence and isinstance(sentence, str))


def _timing(recorded: "RecordingSet") -> list[str]:
    kept = [trial for trial in recorded.each_trial if not trial.left_out]
    untimed = (
        "taken for the one on the start cross, and not scored"
        if recorded.settings.checks.start_cross is not False
        else "scored"
    )
    trials = {
        "times count from the stimulus's onset, and a fixation under way then was not scored": [
            trial for trial in kept if trial.onset_from and not trial.lacks_start_times
        ],
        "no onset was marked, so times count from the trial's start, and a fixation under way "
        "then was not scored": [
            trial for trial in kept if not (trial.onset_from or trial.lacks_start_times)
        ],
        f"the fixations had no start times, and the first was {untimed}": [
            trial for trial in kept if trial.lacks_start_times
        ],
    }
    return [
        f"In {'every trial' if len(some) == len(kept) else count(len(some), 'trial')}, {what}."
        for what, some in trials.items()
        if some
    ]
