"""Correcting and checking a tracker's calibration against known targets.

Kim et al. (2010), Mesh saliency and human eye fixations, followed the tracker's own calibration
with a second one of 13 points, and kept viewers who then came within 30 px of each of 16 others.
The paper does not give the correction's form; here it is a polynomial, as in Stampe (1993).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from foveate.core.arrays import Floats
from foveate.core.display import Display, Point
from foveate.core.errors import FoveateError, UsageError
from foveate.gaze.angles import directions_deg, screen_viewing, separation_deg
from foveate.gaze.samples import as_series

KIM_TOLERANCE_PX = 30
HIGHEST_DEGREE = 3
# Further than this from the targets' centre, in half-widths, the correction grows no more.
REACH = 1.5


@dataclass(frozen=True, eq=False)
class Correction:
    """A smooth shift of gaze, in screen pixels."""

    centre: Floats
    half_size: Floats
    degree: int
    weights: Floats
    error_px: float
    """The mean miss at a target left out of the fit: what to expect elsewhere on the screen."""

    def __call__(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """Corrected positions; lost ones stay NaN."""
        points = np.column_stack(as_series(x=x, y=y))
        scaled = np.clip((points - self.centre) / self.half_size, -REACH, REACH)
        moved = points + _terms(scaled, self.degree) @ self.weights
        return moved[:, 0], moved[:, 1]


@dataclass(frozen=True, eq=False)
class Validation:
    """How far gaze fell from each target."""

    targets: Floats
    error_px: Floats
    """NaN where the eye was not seen."""
    tolerance_px: float

    @property
    def passed(self) -> bool:
        return bool(np.all(self.error_px <= self.tolerance_px))


def fit_correction(gaze: ArrayLike, targets: ArrayLike) -> Correction:
    """The correction that takes `gaze` to `targets`, both (n, 2) in screen pixels.

    A target may have many rows, such as one per sample; their median is used. The degree is the
    one that best predicts each target from the others, so few or noisy points are not overfitted.
    """
    gaze, targets = _per_target(gaze, targets)
    seen = np.isfinite(gaze).all(axis=1)
    gaze, misses = gaze[seen], (targets - gaze)[seen]
    if len(gaze) < 2:
        raise FoveateError("A correction needs gaze on at least two targets. Calibrate again.")
    centre, half_size = gaze.mean(axis=0), np.maximum(np.ptp(gaze, axis=0) / 2, 1)
    fits = []
    for degree in range(HIGHEST_DEGREE + 1):
        terms = _terms((gaze - centre) / half_size, degree)
        inverse = np.linalg.pinv(terms, rtol=1e-3)
        leverage = np.einsum("ij,ji->i", terms, inverse)
        if leverage.max() < 0.999:
            weights = inverse @ misses
            left_out = np.hypot(*(misses - terms @ weights).T) / (1 - leverage)
            fits.append(Correction(centre, half_size, degree, weights, float(left_out.mean())))
    return min(fits, key=lambda fit: round(fit.error_px, 6))


def validate(
    gaze: ArrayLike, targets: ArrayLike, *, tolerance_px: float = KIM_TOLERANCE_PX
) -> Validation:
    """Whether the median gaze on every target is within the tolerance. An unseen target fails."""
    gaze, targets = _per_target(gaze, targets)
    return Validation(targets, np.hypot(*(gaze - targets).T), tolerance_px)


def drift_shift_px(
    x: ArrayLike,
    y: ArrayLike,
    cross: Point,
    *,
    px_per_deg: float | None = None,
    display: Display | None = None,
    limit_deg: float = 2.0,
) -> Point | None:
    """What to add to a trial's gaze, given the gaze on the start cross just before the trial.

    None if the eye was unseen, unsteady or further than `limit_deg` from the cross: the viewer
    was then probably looking elsewhere, and a shift would do harm.
    """
    x, y = as_series(x=x, y=y)
    viewing = screen_viewing(px_per_deg, display)
    seen = np.isfinite(x + y)
    if not seen.any():
        return None
    middle_x, middle_y = float(np.median(x[seen])), float(np.median(y[seen]))
    gaze = directions_deg(
        np.r_[middle_x, cross[0], x[seen]], np.r_[middle_y, cross[1], y[seen]], viewing
    )
    away_deg = separation_deg(gaze[1:], gaze[0])
    if away_deg[0] > limit_deg or np.median(away_deg[1:]) > limit_deg / 2:
        return None
    return cross[0] - middle_x, cross[1] - middle_y


def _terms(points: Floats, degree: int) -> Floats:
    u, v = points.T
    return np.column_stack([u**i * v**j for i in range(degree + 1) for j in range(degree + 1 - i)])


def _per_target(gaze: ArrayLike, targets: ArrayLike) -> tuple[Floats, Floats]:
    gaze, targets = np.asarray(gaze, float), np.asarray(targets, float)
    if gaze.shape != targets.shape or gaze.shape[1:] != (2,) or not len(gaze):
        raise UsageError(
            f"gaze and targets must both be (n, 2), not {gaze.shape}, {targets.shape}."
        )
    if not np.isfinite(targets).all():
        raise UsageError("Every target needs a position.")
    distinct, which = np.unique(targets, axis=0, return_inverse=True)
    seen = np.isfinite(gaze).all(axis=1)
    medians = np.full(distinct.shape, np.nan)
    for n in np.unique(which[seen]):
        medians[n] = np.median(gaze[seen & (which == n)], axis=0)
    return medians, distinct
