"""Recorded gaze beside each model's prediction."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import polars as pl

from foveate.core.arrays import Pixels
from foveate.core.cache import caching
from foveate.core.grid import degree_grid
from foveate.core.scanpath import Scanpath
from foveate.core.threads import in_threads
from foveate.metrics.distribution import fixation_density
from foveate.models.own import predict_picture
from foveate.report.heat import overlay
from foveate.report.marks import VIEWER_COLOURS, Canvas
from foveate.report.page import Picture, preview
from foveate.report.wording import count, number, viewer_word
from foveate.study.scoring.names import static_name
from foveate.study.scoring.scores import Scores

SHOWN = 6
_WIDTH_PX = 520
_PATHS_DRAWN = 3


@dataclass(frozen=True)
class Strip:
    title: str
    pictures: list[Picture]


def spread_of_stimuli(scores: Scores) -> list[str]:
    """A few stimuli, evenly from the first model's best to its worst."""
    ranked = scores.stimuli.filter(model=scores.names[0]).sort("nss", descending=True)["stimulus"]
    places = np.linspace(0, len(ranked) - 1, min(SHOWN, len(ranked))).round().astype(int)
    return ranked.gather(places).to_list()


def strips(scores: Scores, names: Sequence[str], *, all_fixations: bool = False) -> list[Strip]:
    with caching():
        return list(in_threads(lambda name: _strip(scores, name, all_fixations), names))


def _strip(scores: Scores, name: str, all_fixations: bool) -> Strip:
    image, paths = scores.study.stimulus(name), scores.study.scanpaths(name)
    small, viewer = preview(image.pixels, _WIDTH_PX), viewer_word(scores.study)
    grid = degree_grid(image.shape, image.viewing.px_per_deg)
    points = np.vstack([path.targets for path in paths])
    human = fixation_density(points, scores.options.sigma_deg, grid, image.shape, image.viewing)
    drawn = paths if all_fixations else paths[:_PATHS_DRAWN]
    caption = f"{'Fixations' if all_fixations else 'Scanpaths'} of {count(len(drawn), viewer)}"
    pictures = [
        Picture.of(caption, _draw(small, image.width, drawn, joined=not all_fixations)),
        Picture.of(f"All {viewer}s' heat map", overlay(small, human)[0]),
    ]
    nss = dict(scores.stimuli.filter(pl.col("stimulus") == name).select("model", "nss").rows())
    for label, model in scores.models.items():
        if label in nss:
            prediction = predict_picture(model, image)
            static = static_name(label) if prediction.next_fixation else label
            heat = overlay(small, prediction.values)[0]
            pictures.append(Picture.of(f"{static}: NSS {number(nss[static])}", heat))
            if prediction.next_fixation and not all_fixations:
                length = min(30, round(len(points) / len(paths)))
                samples = prediction.sample(_PATHS_DRAWN, length, rng=scores.options.seed)
                sampled = _draw(small, image.width, samples, joined=True)
                pictures.append(Picture.of(f"{label}: simulated scanpaths", sampled))
    return Strip(name, pictures)


def _draw(pixels: Pixels, width: int, paths: Sequence[Scanpath], *, joined: bool) -> Pixels:
    canvas = Canvas(pixels, width)
    for path, colour in zip(paths, cycle(VIEWER_COLOURS)):
        if joined and len(path.targets):
            canvas.line(path.targets, colour)
        canvas.dots(path.targets, colour)
    return canvas.pixels
