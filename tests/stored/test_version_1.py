"""Files as version 1 of each format wrote them, never to be made again. The viewer is simulated."""

from pathlib import Path

import pytest

import foveate as fv
from foveate.cli import main
from foveate.gaze.areas import Ellipse
from foveate.samples import SAMPLES
from foveate.study.preprocess.source_digest import source_digest
from foveate.study.settings import read_settings

STORED = Path(__file__).with_name("v1")


def test_a_rendered_and_recorded_study_opens_whole():
    study = fv.Study.open(STORED / "study")
    assert study.targets.select("subject", "x", "y", "rating").rows() == [("s01", 40, 24, "2")]
    assert study.conditions.select("mesh", "orientation").rows() == [("box", "upright")]
    assert study.areas["*"]["disc"] == Ellipse(20, 14, 24, 20)
    assert len(study.areas["*"]) == 3
    assert study.settings.viewers == "simulated"
    view = study.stimulus(study.names[0])
    assert (view.foreground == view.pixels.any(axis=2)).all()


@pytest.mark.parametrize(
    ("name", "whole", "following"),
    [
        ("kubota", [0.343, 0.234, 0.196, 0.227], [0.237, 0.144, 0.446, 0.172]),
        ("deep", [0.458, 0.115, 0.204, 0.223], [0.109, 0.021, 0.682, 0.189]),
    ],
)
def test_fitted_models_predict_as_they_did(name, whole, following, request):
    if name == "deep":
        request.getfixturevalue("backbone")
    model = fv.model(STORED / f"{name}.safetensors")
    prediction = model.predict(fv.read(SAMPLES / "astronaut.jpg"), px_per_deg=20)
    for values, expected in (prediction.map, whole), (prediction.given([(100, 400)]), following):
        quarters = values.reshape(2, 256, 2, 256).sum(axis=(1, 3))
        assert quarters.ravel() == pytest.approx(expected, abs=0.02)


def test_an_output_folders_manifest_still_says_which_files_are_foveates(tmp_path):
    digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    (tmp_path / "summary.csv").write_text("abc")
    (tmp_path / ".foveate").mkdir()
    (tmp_path / ".foveate/score.jsonl").write_text(
        f'\n{{"format_version": 1, "file": "summary.csv", "sha256": "{digest}"}}'
    )
    assert main(["score", str(STORED / "study"), "--model", "centre", "--out", str(tmp_path)]) == 0
    assert (tmp_path / "summary.csv").read_text().startswith("model,")


def test_a_stored_tables_digest_is_still_that_of_its_study():
    settings = read_settings(STORED / "study/study.toml")
    assert (
        source_digest(STORED / "study", settings, ["a.png"], {"a.png": (0, 0, 4, 3)}) == "sd673957c"
    )
