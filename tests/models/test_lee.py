import runpy
from pathlib import Path

import numpy as np
import pytest
import trimesh
from solids import ball, box, owl, rewound, sheet, together, unwelded

from foveate.core.mesh import Mesh
from foveate.io.mesh import read_mesh
from foveate.models.curvature import Curvature
from foveate.models.lee import Lee

MODELS = pytest.mark.parametrize("model", [Lee(), Curvature()], ids=["lee", "curvature"])


def part():
    return together(box((3, 1, 2)), box((0.3, 0.2, 0.1), (0.5, 0.7, 0)))


def bump(n=101):
    y, x = np.mgrid[-1 : 1 : n * 1j, -1 : 1 : n * 1j]
    return sheet(0.06 * np.exp(-((x - 0.4) ** 2 + y**2) / 0.005))


@pytest.mark.parametrize("name", ["igea", "armadillo"])
def test_agrees_with_the_exact_sums(data, name):
    found = Lee().predict(read_mesh(data / f"meshes/{name}.ply")).map
    assert np.corrcoef(found, np.load(data / f"meshes/{name}.lee.npy"))[0, 1] >= 0.995


@pytest.mark.parametrize("name", ["james", "jessi"])
def test_agrees_with_the_exact_sums_on_figures_in_many_uneven_pieces(data, name):
    exact_lee = runpy.run_path(Path(__file__).parents[2] / "benchmarks/exact_lee.py")["exact_lee"]
    read = read_mesh(data / f"sal3d/{name}.ply")
    welded = trimesh.Trimesh(read.vertices, read.faces)
    welded.update_faces(welded.nondegenerate_faces(1e-12))
    welded.remove_unreferenced_vertices()
    found = Lee().predict(Mesh(welded.vertices, welded.faces)).map
    assert np.corrcoef(found, exact_lee(welded.vertices, welded.faces))[0, 1] >= 0.997


@MODELS
@pytest.mark.parametrize("make", [owl, part, bump])
def test_only_the_shape_matters(model, make):
    mesh = make()
    v, f = mesh.vertices, mesh.faces
    expected = model.predict(mesh).map
    assert np.average(expected, weights=mesh.vertex_areas) == pytest.approx(1)
    strays = np.vstack([v, [[1e9, 0, 0], [2e9, 0, 0]]])
    for other in (
        Mesh(v * 1e-6, f),
        Mesh(v * 1000 + (4e6, -5e6, 1e3), f),
        rewound(mesh, 1),
        rewound(mesh, 0.5),
        Mesh(v, np.vstack([f, f[:, ::-1]])),
        Mesh(strays, np.vstack([[[0, 0, 5], [1, len(v), len(v)]], f])),
    ):
        found = model.predict(other).map
        assert np.isfinite(found).all()
        np.testing.assert_allclose(found[: len(v)], expected, rtol=0.002, atol=0.01)
    np.testing.assert_allclose(
        model.predict(unwelded(mesh)).map, expected[f.ravel()], rtol=0.002, atol=0.01
    )


@MODELS
@pytest.mark.parametrize("subdivisions", [2, 4, 5, 6])
def test_a_ball_is_even(model, subdivisions):
    assert model.predict(ball(5, subdivisions)).map.std() < 0.08


@MODELS
def test_a_cube_and_a_plane_are_even(model):
    np.testing.assert_allclose(model.predict(box()).map, 1, atol=0.05)
    for n in 2, 80:
        slope = sheet(np.float32(np.add.outer(0.31 * np.arange(n), 0.17 * np.arange(n)) / n))
        np.testing.assert_allclose(model.predict(slope).map, 1, atol=0.01)


@MODELS
def test_a_bump_stands_out(model):
    mesh = bump()
    found = model.predict(mesh).map
    assert np.allclose(mesh.vertices[found.argmax(), :2], (0.4, 0), atol=0.03)
    assert found.max() > 20


@MODELS
def test_a_coarse_part_has_its_attention_on_corners_not_flats(model):
    cube = box()
    mesh = Mesh(*trimesh.remesh.subdivide(cube.vertices, cube.faces))
    found = model.predict(mesh).map
    sides = (np.abs(mesh.vertices) == 0.5).sum(axis=1)
    assert found[sides == 3].min() > found[sides == 2].max() > 0.5
    assert found[sides == 1].max() < 0.01


def test_a_speck_does_not_outshine_the_mesh():
    mesh = owl()
    a, b, c = mesh.faces[100]
    corners = mesh.vertices[[a, b, c]]
    tiny = corners.mean(axis=0) + 0.003 * (corners - corners.mean(axis=0))
    i, j, k, tip = len(mesh.vertices) + np.arange(4)
    ring = [[a, b, i], [b, j, i], [b, c, j], [c, k, j], [c, a, k], [a, i, k]]
    faces = [*np.delete(mesh.faces, 100, 0), *ring, [i, j, tip], [j, k, tip], [k, i, tip]]
    specked = Mesh([*mesh.vertices, *tiny, tiny.mean(axis=0) + 2e-5], faces)
    assert np.corrcoef(Lee().predict(specked).map[:-4], Lee().predict(mesh).map)[0, 1] > 0.99


def test_the_poles_of_a_globe_are_not_specks():
    globe = trimesh.creation.uv_sphere(count=[200, 200])
    assert Lee().predict(Mesh(globe.vertices, globe.faces)).map.max() < 1.2


def test_a_sculpture_outshines_the_slab_it_stands_on():
    found = Lee().predict(together(owl(), box((5, 0.05, 5)))).map
    assert found[:-8].mean() > 5 * found[-8:].max()
