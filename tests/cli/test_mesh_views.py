import json

import numpy as np
import PIL.Image
import polars as pl
import pytest
import trimesh
from solids import ball, box
from textured import dice, poster

import foveate as fv
from foveate.cli import main
from foveate.io.meshes.glb_writer import write_glb
from foveate.io.meshes.ply_writer import write_ply
from foveate.study.saved_views import SavedViews
from foveate.surface.render import Renderer


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_ply(tmp_path / "box.ply", box())
    return tmp_path


def predict(*arguments, model="centre"):
    return main(["predict", *arguments, "--model", model, "--out", "out"])


def test_a_low_polygon_part_shows_attention_within_its_faces(here, monkeypatch):
    made, set_up = [], Renderer.__init__
    monkeypatch.setattr(Renderer, "__init__", lambda *both: made.append(set_up(*both)))
    assert predict("box.ply", "--views", "-90,0") == 0
    assert len(made) == 1
    assert np.load("out/box.centre.values.npy").shape == (8,)
    glb = fv.read("out/box.centre.attention.glb")
    brightness = glb.colours.sum(axis=1)
    brightest = glb.vertices[brightness == brightness.max()]
    assert brightest[:, 0].max() == -0.5 and np.abs(brightest[:, 1:]).max() < 0.25
    assert trimesh.load("out/box.centre.attention.glb").area == pytest.approx(6)
    assert pl.read_csv("out/summary.csv")["best_azimuth_deg"][0] == pytest.approx(270, abs=4)


def test_each_texture_is_baked_apart(here):
    write_glb(here / "poster.glb", poster())
    write_glb(here / "dice.glb", dice())
    assert predict("poster.glb", "dice.glb", "box.ply", "--views", "0,0") == 0
    with PIL.Image.open("out/poster.centre.texture-values.png") as picture:
        baked = np.asarray(picture, float)
    assert baked[512, 512] > 0.95 * 65535 > 5 * baked[0, 0]
    assert sorted(
        path.name for path in here.glob("out/*texture*") if "values" not in path.name
    ) == [
        "dice.centre.texture-2.png",
        "dice.centre.texture.png",
        "poster.centre.texture.png",
    ]


def test_cameras_come_from_a_list_or_a_study(here):
    mesh = fv.read("box.ply")
    camera = fv.Camera.framing(mesh, 40, 20, width=90, height=60)
    (here / "mine.json").write_text(json.dumps([camera.to_dict()]), encoding="utf-8-sig")
    assert predict("box.ply", "--views", "mine.json", "--gaze", "30,30", model="kubota") == 0
    expected = fv.model("kubota").predict(mesh, views=camera).given([(30, 30)])
    # The command keeps the matrix library to one thread, which can change the last bit.
    assert np.load("out/box.kubota.values.npy") == pytest.approx(expected, rel=1e-5)

    write_ply(here / "ball.ply", ball())
    write_ply(here / "other.ply", ball())
    assert main(["render", "box.ply", "ball.ply", "--out", "s", "--display", "80x64,34x27,61"]) == 0
    assert predict("box.ply", "other.ply", "--views", "s/cameras.json") == 1
    saved = SavedViews.open(here / "s").by_name
    cameras = [view.camera for name, view in saved.items() if name.startswith("box")]
    expected = fv.model("centre").predict(mesh, views=cameras).map
    assert np.load("out/box.centre.values.npy") == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("content", ["", "[]", "{}", "[1]", '{"views": 3}', '{"eye": [0, 0]}'])
def test_a_bad_camera_file_is_named(here, capsys, content):
    (here / "bad.json").write_text(content)
    assert predict("box.ply", "--views", "bad.json") in (1, 2)
    assert "bad.json" in capsys.readouterr().err


def test_render_can_start_from_the_best_view(here):
    round_ = ball()
    spike = round_.vertices[:, 0] < -0.99
    write_ply(here / "a.ply", fv.Mesh(round_.vertices * (1 + 0.3 * spike[:, None]), round_.faces))
    call = ["render", "a.ply", "--out", "s", "--best-view", "--model", "lee", "--turns-deg", "0"]
    assert main([*call, "--azimuth-deg", "20"]) == 2
    assert main([*call, "--display", "80x64,34x27,61"]) == 0
    assert SavedViews.open(here / "s").by_name["a_upright_+0.png"].camera.axes[2, 0] > 0.8
