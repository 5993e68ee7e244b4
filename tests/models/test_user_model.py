"""Users' own models, and folders of maps."""

import numpy as np
import polars as pl
import pytest
from solids import ball
from studies import spot_picture, spot_study

import foveate as fv
from foveate.cli import main

PICTURE = fv.Image(spot_picture(40, 30))


def own(predict):
    return fv.model(type("Own", (), {"predict": lambda self, stimulus: predict(stimulus)})())


def redness(image):
    return image.pixels[::2, ::2, 0].astype(float)


@pytest.mark.parametrize(
    "scaled",
    [lambda a: a - a.min(), lambda a: (a - a.mean()) / a.std(), lambda a: a - 1000],
    ids=["as it is", "z-scores", "negative"],
)
def test_a_map_of_any_size_and_scale_is_taken_as_a_folders_would_be(scaled):
    made = own(lambda image: fv.Prediction(scaled(redness(image)))).predict(PICTURE)
    assert made.map.shape == (120, 160) and made.map[18:42, 28:52].sum() == pytest.approx(1)


def test_a_log_density_is_undone():
    density = redness(PICTURE) / redness(PICTURE).sum()
    made = fv.Prediction(np.log(density))
    assert made.is_density and made.values == pytest.approx(density, rel=1e-4)
    with pytest.raises(fv.FoveateError, match="cannot be negative"):
        fv.Prediction(density - density.mean(), is_density=True)


@pytest.mark.parametrize(
    ("following", "message"),
    [
        (np.ones((80, 60)), "Transpose it"),
        (np.full((60, 80), np.nan), "finite"),
        (np.ones(9), "height"),
    ],
)
def test_maps_of_the_next_fixation_are_checked_too(following, message):
    model = own(lambda image: fv.Prediction(redness(image), next_fixation=lambda path: following))
    with pytest.raises(fv.FoveateError, match=message):
        model.predict(PICTURE).given([(5, 5)])


@pytest.mark.parametrize(
    ("on_mesh", "error"),
    [
        (lambda mesh: mesh.vertexes, AttributeError),
        (lambda mesh: mesh.vertices.hieght, AttributeError),
        (lambda mesh: len(mesh.vertices[0, 0]), TypeError),
        (lambda mesh: mesh.vertices[:5, 1], fv.FoveateError),
        (lambda mesh: mesh.vertices[:, 1] * np.nan, fv.FoveateError),
    ],
)
def test_a_fault_in_the_code_for_meshes_is_raised(on_mesh, error):
    model = own(
        lambda one: fv.Prediction(redness(one) if isinstance(one, fv.Image) else on_mesh(one))
    )
    with pytest.raises(error):
        model.predict(ball())


@pytest.mark.parametrize(
    "refusal", [TypeError, AssertionError, NotImplementedError, fv.FoveateError]
)
def test_a_model_that_refuses_all_but_pictures_is_shown_views(refusal):
    def predict(stimulus):
        if not isinstance(stimulus, fv.Image):
            raise refusal("pictures only")
        return fv.Prediction(redness(stimulus))

    assert own(predict).predict(mesh := ball()).map.shape == (len(mesh.vertices),)


@pytest.fixture
def namesakes(tmp_path):
    study = spot_study(tmp_path / "study", 2)
    table = (study / "fixations.csv").read_text()
    for old, new in ("p0.png", "indoor/1.png"), ("p1.png", "outdoor/1.png"):
        (study / "stimuli" / new).parent.mkdir()
        (study / "stimuli" / old).rename(study / "stimuli" / new)
        table = table.replace(old, new)
    (study / "fixations.csv").write_text(table)
    return study


def predict(pictures, model, out):
    assert main(["predict", str(pictures), "--model", model, "--out", str(out)]) == 0
    return out


def test_pictures_of_one_name_each_get_their_own_map(namesakes, tmp_path):
    maps = predict(namesakes / "stimuli", "gbvs", tmp_path / "maps")
    nss = fv.score(namesakes, [maps, "gbvs"]).stimuli.select("model", "nss")
    found, expected = (nss.filter(pl.col("model") == name)["nss"] for name in ("maps", "gbvs"))
    assert found.to_list() == pytest.approx(expected.to_list(), abs=1e-3)


def test_one_map_never_serves_two_pictures(namesakes, tmp_path):
    maps = predict(namesakes / "stimuli/indoor", "gbvs", tmp_path / "maps")
    with pytest.raises(fv.FoveateError, match="both match"):
        fv.score(namesakes, maps)


def test_a_folder_with_the_maps_of_two_models_is_refused(namesakes, tmp_path):
    for model in "gbvs", "itti":
        predict(namesakes / "stimuli", model, tmp_path / "maps")
    with pytest.raises(fv.FoveateError, match="maps of several models"):
        fv.model(tmp_path / "maps")
