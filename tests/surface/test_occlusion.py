import numpy as np
import pytest
from solids import ball, owl, rewound, together

from foveate.core.errors import UsageError
from foveate.core.mesh import Mesh
from foveate.surface.occlusion import ambient_occlusion


def by_embree(mesh):
    pytest.importorskip("embreex")
    from surface.ray_casting import occlusion_by_rays

    return occlusion_by_rays(mesh, 256)


BOTH = pytest.mark.parametrize("occlusion", [ambient_occlusion, by_embree])


@BOTH
def test_a_convex_solid_is_open_and_one_inside_it_is_dark(occlusion):
    outer = ball(1, 3)
    found = occlusion(rewound(together(outer, ball(0.5, 2)), 0.5))
    assert found[: len(outer.vertices)].min() > 0.99
    assert found[len(outer.vertices) :].max() == 0


@BOTH
def test_a_ball_shades_a_ball_by_its_form_factor(occlusion):
    # A ball wholly above the horizon hides cos(angle) (radius / distance)² of the sky.
    ground, above = ball(), ball(0.5)
    found = occlusion(together(ground, Mesh(above.vertices + np.array([0, 2, 0]), above.faces)))
    near = np.flatnonzero(ground.vertices[:, 1] > 0.85)
    towards = (0, 2, 0) - ground.vertices[near]
    distance = np.linalg.norm(towards, axis=1)
    hidden = (towards * ground.vertices[near]).sum(axis=1) / distance * (0.5 / distance) ** 2
    np.testing.assert_allclose(found[near], 1 - hidden, atol=0.04)
    assert abs(np.mean(found[near] + hidden) - 1) < 0.01


def test_a_sculpture_agrees_with_embree_and_more_closely_with_more_rays():
    expected = by_embree(owl())
    few, usual = (np.abs(ambient_occlusion(owl(), rays=n) - expected) for n in (16, 128))
    assert usual.mean() < 0.015 < few.mean()
    assert np.quantile(usual, 0.99) < 0.08


def test_it_repeats_and_ignores_units_and_position():
    mesh = owl()
    found = ambient_occlusion(mesh)
    assert np.array_equal(found, ambient_occlusion(mesh))
    moved = Mesh(mesh.vertices * 1e3 + 1e7, mesh.faces)
    assert np.abs(found - ambient_occlusion(moved)).mean() < 1e-4


def test_a_lone_triangle_is_open_and_an_unused_vertex_is_dark():
    mesh = Mesh(np.vstack([np.eye(3), np.ones(3)]), np.array([[0, 1, 2]]))
    np.testing.assert_allclose(ambient_occlusion(mesh), [1, 1, 1, 0], atol=0.02)
    with pytest.raises(UsageError, match="at least 1"):
        ambient_occlusion(mesh, rays=0)
