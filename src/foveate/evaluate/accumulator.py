"""Each model's marks for a whole study, gathered as stimuli are done and then held only once."""

import numpy as np
import polars as pl

from foveate.core.arrays import Floats
from foveate.evaluate.evaluator import StimulusResult
from foveate.evaluate.fixation_scorer import MAP_METRICS, MEASURED, MetricValues
from foveate.evaluate.row_names import CENTRE, FIXATION_METRICS
from foveate.metrics.calibration import Evidence, calibrated_log_likelihood
from foveate.study.fixation_table import VIEWING_TIME_MS
from foveate.study.study import Study
from foveate.study.tables import SCANPATH


class ScoreAccumulator:
    def __init__(self, study: Study, order: list[str]) -> None:
        """`order` has every model and reference that may get marks."""
        self._study, self._order = study, order
        counts = study.targets["stimulus"].rle().struct.field("len").to_numpy()
        self._bounds = np.append(0, np.cumsum(counts, dtype=int))
        self._columns: dict[str, dict[str, Floats]] = {}
        self._per_viewer: dict[str, dict[int, Floats]] = {}
        self._evidence: dict[str, dict[int, Evidence]] = {}
        self._likeness: list[pl.DataFrame] = []

    def add(self, stimulus: int, outcome: StimulusResult) -> None:
        for model, marks in outcome.marks.items():
            self._enter(stimulus, model, marks)
        if outcome.likeness:
            self._likeness.append(pl.DataFrame(outcome.likeness, infer_schema_length=None))

    def _enter(self, stimulus: int, model: str, marks: MetricValues) -> None:
        if model not in self._columns:
            self._columns[model] = {name: np.full(self._bounds[-1], np.nan) for name in MEASURED}
        for column, values in zip(self._columns[model].values(), marks.per_fixation.T, strict=True):
            column[self._rows(stimulus)] = values
        assert marks.per_viewer is not None
        self._per_viewer.setdefault(model, {})[stimulus] = marks.per_viewer
        if marks.evidence:
            self._evidence.setdefault(model, {})[stimulus] = marks.evidence

    @property
    def models(self) -> list[str]:
        return [model for model in self._order if model in self._per_viewer]

    def calibrate(self) -> list[str]:
        """Fill in the likelihoods of the models whose maps are not densities, and name those."""
        calibrated = [model for model in self.models if model in self._evidence]
        for model in calibrated:
            evidence = self._evidence.pop(model)
            found = calibrated_log_likelihood(list(evidence.values()))
            for stimulus, bits in zip(evidence, found, strict=True):
                self._columns[model]["log_likelihood"][self._rows(stimulus)] = bits
        return calibrated

    def maps(self) -> pl.DataFrame:
        """A row per model, stimulus and viewer: pseudo-values of the metrics of whole maps."""
        cells = self._study.targets.select("stimulus", "subject").unique(maintain_order=True)
        return pl.concat(
            self._scored(model, cells).hstack(
                pl.DataFrame(
                    np.vstack(list(self._per_viewer[model].values())), MAP_METRICS, orient="row"
                )
            )
            for model in self.models
        )

    def scanpaths(self) -> pl.DataFrame:
        joined = pl.concat(self._likeness or [pl.DataFrame()], how="diagonal", rechunk=True)
        self._likeness.clear()
        return joined.fill_nan(None)

    def fixations(self) -> pl.DataFrame:
        """The frame takes over the columns, so ask only once."""
        targets = (
            self._study.fixations.with_columns(time_ms=VIEWING_TIME_MS)
            .filter(pl.col("dropped").is_null())
            .select(*SCANPATH, "index", "x", "y", "duration_ms", "time_ms")
            .rechunk()
        )
        floor = self._columns[CENTRE]["log_likelihood"] if CENTRE in self._columns else np.nan
        tables = []
        for model in self.models:
            columns = self._columns.pop(model)
            columns["information_gain"] = columns["log_likelihood"] - floor
            names = *FIXATION_METRICS, MEASURED[-1]
            table = targets.hstack([pl.Series(n, columns[n], nan_to_null=True) for n in names])
            tables.append(self._scored(model, table))
        return pl.concat(tables, rechunk=False)

    def _scored(self, model: str, table: pl.DataFrame) -> pl.DataFrame:
        """The rows of the stimuli that this model has marks on, under its name."""
        if len(self._per_viewer[model]) < len(self._study.names):
            scored = [self._study.names[stimulus] for stimulus in self._per_viewer[model]]
            table = table.filter(pl.col("stimulus").is_in(scored))
        return table.select(pl.lit(model).alias("model"), pl.all())

    def _rows(self, stimulus: int) -> slice:
        return slice(*self._bounds[stimulus : stimulus + 2])
