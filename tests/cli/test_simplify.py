from pathlib import Path

import numpy as np
import pytest
from solids import ball
from textured import dice

import foveate as fv
from foveate.cli import main
from foveate.io.mesh_writer import write_mesh
from foveate.surface.distance import distances_to


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_mesh("dice.obj", dice(11))


def simplify(faces, out="low.glb", mesh="dice.obj", by=("--model", "lee", "--max-error", "100%")):
    return main(["simplify", mesh, "--faces", faces, "--out", out, *by])


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(("typed", "count"), [("1,000", 1000), (" 2,5 %", 30), ("0.2K", 200)])
def test_it_writes_the_mesh_and_a_page(typed, count):
    assert simplify(typed) == 0
    result, page = fv.read("low.glb"), Path("low.glb.html").read_text()
    assert len(result.faces) == count and len(result.textures) == 2
    assert page.count("data:image/jpeg") == 22 and "<td>Plain</td>" in page


@pytest.mark.parametrize("typed", ["0", "-5", "0.02", "5.000", "150%", "many", "0%", "50%,x"])
def test_an_unclear_count_is_refused(typed, capsys):
    assert simplify(typed) == 2
    assert "--faces takes" in capsys.readouterr().err


def test_recorded_gaze_draws_the_faces():
    mesh = ball()
    write_mesh("ball.ply", mesh)
    np.save("ball.gaze.npy", np.where(mesh.vertices[:, 0] > 0.8, 0.3, np.nan))
    assert simplify("400", "low.ply", "ball.ply", ("--gaze", "ball.gaze.npy")) == 0
    # That cap is a tenth of the ball.
    assert (fv.read("low.ply").vertices[:, 0] > 0.8).mean() > 2 * 0.1


@pytest.mark.parametrize(
    ("faces", "notice"),
    [("1", "cannot be reached"), ("101", "100 faces, not 101"), ("9999", "none was removed")],
)
def test_it_says_what_it_could_not_do(faces, notice, capsys):
    assert simplify(faces) == 0
    assert notice in capsys.readouterr().err


def test_by_default_it_stops_short_of_ruin(capsys):
    assert simplify("4", by=("--model", "lee")) == 0
    assert "beyond the default limit" in capsys.readouterr().err
    original = fv.read("dice.obj")
    assert distances_to(fv.read("low.glb"), original.vertices).max() <= 0.03 * 12**0.5


@pytest.mark.parametrize(
    ("typed", "limit"), [("0,5 %", 0.005 * 12**0.5), ("0.03", 0.03), ("2 CM", 0.02)]
)
def test_an_error_can_be_the_target(typed, limit):
    write_mesh("dice.glb", original := dice(21))
    assert (
        main(["simplify", "dice.glb", "--max-error", typed, "--out", "low.glb", "--model", "lee"])
        == 0
    )
    assert 0.3 * limit < distances_to(fv.read("low.glb"), original.vertices).max() <= limit


@pytest.mark.parametrize("typed", ["0", "-1%", "2mm", "small"])
def test_an_unclear_error_is_refused(typed, capsys):
    assert simplify("100", by=("--max-error", typed)) == 2
    assert "--max-error" in capsys.readouterr().err


@pytest.mark.parametrize(
    "typed", ["50%,25%,10%", "10 %; 25 %; 50 %", "600,300,120", "0,6k 300 10%"]
)
def test_a_chain_of_levels(typed):
    assert simplify(typed, "low.obj") == 0
    assert [len(fv.read(f"low-lod{n}.obj").faces) for n in (1, 2, 3)] == [600, 300, 120]


def test_two_levels_are_not_taken_for_one_number(capsys):
    assert simplify("600,300") == 2
    assert "Write 600300 or 600/300" in capsys.readouterr().err


def test_a_format_that_loses_something_needs_its_name(capsys):
    assert simplify("100", "low.stl") == 2
    assert "--drop materials,uv" in capsys.readouterr().err and not Path("low.stl").exists()
    assert (
        simplify("100", "low.stl", by=("--model", "lee", "--drop", "uv", "--drop", "materials"))
        == 0
    )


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


def test_a_shorter_chain_leaves_no_level_of_the_longer():
    assert simplify("600,300,120", "low.obj") == simplify("500/200", "low.obj") == 0
    assert sorted(path.name for path in Path().glob("low*.obj")) == ["low-lod1.obj", "low-lod2.obj"]
