"""A model as version 2 of its format wrote it, never to be made again. The gaze is simulated."""

from pathlib import Path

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
