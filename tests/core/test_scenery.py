import numpy as np
import pytest
import trimesh

import foveate as fv


def ball(radius=1.0, at=(0, 0, 0), subdivisions=3):
    return trimesh.creation.icosphere(subdivisions, radius).apply_translation(at)


def block(extents, at=(0, 0, 0)):
    return trimesh.creation.box(extents).apply_translation(at)


def ground(half=30, cuts=0):
    corners = [(x * half, -1.01, z * half) for x, z in [(-1, -1), (-1, 1), (1, 1), (1, -1)]]
    plane = trimesh.Trimesh(corners, [(0, 1, 2), (0, 2, 3)])
    for _ in range(cuts):
        plane = plane.subdivide()
    return plane


def sweep():
    corners = [(x, y, z) for y, z in [(-1, 30), (-1, -9), (30, -12)] for x in (-30, 30)]
    return trimesh.Trimesh(corners, [(0, 1, 3), (0, 3, 2), (2, 3, 5), (2, 5, 4)])


def sky():
    dome = ball(50, subdivisions=2)
    return trimesh.Trimesh(dome.vertices, dome.faces[:, ::-1])


def speck(x):
    return trimesh.Trimesh([(x, 0, 0), (x, 0.01, 0), (x, 0, 0.01)], [(0, 1, 2)])


def joined(*parts):
    whole = trimesh.util.concatenate(parts)
    return fv.Mesh(whole.vertices, whole.faces)


SCENERY = {
    "ground": [ground()],
    "grid": [ground(cuts=6)],
    "slab": [block((60, 0.5, 60), (0, -1.25, 0))],
    "sweep": [sweep()],
    "sky and ground": [sky(), ground()],
    "specks": [speck(9), speck(-1e5)],
    "ground and speck": [ground(), speck(25)],
}
WHOLE = {
    "table": [
        block((4, 0.05, 4), (0, 1, 0)),
        *(ball(0.2, (x, 0.8, z)) for x in (-1.5, 1.5) for z in (-1.5, 1.5)),
    ],
    "sword": [ball(), block((20, 0.4, 0.02), (11, 0, 0))],
    "two apart": [ball(), ball(0.5, (30, 0, 0))],
    "small and detailed, far off": [block((9, 9, 9)), ball(0.1, (40, 0, 0))],
    "chest with a knob": [block((9, 9, 9)), ball(0.2, (0, 0, 4.6))],
    "gear in a housing": [block((9, 9, 9)), ball(0.2)],
    "button nearby": [ball(), speck(2)],
    "sheet with a crumb": [ground(cuts=5), speck(0)],
}


@pytest.mark.parametrize("name", SCENERY)
def test_scenery_is_not_framed(name):
    alone, staged = joined(ball()), joined(ball(), *SCENERY[name])
    assert np.array_equal(staged.subject, alone.bounds)
    assert np.array_equal(np.flatnonzero(~staged.scenery), np.arange(len(alone.faces)))
    assert fv.Camera.framing(staged, 30, 10) == fv.Camera.framing(alone, 30, 10)


@pytest.mark.parametrize("name", WHOLE)
def test_no_real_part_is_cut_off(name):
    mesh = joined(*WHOLE[name])
    assert np.array_equal(mesh.subject, mesh.bounds)


def test_of_the_real_assets_only_the_bedroom_has_scenery(data):
    for path in (data / "assets").glob("*.glb"):
        mesh = fv.read(path)
        assert mesh.scenery.sum() == (2 if path.stem == "Bedroom" else 0), path.name
