"""Log-linear models of where the eye goes, fitted as choices among sampled places.

McFadden 1978, Modelling the choice of residential location: a sample of the alternatives is
enough, once each is weighted against its chance of being drawn.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foveate.core.arrays import Floats

FOLDS = 4
PRIOR_FIXATIONS = (10_000, 2000, 400, 80, 16, 3)
"""The strengths tried for the starting weights, as the number of fixations that they are worth."""


@dataclass(frozen=True)
class Choices:
    """Choices made on one stimulus. A place's odds are `exp(weights @ features + offset)`."""

    features: Floats
    """(sets, features, places)."""
    offset: Floats
    """(sets, places)."""
    chosen: Floats
    """(features,): the sum over every place that was chosen."""
    per_set: float
    """How many choices were made from each set."""

    @property
    def count(self) -> float:
        return self.per_set * len(self.features)

    def given(self, weights: Floats) -> "Choices":
        """The same problem, in what is to be added to these weights."""
        return replace(self, offset=self.offset + weights.astype(np.float32) @ self.features)

    def log_likelihood(self, weights: Floats) -> float:
        """In nats, up to a constant."""
        return float(self.chosen @ weights - self.per_set * self._shares(weights)[1])

    def slope_and_curvature(self, weights: Floats) -> tuple[Floats, Floats]:
        shares = self._shares(weights)[0]
        expected = self.features @ shares[..., None]
        spread = (self.features - expected) * np.sqrt(shares)[:, None]
        curvature = (spread @ spread.swapaxes(1, 2)).sum(axis=0).astype(float)
        slope = self.chosen - self.per_set * expected.sum(axis=(0, 2), dtype=float)
        return slope, self.per_set * curvature

    def _shares(self, weights: Floats) -> tuple[Floats, float]:
        """Each place's probability, and the sum over sets of the log of their total odds."""
        logits = weights.astype(np.float32) @ self.features + self.offset
        top = logits.max(axis=1, keepdims=True)
        # The floor keeps denormal numbers, which are slow, out of the products.
        odds = np.exp(np.maximum(logits - top, -30))
        total = odds.sum(axis=1, keepdims=True)
        return odds / total, float((np.log(total) + top).sum(dtype=float))


def variances(stimuli: Sequence[Choices], weights: Floats) -> Floats:
    """Each feature's variance among the likely places: the scale on which its weight matters."""
    total = sum(np.diag(each.slope_and_curvature(weights)[1]) for each in stimuli)
    return np.asarray(total / sum(each.count for each in stimuli) + 1e-3)


def most_likely(
    stimuli: Sequence[Choices], prior: Floats, precision: Floats, start: Floats | None = None
) -> Floats:
    """The best weights under a Gaussian prior, by Newton's method with step halving."""

    def merit(weights: Floats) -> float:
        penalty = float(precision @ (weights - prior) ** 2 / 2)
        return sum(each.log_likelihood(weights) for each in stimuli) - penalty

    weights = np.array(prior if start is None else start, float)
    best = merit(weights)
    enough = 2e-4 * sum(each.count for each in stimuli)
    for _ in range(30):
        slope, curvature = precision * (prior - weights), np.diag(precision)
        for each in stimuli:
            own_slope, own_curvature = each.slope_and_curvature(weights)
            slope, curvature = slope + own_slope, curvature + own_curvature
        step = np.linalg.solve(curvature, slope)
        while (reached := merit(weights + step)) < best and slope @ step > enough:
            step /= 2
        weights, best, gain = weights + step, reached, reached - best
        if gain < 10 * enough:
            break
    return weights


def adapted(stimuli: Sequence[Choices], prior: Floats, firmness: Floats | float = 1) -> Floats:
    """`prior`, moved towards these choices as far as that helps on stimuli held out.

    It stays as it is unless the held-out gain is clear of its standard error. `firmness`
    holds some weights closer to the prior than others.
    """
    folds = min(FOLDS, len(stimuli))
    if folds < 2:
        return prior
    unit = firmness * variances(stimuli, prior)
    before = np.array([each.log_likelihood(prior) for each in stimuli])
    others = [[each for n, each in enumerate(stimuli) if n % folds != k] for k in range(folds)]
    fits = [prior] * folds
    caution = 1.3 + 1.8 / (len(stimuli) - 1)  # Close to Student's t at 90%.
    best_gain, best_strength = 0.0, 0
    for strength in PRIOR_FIXATIONS:
        fits = [most_likely(others[k], prior, strength * unit, fits[k]) for k in range(folds)]
        gains = [each.log_likelihood(fits[n % folds]) for n, each in enumerate(stimuli)] - before
        sure_gain = gains.mean() - caution * gains.std(ddof=1) / np.sqrt(len(gains))
        if sure_gain > best_gain:
            best_gain, best_strength = sure_gain, strength
        elif best_strength:
            break
    if not best_strength:
        return prior
    return most_likely(stimuli, prior, best_strength * unit).astype(np.float32)


def draw_cells(density: Floats, quantiles: Floats) -> np.ndarray:
    """The flat index of the cell at each quantile of a map."""
    total = np.cumsum(density, dtype=float)
    return np.asarray(np.searchsorted(total, quantiles * total[-1]).clip(0, len(total) - 1))
