"""Scores by viewer, stimulus, time or condition, and the differences between levels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from foveate.core.errors import UsageError
from foveate.core.words import suggestion
from foveate.evaluate.estimates import estimate, fixation_cells, level_differences
from foveate.evaluate.evaluator import ScoringOptions
from foveate.evaluate.group_references import group_references, groups_viewings
from foveate.evaluate.row_names import CENTRE, FIXATION_METRICS, REFERENCES, VIEWERS_NEXT
from foveate.metrics.jackknife import Units
from foveate.study.study import Study
from foveate.study.tables import MAX_CONDITION_LEVELS, SCANPATH

TIME_BIN_MS = 500
_KEY = [*SCANPATH, "index"]
_ALWAYS = "stimulus", "subject", "index", "time_ms"
_MEASURED = "x", "y", "duration_ms", "start_ms"


@dataclass(frozen=True)
class Breakdown:
    study: Study
    options: ScoringOptions
    scores: dict[str, pl.DataFrame]
    """Each model's and reference's rows of `Scores.fixations`."""
    over: Units

    @cached_property
    def conditions(self) -> list[str]:
        return [
            column.name
            for column in self._described.drop(*_KEY, *_MEASURED)
            if 1 < column.n_unique() <= MAX_CONDITION_LEVELS
        ]

    def means(self, column: str) -> pl.DataFrame:
        # One viewer's interval is over the stimuli, and one stimulus's over the viewers.
        over: Units = (
            "stimuli" if column == "subject" else "viewers" if column == "stimulus" else self.over
        )
        cells = self._cells(self._known(column))
        counts = cells.group_by("model", "level", maintain_order=True).agg(pl.sum("fixations"))
        table = counts.hstack(estimate(cells, ["model", "level"], FIXATION_METRICS, over)[:, 2:])
        label = self._known(column)
        # A condition may be called "model", as Kim et al. call their meshes.
        return table.rename(
            {"level": f"{label}_condition" if label in table.drop("level") else label}
        )

    def differences(self, column: str) -> pl.DataFrame:
        if (column := self._known(column)) in ("stimulus", "subject"):
            raise UsageError("Differences are between conditions, not single stimuli or viewers.")
        tables = []
        for (model,), cells in (
            self._cells(column).drop_nulls("level").group_by("model", maintain_order=True)
        ):
            table = level_differences(cells, "level", FIXATION_METRICS, self.over)
            if model in REFERENCES and self.is_grouping(column):
                # A reference that is made from more viewers is better for that reason alone.
                sizes = dict(cells.group_by("level").agg(pl.col("subject").n_unique()).rows())
                first, second = (pl.col(side).replace_strict(sizes) for side in ("level", "other"))
                table = table.with_columns(
                    pl.when(first == second).then(pl.col(pl.Float64)).name.keep()
                )
            tables.append(table.select(pl.lit(model).alias("model"), pl.all()))
        if not tables:
            raise UsageError(f"No fixation has a value of {column}.")
        return pl.concat(tables)

    def _known(self, column: str) -> str:
        known = [*_ALWAYS, *self._described.drop(*_KEY, *_MEASURED).columns]
        if (name := column.strip().lower()) not in (*known, "trial"):
            raise UsageError(f"Scores cannot be split by {column!r}. {suggestion(column, known)}")
        return name

    def is_grouping(self, column: str) -> bool:
        return column not in (*_KEY, "time_ms") and groups_viewings(self._described, column)

    def _cells(self, column: str) -> pl.DataFrame:
        """Sums by model, `level`, stimulus and viewer, with the levels in order."""
        if column not in self._known_cells:
            as_number = pl.col("level").cast(pl.Float64, strict=False)
            self._known_cells[column] = pl.concat(
                fixation_cells(rows, "level").sort(as_number, "level", maintain_order=True)
                for rows in self._levelled(column)
            )
        return self._known_cells[column]

    def _levelled(self, column: str) -> Iterator[pl.DataFrame]:
        for rows in (
            self._within_groups(column) if self.is_grouping(column) else self.scores.values()
        ):
            if column == "time_ms":
                binned = (pl.col(column) // TIME_BIN_MS * TIME_BIN_MS).cast(pl.Int64)
                yield rows.drop_nulls(column).with_columns(level=binned)
            elif column in _KEY:
                yield rows.with_columns(level=column)
            else:
                levels = self._described.select(*_KEY, level=column)
                yield rows.join(levels, _KEY, maintain_order="left")

    def _within_groups(self, column: str) -> Iterator[pl.DataFrame]:
        """The scores, with each group's own references and its gain over its own centre bias."""
        models = [rows for name, rows in self.scores.items() if name not in REFERENCES]
        scored = pl.concat(rows["stimulus"].unique() for rows in models)
        viewings = self._described.filter(pl.col("stimulus").is_in(scored.implode()))
        groups = viewings.select(*SCANPATH, level=column).unique().partition_by("level")
        uses_gaze = VIEWERS_NEXT in self.scores
        references = group_references(self.study, groups, self.options, uses_gaze)
        references = models[0].clear() if references is None else references
        floor = references.filter(model=CENTRE).select(*_KEY, floor="log_likelihood")
        for rows in models:
            gained = rows.join(floor, _KEY, "left", maintain_order="left")
            yield gained.with_columns(information_gain=pl.col("log_likelihood") - pl.col("floor"))
        yield from (references.filter(model=name) for name in REFERENCES)

    @cached_property
    def _known_cells(self) -> dict[str, pl.DataFrame]:
        return {}

    @cached_property
    def _described(self) -> pl.DataFrame:
        return self.study.targets.join(
            self.study.conditions, "stimulus", "left", maintain_order="left"
        )
