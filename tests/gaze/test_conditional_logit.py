import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

from foveate.gaze.conditional_logit import Choices, adapted, draw_cells, most_likely

TRUTH = np.array([1.0, -0.5, 0.0])


def simulated(rng, sets, weights=TRUTH):
    features = rng.normal(size=(sets, 3, 20)).astype(np.float32)
    offset = rng.normal(size=(sets, 20)).astype(np.float32)
    picks = (weights @ features + offset + rng.gumbel(size=offset.shape)).argmax(axis=1)
    return Choices(features, offset, features[np.arange(sets), :, picks].sum(axis=0), 1)


def test_the_optimum_is_scipys_even_from_far_away():
    choices = simulated(np.random.default_rng(0), 300)
    prior, precision = np.array([-6.0, 9, 4]), np.array([1.0, 2, 3])

    def cost(w):
        total = logsumexp(w @ choices.features + choices.offset, axis=1).sum()
        return total - choices.chosen @ w + precision @ (w - prior) ** 2 / 2

    assert most_likely([choices], prior, precision) == pytest.approx(
        minimize(cost, prior).x, abs=0.02
    )


def test_adapting_recovers_the_weights_behind_the_choices():
    rng = np.random.default_rng(1)
    stimuli = [simulated(rng, 300) for _ in range(12)]
    assert adapted(stimuli, np.zeros(3)) == pytest.approx(TRUTH, abs=0.07)


def test_adapting_to_a_few_choices_hardly_moves_weights_that_are_right():
    rng = np.random.default_rng(2)
    moves = [adapted([simulated(rng, 10) for _ in range(4)], TRUTH) - TRUTH for _ in range(30)]
    # Maximum likelihood would have a variance near 1/40 on each weight.
    assert np.square(moves).mean() < 1 / 40 / 4


def test_one_stimulus_leaves_nothing_to_check_on_so_nothing_changes():
    assert not adapted([simulated(np.random.default_rng(3), 500)], np.zeros(3)).any()


def test_cells_are_drawn_in_proportion():
    cells = draw_cells(np.array([[1, 0], [3, 4.0]]), (np.arange(80) + 0.5) / 80)
    assert np.bincount(cells).tolist() == [10, 0, 30, 40]
