"""Models as version 2 of their format wrote them, never to be made again. The gaze is simulated."""

from pathlib import Path

import numpy as np
import pytest

import foveate as fv
from foveate.samples import SAMPLES

STORED = Path(__file__).with_name("v2")


def test_a_fitted_model_keeps_its_history_and_its_predictions():
    model, other = fv.model(STORED / "kubota.safetensors"), fv.read(SAMPLES / "astronaut.jpg")
    assert model.description.endswith("fitted on 4 stimuli of discs, with simulated viewers")
    assert model.was_fitted_on(fv.read(STORED / "p0.png")) and not model.was_fitted_on(other)
    quarters = model.predict(other, px_per_deg=20).map.reshape(2, 256, 2, 256).sum(axis=(1, 3))
    assert quarters.ravel() == pytest.approx([0.259, 0.246, 0.162, 0.333], abs=0.02)


def test_a_fitted_deep_model_predicts_as_it_did_and_after_saving_again(backbone, tmp_path):
    fv.model(STORED / "deep.safetensors").save(tmp_path / "deep.safetensors")
    for folder in STORED, tmp_path:
        model = fv.model(folder / "deep.safetensors")
        prediction = model.predict(fv.read(SAMPLES / "astronaut.jpg"), px_per_deg=20)
        maps = np.stack([prediction.map, prediction.given([(100, 400)])])
        quarters = maps.reshape(2, 2, 256, 2, 256).sum(axis=(2, 4)).ravel()
        expected = [0.059, 0.155, 0.230, 0.555, 0.046, 0.119, 0.247, 0.587]
        assert quarters == pytest.approx(expected, abs=0.02)
