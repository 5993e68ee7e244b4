"""Learning feature weights for each region of the visual field (Kubota et al. 2012, section 2.3).

A position lies in one region only, so the regression splits into a small one for each region.
Each is kept as the Gram matrix of (features, target), which does not grow with the data.
"""

from collections.abc import Callable

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints
from foveate.core.display import ViewingGeometry
from foveate.core.grid import Shape, lookup
from foveate.gaze.saccades import Saccades
from foveate.gaze.visual_field import Regions

POSITIVES = 50_000
NEGATIVES_PER_POSITIVE = 20
TARGET_RADIUS_DEG = 1
IGNORED_RADIUS_DEG = 4
_MAX_DRAWS = 50


def sample_positions(
    targets: Floats, shape: Shape, viewing: ViewingGeometry, rng: np.random.Generator
) -> tuple[Floats, Ints, Bools]:
    """For each target, one position within 1° of it and twenty more than 4° away.

    Returns the positions, the row of `targets` that each belongs to, and which are near.
    """
    size = np.array(shape[::-1], float)
    x, y = targets.T
    deg_per_px = np.minimum(
        viewing.angle_deg((x, y), x + 1, y), viewing.angle_deg((x, y), x, y + 1)
    )
    reach = 1.2 * TARGET_RADIUS_DEG / deg_per_px[:, None]
    low, high = (targets - reach).clip(min=0), np.minimum(targets + reach, size)

    def draw(
        rows: Ints, propose: Callable[[Ints], Floats], accept: Callable[[Floats], Bools]
    ) -> list[tuple[Floats, Ints]]:
        found: list[tuple[Floats, Ints]] = []
        while len(rows) and len(found) < _MAX_DRAWS:
            points = propose(rows)
            good = accept(viewing.angle_deg((x[rows], y[rows]), points[:, 0], points[:, 1]))
            found.append((points[good], rows[good]))
            rows = rows[~good]
        return found

    everyone = np.arange(len(targets))
    near = draw(
        everyone,
        lambda rows: rng.uniform(low[rows], high[rows]),
        lambda angle: angle <= TARGET_RADIUS_DEG,
    )
    far = draw(
        everyone.repeat(NEGATIVES_PER_POSITIVE),
        lambda rows: rng.random((len(rows), 2)) * size,
        lambda angle: angle > IGNORED_RADIUS_DEG,
    )
    points, rows = (np.concatenate(parts) for parts in zip(*near, *far, strict=True))
    return points, rows, np.arange(len(rows)) < sum(len(kept) for kept, _ in near)


def gram_matrices(
    features: Floats,
    saccades: Saccades,
    regions: Regions,
    shape: Shape,
    viewing: ViewingGeometry,
    rng: np.random.Generator,
) -> Floats:
    """(regions, n + 2, n + 2): sums of products of n features, a constant and the target.

    `features` is (rows, columns, n). Each saccade gives one positive position, so repeat them.
    """
    points, rows, is_near = sample_positions(saccades.targets, shape, viewing, rng)
    region = regions.locate(viewing, saccades.origins[rows].T, points[:, 0], points[:, 1])
    order = np.argsort(region, kind="stable")
    design = np.ones((len(order), features.shape[2] + 2))
    design[:, :-2] = lookup(features, points[order], shape)
    design[:, -1] = is_near[order]
    blocks = np.split(design, np.searchsorted(region[order], np.arange(1, len(regions))))
    return np.stack([block.T @ block for block in blocks])


def solve(grams: Floats, columns: slice) -> Floats:
    """(regions, columns): non-negative least squares (Lawson and Hanson 1974) in each region."""
    from scipy.optimize import nnls

    weights = np.zeros_like(grams[:, columns, -1])
    for region, gram in enumerate(grams):
        # Any root of the Gram matrix stands in for the rows that it was summed from.
        spread, axes = np.linalg.eigh(gram)
        root = np.sqrt(np.where(spread > 1e-12 * spread[-1], spread, 0))[:, None] * axes.T
        present = np.diag(gram)[columns] > 1e-9 * gram[-2, -2]
        if present.any():
            weights[region, present] = nnls(root[:, columns][:, present], root[:, -1])[0]
    return weights
