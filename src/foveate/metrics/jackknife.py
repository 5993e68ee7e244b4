"""Intervals for means over viewers and stimuli, both of which are samples.

Each stimulus is left out in turn, and each viewer (MacKinnon, Nielsen and Webb 2024). Adding the
two variances would count the noise of single viewings twice, so only the part of the viewers' that
holds across stimuli is added. Degrees of freedom are Satterthwaite's.
"""

from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from foveate.core.arrays import Floats, Ints

MIN_UNITS = 5
"""Of stimuli, or of viewers where they alone are resampled."""
MIN_VIEWERS = 3
"""To be resampled beside the stimuli."""

Units = Literal["both", "stimuli", "viewers"]


class Cells(NamedTuple):
    """A row for each viewer on each stimulus, and a column for each measure."""

    sums: Floats
    counts: Floats
    """A measure's mean is the total of its sums over the total of its counts."""
    stimulus: Ints
    viewer: Ints


class _Jackknife(NamedTuple):
    """What leaving out each unit does to each measure's mean."""

    shifts: Floats
    """Scaled so that their squares sum to the variance."""
    shares: Floats
    """Each unit's part of the counts."""
    units: Ints


def interval(cells: Cells, less: Cells | None = None, over: Units = "both") -> Floats:
    """(measures, 3): the mean, or the difference of two, and the ends of its 95% interval.

    The two may share viewers, stimuli, both or neither. The ends are NaN where units are too few.
    """
    from scipy.special import stdtrit

    terms = [cells] if less is None else [cells, less]
    stimuli, viewers = _codes([t.stimulus for t in terms]), _codes([t.viewer for t in terms])
    terms = [
        t._replace(stimulus=s, viewer=v) for t, s, v in zip(terms, stimuli, viewers, strict=True)
    ]
    sizes = [1 + max(int(codes.max()) for codes in each) for each in (stimuli, viewers)]
    with np.errstate(divide="ignore", invalid="ignore"):
        means, by_stimulus, by_viewer, residuals = zip(
            *(_resample(t, sizes) for t in terms), strict=True
        )
        of_stimuli, stimuli_df = _variance(by_stimulus, MIN_UNITS)
        of_viewers, viewers_df = _variance(by_viewer, MIN_VIEWERS if over == "both" else MIN_UNITS)
        variance, df = (of_viewers, viewers_df) if over == "viewers" else (of_stimuli, stimuli_df)
        if over == "both":
            variance = of_stimuli + _viewers_own_variance(terms, residuals, by_stimulus, sizes[1])
            # It is not cut off at the stimuli's own, which would widen every difference of groups.
            variance = np.maximum(variance, np.minimum(of_stimuli, of_viewers))
            largest = np.maximum(variance, np.maximum(of_stimuli, of_viewers))
            df = largest**2 / (of_stimuli**2 / stimuli_df + of_viewers**2 / viewers_df)
            df = np.fmax(df, np.minimum(stimuli_df, viewers_df))
    mean, margin = means[0] - sum(means[1:]), stdtrit(df, 0.975) * np.sqrt(variance)
    return np.column_stack([mean, mean - margin, mean + margin])


def _codes(ids: list[Ints]) -> list[Ints]:
    """The same ids, numbered from 0."""
    known = np.unique(np.concatenate(ids))
    return [np.searchsorted(known, each) for each in ids]


def _totals(codes: Ints, values: Floats, size: int) -> Floats:
    measures = values.shape[1]
    places = (codes[:, None] * measures + np.arange(measures)).ravel()
    return np.asarray(np.bincount(places, values.ravel(), size * measures), float).reshape(size, -1)


def _resample(cells: Cells, sizes: list[int]) -> tuple[Floats, _Jackknife, _Jackknife, Floats]:
    """The means, both jackknives, and each cell's influence beyond that of its stimulus."""
    total = cells.counts.sum(axis=0)
    mean, share = cells.sums.sum(axis=0) / total, cells.counts / total
    influence = cells.sums / total - mean * share
    jackknives = []
    for codes, size in zip((cells.stimulus, cells.viewer), sizes, strict=True):
        shares = _totals(codes, share, size)
        units = (shares > 0).sum(axis=0)
        shifts = _totals(codes, influence, size) / (1 - shares) * np.sqrt(1 - 1 / units)
        jackknives.append(_Jackknife(shifts, shares, units))
    by_stimulus, by_viewer = jackknives
    part = np.nan_to_num(share / by_stimulus.shares[cells.stimulus])
    centred = influence - part * _totals(cells.stimulus, influence, sizes[0])[cells.stimulus]
    # A stimulus with one viewer has nothing to be centred on.
    residuals = np.where(part < 1 - 1e-9, centred / np.sqrt(1 - part), influence)
    return mean, by_stimulus, by_viewer, residuals


def _variance(terms: tuple[_Jackknife, ...], least_units: int) -> tuple[Floats, Floats]:
    """Of the first mean less the second, and its degrees of freedom were all units alike."""
    shifts = terms[0].shifts - sum(term.shifts for term in terms[1:])
    weights = np.sum([term.shares**2 for term in terms], axis=0)
    inflated = sum(term.shares**2 / (1 - 1 / term.units) for term in terms)
    is_enough = np.min([term.units for term in terms], axis=0) >= least_units
    df = weights.sum(axis=0) ** 2 / (weights * inflated).sum(axis=0)
    return np.where(is_enough, (shifts**2).sum(axis=0), np.nan), np.maximum(df, 1)


def _viewers_own_variance(
    terms: list[Cells],
    residuals: tuple[Floats, ...],
    by_stimulus: tuple[_Jackknife, ...],
    viewers: int,
) -> Floats:
    """The products of one viewer's residuals on two different stimuli, in which noise cancels."""
    ids = [term.stimulus * viewers + term.viewer for term in terms]
    cells = np.unique(np.concatenate(ids))
    by_cell = [
        _totals(np.searchsorted(cells, own), values, len(cells))
        for own, values in zip(ids, residuals, strict=True)
    ]
    by_viewer = [_totals(cells % viewers, values, viewers) for values in by_cell]
    variance = np.zeros(residuals[0].shape[1])
    for i, j in product(range(len(terms)), repeat=2):
        products = (by_viewer[i] * by_viewer[j]).sum(axis=0) - (by_cell[i] * by_cell[j]).sum(axis=0)
        # They stand in for the pairs on one stimulus too.
        left_out = (by_stimulus[i].shares * by_stimulus[j].shares).sum(axis=0)
        variance += (1 if i == j else -1) * products / (1 - left_out)
    return variance
