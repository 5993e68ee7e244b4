import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from solids import ball, box, owl, rewound, sheet, together, unwelded
from textured import dice, poster

import foveate as fv
from foveate.core.errors import UsageError
from foveate.surface.distance import distances_to


def solid(mesh):
    return trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)


def edge_uses(faces):
    edges = np.sort(np.dstack([faces, np.roll(faces, 1, axis=1)]).reshape(-1, 2))
    return np.unique(edges, axis=0, return_counts=True)


def mean_error(result, original, where=True):
    distances = distances_to(result, original.vertices)
    return np.average(distances, weights=original.vertex_areas * where)


def hills(n, seed):
    y, x = np.mgrid[:n, :n] / n
    a, b, c = np.random.default_rng(seed).uniform(2, 9, 3)
    return 0.1 * np.sin(a * x + c) * np.cos(b * y)


@given(st.integers(40, 1200), st.integers(0, 99))
def test_a_ball_stays_closed_and_faces_outwards(faces, seed):
    mesh = ball(subdivisions=3)
    weights = np.exp(mesh.vertices @ np.random.default_rng(seed).normal(size=3))
    result = solid(fv.simplify(mesh, faces, weights))
    assert len(result.faces) == faces - faces % 2
    assert result.is_watertight and result.is_winding_consistent and result.euler_number == 2
    assert (np.einsum("ij,ij->i", result.face_normals, result.triangles_center) > 0).all()


@given(st.integers(30, 900), st.integers(0, 99))
def test_a_sheet_keeps_its_outline_and_reaches_any_count(faces, seed):
    mesh = sheet(hills(30, seed))
    result = fv.simplify(mesh, faces)
    edges, uses = edge_uses(result.faces)
    rim = result.vertices[np.unique(edges[uses == 1])]
    assert len(result.faces) == faces and uses.max() == 2
    assert set(map(tuple, rim)) <= set(map(tuple, mesh.vertices))
    assert (np.abs(rim[:, :2]).max(axis=1) == 1).all()
    shadows = solid(result).face_normals[:, 2] * result.face_areas
    assert shadows.sum() == pytest.approx(4)
    assert np.abs(shadows).sum() == pytest.approx(4, rel=1e-3)


def test_flat_parts_cost_nothing():
    cube = solid(box()).subdivide().subdivide().subdivide()
    result = fv.simplify(fv.Mesh(cube.vertices, cube.faces), 12)
    np.testing.assert_allclose(np.abs(result.vertices), 0.5, atol=1e-4)
    assert fv.simplify(sheet(np.zeros((20, 20))), 2).face_areas.tolist() == [2, 2]


def test_a_ball_is_nearer_than_the_inscribed_solid_of_as_many_faces():
    mesh = ball(subdivisions=5)
    assert mean_error(fv.simplify(mesh, 320), mesh) < 0.4 * mean_error(ball(subdivisions=2), mesh)


def test_attention_draws_the_faces():
    mesh = ball(subdivisions=5)
    attention = np.exp(3 * mesh.vertices[:, 1])
    top = mesh.vertices[:, 1] > 0.8
    weighted, plain = fv.simplify(mesh, 600, attention), fv.simplify(mesh, 600)
    assert mean_error(weighted, mesh, top) < 0.6 * mean_error(plain, mesh, top)
    assert mean_error(weighted, mesh) < 2.5 * mean_error(plain, mesh)


@pytest.mark.parametrize("value", [0, 7, np.nan])
def test_an_even_map_gives_the_plain_result(value):
    mesh = ball(subdivisions=3)
    even = np.full(len(mesh.vertices), value)
    assert fv.simplify(mesh, 100, even).digest == fv.simplify(mesh, 100).digest


@pytest.mark.parametrize(
    "spoil",
    [
        unwelded,
        lambda mesh: rewound(mesh, 0.3),
        lambda mesh: fv.Mesh(mesh.vertices, np.vstack([mesh.faces, mesh.faces[:, ::-1]])),
        lambda mesh: fv.Mesh(mesh.vertices * 1e-6 + 40, mesh.faces),
        lambda mesh: fv.Mesh(np.vstack([mesh.vertices * 1e9, [1e25] * 3]), mesh.faces),
    ],
)
def test_the_way_a_file_stores_a_ball_does_not_matter(spoil):
    mesh = spoil(ball())
    result = fv.simplify(mesh, 300)
    centre, radius = mesh.bounds.mean(axis=0), np.ptp(mesh.bounds, axis=0)[0] / 2
    unit = trimesh.Trimesh((result.vertices - centre) / radius, result.faces, process=False)
    assert len(unit.faces) == 300 and unit.is_watertight and unit.is_winding_consistent
    assert unit.volume == pytest.approx(4 / 3 * np.pi, rel=0.01)


def test_parts_and_handles_outlast_the_count():
    ring = trimesh.creation.torus(2, 0.5)
    result = solid(fv.simplify(together(fv.Mesh(ring.vertices, ring.faces), box(), ball(0.2)), 1))
    assert result.is_watertight and result.euler_number == 4 and len(result.faces) < 40


def test_boxes_that_touch_along_an_edge_stay_apart():
    result = fv.simplify(together(box(), box(centre=(1, 1, 0))), 20)
    assert len(result.faces) == 20 and (edge_uses(result.faces)[1] == 2).all()


