import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

import foveate as fv
from foveate.core.display import ViewingGeometry
from foveate.gaze.ring_regression import sample_positions, solve
from foveate.gaze.visual_field import Regions


@given(st.integers(1, 9), st.integers(0, 99))
def test_rings_hold_equal_counts(rings, seed):
    lengths = np.random.default_rng(seed).gamma(2, 3, 100 * rings)
    regions = Regions.of_equal_counts(lengths, rings)
    found = regions.locate(ViewingGeometry.flat(9, 9, 1), (0, 0), lengths, np.zeros(1))
    assert np.bincount(found).tolist() == [100] * rings


def test_sectors_turn_anticlockwise_from_the_right():
    x, y = np.array([[1, 0, -1, 0, 9], [0.2, -1, 0, 1, -1]])
    assert Regions((5,), 4).locate(ViewingGeometry.flat(9, 9, 1), (0, 0), x, y).tolist() == [
        0,
        1,
        2,
        3,
        4,
    ]


def test_sampling_is_the_papers():
    viewing = fv.Display.preset("kubota").place(1366, 768)
    targets = np.random.default_rng(0).uniform(0, (1366, 768), (3000, 2))
    points, rows, is_near = sample_positions(
        targets, (768, 1366), viewing, np.random.default_rng(1)
    )
    angle = viewing.angle_deg(targets[rows].T, *points.T)
    assert (is_near.sum(), (~is_near).sum()) == (3000, 60_000)
    assert angle[is_near].max() <= 1 < 4 < angle[~is_near].min()
    assert (angle[is_near] < 0.5).mean() == pytest.approx(0.25, abs=0.03)
    assert ((points >= 0) & (points < (1366, 768))).all()


@given(st.integers(0, 99))
def test_solving_by_region_equals_the_whole_regression(seed):
    rng = np.random.default_rng(seed)
    features, region = rng.random((600, 4)), rng.integers(0, 3, 600)
    features[region == 1, 2] = 0
    target = features @ rng.normal(size=4) + rng.normal(size=600) > 0.3
    whole = np.hstack([features * (region == n)[:, None] for n in range(4)])
    rows = np.column_stack([features, np.ones(600), target])
    grams = np.stack([rows[region == n].T @ rows[region == n] for n in range(4)])
    assert solve(grams, slice(0, -2)).ravel() == pytest.approx(nnls(whole, target)[0], abs=1e-6)
