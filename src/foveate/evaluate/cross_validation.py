"""What fitting gains, measured on data that the fit has not seen."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import polars as pl

from foveate.core.errors import FoveateError
from foveate.evaluate import kubota2012
from foveate.evaluate.evaluator import ScoringOptions
from foveate.evaluate.score_study import score_study
from foveate.evaluate.scores import Scores
from foveate.models.base import SaliencyModel
from foveate.models.kubota.fitting import FitPlan
from foveate.models.kubota.model import Kubota
from foveate.study.study import Study

BEFORE, AFTER = "as it was", "fitted"
HELD_OUT_SHARE = 0.25
MAX_HELD_OUT = 40


@dataclass
class CrossValidation:
    """A protocol fills in what it finds."""

    scores: Scores | None = None
    """Of the model before and after a fit, on the stimuli that were held out."""
    rings: kubota2012.RingExperiment | None = None
    weights: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Of the fit on all the data, where they mean something to a reader."""
    why_not: str | None = None


def held_out(
    study: Study, start: SaliencyModel, fitted: SaliencyModel, halves: int, rng: int
) -> CrossValidation:
    """Fit on most of the stimuli, and score the model before and after on the rest."""
    if not halves:
        return CrossValidation()
    if len(study.names) < 2:
        return CrossValidation(why_not="Holding stimuli out needs at least two.")
    count = min(MAX_HELD_OUT, int(np.ceil(HELD_OUT_SHARE * len(study.names))))
    names = np.random.default_rng(rng).permutation(study.names).tolist()
    try:
        models = {AFTER: start.fit(study.subset(names[count:]), rng=rng), BEFORE: start}
        options = ScoringOptions(seed=rng)
        return CrossValidation(score_study(study.subset(names[:count]), models, options))
    except FoveateError as error:
        return CrossValidation(why_not=str(error))


def random_halves(
    study: Study,
    start: SaliencyModel,
    fitted: SaliencyModel,
    halves: int,
    rng: int,
    split: kubota2012.Split = "image",
    **plan: Any,
) -> CrossValidation:
    found = CrossValidation(weights=kubota2012.weight_table(cast(Kubota, fitted).weights))
    try:
        if halves:
            found.rings = kubota2012.run(
                study, FitPlan(**plan), split=split, halves=halves, rng=rng
            )
    except FoveateError as error:
        found.why_not = str(error)
    return found


PROTOCOLS: dict[str, Callable[..., CrossValidation]] = {
    "held out": held_out,
    "kubota2012": random_halves,
}
