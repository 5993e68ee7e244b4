import numpy as np
import pytest
import trimesh
from solids import box, owl

from foveate.core.mesh import Mesh
from foveate.surface.distance import Hausdorff, distances_to


def test_a_box_has_the_analytic_distance_inside_and_out():
    points = np.random.default_rng(0).normal(size=(40_000, 3)) * 0.6
    beyond = np.abs(points) - 0.5
    expected = np.linalg.norm(beyond.clip(0), axis=1) - beyond.max(axis=1).clip(None, 0)
    np.testing.assert_allclose(distances_to(box(centre=1e4), points + 1e4), expected, atol=1e-9)


@pytest.mark.parametrize("count", [1, 3, 77])
def test_scattered_triangles_agree_with_trimesh(count):
    rng = np.random.default_rng(count)
    corners, points = rng.normal(size=(count, 3, 3)), rng.normal(size=(100, 3)) * 2
    feet = [trimesh.triangles.closest_point(np.tile(c, (100, 1, 1)), points) for c in corners]
    mesh = Mesh(corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))
    expected = np.linalg.norm(np.array(feet) - points, axis=2).min(axis=0)
    np.testing.assert_allclose(distances_to(mesh, points), expected, atol=1e-9)


def test_the_largest_distance_is_found_inside_a_face():
    # A triangle over three posts is furthest from them at its circumcentre.
    corners = np.array([(0, 0, 0), (4, 0, 0), (1, 3, 0)], float)
    posts = (corners[:, None] + 1e-9 * np.eye(3)).reshape(-1, 3)
    found = Hausdorff(corners, np.array([[0, 1, 2]])).to(posts, np.arange(9).reshape(3, 3))
    assert found == pytest.approx(5**0.5, rel=0.003)


def test_a_large_tree_gives_the_same_distances(monkeypatch):
    mesh, points = owl(), np.random.default_rng(0).normal(size=(500, 3))
    expected = distances_to(mesh, points)
    monkeypatch.setattr("foveate.surface.distance._LARGE_FACES", 10)
    np.testing.assert_allclose(distances_to(mesh, points), expected, rtol=1e-12)
