"""Turning a map that is not a density into one, after Kümmerer et al. (2015).

The density is proportional to f(s) + c g(s), where s is the map, c the centre bias, and f and g
rising step functions fitted by maximum likelihood on other stimuli.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.runtime.compiled import kernel

FOLDS = 10
MIN_FIXATIONS = 50
_STEPS_PER_OCTAVE, _LOWEST_OCTAVE, _STEPS = 3, -5, 34
_UNIFORM_SHARE = 0.005
_MAX_FIT_ROWS = 10_000
_ITERATIONS = 150


@dataclass(frozen=True)
class Evidence:
    """All that calibration needs of one stimulus."""

    step: Ints
    """The map's step at each fixation."""
    centre_lift: Floats
    shares: Floats
    """(2, steps) of area and of centre bias: one for all fixations, or one for each."""

    @classmethod
    def joined(cls, parts: Sequence["Evidence"]) -> "Evidence":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def terms(self, rows: Ints | slice) -> tuple[Floats, Floats]:
        """What each rise adds to the density at these fixations, and to its mean."""
        reached = self.step[rows, None] >= np.arange(_STEPS)
        at_fixation = np.hstack([reached, reached * self.centre_lift[rows, None]])
        shares = np.broadcast_to(self.shares, (len(self.step), 2, _STEPS))[rows]
        on_average = shares[..., ::-1].cumsum(axis=2)[..., ::-1].reshape(at_fixation.shape)
        return at_fixation, on_average


def evidence(values: Floats, centre_lift: Floats, cells: Ints) -> Evidence:
    """`centre_lift` has the map's shape and a mean of 1."""
    raised = values.ravel() - values.min()
    relative = raised / (raised.mean() or np.float32(1))
    octaves = np.log2(np.maximum(relative, 2.0**_LOWEST_OCTAVE)) - _LOWEST_OCTAVE
    steps = np.minimum(octaves * _STEPS_PER_OCTAVE, _STEPS - 1).astype(np.uint8)
    shares = _tally(steps, centre_lift.ravel()).sum(axis=0).reshape(1, 2, _STEPS) / steps.size
    return Evidence(steps.take(cells), centre_lift.take(cells), shares.astype(np.float32))


@kernel()
def _tally(steps: Ints, weights: Floats) -> Floats:
    """Counts, then weights, by step. Neighbours share a step, so they add to separate rows."""
    sums = np.zeros((4, 2 * _STEPS))
    for n in range(len(steps)):
        sums[n & 3, steps[n]] += 1
        sums[n & 3, _STEPS + steps[n]] += weights[n]
    return sums


def calibrated_log_likelihood(stimuli: Sequence[Evidence]) -> list[Floats]:
    """Bits over uniform for each stimulus's fixations; NaN where the others' are too few."""
    counts = [len(one.step) for one in stimuli]
    stride = -(sum(counts) // -_MAX_FIT_ROWS)
    firsts = np.cumsum(counts) - counts
    thinned = [
        one.terms(np.s_[-first % stride :: stride])
        for one, first in zip(stimuli, firsts, strict=True)
    ]
    at_fixation, on_average = map(np.vstack, zip(*thinned, strict=True))
    fold = (np.arange(len(stimuli)) % FOLDS).repeat([len(terms) for terms, _ in thinned])
    bits = [np.full(count, np.nan) for count in counts]
    for held_out in range(min(FOLDS, len(stimuli))):
        others = fold != held_out
        if others.sum() >= MIN_FIXATIONS:
            rises = _fit(at_fixation[others], on_average[others])
            for n in range(held_out, len(stimuli), FOLDS):
                here, mean = (terms @ rises for terms in stimuli[n].terms(np.s_[:]))
                bits[n][:] = np.log2((1 - _UNIFORM_SHARE) * here / mean + _UNIFORM_SHARE)
    return list(bits)


def _fit(at_fixation: Floats, on_average: Floats) -> Floats:
    """Multiplicative updates, which keep the rises positive and never lower the likelihood."""
    rises = np.tile(2 ** (np.arange(_STEPS, dtype=np.float32) / _STEPS_PER_OCTAVE), 2)
    for _ in range(_ITERATIONS):
        observed = (1 / (at_fixation @ rises)) @ at_fixation
        expected = (1 / (on_average @ rises)) @ on_average
        # Half a fixation on each side leaves a rise alone where the data say nothing of it.
        prior = 0.5 / (rises + rises.sum() / _STEPS)
        rises *= (observed + prior) / (expected + prior)
        rises = np.maximum(rises / rises.sum(), np.float32(1e-12))
    return rises
