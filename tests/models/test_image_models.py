import numpy as np
import pytest
from studies import spot_picture, spot_study

import foveate as fv
from foveate.gaze.visual_field import PUBLISHED_RADII_DEG, Regions
from foveate.models.kubota.fitting import RingWeights
from foveate.models.kubota.model import Kubota

CONTENT_MODELS = ["gbvs", "itti", "gbvs-face", "kubota"]


def peak(values):
    return np.unravel_index(values.argmax(), values.shape)[::-1]


@pytest.mark.parametrize("name", [*CONTENT_MODELS, "centre", "uniform"])
@pytest.mark.parametrize("shape", [(1, 1), (16, 16, 3), (3, 900), (700, 9, 4), (90, 2000, 3)])
def test_any_picture_gives_densities_of_its_size(name, shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    prediction = fv.model(name).predict(fv.Image(pixels))
    for values in prediction.map, prediction.given([]), prediction.given([(-5, 2)]):
        assert (values.shape, values.dtype) == (shape[:2], np.float32)
        assert values.min() >= 0
        assert values.sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("name", CONTENT_MODELS)
@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (201, 77, 13)])
def test_one_flat_colour_draws_no_attention(name, colour):
    values = fv.model(name).predict(fv.Image(np.full((301, 403, 3), colour, np.uint8))).map
    assert values.min() == values.max()


@pytest.mark.parametrize("name", CONTENT_MODELS)
def test_a_lone_disc_pops_out(name):
    values = fv.model(name).predict(fv.Image(spot_picture(450, 150, (640, 480), 20))).map
    assert peak(values) == pytest.approx((450, 150), abs=30)


def test_a_long_page_keeps_its_detail():
    pixels = np.full((5000, 700, 3), 120, np.uint8)
    pixels[4000:4120, 100:260] = spot_picture(80, 60, radius=20)
    assert peak(fv.model("gbvs").predict(fv.Image(pixels)).map) == pytest.approx(
        (180, 4060), abs=30
    )


def test_kubota_weights_each_ring_around_the_latest_gaze():
    only_second_ring = np.outer([0, 1, 0], np.ones(10))
    model = Kubota(RingWeights(Regions((3, 6)), only_second_ring, np.ones(10), np.ones(3)))
    noise = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
    values = model.predict(fv.Image(noise), px_per_deg=20).given([(10, 10), (250, 140)])
    y, x = np.indices(values.shape) + 0.5
    distance_deg = np.hypot(x - 250, y - 140) / 20
    assert values[(distance_deg > 3.2) & (distance_deg < 5.8)].min() > 0
    assert not values[(distance_deg < 2.8) | (distance_deg > 6.2)].any()


def test_a_fitted_model_survives_its_file(tmp_path):
    study = fv.Study.open(spot_study(tmp_path))
    fitted = fv.model("kubota").fit(study, rings="published", sectors=2)
    assert fitted.weights.regions == Regions(PUBLISHED_RADII_DEG, 2)
    fitted.save(tmp_path / "mine")
    image = study.stimulus("p0.png")
    before, after = (
        m.predict(image).given([(9, 9)]) for m in (fitted, fv.model(tmp_path / "mine"))
    )
    assert np.array_equal(before, after)


def test_wrong_calls_say_what_to_do():
    with pytest.raises(fv.FoveateError, match="built-in models are"):
        fv.model("gvbs")
    with pytest.raises(fv.FoveateError, match=r"foveate\.read"):
        fv.model("GBVS+face").predict("photo.jpg")
    with pytest.raises(fv.FoveateError, match="needs a mesh"):
        fv.model("lee").predict(fv.Image([[0]]))


def test_on_people_the_papers_order_holds(data):
    study = fv.Study.open(data / "osie-test")
    scores = fv.score(study.subset(study.names[::3]), ["kubota", "gbvs-face", "gbvs"], from_index=1)
    nss = dict(scores.summary.select("model", "nss").rows())
    assert (
        nss["other viewers"] > nss["kubota"] > nss["gbvs-face"] > nss["gbvs"] > nss["centre bias"]
    )
