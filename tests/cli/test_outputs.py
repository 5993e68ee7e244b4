"""Nothing of the user's is lost, and no two runs' results are mixed. Viewers are simulated."""

import errno
import shutil
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import PIL.Image
import polars as pl
import pytest
from labs import STRETCHED, Asc, lab
from studies import spot_study
from textured import dice

import foveate as fv
from foveate.cli import main
from foveate.report import score as score_report
from foveate.runtime import cache
from foveate.runtime.output_folder import HIDDEN
from foveate.workflows import predict as predict_report


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return spot_study(Path("study"), 5, 3, 3)


def run(call):
    return main(call.split())


def score(more="", model="centre"):
    return run(f"score study --model {model} --out out {more}")


def contents(folder="out"):
    return {
        p: p.read_bytes() for p in Path(folder).rglob("*") if p.is_file() and HIDDEN not in p.parts
    }


def interrupted(monkeypatch, owner, step, call):
    with monkeypatch.context() as patch:
        patch.setattr(owner, step, Mock(side_effect=KeyboardInterrupt))
        assert run(call) == 130


def test_a_users_files_outlast_a_second_run():
    assert score() == 0
    for name in "quality.csv", "by-condition.csv", "notes.txt":
        Path("out", name).write_text("mine")
    assert score(model="uniform") == 0
    assert list(contents().values()).count(b"mine") == 3
    assert "uniform" in Path("out/summary.csv").read_text()


@pytest.mark.parametrize("name", ["summary.csv", "by-subject.csv", "by-area.csv"])
def test_a_file_that_was_changed_or_never_ours_stops_the_run_and_nothing_changes(name, capsys):
    assert score() == 0
    Path("study/areas.csv").write_text("stimulus,area,left,top,width,height\n*,top,0,0,160,60")
    Path("out", name).write_text("mine")
    before = contents()
    assert score(model="uniform") == 2
    assert contents() == before and name in capsys.readouterr().err
    Path("out", name).rename("mine.csv")
    assert score(model="uniform") == 0


def test_a_changed_file_stays_where_unchanged_ones_are_cleared():
    assert score("--heat-maps") == 0
    Path("out/heat-maps/p0.png.gaze.jpg").write_text("retouched")
    assert score() == 0
    assert [path.name for path in Path("out/heat-maps").iterdir()] == ["p0.png.gaze.jpg"]


def test_a_manifest_reaches_nothing_outside_its_folder():
    assert score() == 0
    manifest = Path("out", HIDDEN, "score.jsonl")
    shutil.copy("out/summary.csv", "kept.csv")
    manifest.write_text(
        manifest.read_text() + manifest.read_text().replace("summary.csv", "../kept.csv")
    )
    assert score() == 0 and Path("kept.csv").exists()


@pytest.mark.parametrize("names_recordings", [False, True])
def test_a_table_that_was_corrected_by_hand_is_neither_replaced_nor_ignored(names_recordings):
    lab(Path("lab"), STRETCHED + '[recordings]\nfolder = "recordings"' * names_recordings)
    Asc().trial("!V IMGLOAD FILL a.png").save(Path("lab/recordings/s1.asc"))
    assert run("fixations lab --out lab") == run("fixations lab --out lab") == 0
    table = Path("lab/fixations.csv")
    table.write_text(corrected := table.read_text().replace("s1", "s2"))
    assert run("fixations lab --out lab") == 2 and table.read_text() == corrected
    if names_recordings:
        with pytest.raises(fv.FoveateError, match="corrected by hand"):
            fv.Study.open("lab")
    else:
        assert set(fv.Study.open("lab").targets["subject"]) == {"s2"}


def test_a_full_disk_leaves_the_earlier_results_whole(monkeypatch, capsys):
    assert score() == 0
    before = contents()
    full = OSError(errno.ENOSPC, "No space left on device")
    monkeypatch.setattr(score_report, "write_page", Mock(side_effect=full))
    assert score(model="uniform") == 1
    assert contents() == before and "No space left" in capsys.readouterr().err
    assert [path.name for path in Path("out", HIDDEN).iterdir()] == ["score.jsonl"]


