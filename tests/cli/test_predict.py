import csv
import re
import shutil
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import PIL.Image
import pytest
import trimesh
from studies import spot_picture

import foveate as fv
from foveate.cli import main
from foveate.samples import SAMPLES


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def picture(path, x=40):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(spot_picture(x, 50)).save(path)
    return path


def predict(*arguments, model="gbvs", out="out"):
    return main(["predict", *map(str, arguments), "--model", model, "--out", str(out)])


def summary(folder):
    with (folder / "summary.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_map(path):
    with PIL.Image.open(path) as found:
        return np.asarray(found) / 65535


def test_the_map_on_disk_is_the_librarys(here):
    path = picture(here / "a.png")
    assert (
        predict(path, "--gaze", "10,10", "--gaze", "120, 80", "--px-per-deg", 8, model="kubota")
        == 0
    )
    expected = fv.model("kubota").predict(fv.read(path), px_per_deg=8).given([(10, 10), (120, 80)])
    (row,) = summary(here / "out")
    assert read_map(here / "out" / row["map"]) == pytest.approx(expected / expected.max(), abs=1e-4)
    assert fv.read(here / "out" / row["overlay"]).shape == (120, 160)


def test_a_meshs_results_keep_its_vertex_order(here):
    assert predict(SAMPLES / "statue.ply", model="lee") == 0
    (row,) = summary(here / "out")
    mesh = fv.read(SAMPLES / "statue.ply")
    values = np.load(here / "out" / row["values"])
    assert np.array_equal(values, fv.model("lee").predict(mesh).map)
    coloured = trimesh.load(here / "out" / row["mesh"], process=False)
    assert np.array_equal(coloured.vertices, mesh.vertices)
    assert np.array_equal(coloured.metadata["_ply_raw"]["vertex"]["data"]["attention"], values)


def test_a_bad_file_stops_nothing_and_names_do_not_collide(here, capsys):
    for n, name in enumerate(["x/a.png", "y/a.png", "y/A.bmp"]):
        picture(here / "in" / name, 30 + 40 * n)
    (here / "in/broken.jpg").write_text("no")
    (here / "in/._a.png").write_text("litter")
    assert predict("in", "in/x/a.png") == 1
    rows = summary(here / "out")
    assert [row["status"] for row in rows] == ["failed", "ok", "ok", "ok"]
    assert len({row["map"].lower() for row in rows[1:]}) == 3
    assert [round(float(row["peak_x"]), -1) for row in rows[1:]] == [30, 110, 70]
    assert "broken.jpg: this is not a JPEG" in capsys.readouterr().err


def test_inputs_and_strangers_files_are_never_replaced(here, capsys):
    picture(here / "a.png")
    assert predict(".", out=".") == predict(".", out=".") == 0
    assert len(summary(here)) == 1
    shutil.copy(picture(here / "other/b.png", 100), "a.gbvs.map.png")
    assert predict("a.png", "a.gbvs.map.png", out=".") == 0
    assert (here / "a.gbvs.map.png").read_bytes() == (here / "other/b.png").read_bytes()
    (here / "other/index.html").write_text("my site")
    assert predict("a.png", out="other") == 2
    assert (here / "other/index.html").read_text() == "my site"
    assert "choose another --out" in capsys.readouterr().err


def test_a_mistyped_name_leaves_the_earlier_report(here):
    assert predict(picture(here / "a.png")) == 0
    assert predict("b.png") == 1
    assert [row["status"] for row in summary(here / "out")] == ["ok"]


def test_the_page_stands_alone_and_names_stay_text(here):
    picture(here / "=1+1 <img src=x> é.png")
    assert (
        predict("=1+1 <img src=x> é.png", picture(here / "private/b.png"), here / "gone.png") == 1
    )
    assert summary(here / "out")[0]["input"] == "'=1+1 <img src=x> é.png"
    page = (here / "out/index.html").read_text(encoding="utf-8")
    assert "&lt;img src=x&gt; é.png" in page
    assert here.name not in page and "private" not in page
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}


@pytest.mark.parametrize(
    "options",
    [
        ["--model", "nope"], ["--gaze", "4"], ["--px-per-deg", "0"], ["--display", "big"],
        ["--workers", "0"], ["--up", "w"], ["--unknown"],
    ],
)  # fmt: skip
def test_wrong_calls_exit_with_2_and_write_nothing(here, options):
    assert main(["predict", str(picture(here / "a.png")), *options]) == 2
    assert [path.name for path in here.iterdir()] == ["a.png"]


def imported_by(*arguments):
    code = "import sys; from foveate.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_start_up_imports_only_what_is_used(here):
    heavy = {"numba", "scipy", "polars", "matplotlib", "trimesh", "torch"}
    assert not imported_by("predict", "--help") & {"numpy", "cv2", "PIL", *heavy}
    used = imported_by("predict", str(picture(here / "a.png")), "--model", "kubota")
    assert "numpy" in used and not used & heavy


def test_every_awkward_mesh_file_gives_a_result(data, here):
    assert predict(data / "mesh-files", model="lee") == 1
    rows = summary(here / "out")
    (failed,) = (row for row in rows if row["status"] == "failed")
    assert len(rows) == 24
    assert "points_emptyface" in failed["input"] and "point cloud" in failed["error"]


def test_a_few_pictures_are_compared_on_the_scale_of_the_highest_peak(here):
    PIL.Image.fromarray(spot_picture(80, 60, radius=40)).save(here / "wide.png")
    assert predict(picture(here / "a.png"), here / "wide.png") == 0
    page = (here / "out/index.html").read_text("utf-8")
    shared, *own = map(float, re.findall(r'left: 100.0%">([\d.]+)×', page))
    assert shared == max(own) > min(own)
    assert predict(here / "a.png") == 0
    assert "Side by side" not in (here / "out/index.html").read_text("utf-8")


def test_an_unknown_option_is_named_even_if_another_is_then_missing(capsys):
    assert main(["simplify", "a.ply", "--triangles", "9", "--out", "b.glb"]) == 2
    assert capsys.readouterr().err.startswith("Error: Unknown option: --triangles.")


def test_a_resumed_comparison_has_the_same_page(here, monkeypatch, capsys):
    paths = [picture(here / f"{x}.png", x) for x in (40, 90)]
    assert predict(*paths, out="whole") == 0
    with monkeypatch.context() as patch:
        patch.setattr("foveate.workflows.predict.write_rows", Mock(side_effect=KeyboardInterrupt))
        assert predict(*paths) == 130
    assert predict(*paths) == 0
    assert "with 2 of 2 done" in capsys.readouterr().err
    assert (here / "out/index.html").read_bytes() == (here / "whole/index.html").read_bytes()
