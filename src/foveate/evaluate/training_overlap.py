"""Marking the scores of models on stimuli that they were fitted on."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from foveate.core.training_set import FITTED_COLUMN
from foveate.evaluate.row_names import static_name

SLIGHT_SHARE = 0.05
"""Sets of pictures share a few by chance. Up to this share, a model is compared on the rest."""


@dataclass(frozen=True)
class TrainingOverlap:
    stimuli: Mapping[str, list[str] | None]
    """For each model that has any; None for a fitted model that does not know its history."""
    total: int

    @classmethod
    def of(cls, answers: Mapping[str, Mapping[str, bool | None]]) -> "TrainingOverlap":
        """From each stimulus, and whether each model that was scored on it was fitted on it."""
        seen: dict[str, list[str]] = {}
        unknown: dict[str, None] = {}
        for stimulus, fitted in answers.items():
            for model, answer in fitted.items():
                if answer is None:
                    unknown[model] = None
                elif answer:
                    seen.setdefault(model, []).append(stimulus)
        return cls({**seen, **unknown}, sum(map(bool, answers.values())))

    @property
    def unranked(self) -> list[str]:
        return [
            model
            for model, seen in self.stimuli.items()
            if seen is None or len(seen) > SLIGHT_SHARE * self.total
        ]

    def comparable(self, table: pl.DataFrame) -> pl.DataFrame:
        """Without the rows of ranked models on the few stimuli that they were fitted on."""
        slight = [self._is_seen(model) for model in self.stimuli if model not in self.unranked]
        return table.filter(~pl.any_horizontal(slight)) if slight else table

    def marked(self, table: pl.DataFrame) -> pl.DataFrame:
        """With FITTED_COLUMN, if any row needs it: true, false, or null where that is unknown."""
        is_single = "stimulus" in table
        marks = [self._is_seen(m, table) for m in (self.stimuli if is_single else self.unranked)]
        if not marks or "model" not in table:
            return table
        return table.with_columns(pl.any_horizontal(marks).alias(FITTED_COLUMN))

    def _is_seen(self, model: str, table: pl.DataFrame | None = None) -> pl.Expr:
        columns = ["model", "stimulus"] if table is None else table.columns
        # Between levels of a condition, `other` is no model.
        sides = ["model", "other"] if columns[1:3] == ["other", "metric"] else ["model"]
        is_model = pl.any_horizontal(pl.col(sides).is_in([model, static_name(model)]))
        if (seen := self.stimuli[model]) is None:
            return is_model & pl.lit(None, pl.Boolean)
        return is_model & pl.col("stimulus").is_in(seen) if "stimulus" in columns else is_model
