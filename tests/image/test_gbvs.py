import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foveate as fv
from foveate.image import gbvs, itti
from foveate.image.map_operations import bicubic
from foveate.image.pyramid import pyramid


@pytest.fixture(scope="module")
def references(data):
    files = sorted((data / "gbvs-reference").glob("*.npz"))
    assert len(files) == 12
    return [
        (fv.read(data / "osie-train/stimuli" / f"{file.stem}.jpg"), dict(np.load(file)))
        for file in files
    ]


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


def test_master_maps_agree_with_harels_package(references):
    for image, reference in references:
        assert (
            correlation(gbvs.master_map(gbvs.conspicuity(image.pixels)), reference["master"])
            >= 0.999
        )
        assert correlation(itti.master_map(image.pixels), reference["itti_master"]) >= 0.999


@pytest.mark.parametrize(("model", "key"), [("gbvs", "master"), ("itti", "itti_master")])
def test_full_size_maps_agree_too(references, model, key):
    for image, reference in references:
        enlarged = PIL.Image.fromarray(reference[key]).resize((800, 600), PIL.Image.BICUBIC)
        assert correlation(fv.model(model).predict(image).map, np.asarray(enlarged)) >= 0.999


@given(st.integers(2, 18), st.integers(2, 18), st.integers(0, 99))
def test_activation_is_the_chains_equilibrium(rows, columns, seed):
    feature = np.random.default_rng(seed).random((rows, columns), np.float32)
    cells = np.argwhere(np.ones((rows, columns)))
    squared = ((cells[:, None] - cells) ** 2).sum(axis=2)
    edges = np.abs(np.subtract.outer(feature.ravel(), feature.ravel()))
    edges = edges * np.exp(-squared / (2 * (0.15 * (rows + columns) / 2) ** 2))
    active = gbvs.activation(feature[None]).ravel()
    assert active.mean() == pytest.approx(1)
    assert (edges / edges.sum(axis=0)) @ active == pytest.approx(active, rel=1e-3)


@given(st.integers(44, 70), st.integers(44, 70))
def test_the_pyramid_is_the_six_tap_filter(rows, columns):
    def halve(plane):
        weights = np.zeros((len(plane) // 2, len(plane) + 6))
        for k, row in enumerate(weights):
            row[2 * k : 2 * k + 6] = 1, 5, 10, 10, 5, 1
        weights = weights[:, 2 : 2 + len(plane)]
        return (weights / weights.sum(axis=1, keepdims=True) @ plane).T

    pixels = np.random.default_rng(0).integers(0, 256, (rows, columns, 3), np.uint8)
    expected = halve(halve(halve(halve(pixels.max(axis=2) / 255))))
    assert pyramid(pixels, 2)[2][0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("shape", [(12, 16), (150, 170)])
def test_bicubic_matches_pillow_away_from_the_edges(shape):
    values = np.random.default_rng(0).random((50, 60), np.float32)
    expected = np.asarray(PIL.Image.fromarray(values).resize(shape[::-1], PIL.Image.BICUBIC))
    inner = np.s_[5:-5, 5:-5]
    assert bicubic(values, shape)[inner] == pytest.approx(expected[inner], abs=1e-5)
