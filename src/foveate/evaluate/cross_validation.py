"""What fitting gains, measured on stimuli that the fit has not seen."""

import numpy as np

from foveate.core.errors import FoveateError
from foveate.evaluate.score import score
from foveate.evaluate.scores import Scores
from foveate.models.base import SaliencyModel
from foveate.study.study import Study

BEFORE, AFTER = "as it was", "fitted"
HELD_OUT_SHARE = 0.25
MAX_HELD_OUT = 40


def held_out_scores(study: Study, model: SaliencyModel, rng: int) -> Scores:
    """Fit on most of the stimuli, and score the model before and after on the rest."""
    count = min(MAX_HELD_OUT, int(np.ceil(HELD_OUT_SHARE * len(study.names))))
    if len(study.names) < 2:
        raise FoveateError("Holding stimuli out needs at least two.")
    names = np.random.default_rng(rng).permutation(study.names).tolist()
    fitted = model.fit(study.subset(names[count:]), rng=rng)
    scores: Scores = score(study.subset(names[:count]), {AFTER: fitted, BEFORE: model}, rng=rng)
    return scores
