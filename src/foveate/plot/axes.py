"""The functions of `foveate.plot`, which draw on a matplotlib Axes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from foveate.core.errors import UsageError
from foveate.core.grid import resample, within
from foveate.core.image import Image
from foveate.core.viewer_kinds import LABELS, ViewerKind
from foveate.plot import colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text

    from foveate.core.arrays import Floats, Pixels
    from foveate.core.grid import Shape
    from foveate.core.mesh import Mesh
    from foveate.core.prediction import Prediction
    from foveate.core.scanpath import Scanpath
    from foveate.core.view import Camera
    from foveate.study.study import Study

_LONGEST_SIDE_PX = 4096
_MESH_PX = 768
_COLOUR_BAR = "foveate colour bar"
_VIEWERS = "foveate viewers"


def overlay(prediction: Prediction, ax: Axes | None = None) -> Axes:
    """Draw a prediction in colour over its picture, with a bar in multiples of chance.

    Parameters
    ----------
    prediction
        On a picture. One on a mesh is passed to `mesh`.
    ax
        Where to draw; a new figure by default.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> ax = fv.plot.overlay(fv.model("gbvs").predict(fv.read(SAMPLES / "cat.jpg")))
    >>> ax.figure.savefig("cat.png")
    """
    if isinstance(prediction, np.ndarray):
        raise UsageError("An array lacks its picture. Give foveate.Prediction(array, image).")
    if not isinstance(prediction.stimulus, Image):
        return mesh(prediction, ax)
    return _label(_heat(prediction.stimulus, prediction.values, ax), prediction.viewers)


def heat_map(
    study: Study, stimulus: str, ax: Axes | None = None, *, sigma_deg: float = 1.0
) -> Axes:
    """Draw all viewers' blurred fixations in colour over the picture.

    Parameters
    ----------
    study, stimulus
        A study, and one of its `names`. `Study.subset` chooses the viewers.
    ax
        Where to draw; a new figure by default.
    sigma_deg
        The blur's standard deviation, in degrees.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import polars as pl
    >>> gaze = pl.DataFrame({"stimulus": "a", "subject": [1, 2], "x": [90, 120], "y": 60})
    >>> study = fv.Study.from_frames(gaze, {"a": np.ones((150, 200))}, px_per_deg=10)
    >>> ax = fv.plot.heat_map(study, "a")
    """
    ax = _heat(study.stimulus(stimulus), study.heat_map(stimulus, sigma_deg), ax)
    return _label(ax, study.settings.viewers)


def scanpaths(
    gaze: Study | Sequence[Scanpath],
    stimulus: str | Image,
    ax: Axes | None = None,
    *,
    numbered: bool = False,
) -> Axes:
    """Draw each viewing's scored fixations, joined in order, in a colour for each viewer.

    Parameters
    ----------
    gaze, stimulus
        A study and one of its `names`; or scanpaths, as from `Prediction.sample`, and their
        `Image`. The picture is drawn only if `ax` has none yet.
    ax
        Where to draw; a new figure by default. `ax.legend()` names the viewers.
    numbered
        Whether to write each fixation's place in its path, from 1.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> image = fv.read(SAMPLES / "cat.jpg")
    >>> prediction = fv.model("gbvs").predict(image)
    >>> ax = fv.plot.scanpaths(prediction.sample(3, rng=0), image, fv.plot.overlay(prediction))
    """
    from foveate.plot.annotations import VIEWER_COLOURS

    if hasattr(gaze, "scanpaths") and not isinstance(gaze, Sequence) and isinstance(stimulus, str):
        return scanpaths(gaze.scanpaths(stimulus), gaze.stimulus(stimulus), ax, numbered=numbered)
    if not (isinstance(gaze, Sequence) and isinstance(stimulus, Image)):
        raise UsageError("Give a study and a stimulus's name, or scanpaths and their Image.")
    if any(path.points.shape[1] != 2 for path in gaze):
        raise UsageError("These scanpaths lie on a mesh. Draw camera.to_pixels(path.points).")
    ax = _backdrop(stimulus, ax)
    palette = cycle(np.divide(VIEWER_COLOURS, 255))
    colour_of = dict(zip(dict.fromkeys(path.subject for path in gaze), palette, strict=False))
    for path in gaze:
        _line(ax, path.targets, color=colour_of[path.subject], marker="o", label=path.subject)
        for place, point in enumerate(path.targets if numbered else (), 1):
            _tag(ax, str(place), point)
        _label(ax, path.viewers)
    return ax


def areas(study: Study, stimulus: str, ax: Axes | None = None) -> Axes:
    """Outline and name a stimulus's areas of interest.

    Parameters
    ----------
    study, stimulus
        A study, and one of its `names`. The picture is drawn only if `ax` has none yet.
    ax
        Where to draw; a new figure by default.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import polars as pl
    >>> gaze = pl.DataFrame({"stimulus": "a", "subject": [1, 2], "x": [90, 120], "y": 60})
    >>> logo = pl.DataFrame({"stimulus": "a", "area": "logo", "corners": "80 40; 150 40; 99 90"})
    >>> study = fv.Study.from_frames(gaze, {"a": np.ones((150, 200))}, areas=logo)
    >>> ax = fv.plot.areas(study, "a", fv.plot.scanpaths(study, "a"))
    """
    from foveate.study.areas import areas_on

    ax = _backdrop(study.stimulus(stimulus), ax)
    for name, area in areas_on(study.areas, stimulus).items():
        corners = area.outline()
        _line(ax, np.vstack([corners, corners[:1]]), color="white")
        _tag(ax, name, corners[0].clip(0, study.shape(stimulus)[::-1]))
    return ax


def mesh(
    source: Mesh | Prediction, ax: Axes | None = None, *, camera: Camera | None = None
) -> Axes:
    """Draw a mesh, or attention on one, in the camera's pixels.

    Parameters
    ----------
    source
        A mesh, which has its own colours; or a prediction or lifted gaze on a mesh.
    ax
        Where to draw; a new figure by default.
    camera
        By default the first that the prediction was made through, or else one in front.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> statue = fv.read(SAMPLES / "statue.ply")
    >>> prediction = fv.model("curvature").predict(statue)
    >>> ax = fv.plot.mesh(prediction, camera=fv.Camera.framing(statue, azimuth_deg=30))
    """
    from foveate.plot.surface import draw_mesh

    pixels, scale = draw_mesh(source, camera, _MESH_PX, "occlusion")
    ax = _show(pixels, (pixels.shape[0], pixels.shape[1]), ax, scale)
    return _label(ax, getattr(source, "viewers", "people"))


def _reduced(image: Image) -> Pixels:
    return resample(image.pixels, within(image.shape, _LONGEST_SIDE_PX))


def _heat(image: Image, values: Floats, ax: Axes | None) -> Axes:
    pixels, scale = colours.overlay(_reduced(image), values)
    return _show(pixels, image.shape, ax, scale)


def _backdrop(image: Image, ax: Axes | None) -> Axes:
    return ax if ax and ax.images else _show(_reduced(image), image.shape, ax)


def _show(
    pixels: Pixels, shape: Shape, ax: Axes | None, scale: colours.ColourScale | None = None
) -> Axes:
    """The pixels, stretched over a stimulus of this shape."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.imshow(pixels, extent=(0, shape[1], shape[0], 0))
    # Fixing the limits keeps later layers from moving them.
    ax.set(xlim=(0, shape[1]), ylim=(shape[0], 0), xticks=[], yticks=[])
    for hidden in [child for child in ax.child_axes if child.get_label() == _COLOUR_BAR]:
        hidden.remove()
    if scale:
        bar = ax.inset_axes((1.03, 0, 0.03, 1), label=_COLOUR_BAR)
        bar.imshow(colours.COLOURS[::-1, None], extent=(0, 1, 0, 100), aspect="auto")
        bar.set_yticks(*zip(*scale.ticks, strict=True))
        bar.set(xticks=[], ylabel="Multiples of chance")
        bar.yaxis.tick_right()
        bar.yaxis.set_label_position("right")
    return ax


