import os
import subprocess
import sys
from dataclasses import replace

import cv2
import matplotlib
import numpy as np
import PIL.features
import PIL.Image
import pytest
import safetensors.numpy
from PIL import ImageDraw, ImageFont
from scipy.special import erf, softmax

import foveate
from foveate import FoveateError, Image
from foveate.core.grid import lookup, resample
from foveate.image.hot_spots import likely_path
from foveate.image.onnx_graph import Graph
from foveate.image.patches import network_inputs
from foveate.image.vit import add_backbone
from foveate.models.deep import network
from foveate.models.deep.backbone import checkpoint, named_checkpoint
from foveate.models.deep.model import WEIGHTS, Deep
from foveate.models.model_file import ModelFile
from foveate.runtime.cache import cache_folder, caching
from foveate.runtime.threads import in_threads

TAPS = (6, 8, 10)


@pytest.fixture(scope="module")
def model(backbone):
    return Deep.fast()


def notice(width=400, height=300, at=(90, 80)):
    """A word on a plain ground."""
    pixels = np.full((height, width, 3), 235, np.uint8)
    cv2.putText(pixels, "SALE", (at[0] - 30, at[1] + 8), 0, 0.8, (200, 0, 0), 2, cv2.LINE_AA)
    return Image(pixels)


def peak(density):
    return np.unravel_index(density.argmax(), density.shape)[::-1]


