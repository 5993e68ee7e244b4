import sys

import numpy as np
import pytest
from solids import ball, owl, rewound, sheet, together

from foveate.core.errors import FoveateError
from foveate.core.mesh import Mesh
from foveate.surface.normalised_shape import Shape
from foveate.surface.occlusion import ambient_occlusion
from foveate.surface.sky import Sky


def by_rays(mesh):
    pytest.importorskip("embreex")
    return ambient_occlusion(mesh, rays=256)


def by_depth_maps(mesh):
    shape = Shape.of(mesh)
    places = (np.ascontiguousarray(a.T, np.float32) for a in (shape.points, shape.point_normals()))
    return shape.to_vertices(Sky(shape.points, shape.faces).seen_from(*places))


BOTH = pytest.mark.parametrize("occlusion", [by_rays, by_depth_maps])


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


def test_depth_maps_agree_with_rays_on_a_sculpture():
    assert np.abs(by_rays(owl()) - by_depth_maps(owl())).mean() < 0.05


def test_rays_repeat_and_ignore_units_and_position():
    mesh = owl()
    found = by_rays(mesh)
    assert np.array_equal(found, by_rays(mesh))
    assert np.abs(found - by_rays(Mesh(mesh.vertices * 1e3 + 1e7, mesh.faces))).mean() < 1e-4


def test_without_embree_the_error_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "embreex.mesh_construction", None)
    with pytest.raises(FoveateError, match="embreex"):
        ambient_occlusion(sheet(np.zeros((2, 2))))
