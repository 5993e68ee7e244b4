"""Intervals on simulated scores, whose true means are known."""

import numpy as np
import pytest
from scipy import stats

from foveate.metrics.jackknife import Cells, interval

RUNS = 2000


def cells(scores, is_seen=None, first_viewer=0, first_stimulus=0):
    """From (viewers, stimuli, runs). Each run is a measure of its own."""
    viewer, stimulus = np.nonzero(np.ones(scores.shape[:2]) if is_seen is None else is_seen)
    sums = scores[viewer, stimulus]
    return Cells(sums, np.ones_like(sums), stimulus + first_stimulus, viewer + first_viewer)


def scores(viewers, stimuli, viewer_sd, stimulus_sd, seed=0):
    rng = np.random.default_rng(seed)
    return (
        rng.normal(0, viewer_sd, (viewers, 1, RUNS))
        + rng.normal(0, stimulus_sd, (1, stimuli, RUNS))
        + rng.normal(size=(viewers, stimuli, RUNS))
    )


def coverage(found):
    return ((found[:, 1] <= 0) & (found[:, 2] >= 0)).mean()


SIZES = pytest.mark.parametrize(("viewers", "stimuli"), [(6, 10), (6, 60), (20, 10)])
SPREADS = pytest.mark.parametrize("spreads", [(0.4, 1), (1, 0.4), (1, 1)])


@SIZES
@SPREADS
def test_a_mean_is_covered(viewers, stimuli, spreads):
    assert 0.93 <= coverage(interval(cells(scores(viewers, stimuli, *spreads)))) <= 0.97


@SIZES
@SPREADS
def test_groups_of_viewers_on_the_same_stimuli_do_not_differ(viewers, stimuli, spreads):
    found = scores(2 * viewers + 3, stimuli, *spreads)
    first, second = cells(found[:viewers]), cells(found[viewers:], first_viewer=viewers)
    assert 0.93 <= coverage(interval(first, second)) <= 0.97


@SIZES
@SPREADS
def test_kinds_of_stimuli_for_the_same_viewers_do_not_differ(viewers, stimuli, spreads):
    found = scores(viewers, 2 * stimuli, *spreads)
    first, second = cells(found[:, :stimuli]), cells(found[:, stimuli:], first_stimulus=stimuli)
    assert 0.93 <= coverage(interval(first, second)) <= 0.975


@SIZES
@SPREADS
def test_two_viewings_of_the_same_stimuli_do_not_differ(viewers, stimuli, spreads):
    shared = scores(viewers, stimuli, 1, 1, seed=1)
    first, second = (cells(shared + scores(viewers, stimuli, *spreads, seed=n)) for n in (2, 3))
    assert 0.93 <= coverage(interval(first, second)) <= 0.97


@pytest.mark.parametrize(
    "is_seen",
    [
        np.random.default_rng(0).random((12, 30)) < 0.4,
        np.eye(8).repeat(5, axis=1),
        np.eye(10).repeat(4, axis=0),
    ],
    ids=["some each", "each their own stimuli", "one stimulus each"],
)
def test_viewers_need_not_see_every_stimulus(is_seen):
    assert 0.925 <= coverage(interval(cells(scores(*is_seen.shape, 0.7, 0.7), is_seen))) <= 0.975


@pytest.mark.parametrize(("over", "axis"), [("stimuli", 0), ("viewers", 1)])
def test_over_one_kind_of_unit_it_is_students_interval(over, axis):
    found = scores(7, 9, 1, 1)[..., :1]
    expected = stats.ttest_1samp(found.mean(axis).ravel(), 0).confidence_interval()
    assert interval(cells(found), over=over)[0] == pytest.approx([found.mean(), *expected])


def test_a_real_difference_is_found():
    found = scores(24, 20, 0.4, 1)
    first, second = cells(found[:12] + 0.8), cells(found[12:], first_viewer=12)
    assert (interval(first, second)[:, 1] > 0).mean() > 0.95


@pytest.mark.parametrize("shape", [(2, 10), (10, 4)])
def test_too_few_units_give_a_mean_and_no_interval(shape):
    mean, *ends = interval(cells(scores(*shape, 1, 1)))[0]
    assert np.isfinite(mean) and np.isnan(ends).all()
