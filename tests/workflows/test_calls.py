"""Each command is one call, whose result saves what the command writes. Viewers are simulated."""

import gc
import sys
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import polars as pl
import pytest
from labs import STRETCHED, Asc, lab
from polars.testing import assert_frame_equal
from solids import ball
from studies import spot_study

import foveate as fv
from foveate.cli import main
from foveate.evaluate.evaluator import Evaluator
from foveate.evaluate.scores import Scores
from foveate.runtime import jobs

OWN_MODEL = """
import foveate as fv
class Red:
    def predict(self, image):
        return fv.Prediction(image.pixels[..., 0] * 1.0)
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spot_study(Path("study"), 5, 3, 4)
    Asc().trial("!V IMGLOAD FILL a.png").save(lab(Path("lab"), STRETCHED) / "recordings/s1.asc")
    fv.write_mesh("ball.ply", ball())


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if ".foveate" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in files if path.is_file()}


@pytest.mark.parametrize(
    ("command", "call"),
    [
        ("predict study --model gbvs --out a", lambda: fv.predict("study", "gbvs")),
        ("score study --model gbvs --out a", lambda: fv.score("study", "gbvs")),
        (
            "fit study --model kubota --rings 1 --halves 1 --out a/kubota-fitted.safetensors",
            lambda: fv.fit("study", "kubota", rings=1, halves=1),
        ),
        ("fixations lab --out a", lambda: fv.find_fixations("lab")),
        ("init lab --out a", lambda: fv.draft_study("lab")),
        (
            "render ball.ply --display 80x64,34.0x27.0,61 --out a",
            lambda: fv.render_study("ball.ply", display=fv.Display(80, 64, 34.0, 27.0, 61.0)),
        ),
        (
            "simplify ball.ply --faces 25% --model centre --out a/ball-simplified.glb",
            lambda: fv.simplify_file("ball.ply", 0.25, model="centre"),
        ),
    ],
    ids=lambda given: given.split()[0] if isinstance(given, str) else "",
)
def test_a_result_saves_what_its_command_writes(command, call):
    assert main(command.split()) == 0
    result = call()
    assert result.save("b").is_file() and contents("a") == contents("b")
    for name in result.TABLES:
        table = getattr(result, name)
        assert isinstance(table, pl.DataFrame) and result.to_pandas(name).shape == table.shape
    assert len(result.to_pandas()) and "<table" in result._repr_html_()


def test_saving_replaces_nothing_of_the_users():
    Path("out").mkdir()
    Path("out/summary.csv").write_text("mine")
    for result in fv.predict("study/stimuli/p0.png", "centre"), fv.score("study", "centre"):
        with pytest.raises(fv.FoveateError, match="already there"):
            result.save("out")
    assert contents("out") == {Path("summary.csv"): b"mine"}


def test_results_that_were_never_saved_leave_nothing_behind():
    result = fv.predict("study/stimuli/p0.png", "centre")
    folder = result.folder
    assert (folder / result.summary["map"][0]).exists()
    del result
    gc.collect()
    assert not folder.exists()


def test_a_models_name_stays_text_in_a_notebook():
    assert "<b>" not in fv.score("study", {"<b>": "centre"})._repr_html_()


@pytest.mark.parametrize(("model", "resumes"), [("gbvs", True), ("mine:Red", False)])
def test_a_call_resumes_unless_it_runs_the_users_code(monkeypatch, model, resumes):
    Path("mine.py").write_text(OWN_MODEL)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Scores, "save", Mock(side_effect=KeyboardInterrupt))
        fv.score("study", model, out="out")
    calls, real = [], Evaluator.evaluate
    monkeypatch.setattr(Evaluator, "evaluate", lambda *both: calls.append(0) or real(*both))
    assert fv.score("study", model, out="out").summary["stimuli"][0] == 5
    assert len(calls) == (0 if resumes else 5)


def test_the_command_line_takes_a_users_class(monkeypatch, capsys):
    Path("theirs.py").write_text(OWN_MODEL)
    monkeypatch.setattr(sys, "path", [*sys.path])
    assert main(["score", "study", "--model", "theirs.py:Red", "--metric", "auc"]) == 0
    row = pl.read_csv("foveate-scores/summary.csv").row(0, named=True)
    assert row["model"] == "Red" and row["auc"] > 0.8 and "nss" not in row
    assert main(["predict", "study", "--model", "theirs:Blue"]) == 2
    assert "theirs:Blue gives no model (AttributeError" in capsys.readouterr().err


def test_a_model_refuses_an_option_that_its_fit_lacks():
    with pytest.raises(fv.FoveateError, match=r"takes no ring\. It takes rings"):
        fv.fit("study", "kubota", ring=2)


class Blur:
    sigma = 3

    def predict(self, image):
        red = np.float32(image.pixels[..., 0] > 200)
        return fv.Prediction(cv2.GaussianBlur(red, (0, 0), self.sigma))


def test_a_report_draws_no_map_that_was_not_scored():
    scores = fv.score("study", {7: (model := Blur())}, metrics="nss")
    assert "7: NSS" in scores.save("before", heat_maps=True).read_text("utf-8")
    model.sigma = 30
    assert "7: NSS" not in scores.save("after").read_text("utf-8")
    with pytest.raises(fv.FoveateError, match="now gives another map"):
        scores.save("after", heat_maps=True)


def test_a_later_runs_files_are_not_saved_as_an_earlier_ones():
    first = fv.predict("study/stimuli/p0.png", "gbvs", out="out")
    assert first.save("out") == Path("out/index.html")
    fv.predict("study/stimuli/p0.png", "gbvs", out="out", px_per_deg=3)
    with pytest.raises(fv.FoveateError, match="has changed since this call"):
        first.save("kept")


def test_a_study_keeps_its_pictures_when_the_working_folder_changes(monkeypatch):
    study = fv.Study.open("study")
    before = fv.score(study, "gbvs", metrics="nss").summary
    monkeypatch.chdir("lab")
    assert fv.score(study, "gbvs", metrics="nss").summary.equals(before)


def test_results_go_where_the_name_says(monkeypatch, tmp_path):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    low = fv.simplify_file("ball.ply", 100, model="uniform", out="~/first.glb")
    for result in low, fv.score("study", "centre"), fv.predict("study", "centre"):
        assert result.save(f"~/{type(result).__name__}").is_relative_to(tmp_path / "home")
    assert low.save("low.obj").name == "low.obj.html" and len(fv.read("low.obj").faces) == 100
    assert not Path("~").exists()


@pytest.mark.parametrize(
    ("slip", "said"),
    [
        (lambda: fv.score("study", Blur), "is a class"),
        (lambda: fv.score(pl.read_csv("study/fixations.csv"), "centre"), "from_frames"),
        (lambda: fv.predict(fv.Image([[0]]), "centre"), "a model's predict"),
        (lambda: fv.plot.overlay(fv.Prediction([[1.0]]).map), "lacks its picture"),
        (lambda: fv.Study.open("study").heat_map("p0.png", 0), "above 0"),
    ],
)
def test_a_slip_gets_its_way_out(slip, said):
    with pytest.raises(fv.FoveateError, match=said):
        slip()


def test_processes_give_the_scores_that_threads_do(monkeypatch):
    in_threads = fv.score("study", "kubota", workers=2).fixations
    monkeypatch.setattr("foveate.evaluate.score_study._LEAST_FOR_PROCESSES", 1)
    monkeypatch.setattr(jobs, "in_processes", pool := Mock(wraps=jobs.in_processes))
    assert_frame_equal(fv.score("study", "kubota", workers=2).fixations, in_threads, abs_tol=1e-4)
    fv.score("study", ["kubota", Blur()], workers=2)
    assert pool.call_count == 1
