"""Recorded gaze beside each model's prediction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foveate.core.phrases import count
from foveate.core.sample_spacing import evenly
from foveate.evaluate.row_names import static_name
from foveate.evaluate.scores import Scores
from foveate.metrics.registry import METRICS
from foveate.plot.annotations import draw_paths
from foveate.plot.colours import overlay
from foveate.report.formatting import number
from foveate.report.page import Picture, preview
from foveate.runtime.cache import caching
from foveate.runtime.threads import in_threads
from foveate.study.vertex_gaze_study import VertexGazeStudy

SHOWN = 6
_WIDTH_PX = 520
_PATHS_DRAWN = 3


@dataclass(frozen=True)
class Strip:
    title: str
    pictures: list[Picture]


def spread_of_stimuli(scores: Scores, most: int = SHOWN) -> list[str]:
    """Evenly from the first model's best to its worst."""
    metric, rows = scores.metrics[0], scores.stimuli.filter(model=scores.names[0])
    ranked = rows.sort(metric, descending=not METRICS[metric].is_lower_better, maintain_order=True)
    return ranked["stimulus"].gather(evenly(len(ranked), most)).to_list()


def strips(scores: Scores, names: Sequence[str], *, all_fixations: bool = False) -> list[Strip]:
    with caching():
        return list(in_threads(lambda name: _strip(scores, name, all_fixations), names))


def _strip(scores: Scores, name: str, all_fixations: bool) -> Strip:
    if isinstance(scores.study, VertexGazeStudy):
        from foveate.report.surface_gallery import surface_pictures

        return Strip(name, surface_pictures(scores, scores.study, name))
    image, paths = scores.study.stimulus(name), scores.study.scanpaths(name)
    small, viewer = preview(image.pixels, _WIDTH_PX), scores.study.label.noun
    human = scores.study.heat_map(name, scores.options.sigma_deg)
    drawn = paths if all_fixations else paths[:_PATHS_DRAWN]
    caption = f"{'Fixations' if all_fixations else 'Scanpaths'} of {count(len(drawn), viewer)}"
    pictures = [
        Picture.of(caption, draw_paths(small, image.width, drawn, joined=not all_fixations)),
        Picture.of(f"All {viewer}s' heat map", overlay(small, human)[0]),
    ]
    metric = scores.metrics[0]
    found = dict(scores.stimuli.filter(stimulus=name).select("model", metric).rows())
    for label, model in scores.models.items():
        if label in found and scores.was_scored(prediction := model.predict(image), label, name):
            static = static_name(label) if prediction.next_fixation else label
            heat = overlay(small, prediction.values)[0]
            score = f"{METRICS[metric].title} {number(found[static], metric)}"
            pictures.append(Picture.of(f"{static}: {score}", heat))
            if prediction.next_fixation and not all_fixations:
                length = min(30, round(np.mean([len(path.targets) for path in paths])))
                samples = prediction.sample(_PATHS_DRAWN, length, rng=scores.options.seed)
                sampled = draw_paths(small, image.width, samples, joined=True)
                pictures.append(Picture.of(f"{label}: simulated scanpaths", sampled))
    return Strip(name, pictures)