@pytest.mark.parametrize("is_leaving", [True, False])
def test_a_result_that_is_open_in_excel_is_named_and_nothing_changes(
    monkeypatch, capsys, is_leaving
):
    assert score() == 0
    before, real, locked = contents(), Path.replace, Path("out/by-stimulus.csv")

    def replace(source, target):
        if source == locked if is_leaving else target == locked and "new" in source.parts:
            raise PermissionError(errno.EACCES, "Access is denied", str(source))
        return real(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        assert score(model="uniform") == 1
    assert (
        f"{locked}: Access is denied. If it is open in another program" in capsys.readouterr().err
    )
    assert contents() == before
    assert score(model="uniform") == 0


def test_a_run_that_fails_leaves_no_folder():
    assert run("score nowhere --model centre --out new/deeper") == 1
    assert not Path("new").exists()


def test_results_are_not_taken_for_inputs():
    assert score("--heat-maps") == run("predict . --model centre --out maps") == 0
    assert run("predict . --model centre --out maps") == 0
    assert len(pl.read_csv("maps/summary.csv")) == 5


def test_no_page_stands_beside_the_maps_of_a_later_run(monkeypatch):
    call = "predict study --model centre --out out"
    assert run(call) == 0
    interrupted(monkeypatch, predict_report, "write_page", f"{call} --px-per-deg 9")
    assert not Path("out/index.html").exists() and not Path("out/summary.csv").exists()


def test_a_pattern_that_the_shell_left_alone_is_expanded(capsys):
    Path("study").rename("study [1]")
    assert main(["predict", "study [1]/stimuli/*.png", "--model", "centre", "--out", "out"]) == 0
    assert "Predicted 5 of 5" in capsys.readouterr().out


@pytest.mark.parametrize("changed", ["table", "picture", "conditions"])
def test_a_resumed_score_is_of_the_files_as_they_are_now(monkeypatch, changed):
    Path("study/study.toml").write_text(
        "[display]\nwidth_px = 160\nheight_px = 120\npx_per_deg = 6\n"
        '[fixations]\ncoordinates = "screen"'
    )
    assert run("init study --out elsewhere") == 0
    call = "score elsewhere --model gbvs --out"
    interrupted(monkeypatch, score_report, "write_page", f"{call} resumed")
    if changed == "table":
        table = pl.read_csv("study/fixations.csv")
        table.with_columns(x=159 - pl.col("x")).write_csv("study/fixations.csv")
    elif changed == "picture":
        shutil.copy("study/stimuli/p1.png", "study/stimuli/p0.png")
    else:
        Path("study/stimuli.csv").write_text(
            "stimulus,left_px,top_px,width_px,height_px\np0,9,9,160,120"
        )
    assert run(f"{call} resumed") == 0
    expected = fv.score("study", "gbvs").summary["nss"].to_list()
    assert pl.read_csv("resumed/summary.csv")["nss"].to_list() == pytest.approx(expected, abs=1e-5)


def test_a_resumed_prediction_sees_a_changed_texture(monkeypatch):
    fv.write_mesh("dice.obj", dice())
    call = "predict dice.obj --model itti --views 30,20 --out"
    interrupted(monkeypatch, predict_report, "write_page", f"{call} resumed")
    before = np.load("resumed/dice.itti.values.npy")
    for texture in Path().glob("dice.texture*"):
        PIL.Image.new("RGB", (8, 8), "white").save(texture)
    assert run(f"{call} resumed") == run(f"{call} fresh") == 0
    after, fresh = (np.load(f"{out}/dice.itti.values.npy") for out in ("resumed", "fresh"))
    assert np.array_equal(after, fresh) and not np.allclose(after, before)


def test_cached_maps_belong_to_the_code_that_made_them(monkeypatch):
    def remembered(value):
        with cache.caching():
            return cache.cached(lambda: np.array(value), lambda: "by the code")

    assert remembered(1) == remembered(2) == 1
    read = Path.read_bytes
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", lambda path: read(path) + b"#" * (path.name == "gbvs.py"))
        cache.code_digest.cache_clear()
        assert remembered(3) == 3
    cache.code_digest.cache_clear()
