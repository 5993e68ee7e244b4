import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats

from foveate.core.display import ViewingGeometry
from foveate.metrics import distribution, fixation
from foveate.metrics.chance_adjusted import disc_maximum, normalised_chance_adjusted
from foveate.metrics.map_calibration import calibrated_log_likelihood, evidence
from foveate.metrics.registry import Metrics

SMALL = np.array([[0.1, 0.2], [0.3, 0.4]], np.float32)
LAST = np.array([3])


def test_known_values():
    assert fixation.nss(SMALL, LAST) == pytest.approx(1.342, abs=1e-3)
    assert fixation.auc(SMALL, LAST) == 3.5 / 4
    assert fixation.auc(SMALL, np.array([1]), np.array([0, 3, 3, 3])) == 0.25
    assert fixation.log_likelihood(SMALL, LAST) == pytest.approx(np.log2(1.6))
    assert fixation.chance_adjusted(SMALL, LAST) == pytest.approx(0.5)


def test_a_flat_map_is_chance():
    flat = np.full((600, 800), 1 / 480_000, np.float32)
    assert (fixation.nss(flat, LAST), fixation.auc(flat, LAST)) == (0, 0.5)
    human = np.random.default_rng(0).dirichlet(np.ones(flat.size)).reshape(flat.shape)
    assert Metrics.of().between_maps(flat, human.astype(np.float32))[0] == 0


@given(st.integers(1, 30), st.integers(0, 99))
def test_auc_is_the_mann_whitney_statistic_with_ties(count, seed):
    rng = np.random.default_rng(seed)
    values, cells = rng.integers(0, 4, (20, 30), np.uint8), rng.integers(0, 600, count)
    expected = stats.mannwhitneyu(values.take(cells), values.ravel()).statistic / (600 * count)
    for kind in values, values / np.float32(255):
        assert fixation.auc(kind, cells).mean() == pytest.approx(expected)


@given(st.integers(0, 99))
def test_map_comparisons_agree_with_scipy(seed):
    p, q = np.random.default_rng(seed).dirichlet(np.ones(600), 2).astype(np.float32)
    expected = stats.pearsonr(p, q).statistic, 1 - np.abs(p - q).sum() / 2, stats.entropy(q, p)
    assert Metrics.of().between_maps(p[None], q[None]) == pytest.approx(expected, abs=1e-5)


@given(st.integers(0, 99))
def test_cells_of_unequal_area_count_as_that_many_equal_ones(seed):
    rng = np.random.default_rng(seed)
    (p, q), areas = rng.dirichlet(np.ones(50), 2), rng.integers(1, 5, 50)
    equal = (np.repeat(mass / areas, areas)[None] for mass in (p, q))
    found = Metrics.of().between_maps(p[None], q[None], areas.astype(float))
    assert found == pytest.approx(Metrics.of().between_maps(*equal), abs=1e-5)


def test_the_human_map_is_blurred_fixations():
    points, counts = np.array([[40.5, 30.5], [97.9, 1.2]]), np.zeros((80, 100))
    counts[[30, 1], [40, 97]] = 0.5
    found = distribution.fixation_density(
        points, 1, (80, 100), (80, 100), ViewingGeometry.flat(100, 80, 5)
    )
    assert found == pytest.approx(ndimage.gaussian_filter(counts, 5), abs=1e-7)


@given(st.floats(0, 14), st.integers(1, 20), st.integers(1, 20))
def test_disc_maximum_agrees_with_scipy(radius, rows, columns):
    values = np.random.default_rng(0).random((rows, columns), np.float32)
    y, x = np.mgrid[-14:15, -14:15]
    expected = ndimage.maximum_filter(values, footprint=x * x + y * y <= radius**2, mode="constant")
    assert np.array_equal(disc_maximum(values, radius), expected)


def test_kims_measure_takes_the_foreground_as_chance():
    values = np.array([[9, 0, 1, 1, 1, 4, 0, 0]], np.float32)
    foreground = np.array([[0, 0, 1, 1, 1, 1, 0, 0]], bool)
    found, _ = normalised_chance_adjusted(values, np.array([1, 4, 6]), 1, foreground)
    assert found == pytest.approx(np.array([1, 4, 4]) / 2.5)


def test_calibration_recovers_a_distorted_density():
    rng = np.random.default_rng(0)
    rows, truth = [], []
    for _ in range(20):
        density = np.exp(2 * rng.random((30, 40), np.float32)) ** 2
        density /= density.sum()
        cells = rng.choice(1200, 200, p=density.ravel())
        rows.append(evidence(np.log(density) + 50, np.ones_like(density), cells))
        truth.append(np.log2(density.take(cells) * 1200))
    bits = np.concatenate(calibrated_log_likelihood(rows))
    assert np.mean(truth) - 0.04 < bits.mean() < np.mean(truth) + 0.01


def test_a_calibrated_map_is_a_density_and_ignores_its_own_stimulus():
    rng = np.random.default_rng(0)
    values, centre = rng.random((2, 10, 12), np.float32) ** 3
    centre /= centre.mean()
    others = evidence(values, centre, np.argsort(values, axis=None)[-60:])
    everywhere = evidence(values, centre, np.arange(120))
    _, bits = calibrated_log_likelihood([others, everywhere])
    assert np.mean(2**bits) == pytest.approx(1, abs=1e-4)
    unsupported, one = calibrated_log_likelihood([others, evidence(values, centre, np.arange(1))])
    assert one == pytest.approx(bits[:1], abs=1e-5)
    assert np.isnan(unsupported).all()