def test_a_thin_limb_is_not_traded_for_detail():
    wire = trimesh.creation.cylinder(0.002, 2, sections=6).subdivide().subdivide().subdivide()
    mesh = together(ball(subdivisions=5), fv.Mesh(np.add(wire.vertices, (0, 0, 2)), wire.faces))
    result = fv.simplify(mesh, 400, 1.0 * (mesh.vertices[:, 2] < -0.8))
    assert distances_to(result, mesh.vertices).max() < 0.08


@pytest.mark.parametrize("clutter", ["specks", "lattice"])
def test_dense_clutter_does_not_starve_the_rest(clutter):
    # Boxes that share edges make a surface with thousands of handles and no inside.
    cells = [c for c in np.ndindex(12, 12, 12) if sum(c) % 2]
    step = 0.004 if clutter == "specks" else 0.002
    boxes = together(*(box([0.002] * 3, step * np.array(c) + (0, 0, 1)) for c in cells))
    body = ball()
    result = fv.simplify(together(body, unwelded(boxes)), 800)
    assert len(result.faces) <= 800 and mean_error(result, body) < 0.003


def test_a_sheet_with_two_sides_keeps_both():
    front = sheet(hills(30, 2))
    normals = solid(front).vertex_normals
    both = together(front, fv.Mesh(front.vertices, front.faces[:, ::-1]))
    result = fv.simplify(fv.Mesh(both.vertices, both.faces, normals=[*normals, *-normals]), 400)
    shadows = solid(result).face_normals[:, 2] * result.face_areas
    assert shadows[shadows > 0].sum() == pytest.approx(4, rel=0.02)
    assert shadows[shadows < 0].sum() == pytest.approx(-4, rel=0.02)
    assert (np.sign(result.normals[..., 2]) == np.sign(shadows)[:, None]).all()


@given(st.floats(0.002, 0.1), st.integers(0, 99))
def test_the_largest_error_is_a_bound_both_ways(limit, seed):
    mesh = together(sheet(hills(25, seed)), ball(0.3, 3))
    result = fv.simplify(mesh, 1, np.exp(3 * mesh.vertices[:, 0]), max_error=limit)
    errors = distances_to(result, mesh.vertices).max(), distances_to(mesh, result.vertices).max()
    assert 0.4 * limit < max(errors) <= limit


def test_leaves_that_cannot_go_unseen_stay():
    centres = np.random.default_rng(0).uniform(-1, 1, (400, 3))
    mesh = together(*(box([0.004] * 3, centre) for centre in centres))
    assert distances_to(fv.simplify(mesh, 10, max_error=0.02), mesh.vertices).max() <= 0.02


def test_a_texture_does_not_slide():
    result = fv.simplify(poster(40, hills(40, 1)), 150)
    np.testing.assert_allclose(result.uv, result.vertices[result.faces, :2] / 2 + 0.5, atol=1e-3)


def test_seams_and_materials_stay_where_they_were():
    mesh = dice(30)
    result = fv.simplify(mesh, 300)
    charts = np.floor(result.uv * (3, 2)) @ (1, 3)
    centres = result.vertices[result.faces].mean(axis=1)
    axes = np.abs(centres).argmax(axis=1)
    sides = 2 * axes + (centres[np.arange(300), axes] < 0)
    assert (charts == ((sides + 2) % 6)[:, None]).all()
    assert (result.face_textures == (charts[:, 0] == 4)).all()
    assert solid(result).is_watertight
    np.testing.assert_array_equal(result.textures[0], mesh.textures[0])


def test_a_pattern_on_a_flat_sheet_survives():
    flat = sheet(np.zeros((80, 80)))
    is_red = np.hypot(*flat.vertices[:, :2].T) < 0.6
    colours = np.where(is_red[:, None], [255, 0, 0], [255, 255, 255])
    result = fv.simplify(fv.Mesh(flat.vertices, flat.faces, colours, up="z"), 200)
    redness = (1 - result.colours[:, 1] / 255) * result.vertex_areas
    assert result.up == "z"
    assert redness.sum() == pytest.approx(np.pi * 0.6**2, rel=0.05)
    assert np.hypot(*result.vertices[result.colours[:, 1] < 128, :2].T).max() < 0.63


def test_the_same_call_gives_the_same_mesh():
    weights = np.abs(owl().vertices[:, 0])
    assert fv.simplify(owl(), 900, weights).digest == fv.simplify(owl(), 900, weights).digest


@pytest.mark.parametrize(
    ("faces", "weights"), [(0, None), (0.02, None), (6, [1, 2]), (6, [-1] * 8), (6, [np.inf] * 8)]
)
def test_wrong_calls_are_refused(faces, weights):
    with pytest.raises(UsageError):
        fv.simplify(box(), faces, weights)


def test_awkward_files_keep_their_topology(data):
    paths = [p for p in (data / "mesh-files").iterdir() if not p.stem.startswith(("man", "points"))]
    assert len(paths) > 20
    for path in paths:
        mesh = fv.read(path)
        result = fv.simplify(mesh, max(len(mesh.faces) // 5, 1))
        assert len(mesh.faces) < 100 or 0 <= len(mesh.faces) // 5 - len(result.faces) <= 1, path
        assert result.face_areas.min() > 0, path
        assert edge_uses(result.faces)[1].max() <= 2 or path.stem == "joined_tetrahedra", path
