import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveate.core.display import ViewingGeometry
from foveate.core.scanpath import Scanpath
from foveate.metrics.position_agreement import position_agreement
from foveate.metrics.scanpaths import compare, edit_distance, multimatch, scanmatch


def test_multimatch_agrees_with_multimatch_gaze():
    a = np.array(
        [(100, 120, 200), (400, 130, 310), (420, 380, 150), (90, 500, 420), (700, 60, 180)], float
    )
    b = np.array([(130, 90, 260), (380, 200, 220), (650, 410, 300), (120, 450, 190)], float)
    theirs = [0.88285341, 0.80724601, 0.86418990, 0.84762532, 0.71198157]
    assert multimatch(a[:, :2], a[:, 2], b[:, :2], b[:, 2], 1000) == pytest.approx(theirs)


def test_edit_distance_is_levenshteins():
    def spelt(word):
        return np.array([divmod(ord(letter) - ord("a"), 5) for letter in word]) + 0.5

    assert edit_distance(spelt("kitten"), spelt("sitting"), (5, 5)) == 3


def test_scanmatch_aligns_across_an_extra_fixation():
    a = np.array([[25, 25], [425, 25], [725, 525.0]])
    assert scanmatch(a, a[[0, 2]], (600, 800)) == pytest.approx(2 / 3)
    assert scanmatch(a, a + np.array([50, 0]), (600, 800)) == pytest.approx(1 - 1 / 3.5)


@given(st.integers(3, 12), st.integers(0, 99))
def test_likeness_is_symmetric_and_one_for_a_path_with_itself(count, seed):
    rng = np.random.default_rng(seed)
    a, b = (
        Scanpath(
            "s",
            rng.random((count, 2)) * 600,
            rng.uniform(80, 600, count),
            np.arange(count),
            np.ones(count, bool),
        )
        for _ in range(2)
    )
    assert compare(a, a, (600, 800)) == pytest.approx([1] * 7)
    assert compare(a, b, (600, 800)) == pytest.approx(compare(b, a, (600, 800)))
    assert 0 <= min(compare(a, b, (600, 800))) <= max(compare(a, b, (600, 800))) < 1


def test_position_agreement_counts_shared_places():
    a, b = np.array([[0, 0], [50, 0.0]]), np.array([[19, 0], [0, 21], [0, 90], [90, 90.0]])
    assert position_agreement(a, b, ViewingGeometry.flat(100, 100, 10)) == (1 / 2 + 1 / 4) / 2
