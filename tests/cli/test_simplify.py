from pathlib import Path

import numpy as np
import pytest
from solids import ball
from textured import dice

import foveate as fv
from foveate.cli import main
from foveate.io.mesh_writer import write_mesh


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_mesh("dice.obj", dice(11))


def simplify(faces, out="low.glb", mesh="dice.obj", by=("--model", "lee")):
    return main(["simplify", mesh, "--faces", faces, "--out", out, *by])


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(("typed", "count"), [("1,000", 1000), (" 2,5 %", 30), ("0.2K", 200)])
def test_it_writes_the_mesh_and_a_page(typed, count):
    assert simplify(typed) == 0
    result, page = fv.read("low.glb"), Path("low.glb.html").read_text()
    assert len(result.faces) == count and len(result.textures) == 2
    assert page.count("data:image/jpeg") == 12 and "<td>Plain</td>" in page


@pytest.mark.parametrize("typed", ["0", "-5", "0.02", "5.000", "150%", "many", "0%"])
def test_an_unclear_count_is_refused(typed, capsys):
    assert simplify(typed) == 2
    assert "--faces takes" in capsys.readouterr().err


def test_recorded_gaze_draws_the_faces():
    mesh = ball()
    write_mesh("ball.ply", mesh)
    np.save("ball.gaze.npy", np.where(mesh.vertices[:, 0] > 0.8, 0.3, np.nan))
    assert simplify("400", "low.ply", "ball.ply", ("--gaze", "ball.gaze.npy")) == 0
    assert (fv.read("low.ply").vertices[:, 0] > 0.8).mean() > 0.3


@pytest.mark.parametrize(
    ("faces", "out", "notice"),
    [
        ("1", "low.ply", "cannot be reached"),
        ("101", "low.ply", "100 faces, not 101"),
        ("9999", "low.ply", "none was removed"),
        ("100", "low.stl", "lacks 2 materials and the texture coordinates"),
    ],
)
def test_it_says_what_it_could_not_do(faces, out, notice, capsys):
    assert simplify(faces, out) == 0
    assert notice in capsys.readouterr().err


@pytest.mark.parametrize("out", ["dice.obj", "./dice.obj", "other.obj", "dice.mtl"])
def test_nothing_but_its_own_result_is_replaced(out):
    Path("other.obj").write_text("someone's work")
    before = files()
    assert simplify("100", out) == 2
    assert files() == before


def test_a_result_can_be_redone_but_not_from_itself():
    assert simplify("200", "low.obj") == simplify("100", "low.obj") == 0
    assert simplify("50", "low.obj", mesh="low.obj") == 2
    assert len(fv.read("low.obj").faces) == 100
