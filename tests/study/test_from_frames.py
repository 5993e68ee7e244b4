"""A study from data frames is the one that the same tables give in a folder."""

import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from studies import spot_study

import foveate as fv

BLANK = {"a.png": np.zeros((300, 400), np.uint8)}
ROWS = {"stimulus": "a.png", "subject": [7, 7, 8], "x": [10.5, 30, 5], "y": [20.0, 40.25, 6]}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "stimuli.csv").write_text("image,Kind\np0,indoor\np1,indoor\np2,outdoor\n")
    (tmp_path / "areas.csv").write_text("stimulus,area,left,top,width,height\n*,top,0,0,160,60")
    return spot_study(tmp_path, stimuli=3)


def from_frames(folder, read=pl.read_csv, picture=fv.read):
    pictures = {path.name: picture(path) for path in (folder / "stimuli").iterdir()}
    return fv.Study.from_frames(
        read(folder / "fixations.csv"),
        pictures if picture(folder / "stimuli/p0.png") is not None else folder / "stimuli",
        px_per_deg=6,
        conditions=read(folder / "stimuli.csv"),
        areas=read(folder / "areas.csv"),
    )


@pytest.mark.parametrize(
    ("read", "picture"),
    [
        (pl.read_csv, fv.read),
        (pd.read_csv, str),
        (lambda path: pd.read_csv(path).convert_dtypes(), lambda path: fv.read(path).pixels),
        (lambda path: pd.read_csv(path).astype("category"), lambda _: None),
        (lambda path: pd.read_csv(path, index_col=[0, 1]), fv.read),
        (lambda path: pl.read_csv(path).cast({pl.String: pl.Categorical}), fv.read),
    ],
)
def test_frames_give_the_folders_study(folder, read, picture):
    study, opened = from_frames(folder, read, picture), fv.Study.open(folder)
    assert_frame_equal(study.fixations, opened.fixations, check_exact=True)
    assert_frame_equal(study.conditions, opened.conditions)
    assert study.areas == opened.areas
    assert study.viewing("p1.png") == opened.viewing("p1.png")
    assert study.stimulus("p1.png").digest == opened.stimulus("p1.png").digest


def test_it_is_scored_and_fitted_as_the_folder_is_even_after_pickling(folder):
    study, opened = pickle.loads(pickle.dumps(from_frames(folder))), fv.Study.open(folder)
    assert study.training_set.fingerprints == opened.training_set.fingerprints
    assert_frame_equal(fv.score(study, ["gbvs"]).fixations, fv.score(opened, ["gbvs"]).fixations)
    image = opened.stimulus("p0.png")
    maps = [fv.model("kubota").fit(one, rng=0).predict(image).map for one in (study, opened)]
    np.testing.assert_allclose(*maps, rtol=1e-5)


@pytest.mark.parametrize("kind", ["int64", "float64", "Int64", "category", "string", object])
def test_ids_of_any_type_and_gaps(kind):
    frame = pd.DataFrame(ROWS).astype({"subject": kind})
    frame["block"] = pd.Series([1, 1, None], dtype="Int64").astype(
        kind if kind != "int64" else "f4"
    )
    frame["note"] = pd.Series(["a,b", 2, None], dtype=object)
    frame["x"] = pd.array([1.204, None, 651], "Float64")
    found = fv.Study.from_frames(frame, BLANK).fixations
    assert found.select("subject", "block", "note", "x").rows() == [
        ("7", "1", "a,b", 1.204), ("7", "1", "2", None), ("8", None, None, 651),
    ]  # fmt: skip


def test_a_display_and_settings_place_the_gaze():
    study = fv.Study.from_frames(
        pl.DataFrame({"stimulus": "a", "VP": "s", "x": [412], "y": [334]}),
        BLANK,
        display=fv.Display(1024, 768, 40, 30, 57.3, "centred"),
        viewers="mouse",
        settings={"fixations": {"coordinates": "screen"}, "columns": {"subject": "vp"}},
    )
    assert study.targets.select("x", "y").row(0) == (100, 100)
    assert study.viewing("a.png").px_per_deg == pytest.approx(1024 / 40, rel=1e-3)
    assert study.scanpaths("a.png")[0].viewers == "mouse"


def test_a_missing_picture_is_reported(caplog):
    study = fv.Study.from_frames(pl.DataFrame(ROWS | {"stimulus": ["a", "a", "b.png"]}), BLANK)
    assert study.names == ["a.png"]
    assert "1 stimulus is left out. b.png: the frame of fixations names" in caplog.text


def test_gaze_in_a_corner_is_checked_against_pictures_in_memory():
    rng = np.random.default_rng(0)
    x, y = rng.uniform(1, 100, (2, 90))
    frame = pl.DataFrame({"stimulus": np.repeat(["a", "b", "c"], 30), "subject": 1, "x": x, "y": y})
    noise = rng.random((300, 400))
    with pytest.raises(fv.FoveateError, match=r'off_centre = False under settings\["checks"\]'):
        fv.Study.from_frames(frame, dict.fromkeys("abc", noise))
    noise[100:] = noise[:, 100:] = 0
    assert len(fv.Study.from_frames(frame, dict.fromkeys("abc", noise)).targets) == 90


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fixations": pd.DataFrame(ROWS).drop(columns="x")}, "no column for x.* It has: stimulus"),
        ({"fixations": pd.DataFrame(ROWS | {"x": [1, "two", 3]})}, "^fixations: row 1: 'two'"),
        ({"fixations": pd.DataFrame(ROWS | {"duration": 0.2})}, r'under settings\["fixations"\]'),
        ({"fixations": pd.DataFrame(ROWS)[:0]}, "it has no fixations"),
        ({"fixations": ROWS}, "polars or pandas DataFrame, not a dict"),
        ({"stimuli": {"aa.png": BLANK["a.png"]}}, "^a.png: .*Did you mean aa.png"),
        ({"stimuli": {"a.png": [1, 2]}}, r"stimuli\['a.png'\] is not a picture"),
        ({"stimuli": {"a.png": "nowhere.png"}}, "nowhere.png: there is no such file"),
        ({"stimuli": ["a.png"]}, "or a dict"),
        ({"stimuli": {"a": fv.Image(BLANK["a.png"]).seen(px_per_deg=9)}}, "Give px_per_deg"),
        ({"conditions": pl.DataFrame({"stimulus": "z", "k": 1})}, "^conditions: it names 'z'"),
        ({"areas": pl.DataFrame({"stimulus": "a", "area": "top"})}, "^areas: row 0: .* needs left"),
        ({"display": fv.Display.preset("kim")}, "Say what x and y count from"),
        ({"display": fv.Display.preset("kim"), "px_per_deg": 9}, "not both"),
        ({"px_per_deg": -1}, "greater than 0"),
        ({"viewers": "robots"}, "'simulated'"),
        ({"title": "A", "settings": {"title": "B"}}, "title is given in settings too"),
        ({"settings": {"check": {}}}, "Did you mean checks"),
        ({"settings": {"exclude": {"subjects": 9}}}, "'9', who is not in the study"),
        ({"settings": {"fixations": {"file": "f"}}}, "for a study in a folder"),
    ],
)
def test_errors_name_arguments_and_no_files(change, message):
    with pytest.raises(fv.FoveateError, match=message) as caught:
        fv.Study.from_frames(**{"fixations": pd.DataFrame(ROWS), "stimuli": BLANK} | change)
    assert not re.search(r"\.toml|\.csv|<data frames>|\b[Ll]ine\b", str(caught.value))
