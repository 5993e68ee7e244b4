"""Each stimulus's recorded gaze and predictions as full-size pictures, for figures."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import FoveateError, UsageError
from foveate.core.image import Image
from foveate.evaluate.scores import Scores
from foveate.io.image import picture_suffix, write_picture
from foveate.plot.annotations import colour_bar, draw_paths
from foveate.plot.colours import overlay
from foveate.report.formatting import gaze_word
from foveate.runtime.cache import caching
from foveate.runtime.progress import tracked
from foveate.runtime.threads import in_threads

FOLDER = "heat-maps"


def write_heat_maps(scores: Scores, out: Path) -> None:
    if scores.fixations.is_empty():
        raise UsageError("Heat maps are for pictures, and these meshes have gaze per vertex.")
    study = scores.study
    scored = scores.maps.group_by("stimulus", maintain_order=True).agg("model").rows()

    def maps(image: Image, name: str, models: list[str]) -> Iterator[tuple[str, Floats]]:
        yield gaze_word(study), study.heat_map(name, scores.options.sigma_deg)
        for label in (label for label in scores.models if label in models):
            if not scores.was_scored(
                prediction := scores.models[label].predict(image), label, name
            ):
                raise FoveateError(
                    f"{label} now gives another map of {name} than was scored. Score it again, and "
                    "seed it if it is random."
                )
            yield f"model-{label}", prediction.values

    def write(row: tuple[str, list[str]]) -> None:
        image = study.stimulus(row[0])
        stem, suffix = out / FOLDER / row[0], picture_suffix(image.shape)
        paths = study.scanpaths(row[0])
        numbered = len(paths[0]) if len(paths) == 1 else 1
        drawn = draw_paths(image.pixels, image.width, paths, joined=True, numbered=numbered)
        write_picture(Path(f"{stem}.{gaze_word(study)}-paths.{suffix}"), drawn)
        for kind, values in maps(image, *row):
            heat, scale = overlay(image.pixels, values)
            figure = np.vstack([heat, colour_bar(scale, image.width)])
            write_picture(Path(f"{stem}.{kind}.{picture_suffix(figure.shape[:2])}"), figure)

    with caching():
        list(tracked(in_threads(write, scored), "Drawing", len(scored)))
