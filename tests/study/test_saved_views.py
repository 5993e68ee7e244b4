import base64
import json
from dataclasses import replace

import numpy as np
import pytest

import foveate as fv
from foveate.core.material import Material, Texture
from foveate.study.saved_views import SavedViews

CAMERA = fv.Camera((0, 0, 9), (0, 0, 0), (0, 1, 0), 4, 40, 40, perspective=False)
SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]


def morphed_triangle(path):
    """One-sided, and facing away from `CAMERA`. Its morph weight moves it to the left of x = 0."""
    numbers = np.array([(0, 0, 0), (0, 1, 0), (1, 0, 0), *[(-1.5, 0, 0)] * 3], "<f4").tobytes()
    uri = "data:application/octet-stream;base64," + base64.b64encode(numbers).decode()
    accessor = {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}
    primitive = {"attributes": {"POSITION": 0}, "targets": [{"POSITION": 1}], "material": 0}
    tree = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive], "weights": [1]}],
        "materials": [{}],
        "accessors": [accessor, accessor | {"byteOffset": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 72}],
        "buffers": [{"uri": uri, "byteLength": 72}],
    }
    path.write_text(json.dumps(tree))


def test_views_of_version_1_stay_unposed_and_two_sided_beside_new_ones(tmp_path):
    morphed_triangle(tmp_path / "a.gltf")
    view = {"mesh": "a.gltf", "up": "y", "camera": CAMERA.to_dict()}
    (tmp_path / "cameras.json").write_text(
        json.dumps({"format_version": 1, "views": {"old": view}})
    )

    def columns(name):
        restored = SavedViews.open(tmp_path).restore(name, fv.Image(np.zeros((40, 40))))
        return np.flatnonzero(restored.foreground.any(axis=0)).tolist()

    assert columns("old") == list(range(20, 30))
    old = SavedViews.open(tmp_path).by_name["old"]
    posed = replace(old, posed=True)
    SavedViews(tmp_path, {"old": old, "new": posed, "culled": replace(posed, cut_outs=True)}).save()
    assert json.loads((tmp_path / "cameras.json").read_text())["format_version"] == 2
    assert columns("old") == list(range(20, 30))
    assert columns("new") == list(range(5, 15))
    assert columns("culled") == []


@pytest.mark.parametrize("coloured", [False, True])
def test_a_rendered_study_restores_what_its_pictures_show(tmp_path, monkeypatch, coloured):
    stripes = Texture(np.uint8([[[255], [0]]]), b"", ("mirror", "clamp"), ((3, 0, 0), (0, 1, 0)))
    white = Texture(np.full((1, 1, 3), 255, np.uint8))
    material = Material(white, opacity=stripes, cutoff=0.3, is_two_sided=False)
    mesh = fv.Mesh(SQUARE, [(0, 1, 2), (0, 2, 3)], None, np.array(SQUARE)[:, :2], [material])
    monkeypatch.setattr("foveate.workflows.render.read_mesh", lambda path, up: mesh)
    (tmp_path / "fence.glb").touch()
    folder, screen = tmp_path / "study", fv.Display(80, 64, 34, 27, 61)
    fv.render_study(
        tmp_path / "fence.glb", folder, turns_deg=[20, 180], coloured=coloured, display=screen
    )
    views = SavedViews.open(folder)
    for name in views.by_name:
        view = views.restore(name, fv.read(folder / "stimuli" / name))
        assert np.array_equal(view.foreground, view.pixels.any(axis=2))
        assert view.foreground.any() == (not coloured or "180" not in name)
    if coloured:
        (folder / "meshes/fence.cut-outs.npz").write_bytes(b"PK")
        with pytest.raises(fv.FoveateError, match="missing or damaged"):
            SavedViews.open(folder).mesh(name)
