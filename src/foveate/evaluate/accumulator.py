"""Each model's values for a whole study, gathered as stimuli are done and then held only once."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import polars as pl

from foveate.core.arrays import Floats
from foveate.evaluate.evaluator import StimulusResult
from foveate.evaluate.row_names import CENTRE
from foveate.metrics.map_calibration import Evidence, calibrated_log_likelihood
from foveate.metrics.registry import Metrics
from foveate.study.fixation_table import VIEWING_TIME_MS
from foveate.study.study import Study
from foveate.study.tables import SCANPATH


class ScoreAccumulator:
    def __init__(self, study: Study, order: list[str], metrics: Metrics) -> None:
        """`order` has every model and reference that may get values."""
        self._study, self._order, self._metrics = study, order, metrics
        counts = study.targets["stimulus"].rle().struct.field("len").to_numpy()
        self._bounds = np.append(0, np.cumsum(counts, dtype=int))
        self._columns: dict[str, dict[str, Floats]] = defaultdict(dict)
        self._per_viewer: dict[str, dict[int, Floats]] = defaultdict(dict)
        self._evidence: dict[str, dict[int, Evidence]] = defaultdict(dict)
        self._scanpaths: list[pl.DataFrame] = []
        self.results: list[StimulusResult] = []
        """Each stimulus's, less what the frames hold."""

    def add(self, result: StimulusResult) -> None:
        stimulus = len(self.results)
        for model, values in result.values.items():
            self._per_viewer[model][stimulus] = values.per_viewer
            for name, scores in values.per_fixation.items():
                if name not in self._columns[model]:
                    self._columns[model][name] = np.full(self._bounds[-1], np.nan)
                self._columns[model][name][self._rows(stimulus)] = scores
            if values.evidence:
                self._evidence[model][stimulus] = values.evidence
        if result.scanpaths:
            self._scanpaths.append(pl.DataFrame(result.scanpaths, infer_schema_length=None))
        self.results.append(replace(result, values={}, scanpaths=[]))

    @property
    def models(self) -> list[str]:
        return [model for model in self._order if model in self._per_viewer]

    def calibrate(self) -> list[str]:
        """Replace the likelihoods of the models whose maps are not densities, and name those."""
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
        if cells.is_empty():
            # Gaze per vertex comes summed over its viewers.
            cells = pl.DataFrame({"stimulus": self._study.names, "subject": ""})
        names, tables = self._metrics.of_kind("map"), []
        for model in self.models:
            columns = np.vstack(list(self._per_viewer[model].values())).T
            tables.append(self._scored(model, cells).hstack(list(map(pl.Series, names, columns))))
        return pl.concat(tables)

    def scanpaths(self) -> pl.DataFrame:
        joined = pl.concat(self._scanpaths or [pl.DataFrame()], how="diagonal", rechunk=True)
        self._scanpaths.clear()
        return joined.fill_nan(None)

    def fixations(self) -> pl.DataFrame:
        """The frame takes over the columns, so ask only once."""
        targets = (
            self._study.fixations.with_columns(time_ms=VIEWING_TIME_MS)
            .filter(pl.col("dropped").is_null())
            .select(*SCANPATH, "index", "x", "y", "duration_ms", "time_ms")
            .rechunk()
        )
        floor, tables = self._columns[CENTRE].get("log_likelihood", np.nan), []
        for model in self.models:
            columns = self._columns.pop(model, {})
            if "information_gain" in self._metrics:
                columns["information_gain"] = columns["log_likelihood"] - floor
            names = dict.fromkeys([*self._metrics.of_kind("fixation"), *columns])
            table = targets.hstack([pl.Series(n, columns[n], nan_to_null=True) for n in names])
            tables.append(self._scored(model, table))
        return pl.concat(tables, rechunk=False)

    def _scored(self, model: str, table: pl.DataFrame) -> pl.DataFrame:
        """The rows of the stimuli that this model has values on, under its name."""
        if len(self._per_viewer[model]) < len(self._study.names):
            scored = [self._study.names[stimulus] for stimulus in self._per_viewer[model]]
            table = table.filter(pl.col("stimulus").is_in(scored))
        return table.with_columns(model=pl.lit(model)).select("model", *table.columns)

    def _rows(self, stimulus: int) -> slice:
        return slice(*self._bounds[stimulus : stimulus + 2])