def plain_dinov2(weights, pixels):
    """The transformer as its paper gives it, with nothing folded or rounded."""

    def linear(x, name):
        weight = weights[f"{name}.weight"]
        return x @ weight.reshape(len(weight), -1).T + weights[f"{name}.bias"]

    def norm(x, name=None):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"] if name else x

    rows, columns = pixels.shape[0] // 14, pixels.shape[1] // 14
    x = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    x = x.reshape(rows, 14, columns, 14, 3).transpose(0, 2, 4, 1, 3).reshape(rows * columns, -1)
    places = weights["embeddings.position_embeddings"][0]
    grid = cv2.resize(places[1:].reshape(37, 37, -1), (columns, rows), None, 0, 0, cv2.INTER_CUBIC)
    x = linear(x, "embeddings.patch_embeddings.projection") + grid.reshape(len(x), -1)
    x = np.vstack([weights["embeddings.cls_token"][0] + places[0], x])
    for block in range(max(TAPS)):
        at = f"encoder.layer.{block}."
        q, k, v = (
            linear(norm(x, at + "norm1"), f"{at}attention.attention.{part}")
            .reshape(-1, 6, 64)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        mixed = (softmax(q @ k.mT / 8, axis=2) @ v).swapaxes(0, 1).reshape(x.shape)
        x = x + linear(mixed, at + "attention.output.dense") * weights[at + "layer_scale1.lambda1"]
        wide = linear(norm(x, at + "norm2"), at + "mlp.fc1")
        wide *= (1 + erf(wide / 2**0.5)) / 2
        x = x + linear(wide, at + "mlp.fc2") * weights[at + "layer_scale2.lambda1"]
        if block + 1 in TAPS:
            yield norm(x)[1:].reshape(rows, columns, -1)


@pytest.mark.parametrize(("quantised", "error"), [(False, 1e-3), (True, 0.25)])
def test_the_graph_is_dinov2(model, quantised, error):
    weights = safetensors.numpy.load(checkpoint(named_checkpoint(None)))
    pixels = notice(140, 98, (60, 50)).pixels
    graph = Graph()
    tokens = add_backbone(graph, weights.get, TAPS, quantised=quantised)
    session = network._start(graph.serialised({"tokens": tokens}))
    found = session.run(None, network_inputs(pixels))[0][0]
    assert (found - np.concatenate(list(plain_dinov2(weights, pixels)), axis=2)).std() < error


@pytest.mark.parametrize(
    ("size", "at"),
    [((400, 300), (90, 80)), ((300, 600), (220, 480)), ((1500, 200), (1200, 60))],
    ids=["landscape", "portrait", "panorama"],
)
def test_a_lone_word_draws_the_eye(model, size, at):
    assert peak(model.predict(notice(*size, at)).map) == pytest.approx(at, abs=25)


@pytest.mark.parametrize(
    ("line", "direction"),
    [
        ("The committee met on Tuesday to discuss the new library", 1),
        ("اجتمعت اللجنة يوم الثلاثاء لمناقشة المكتبة الجديدة واتفقت على العمل", -1),
        ("הוועדה נפגשה ביום שלישי כדי לדון בספרייה החדשה והסכימה להתחיל", -1),
    ],
    ids=["English", "Arabic", "Hebrew"],
)
def test_the_likely_path_reads_in_the_scripts_direction(backbone, line, direction):
    if direction < 0 and not PIL.features.check("raqm"):
        pytest.skip("Pillow cannot set this script without FriBiDi")
    page = PIL.Image.new("RGB", (1200, 750), "white")
    font = ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf", 32)
    for y in range(150, 600, 100):
        ImageDraw.Draw(page).text((600, y), line, "black", font, anchor="mm")
    image = Image(np.asarray(page)).seen(px_per_deg=30)
    x, y = likely_path(Deep().predict(image), image, np.empty((0, 2))).T
    assert np.abs(y % 100 - 50).max() < 22
    assert (np.diff(x) * direction > 0).sum() >= 4


def test_a_page_is_read_to_its_end(model):
    page = notice(640, 3000, (200, 2500))
    prediction = model.predict(page)
    assert peak(prediction.map) == pytest.approx((200, 2500), abs=30)
    assert prediction.map[:1200].sum() < 0.1
    assert prediction.given([(320, 2400)])[1800:].sum() > 0.95


@pytest.mark.parametrize("shape", [(1, 1), (16, 16), (1, 3000), (3000, 2)])
@pytest.mark.parametrize("px_per_deg", [None, 0.01, 1e5])
def test_any_size_gives_densities(model, shape, px_per_deg):
    pixels = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    prediction = Deep(patches=40).predict(Image(pixels), px_per_deg=px_per_deg)
    for density in prediction.map, prediction.given([]), prediction.given([(-1e30, 4), (0, 0)] * 9):
        assert (density.shape, density.dtype) == (shape, np.float32)
        assert density.min() > 0
        assert density.sum() == pytest.approx(1, abs=1e-4)
    assert [len(path.duration_ms) for n in (0, 2) for path in prediction.sample(1, n, rng=0)] == [
        0,
        2,
    ]


def test_a_picture_seen_smaller_has_a_wider_map_and_longer_saccades(model):
    large, small = (model.predict(notice(), px_per_deg=scale) for scale in (10, 60))
    assert small.map.max() < large.map.max()
    near_gaze = [each.given([(300, 200)])[170:230, 270:330].sum() for each in (small, large)]
    assert near_gaze[0] < near_gaze[1]


def test_exact_samples_follow_given_and_typical_ones_keep_closer_to_the_peak(model):
    prediction = Deep(patches=40).predict(notice())
    expected = prediction.given([])[60:100, 60:120].sum()

    def share(typical):
        paths = prediction.sample(600, 1, rng=0, typical=typical)
        return (np.abs(np.vstack(paths) - (90, 80)) < (30, 20)).all(axis=1).mean()

    assert share(False) == pytest.approx(expected, rel=0.25)
    assert share(True) > 1.3 * expected


def test_threads_and_the_cache_change_nothing(model):
    alone = model.predict(notice()).map
    with caching():
        for density in in_threads(lambda _: model.predict(notice()).map, range(5), 3):
            assert np.array_equal(density, alone)


def test_a_later_start_needs_only_the_stored_graph(model):
    code = (
        "import sys, numpy, foveate; from foveate.models.deep import Deep;"
        "Deep(patches=16).predict(foveate.Image(numpy.zeros((9, 9)))).sample(1, rng=0);"
        "print({'torch', 'onnx', 'huggingface_hub', 'scipy', 'numba', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_damaged_graph_is_rebuilt(model, monkeypatch):
    path = cache_folder() / "deep" / f"{model.network.digest}.graph"
    whole = path.read_bytes()
    path.write_bytes(whole[:9_000_000] + bytes(100) + whole[9_000_100:])
    monkeypatch.setattr(network, "_sessions", {})
    model.prepare()
    assert path.read_bytes() == whole


def test_files_with_other_weights_are_refused():
    file = ModelFile.load(WEIGHTS)
    for attraction in np.zeros(3), file.arrays["attraction"] * np.nan:
        with pytest.raises(FoveateError, match="weights"):
            Deep.from_file(replace(file, arrays=file.arrays | {"attraction": attraction}))


@pytest.mark.parametrize(
    "settings", [{"taps": [6, 8]}, {"taps": [6, 8, 13]}, {"passes": 0}, {"depth": 3}]
)
def test_a_file_whose_settings_do_not_fit_is_refused(settings, tmp_path):
    file = ModelFile.load(WEIGHTS)
    replace(file, settings=file.settings | settings).save(tmp_path / "odd.safetensors")
    with pytest.raises(FoveateError, match="damaged"):
        foveate.model(tmp_path / "odd.safetensors")


def test_a_file_may_have_other_members_blocks_and_taps(model):
    file = ModelFile.load(WEIGHTS)
    shared = ("readout.content", "readout.probes", "readout.head_shares")
    arrays = {
        name: array[:2] if name.startswith("readout") and not name.startswith(shared) else array
        for name, array in file.arrays.items()
        if ".2." not in name
    }
    other = Deep.from_file(
        replace(file, arrays=arrays, settings={"patches": 99, "taps": [6, 8, 9]})
    )
    assert peak(other.predict(notice()).map) == pytest.approx((90, 80), abs=40)


def bits(model, study):
    """Static and next-fixation log-likelihoods."""
    rows = []
    for name in study.names:
        prediction, shape = model.predict(study.stimulus(name)), study.shape(name)
        for path in study.scanpaths(name)[::3]:
            for n in np.flatnonzero(path.is_target & (path.index > 0)):
                maps = prediction.values, prediction.values_given(path.points[:n])
                rows.append([lookup(each, path.points[[n]], shape)[0] * each.size for each in maps])
    return np.log2(rows).mean(axis=0)


def test_it_predicts_real_viewers_and_better_with_their_history(model, data):
    study = foveate.Study.open(data / "osie-test")
    static, with_history = bits(model, study.subset(study.names[::8]))
    assert static > 2.4
    assert with_history > static + 0.4


def test_it_predicts_adverts_and_pages_that_it_was_not_fitted_on(backbone, data):
    deep = Deep()
    for folder, least_bits in ("adverts-test", 1.75), ("pages", 1.25):
        study, rows = foveate.Study.open(data / folder), []
        for name in study.names[1::8]:
            assert not deep.was_fitted_on(study.stimulus(name))
            values = deep.predict(study.stimulus(name)).values
            points = np.vstack([path.points[path.index > 0] for path in study.scanpaths(name)])
            rows += list(lookup(values, points, study.shape(name)) * values.size)
        assert np.log2(rows).mean() > least_bits


def test_a_page_moved_by_five_pixels_keeps_its_shares(backbone, data):
    study, changes = foveate.Study.open(data / "pages"), []
    for name in study.names[1::16]:
        pixels = study.stimulus(name).pixels
        first, second = (
            Deep().predict(Image(crop.copy()), px_per_deg=19.6).map
            for crop in (pixels[:-5, :-5], pixels[5:, 5:])
        )
        before, after = (resample(each, (10, 10)) for each in (first[5:, 5:], second[:-5, :-5]))
        changes += list(np.abs(after / before - 1)[before > before.mean() / 2])
    assert np.median(changes) < 0.07


def test_fitting_helps_on_other_pictures_and_survives_saving(model, data, tmp_path):
    study = foveate.Study.open(data / "scenes")
    fitted = model.fit(study.subset(study.names[:20]))
    rest = study.subset(study.names[20:40])
    with caching():
        assert (bits(fitted, rest) > bits(model, rest) + 0.03).all()
    fitted.save(tmp_path / "lab.safetensors")
    first, second = (
        m.predict(notice()) for m in (fitted, foveate.model(tmp_path / "lab.safetensors"))
    )
    assert np.array_equal(first.given([(9, 9)]), second.given([(9, 9)]))
    assert np.array_equal(*(p.sample(1, rng=0)[0].duration_ms for p in (first, second)))


def test_onnxruntime_leaves_no_telemetry_behind(tmp_path):
    code = "from foveate.models.deep.network import runtime; runtime().SessionOptions()"
    bare = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", code], env=bare, check=True)
    assert not list(tmp_path.iterdir())
