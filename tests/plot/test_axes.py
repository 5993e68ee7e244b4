"""Figures are read back from their rendered pixels, at the place that the data names."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import foveate as fv

GREY = fv.Image(np.full((300, 400), 120, np.uint8))
INFERNO_TOP = np.array([252, 255, 164])


@pytest.fixture
def ax():
    return Figure().add_subplot()


def colour_at(ax, x, y):
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    across, up = ax.transData.transform((x, y))
    return np.asarray(canvas.buffer_rgba())[-1 - int(up), int(across), :3]


def study_of(viewers="people"):
    gaze = {"stimulus": "a", "subject": 1, "x": [300, 300, 300, 60, 450], "y": [50, 51, 52, 200, 9]}
    box = {"stimulus": "a", "area": "$\\no$", "left": 20, "top": 100, "width": 600, "height": 50}
    return fv.Study.from_frames(
        pl.DataFrame(gaze), {"a": GREY}, px_per_deg=20, viewers=viewers, areas=pl.DataFrame(box)
    )


@pytest.mark.parametrize("scale", [1, 15])
def test_a_coarse_map_lands_on_the_pictures_pixels(ax, scale):
    values = np.zeros((15, 20))
    values[1:4, 14:17] = 1
    image = fv.Image(np.zeros((300 * scale, 400 * scale), np.uint8))
    assert fv.plot.overlay(fv.Prediction(values, image), ax) is ax
    assert colour_at(ax, 310 * scale, 50 * scale) == pytest.approx(0.62 * INFERNO_TOP, abs=3)
    assert colour_at(ax, 310 * scale, 250 * scale).max() < 5
    assert ax.child_axes[0].get_yticklabels()[-1].get_text() == f"{300 / 9:.0f}×"


def test_layers_share_one_picture_and_its_limits(ax):
    study = study_of()
    fv.plot.heat_map(study, "a", fv.plot.heat_map(study, "a", ax))
    assert colour_at(ax, 300, 51) == pytest.approx(0.62 * INFERNO_TOP + 0.38 * 120, abs=8)
    fv.plot.areas(study, "a", fv.plot.scanpaths(study, "a", ax, numbered=True))
    assert colour_at(ax, 60, 200).tolist() == [230, 159, 0]
    path, outline = (line.get_xydata().tolist() for line in ax.lines)
    assert path == [[300, 50], [300, 51], [300, 52], [60, 200]]
    assert outline == [[20, 100], [620, 100], [620, 150], [20, 150], [20, 100]]
    assert (ax.axis(), len(ax.images), len(ax.child_axes)) == ((0, 400, 300, 0), 2, 1)
    assert [text.get_text() for text in ax.texts] == [*"1234", "$\\no$"]


@pytest.mark.parametrize("viewers", ["simulated", "mouse"])
@pytest.mark.parametrize(
    "draw",
    [
        lambda study, ax: fv.plot.heat_map(study, "a", ax),
        lambda study, ax: fv.plot.scanpaths(study, "a", fv.plot.heat_map(study, "a", ax)),
        lambda study, ax: fv.plot.scanpaths(study.scanpaths("a"), GREY, ax),
    ],
)
def test_gaze_that_is_not_peoples_is_labelled_once(ax, viewers, draw):
    draw(study_of(viewers), ax)
    assert [text.get_text().lower() for text in ax.texts] == [f"{viewers} viewers"]


def test_sampled_scanpaths_are_labelled(ax):
    fv.plot.scanpaths(fv.Prediction(np.ones((3, 4)), GREY).sample(2, rng=0), GREY, ax)
    assert [text.get_text() for text in ax.texts] == ["Simulated viewers"]


def test_a_mesh_is_drawn_in_its_cameras_pixels(ax):
    mesh = fv.Mesh([(-1, -1, 0), (1, -1, 0), (-1, 1, 0)], [(0, 1, 2)], [(255, 0, 0)] * 3)
    camera = fv.Camera((0, 0, 5), (0, 0, 0), (0, 1, 0), 2, 200, 100)
    red, green, _ = colour_at(fv.plot.mesh(mesh, ax, camera=camera), 70, 70)
    assert red > 150 and green < 20
    assert colour_at(ax, 130, 30).tolist() == [44, 44, 44]
    fv.plot.mesh(fv.Prediction([0, 1, 0], mesh), ax, camera=camera)
    assert colour_at(ax, 135, 95)[1] > 150 > colour_at(ax, 55, 95)[1]


def test_wrong_arguments_are_explained(ax):
    with pytest.raises(fv.FoveateError, match=r"no stimulus 'aa'\. Did you mean a"):
        fv.plot.heat_map(study_of(), "aa", ax)
    with pytest.raises(fv.FoveateError, match="scanpaths and their Image"):
        fv.plot.scanpaths(study_of(), GREY, ax)
    with pytest.raises(fv.FoveateError, match="overlay"):
        fv.plot.mesh(fv.Prediction(np.ones((3, 4))), ax)


def test_importing_it_loads_no_heavy_library():
    heavy = {"matplotlib", "polars", "numba", "scipy"}
    code = f"import sys, foveate.plot.surface; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
