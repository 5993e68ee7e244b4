import numpy as np
import pytest

import foveate as fv

PICTURE = fv.Image(np.zeros((60, 80), np.uint8))


def test_a_working_grid_covers_the_whole_picture():
    found = fv.Prediction([[0, 0], [0, 0], [0, 0], [3, 1]], PICTURE).map
    assert (found.shape, found.dtype) == ((60, 80), np.float32)
    assert found.sum() == pytest.approx(1)
    assert found[-1, 0] == pytest.approx(3 * found[-1, -1])
    assert not found[:30].any()


def test_the_path_starts_at_the_centre():
    paths = []
    prediction = fv.Prediction(
        [[1]], PICTURE, next_fixation=lambda path: paths.append(path.tolist()) or np.ones((1, 1))
    )
    prediction.given([])
    prediction.given([(1, 2), (3, 4)])
    assert paths == [[[40, 30]], [[40, 30], [1, 2], [3, 4]]]


def test_samples_follow_the_map_and_the_seed():
    prediction = fv.Prediction([[1, 0], [0, 3]], PICTURE)
    points = np.vstack(prediction.sample(100, 10, rng=0))
    assert ((points[:, 0] >= 40) == (points[:, 1] >= 30)).all()
    assert (points[:, 0] >= 40).mean() == pytest.approx(0.75, abs=0.04)
    assert np.array_equal(points, np.vstack(prediction.sample(100, 10, rng=0)))


@pytest.mark.parametrize("history", [(1, 2), [(1, 2, 3)], [(np.nan, 1)], "ab", [(1, 2), (3,)]])
def test_a_malformed_history_is_explained(history):
    with pytest.raises(fv.FoveateError, match="list of finite"):
        fv.Prediction([[1]], PICTURE).given(history)


@pytest.mark.parametrize("values", [[[-np.inf]], [[np.nan]], [[np.inf]], []])
def test_values_must_be_usable(values):
    with pytest.raises(fv.FoveateError):
        fv.Prediction(values, PICTURE)


def test_a_resized_logarithm_is_still_a_density():
    density = np.random.default_rng(0).random((40, 60))
    density /= density.sum()
    prediction = fv.Prediction(np.log(density)[::2, ::2])
    assert prediction.is_density
    assert prediction.values == pytest.approx(density[::2, ::2], rel=1e-5)
