"""Scores by viewer, stimulus, time or condition, and the differences between levels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from foveate.core.errors import UsageError
from foveate.core.phrases import suggestion
from foveate.evaluate.evaluator import ScoringOptions
from foveate.evaluate.group_references import group_references, groups_viewings
from foveate.evaluate.means_and_intervals import estimate, fixation_cells, level_differences
from foveate.evaluate.row_names import CENTRE, REFERENCES, VIEWERS, VIEWERS_NEXT
from foveate.metrics.jackknife import Units
from foveate.study.study import Study
from foveate.study.tables import MAX_CONDITION_LEVELS, SCANPATH

TIME_BIN_MS = 500
_MOST_VIEWERS_RATIO, _MOST_GAZE_RATIO = 1.05, 1.25
# More than this hardly improves a centre bias.
_ENOUGH_FIXATIONS = 2000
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
            and self.options.metrics.of_kind("fixation")
        ]

    def means(self, typed: Sequence[str]) -> pl.DataFrame:
        columns = tuple(dict.fromkeys(map(self._known, typed)))
        # One viewer's interval is over the stimuli, and one stimulus's over the viewers.
        over: Units = (
            "stimuli" if "subject" in columns else "viewers" if "stimulus" in columns else self.over
        )
        cells, groups = self._cells(columns), ["model", *_levels(columns)]
        counts = cells.group_by(groups, maintain_order=True).agg(pl.sum("fixations"))
        table = counts.hstack(estimate(cells, groups, self._metrics, over).drop(groups))
        # A condition may be called "model", as Kim et al. call their meshes.
        names = [f"{name}_condition" if name in table else name for name in columns]
        return table.rename(dict(zip(_levels(columns), names, strict=True)))

    def differences(self, column: str) -> pl.DataFrame:
        if (column := self._known(column)) in ("stimulus", "subject"):
            raise UsageError("Differences are between conditions, not single stimuli or viewers.")
        tables, rows = [], self._cells((column,)).rename({_levels([column])[0]: "level"})
        for (model,), cells in rows.drop_nulls("level").group_by("model", maintain_order=True):
            table = level_differences(cells, "level", self._metrics, self.over)
            if column not in ("index", "time_ms"):
                is_fair = _has_like_references(cells, str(model), self.is_grouping(column))
                table = table.with_columns(pl.when(is_fair).then(pl.col(pl.Float64)).name.keep())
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

    @property
    def _metrics(self) -> list[str]:
        if not (names := self.options.metrics.of_kind("fixation")):
            raise UsageError("Scores are split by their metrics of fixations, and these have none.")
        return names

    def _cells(self, columns: tuple[str, ...]) -> pl.DataFrame:
        """Sums by model, the columns' levels, stimulus and viewer, with the levels in order."""
        if columns not in self._known_cells:
            levels = _levels(columns)
            order = [
                k for n in levels for k in (pl.col(n).cast(pl.Float64, strict=False), pl.col(n))
            ]
            self._known_cells[columns] = pl.concat(
                fixation_cells(rows, self._metrics, *levels).sort(order, maintain_order=True)
                for rows in self._levelled(columns)
            )
        return self._known_cells[columns]

    def _levelled(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        groups = list(filter(self.is_grouping, columns))
        for rows in self._within_groups(groups) if groups else self.scores.values():
            for column, level in zip(columns, _levels(columns), strict=True):
                if column == "time_ms":
                    binned = (pl.col(column) // TIME_BIN_MS * TIME_BIN_MS).cast(pl.Int64)
                    rows = rows.drop_nulls(column).with_columns(binned.alias(level))
                elif column in _KEY:
                    rows = rows.with_columns(pl.col(column).alias(level))
                else:
                    levels = self._described.select(*_KEY, pl.col(column).alias(level))
                    rows = rows.join(levels, _KEY, maintain_order="left")
            yield rows

    def _within_groups(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """The scores, with each group's own references and its gain over its own centre bias."""
        models = [rows for name, rows in self.scores.items() if name not in REFERENCES]
        scored = pl.concat(rows["stimulus"].unique() for rows in models)
        viewings = self._described.filter(pl.col("stimulus").is_in(scored.implode()))
        groups = viewings.select(*SCANPATH, *columns).unique().partition_by(columns)
        uses_gaze = VIEWERS_NEXT in self.scores
        references = group_references(self.study, groups, self.options, uses_gaze)
        references = models[0].clear() if references is None else references
        if "information_gain" in self._metrics:
            floor = references.filter(model=CENTRE).select(*_KEY, floor="log_likelihood")
            gain = pl.col("log_likelihood") - pl.col("floor")
            joined = (rows.join(floor, _KEY, "left", maintain_order="left") for rows in models)
            models = [rows.with_columns(information_gain=gain) for rows in joined]
        yield from models
        yield from (references.filter(model=name) for name in REFERENCES)

    @cached_property
    def _known_cells(self) -> dict[tuple[str, ...], pl.DataFrame]:
        return {}

    @cached_property
    def _described(self) -> pl.DataFrame:
        return self.study.targets.join(
            self.study.conditions, "stimulus", "left", maintain_order="left"
        )


def _levels(columns: Sequence[str]) -> list[str]:
    """Names that neither a metric nor a condition can have."""
    return [f" level {n}" for n in range(len(columns))]


def _has_like_references(cells: pl.DataFrame, model: str, is_grouping: bool) -> pl.Expr:
    """For rows of differences. A reference that is made from more gaze is better for that alone."""
    sizes = cells.group_by("level").agg(
        pl.col("level").first().cast(pl.String).alias("name"),
        pl.sum("fixations"),
        viewers=pl.len() / pl.col("stimulus").n_unique(),
    )

    def ratio(size: pl.Expr) -> pl.Expr:
        of_level = dict(sizes.select("name", size.cast(pl.Float64)).rows())
        first, second = (pl.col(side).replace_strict(of_level) for side in ("level", "other"))
        return pl.max_horizontal(first / second, second / first)

    if model in (VIEWERS, VIEWERS_NEXT):
        return ratio(pl.col("viewers")) <= _MOST_VIEWERS_RATIO
    uses_centre = (pl.col("metric") == "information_gain") | (model == CENTRE)
    is_alike = ratio(pl.col("fixations").clip(upper_bound=_ENOUGH_FIXATIONS)) <= _MOST_GAZE_RATIO
    return is_alike | ~uses_centre | (not is_grouping)