def _line(ax: Axes, points: Floats, **style: object) -> None:
    """With a dark edge, so that it shows on any picture."""
    from matplotlib.patheffects import withStroke

    (line,) = ax.plot(points[:, 0], points[:, 1], linewidth=1.2, markersize=4)
    line.set(path_effects=[withStroke(linewidth=2.4, foreground="black")], **style)


def _tag(ax: Axes, text: str, point: Floats | tuple[float, float], frame: str = "data") -> Text:
    box = {"facecolor": "black", "alpha": 0.7, "edgecolor": "none", "pad": 1.5}
    tag = ax.annotate(text, (point[0], point[1]), (4, -4), frame, "offset points", bbox=box)
    # Names are the user's text, whatever dollar signs they hold.
    tag.set(color="white", size="small", va="top", parse_math=False)
    return tag


def _label(ax: Axes, viewers: ViewerKind) -> Axes:
    """Say, in the bottom left corner, that gaze is not people's."""
    said = [text for text in ax.texts if text.get_gid() == _VIEWERS]
    words = f"{LABELS[viewers].noun}s".capitalize()
    if viewers != "people" and words not in [text.get_text() for text in said]:
        tag = _tag(ax, words, (0, 0), "axes fraction")
        tag.set(position=(4, 4 + 14 * len(said)), va="bottom", gid=_VIEWERS, zorder=10)
    return ax
