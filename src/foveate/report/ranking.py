"""Which model is best, and by how much, from paired differences. For pictures and meshes alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from foveate.core.phrases import listed
from foveate.evaluate.training_overlap import TrainingOverlap
from foveate.metrics.registry import METRICS
from foveate.report.formatting import number, span

_UNITS = {"cc": "in correlation", "information_gain": "bits per fixation"}


@dataclass(frozen=True)
class Margin:
    """How much better one model's score is than another's."""

    metric: str
    difference: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def between(cls, differences: pl.DataFrame, model: str, other: str, metric: str) -> "Margin":
        way = -1 if METRICS[metric].is_lower_better else 1
        for sign, first, second in (way, model, other), (-way, other, model):
            found = differences.filter(model=first, other=second, metric=metric).drop_nulls(
                "difference"
            )
            for difference, *ends in found.select("difference", "low", "high").rows():
                interval = [] if None in ends else sorted(sign * end for end in ends)
                return cls(metric, sign * difference, *interval)
        return cls(metric)

    @property
    def side(self) -> Literal["ahead", "behind"] | None:
        """None unless the interval leaves out 0, and the difference is large enough to print."""
        if self.low is None or self.high is None:
            return None
        if number(self.difference, self.metric) == number(0, self.metric):
            return None
        return "ahead" if self.low > 0 else "behind" if self.high < 0 else None

    def __str__(self) -> str:
        if self.difference is None:
            return "an amount that is not estimable"
        unit = _UNITS.get(self.metric, f"in {METRICS[self.metric].title}")
        amount = f"{number(self.difference, self.metric)} {unit}"
        if self.low is None:
            return f"{amount}, with too few stimuli for an interval"
        return f"{amount} (95% interval {span(self.low, self.high, self.metric)})"


def ranked(differences: pl.DataFrame, models: Sequence[str], metric: str) -> list[str]:
    """Best first. Means would mislead where models were scored on different stimuli."""

    def lead(model: str) -> float:
        margins = (Margin.between(differences, model, other, metric) for other in models)
        return sum(margin.difference or 0 for margin in margins)

    return sorted(models, key=lead, reverse=True)


def closest_rival(
    differences: pl.DataFrame, best: str, rest: Sequence[str], metric: str
) -> tuple[str, Margin]:
    """The first of `rest` that is not clearly behind, or else the first."""
    margins = [(other, Margin.between(differences, best, other, metric)) for other in rest]
    return next((pair for pair in margins if pair[1].side != "ahead"), margins[0])


def overlap_warnings(overlap: TrainingOverlap) -> list[str]:
    """On the models that are not ranked."""
    these = "this stimulus" if overlap.total == 1 else f"these {overlap.total:,} stimuli"
    return [
        f"The file of {model} does not say what it was fitted on, so its scores may be too high, "
        "and it is not ranked. Fit it again to record that."
        if (seen := overlap.stimuli[model]) is None
        else f"{model} was fitted on {'' if len(seen) == overlap.total else f'{len(seen):,} of '}"
        f"{these}, so its scores here are too high, and it is not ranked."
        for model in overlap.unranked
    ]


def overlap_remarks(overlap: TrainingOverlap) -> list[str]:
    """On those that are."""
    return [
        f"Comparisons with {model} leave out {listed(seen)}, of which its training set has a copy."
        for model, seen in overlap.stimuli.items()
        if seen and model not in overlap.unranked
    ]
