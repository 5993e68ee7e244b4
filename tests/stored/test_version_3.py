"""A model as version 3 of its format wrote it, never to be made again. The gaze is simulated."""

from pathlib import Path

import numpy as np
import pytest

import foveate as fv
from foveate.samples import SAMPLES

STORED = Path(__file__).with_name("v3")


def test_a_deep_model_of_one_member_predicts_as_it_did(backbone):
    model = fv.model(STORED / "deep.safetensors")
    prediction = model.predict(fv.read(SAMPLES / "astronaut.jpg"), px_per_deg=20)
    maps = np.stack([prediction.map, prediction.given([(100, 400)])])
    quarters = maps.reshape(2, 2, 256, 2, 256).sum(axis=(2, 4)).ravel()
    assert quarters == pytest.approx(
        [0.034, 0.201, 0.115, 0.65, 0.022, 0.298, 0.104, 0.576], abs=0.02
    )
