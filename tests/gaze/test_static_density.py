import numpy as np
import pytest

from foveate.core.display import DESKTOP, ViewingGeometry
from foveate.gaze.conditional_logit import draw_cells, most_likely
from foveate.gaze.static_density import BLURS_DEG, CONTENT_MAPS, FEATURES, SceneFeatures

ACROSS, DOWN = 12, 13


def scene(raw, shape=(300, 400), viewing=None):
    content = np.zeros((CONTENT_MAPS, *raw.shape), np.float32)
    viewing = viewing or ViewingGeometry.flat(400, 300, 12)
    blank = np.zeros(raw.shape, np.float32)
    raw = (raw / raw.mean()).astype(np.float32)
    return SceneFeatures(raw, content, blank, blank, 1, np.ones(1), shape, viewing)


@pytest.mark.parametrize(("leftward_logit", "direction", "start"), [(-5, 1, 20), (5, -1, 59)])
def test_a_line_starts_at_the_end_that_its_script_starts_from(leftward_logit, direction, start):
    maps = np.ones((2 + CONTENT_MAPS + 4, 60, 80), np.float32)
    text, leftward, _, second_kind = maps[-4:]
    text[:], leftward[:] = -20, -leftward_logit
    text[28:32, 20:60], leftward[28:32, 20:60] = 20, leftward_logit
    second_kind += np.log(3)
    found = SceneFeatures.of(maps, (300, 400), ViewingGeometry.flat(400, 300, 12))
    assert found.direction == pytest.approx(direction)
    assert found.line_starts[30].argmax() == start
    assert found.kinds == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize("px_per_deg", [8, 12])
def test_blur_is_in_degrees(px_per_deg):
    raw = np.zeros((75, 100))
    raw[37, 50] = 1
    profile = scene(raw, viewing=ViewingGeometry.flat(400, 300, px_per_deg)).blurred[2].sum(axis=0)
    spread_px = 4 * np.sqrt(np.average((np.arange(100) - 50) ** 2, weights=profile))
    assert spread_px / px_per_deg == pytest.approx(BLURS_DEG[2], rel=0.01)


def test_a_page_has_no_centre_bias_down_its_length():
    weights = np.zeros(FEATURES)
    weights[[ACROSS, DOWN]] = -1
    photograph = scene(np.ones((30, 40)))
    assert np.ptp(photograph.log_density(weights)) > 1.5
    page = scene(np.ones((300, 40)), (9000, 1200), DESKTOP.browse(1200, 9000)).log_density(weights)
    assert np.ptp(page, axis=0).max() == 0
    assert np.exp(page).mean() == pytest.approx(1, abs=1e-5)


def test_fitting_on_sampled_cells_recovers_the_density():
    rng = np.random.default_rng(0)
    truth = np.zeros(FEATURES)
    truth[[3, ACROSS, DOWN]] = 1.3, -1, -2
    scenes = [scene(rng.random((12, 16)).repeat(5, 0).repeat(5, 1) ** 6) for _ in range(9)]
    choices = []
    for each in scenes[1:]:
        row, column = np.divmod(draw_cells(np.exp(each.log_density(truth)), rng.random(2000)), 80)
        choices.append(each.choices((np.column_stack([column, row]) + 0.5) * 5))
    fitted = most_likely(choices, np.zeros(FEATURES), np.ones(FEATURES))
    rest = most_likely([c.given(truth / 2) for c in choices], np.zeros(FEATURES), np.ones(FEATURES))
    real = scenes[0].log_density(truth)
    for weights in fitted, truth / 2 + rest:
        assert (np.exp(real) * (real - scenes[0].log_density(weights))).mean() < 0.005
