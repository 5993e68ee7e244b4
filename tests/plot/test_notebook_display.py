from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
import PIL.Image
import polars as pl
import pytest
from labs import Asc
from studies import spot_picture, spot_study

import foveate as fv

MARKUP = '"><script>&'
TRIANGLE = fv.Mesh([(0, 0, 0), (2, 0, 0), (0, 3, 0)], [(0, 1, 2)])


def decoded(shown):
    return np.asarray(PIL.Image.open(BytesIO(shown._repr_png_())))


def test_a_small_picture_is_shown_as_it_is():
    assert (decoded(fv.Image(spot_picture(40, 50))) == spot_picture(40, 50)).all()


@pytest.mark.parametrize("shape", [(3000, 4000), (30_000, 400), (1, 5000), (1, 1)])
def test_pictures_and_predictions_stay_small(shape):
    image = fv.Image(np.zeros(shape, np.uint8))
    for shown in image, fv.Prediction(np.eye(9), image):
        assert max(decoded(shown).shape) < 500
        assert len(repr(shown)) < 80


def test_meshes_views_and_predictions_on_them_are_drawn():
    camera = fv.Camera.framing(TRIANGLE, width=1000, height=600)
    seen = fv.model("gbvs").predict(TRIANGLE, views=camera)
    for shown in TRIANGLE, fv.render(TRIANGLE, camera), fv.Prediction([1, 2, 3], TRIANGLE), seen:
        assert max(decoded(shown).shape) < 500
        assert decoded(shown)[:200].std() > 5


def test_a_study_escapes_the_users_text_and_labels_its_viewers():
    html = fv.Study.from_frames(
        pl.DataFrame({"stimulus": MARKUP, "subject": [MARKUP], "x": 5, "y": 5, MARKUP: 1}),
        {MARKUP: np.zeros((60, 80))},
        title=MARKUP,
        viewers="simulated",
    )._repr_html_()
    assert "<script" not in html
    assert html.count("&quot;&gt;&lt;script&gt;&amp;") == 4
    assert "These viewers are simulated" in html


def test_a_study_shows_a_few_pictures_even_if_one_has_gone(tmp_path):
    study = fv.Study.open(spot_study(tmp_path, stimuli=30))
    assert study._repr_html_().count("<img") == 4
    for path in list((tmp_path / "stimuli").iterdir()):
        path.unlink()
    assert "30: p0.png" in study._repr_html_()


def test_a_recording_shows_its_first_trials_escaped(tmp_path):
    asc = Asc()
    for _ in range(10):
        asc = asc.trial("!V IMGLOAD FILL a&b.png")
    asc.save(tmp_path / "s.asc")
    recording = replace(fv.read_recording(tmp_path / "s.asc"), path=Path(MARKUP), notices=(MARKUP,))
    html = recording._repr_html_()
    assert "<script" not in html
    assert html.count("a&amp;b.png") == 8
    assert "2 more trials" in html
