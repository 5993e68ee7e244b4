import numpy as np
import pytest
import trimesh
from solids import ball, box, owl, sheet, together
from textured import poster

import foveate as fv
from foveate.surface.averaging import vertex_means
from foveate.surface.depth_cues import depth_cues
from foveate.surface.subdivide import subdivide


def test_subdividing_leaves_the_same_closed_surface():
    mesh = box((3, 1, 0.2), centre=(100, 0, 0))
    cut = subdivide(mesh)
    fine = trimesh.Trimesh(cut.mesh.vertices, cut.mesh.faces, process=False)
    assert fine.is_watertight and fine.volume == pytest.approx(0.6)
    assert fine.edges_unique_length.max() < 0.016 * np.linalg.norm([3, 1, 0.2])
    assert np.array_equal(cut.mesh.vertices[:8], mesh.vertices)
    corners = cut.corners @ mesh.vertices[mesh.faces[cut.parents]]
    assert corners == pytest.approx(fine.triangles)


def test_subdividing_keeps_texture_coordinates_and_leaves_fine_meshes_alone():
    fine = subdivide(poster()).mesh
    assert fine.uv == pytest.approx(fine.vertices[fine.faces][..., :2] / 2 + 0.5, abs=1e-6)
    assert subdivide(ball()) is None


def test_vertex_means_are_the_exact_integrals_of_a_slope():
    mesh = fv.Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0), (5, 5, 5)], [(0, 1, 2)])
    found = vertex_means(mesh, lambda *place: mesh.points_at(*place)[:, 0])
    assert found == pytest.approx([0.25, 0.5, 0.25, 0], abs=0.002)


def test_a_ridge_is_prominent_and_a_slope_is_not():
    depth = np.tile(np.linspace(0, 0.5, 200, dtype=np.float32), (200, 1))
    depth[99:102] -= 0.05
    depth[:10] = np.nan
    _, prominence = depth_cues(depth)
    assert prominence[100, 100] > 0.9 and prominence[104, 100] < -0.2
    assert prominence[:60, 100] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(("azimuth", "elevation", "up"), [(130, 25, "y"), (280, -50, "z")])
def test_the_best_view_faces_the_attention(azimuth, elevation, up):
    mesh = fv.Mesh(ball().vertices, ball().faces, up=up)
    towards = -fv.Camera.framing(mesh, azimuth, elevation).axes[2]
    found = fv.best_viewpoint(mesh, np.exp(8 * mesh.vertices @ towards))
    assert found == pytest.approx((azimuth, elevation), abs=6)


def test_the_best_view_looks_round_what_is_in_the_way():
    target = ball(0.3, 3)
    mesh = together(target, box((2, 2, 0.1), centre=(0, 0, 0.5)))
    attention = np.append(1.5 + target.vertices[:, 2] / 0.3, np.zeros(8))
    assert 60 < fv.best_viewpoint(mesh, attention)[0] < 300


def test_a_sheet_is_shown_face_on_and_bad_values_are_refused():
    mesh = sheet(np.zeros((5, 5)))
    assert fv.best_viewpoint(mesh, np.ones(25)) == pytest.approx((0, 0), abs=3)
    for values in np.ones(3), -np.ones(len(owl().vertices)):
        with pytest.raises(fv.FoveateError, match="for each of"):
            fv.best_viewpoint(owl(), values)
