import numpy as np
import pytest
from solids import ball, box, rewound

from foveate.surface.curvature import curvature_samples, mean_curvature
from foveate.surface.normalised_shape import Shape


def test_a_ball_of_radius_5_has_curvature_one_fifth():
    found = mean_curvature(Shape.of(rewound(ball(5), 0.5))) / (10 * np.sqrt(3))
    np.testing.assert_allclose(found, 0.2, rtol=0.02)


def test_a_cube_has_its_area_and_total_mean_curvature():
    _, areas, bending = curvature_samples(Shape.of(box()))
    side = 1 / np.sqrt(3)
    assert areas.sum() == pytest.approx(6 * side**2)
    assert bending.sum() == pytest.approx(3 * np.pi * side)
