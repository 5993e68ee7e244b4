import numpy as np
import pytest
from matplotlib.path import Path

from foveate.core.errors import UsageError
from foveate.gaze.areas import (
    AreaMeasures,
    Ellipse,
    Polygon,
    Rectangle,
    measure_attention,
    share_of_map,
)


def test_dwell_first_fixation_and_visits():
    x, y = [5, 15, 12, 20, np.nan, 10], [5] * 6
    durations, starts = [100, 200, 300, 400, 50, 500], [0, 120, 340, 660, 1070, 1130]
    found = measure_attention(Rectangle(10, 0, 10, 10), x, y, durations, starts)
    assert found == AreaMeasures(fixations=3, dwell_ms=1000, first_fixation_ms=120, visits=2)
    missed = measure_attention(Ellipse(50, 50, 5, 5), x, y, durations)
    assert missed.dwell_ms == missed.visits == 0 and np.isnan(missed.first_fixation_ms)


def test_polygons_agree_with_matplotlib():
    rng = np.random.default_rng(0)
    corners, points = rng.random((9, 2)), rng.random((2000, 2))
    inside = Polygon(corners.tolist()).contains(*points.T)
    np.testing.assert_array_equal(inside, Path(corners).contains_points(points))


@pytest.mark.parametrize("shape", [(600, 800), (24, 32), (1, 1)])
@pytest.mark.parametrize(
    ("area", "pixels"),
    [
        (Rectangle(-10, 10.5, 113.25, 7), 103.25 * 7),
        (Ellipse(100, 100, 300, 50), np.pi * 150 * 25),
        (Polygon([(0, 0), (90, 0), (30, 70)]), 90 * 35),
        (Rectangle(900, 0, 10, 10), 0),
    ],
)
def test_share_of_a_flat_map_is_the_share_of_its_area(shape, area, pixels):
    share = share_of_map(area, np.ones(shape), (800, 600))
    assert share == pytest.approx(pixels / 480_000, rel=0.005)


def test_share_follows_the_values():
    assert share_of_map(Rectangle(1, 0, 1, 2), np.array([[1.0, 2], [3, 4]])) == pytest.approx(0.6)


def test_empty_areas_are_refused():
    with pytest.raises(UsageError):
        Rectangle(0, 0, 0, 5)
    with pytest.raises(UsageError):
        Polygon([(0, 0), (1, 1)])
