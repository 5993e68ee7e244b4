import numpy as np
import pytest

import foveate as fv
from foveate.core.grid import cell_centres, resample
from foveate.image.faces import detect_faces, face_map
from foveate.image.hot_spots import hot_spots, likely_path
from foveate.samples import SAMPLES


@pytest.mark.parametrize("zoom", [0.5, 1, 5])
def test_the_astronauts_face_is_found_at_any_size(zoom):
    pixels = resample(fv.read(SAMPLES / "astronaut.jpg").pixels, (int(512 * zoom),) * 2)
    boxes = detect_faces(pixels) / zoom
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    assert np.hypot(*(centres - (225, 115)).T).min() < 12


def test_a_face_is_a_gaussian_as_wide_as_half_its_diagonal():
    faces = face_map(np.array([[20.5, 10.5, 60, 80]], np.float32), (100, 200), (100, 200))
    assert faces[50, 50] == pytest.approx(1)
    assert faces[50, 100] == pytest.approx(np.exp(-0.5))


def test_hot_spots_are_the_peaks_with_their_shares():
    image = fv.Image(np.zeros((300, 400), np.uint8)).seen(px_per_deg=20)
    x, y = cell_centres(image.shape, image.shape)
    values = sum(
        mass * np.exp(-((x - cx) ** 2 + (y - cy) ** 2) / 128)
        for cx, cy, mass in [(80, 200, 1), (300, 60, 3)]
    )
    first, second = hot_spots(values, image)
    assert [*first[:2], *second[:2]] == pytest.approx([300, 60, 80, 200], abs=3)
    assert (first.share, second.share) == pytest.approx((0.75, 0.25), abs=0.01)
    path = likely_path(fv.Prediction(values, image), image, np.empty((0, 2)), 2)
    assert path.ravel() == pytest.approx([300, 60, 80, 200], abs=3)
    assert hot_spots(np.ones((3, 4)), image) == []


def test_the_likely_path_ends_rather_than_rest_on_blank_space():
    pixels = np.full((300, 400), 255, np.uint8)
    pixels[46:54, 56:64] = pixels[246:254, 296:304] = 225
    image = fv.Image(pixels).seen(px_per_deg=20)
    x, y = cell_centres(image.shape, image.shape)
    values = np.exp(-np.hypot(x - 130, y - 110) / 100)
    path = likely_path(fv.Prediction(values, image), image, np.empty((0, 2)))
    assert path.ravel() == pytest.approx([60, 50, 300, 250], abs=8)
