import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foveate as fv
from foveate.core.display import ViewingGeometry


def px_per_deg_at(viewing, x, y):
    return 1 / float(viewing.angle_deg((x, y), np.array(x + 1.0), np.array(y + 0.0)))


def test_a_degree_grows_towards_the_edge_of_kubotas_screen():
    viewing = fv.Display.preset("kubota").place(1366, 768)
    assert px_per_deg_at(viewing, 683, 384) == pytest.approx(22.1, abs=0.05)
    assert px_per_deg_at(viewing, 1365, 384) == pytest.approx(28.5, abs=0.1)


@pytest.mark.parametrize(("name", "width_deg"), [("kubota", 56.7), ("Kim", 31.4)])
def test_presets_span_the_published_angles(name, width_deg):
    screen = fv.Display.preset(name)
    viewing, middle = screen.place(screen.width_px, screen.height_px), screen.height_px / 2
    span = viewing.angle_deg((0, middle), np.array(float(screen.width_px)), np.array(middle))
    assert span == pytest.approx(width_deg, abs=0.05)


@given(st.lists(st.floats(-200, 1000), min_size=4, max_size=4))
def test_an_angle_is_that_between_two_rays(coordinates):
    x0, y0, x1, y1 = coordinates
    viewing = fv.Display(1000, 500, 50, 40, 45, (100, 50, 400, 150)).place(800, 600)
    a, b = (
        np.array([(100 + x / 2 - 500) * 0.05, (50 + y / 4 - 250) * 0.08, 45])
        for x, y in ((x0, y0), (x1, y1))
    )
    expected = math.degrees(math.atan2(np.linalg.norm(np.cross(a, b)), a @ b))
    assert viewing.angle_deg((x0, y0), np.array(x1), np.array(y1)) == pytest.approx(
        expected, abs=1e-6
    )


def test_only_long_pages_scroll():
    assert fv.Image(np.zeros((2532, 1170), np.uint8)).viewing.screen_height_px == math.inf
    assert fv.Image(np.zeros((9000, 1280), np.uint8)).viewing.screen_height_px == 1080


@pytest.mark.parametrize("value", [0, -3, math.nan, math.inf])
def test_impossible_sizes_are_refused(value):
    with pytest.raises(fv.FoveateError, match="px_per_deg"):
        ViewingGeometry.flat(10, 10, value)
    with pytest.raises(fv.FoveateError, match="distance_cm"):
        fv.Display(10, 10, 1, 1, value)
