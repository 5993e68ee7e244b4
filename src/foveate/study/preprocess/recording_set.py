"""A study's recordings once read, as tables of trials and fixations."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from statistics import mode

import numpy as np
import polars as pl

from foveate.core.display import Placement, stimulus_box
from foveate.core.errors import InputError
from foveate.core.viewer_kinds import ViewerKind
from foveate.study.preprocess.processed_recording import ProcessedRecording, ProcessedTrial
from foveate.study.preprocess.source_digest import COLUMN as DIGEST
from foveate.study.preprocess.trial_stimuli import MISSING
from foveate.study.settings import DisplaySettings, Settings
from foveate.study.stimuli import BOX_COLUMNS, PlacedStimulus
from foveate.study.tables import SCANPATH

QUALITY = (
    "data_loss", "precision_rms_deg", "precision_sd_deg", "accuracy_deg", "validation_error_deg",
    "drift_deg",
)  # fmt: skip
_TRIALS = {
    **dict.fromkeys(["subject", "trial", "stimulus", "left_out"], pl.String),
    "fixations": pl.Int64,
    **dict.fromkeys([*QUALITY, "onset_ms", "duration_ms", *BOX_COLUMNS], pl.Float64),
    **dict.fromkeys(["placed_by", "onset_from", "named", "recording", "method"], pl.String),
}
_FIXATIONS = {
    **dict.fromkeys(SCANPATH, pl.String),
    "index": pl.Int64,
    **dict.fromkeys(["x", "y", "duration_ms", "start_ms"], pl.Float64),
    "coordinates": pl.String,
    "is_excluded": pl.Boolean,
}


@dataclass(frozen=True, eq=False, repr=False)
class RecordingSet:
    settings: Settings
    readings: Mapping[str, ProcessedRecording]
    """One for each distinct recording, by its file's name within the study."""
    copies: Mapping[str, str]
    """Each file that was passed over, and the one that holds the same recording."""
    skipped: Sequence[str]
    """Files that hold no gaze."""
    failures: Sequence[InputError]
    stood_in_for: Sequence[str]
    """EDF files that cannot be read here, and whose ASC is used in their place."""
    digest: str | None = None
    """Of the study that they belong to, for `table` to carry."""

    @cached_property
    def trials(self) -> pl.DataFrame:
        """A row per viewer and picture shown: its quality, and why it is `left_out`, if it is."""
        rows = [
            vars(trial)
            | asdict(trial.quality)
            | dict(zip(BOX_COLUMNS, trial.box or (), strict=False))
            | {"fixations": len(trial.fixations), "recording": name, "method": reading.method}
            for name, reading in self.readings.items()
            for trial in reading.trials
        ]
        cells = [[row.get(column) for column in _TRIALS] for row in rows]
        return pl.DataFrame(cells, _TRIALS, orient="row").fill_nan(None)

    @cached_property
    def by_subject(self) -> pl.DataFrame:
        """Each viewer's trials, and their mean quality."""
        return self.trials.group_by("subject", maintain_order=True).agg(
            pl.len().alias("trials"),
            pl.col("left_out").count(),
            pl.col("fixations").filter(pl.col("left_out").is_null()).sum(),
            pl.col(QUALITY).mean(),
        )

    @cached_property
    def fixations(self) -> pl.DataFrame:
        """In the order of viewing, with those of excluded trials marked."""
        labels, tables = [], []
        for reading in self.readings.values():
            for trial in (trial for trial in reading.trials if len(trial.fixations)):
                frame = "stimulus_px" if trial.shown else reading.frame
                label = trial.stimulus, trial.subject, trial.trial, frame, bool(trial.left_out)
                labels += [label] * len(trial.fixations)
                tables.append(trial.fixations)
        if not tables:
            return pl.DataFrame(schema=_FIXATIONS)
        schema = {name: _FIXATIONS[name] for name in (*SCANPATH, "coordinates", "is_excluded")}
        described = pl.DataFrame(labels, schema, orient="row")
        found = described.hstack(pl.concat(tables)).select(*_FIXATIONS)
        ratings = [trial.rating for trial in self.each_trial for _ in range(len(trial.fixations))]
        return found.with_columns(rating=pl.Series(ratings)) if any(ratings) else found

    @cached_property
    def table(self) -> pl.DataFrame:
        """The fixations of the trials that were kept, as a study's fixations.csv has them."""
        kept = self.fixations.filter(~pl.col("is_excluded")).drop("is_excluded")
        kept = kept.with_columns(pl.lit(self.digest).alias(DIGEST)) if self.digest else kept
        return kept.with_columns(pl.col("x", "y").round(6), pl.col("^.*_ms$").round(3))

    @cached_property
    def each_trial(self) -> list[ProcessedTrial]:
        return [trial for reading in self.readings.values() for trial in reading.trials]

    @cached_property
    def shown(self) -> dict[str, PlacedStimulus]:
        """Each picture as it was most often shown, for fixations that are already on it."""
        ways: dict[str, list[PlacedStimulus]] = {}
        for trial in self.each_trial:
            if trial.stimulus and trial.shown:
                ways.setdefault(trial.stimulus, []).append(trial.shown)
        return {name: mode(shown).for_stimulus_px() for name, shown in ways.items()}

    @property
    def display(self) -> DisplaySettings:
        """The most usual screen."""
        displays = [reading.display for reading in self.readings.values()]
        return mode(displays) if displays else self.settings.display

    @property
    def placement(self) -> Placement | None:
        """The one that every picture had, if there is one."""
        screen, stated = self.display.screen_px, self.settings.stimuli.placement
        ways = list({(t.shown.size, t.box) for t in self.each_trial if t.shown and t.box})
        if not (screen and ways):
            return stated
        known: list[Placement | None] = [stated, "centred", "fitted", "stretched", ways[0][1]]
        for each in filter(None, known):
            if all(
                np.allclose(stimulus_box(size, screen, each), box, atol=1) for size, box in ways
            ):
                return each
        return None

    @property
    def viewers(self) -> ViewerKind:
        return mode(one.viewers or self.settings.viewers for one in self.readings.values())

    def require_fixations(self, folder: Path) -> None:
        if not self.fixations["is_excluded"].all():
            return
        if reasons := self.trials["left_out"].drop_nulls().to_list():
            reason = mode(reasons)
            cause = f"{reasons.count(reason)} of {len(self.trials)} trials are left out: {reason}"
            if reason == MISSING:
                named = self.trials.filter(left_out=reason)["named"][0]
                cause += (
                    f", as with {named!r}. Add those pictures, or use rename under [recordings]"
                )
        elif self.failures:
            cause = str(self.failures[0])
        elif self.readings:
            cause = "No fixation was found in its recordings"
        else:
            cause = (
                "No file holds gaze in a format that foveate knows. For tables of samples, name "
                "the time, x and y columns under [recordings.columns]"
            )
        raise InputError(
            folder,
            f"it has no fixations to use. {cause.rstrip('.')}. See `foveate init`.",
        )
