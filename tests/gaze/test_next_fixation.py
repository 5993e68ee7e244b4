from dataclasses import replace

import numpy as np
import pytest

from foveate import Image, Prediction
from foveate.core.display import ViewingGeometry
from foveate.gaze.conditional_logit import most_likely
from foveate.gaze.durations import FEATURES, DurationWeights, duration_features
from foveate.gaze.next_fixation import CUES, READING_CUES, SaccadeWeights, SimulatedObserver
from foveate.gaze.static_density import CONTENT_MAPS, SceneFeatures

LENGTH, RIGHTWARD, ON_PREVIOUS, ALONG_THE_LINE = 4, 6, 12, -READING_CUES


def viewer(px_per_deg=12, direction=1):
    rng = np.random.default_rng(0)
    raw = rng.random((6, 8), np.float32).repeat(8, 0).repeat(8, 1) + 0.2
    content = rng.normal(size=(CONTENT_MAPS, 48, 64)).astype(np.float32)
    text = np.zeros_like(raw)
    text[20:28] = 1
    viewing = ViewingGeometry.flat(320, 240, px_per_deg)
    scene = SceneFeatures(
        raw / raw.mean(), content, text, text, direction, np.ones(1), (240, 320), viewing
    )
    return SimulatedObserver(scene, np.log(scene.raw))


def linear(cues):
    last = np.zeros(CUES + 1 + READING_CUES, np.float32)
    last[list(cues)] = list(cues.values())
    return SaccadeWeights(np.zeros((1, CUES + 1), np.float32), np.zeros((1, 2), np.float32), last)


@pytest.mark.parametrize("px_per_deg", [12, 30])
def test_eccentricity_is_in_degrees(px_per_deg):
    seen = viewer(px_per_deg)
    found = seen.next_fixation(linear({LENGTH: -3}), np.array([[160, 120], [50, 70]]))
    y, x = (np.mgrid[:48, :64] + 0.5) * 5
    expected = seen.scene.raw * np.exp(-0.3 * np.hypot(x - 50, y - 70) / px_per_deg)
    assert found == pytest.approx(expected / expected.sum(), rel=1e-3)


def test_the_previous_fixation_counts_only_once_there_is_one():
    seen, weights = viewer(), linear({ON_PREVIOUS: 3})
    static = seen.scene.raw / seen.scene.raw.sum()
    assert seen.next_fixation(weights, np.array([[52, 72]])) == pytest.approx(static, rel=1e-4)
    gain = seen.next_fixation(weights, np.array([[52, 72], [200, 200]])) / static
    assert np.unravel_index(gain.argmax(), gain.shape) == (14, 10)


@pytest.mark.parametrize("direction", [1, -1])
def test_reading_goes_three_degrees_on_in_the_scripts_direction_and_only_on_text(direction):
    seen, weights = viewer(10, direction), linear({ALONG_THE_LINE: 3})
    static = seen.scene.raw / seen.scene.raw.sum()
    gain = seen.next_fixation(weights, np.array([[0, 0], [162.5, 122.5]])) / static
    assert np.unravel_index(gain.argmax(), gain.shape) == (24, 32 + 6 * direction)
    off_text = seen.next_fixation(weights, np.array([[0, 0], [160, 30]]))
    assert off_text == pytest.approx(static, rel=1e-4)


def test_fitting_on_sampled_places_recovers_simulated_viewers():
    seen, truth = viewer(), linear({LENGTH: -2, RIGHTWARD: 0.7, ON_PREVIOUS: 1.5})
    image = Image(np.zeros((240, 320), np.uint8), seen.scene.viewing)
    prediction = Prediction(
        seen.scene.raw, image, next_fixation=lambda p: seen.next_fixation(truth, p)
    )
    paths = prediction.sample(250, 8, rng=0)
    choices = truth.choices(*seen.alternatives(paths, 2000, np.random.default_rng(1)))
    free = [LENGTH, RIGHTWARD, ON_PREVIOUS]
    choices = replace(choices, features=choices.features[:, free], chosen=choices.chosen[free])
    found = most_likely([choices], np.zeros(3), np.full(3, 0.1))
    assert found == pytest.approx(truth.last[free], rel=0.15)


def test_durations_are_learnt_from_those_that_are_known():
    rng, seen = np.random.default_rng(0), viewer()
    truth = DurationWeights(np.array([5.8, -0.3, 0.1, 0.05, 0, -0.1]), np.array([0.3]))
    start = DurationWeights(5.3 * np.eye(FEATURES)[0], np.array([0.5]))
    paths = rng.random((800, 9, 2)) * (320, 240)
    rows = [duration_features(seen, path) for path in paths]
    durations_ms = np.array([truth.draw(seen, path, rng) for path in paths])
    durations_ms[::7, 2], durations_ms[::9, 3] = np.nan, 0
    found = start.adapted(rows, durations_ms)
    assert found.log_median == pytest.approx(truth.log_median, abs=0.05)
    assert found.log_spread == pytest.approx(0.3, abs=0.01)
    unknown = start.adapted(rows, durations_ms * np.nan)
    assert np.array_equal(unknown.log_median, start.log_median)
    assert unknown.log_spread == pytest.approx(0.5)
