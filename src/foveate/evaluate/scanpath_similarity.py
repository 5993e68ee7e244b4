"""How like each viewer's scanpath a model's are, and how like the other viewers'."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from foveate.core.image import Image
from foveate.core.prediction import Prediction
from foveate.core.scanpath import Scanpath
from foveate.core.view import View
from foveate.evaluate.row_names import VIEWERS
from foveate.image.hot_spots import hot_spots
from foveate.metrics.position_agreement import position_agreement

SAMPLED_PATHS = 4
MAX_FIXATIONS = 30
"""Scanpaths are compared on this many fixations at most."""
REGIONS = 7
"""Privitera and Stark compare about this many regions of a model with a viewer's fixations."""
# Each viewer is compared with this many neighbours in the list on either side, or with all.
_NEIGHBOURS = 4


def compare(
    predictions: Mapping[str, Prediction],
    scanpaths: Sequence[Scanpath],
    image: Image,
    metrics: Sequence[str],
    seed: Sequence[int],
) -> list[dict[str, Any]]:
    """A row per model and scanpath: these metrics, that of position only on views of meshes."""
    paths = [_targets_of(path) for path in scanpaths if path.is_target.any()]
    pairs = [
        (a, b)
        for a, b in combinations(range(len(paths)), 2)
        if min(b - a, a - b + len(paths)) <= _NEIGHBOURS and paths[a].subject != paths[b].subject
    ]
    rows: dict[tuple[str, int], dict[str, Any]] = defaultdict(dict)
    if set(metrics) - {"position_agreement"}:
        _add_order(rows, predictions, paths, pairs, image, seed)
    if isinstance(image, View) and "position_agreement" in metrics:
        _add_position(rows, predictions, paths, pairs, image)
    return [
        {"model": model, "stimulus": image.name, "subject": paths[n].subject}
        | {name: measures[name] for name in metrics if name in measures}
        for (model, n), measures in rows.items()
    ]


def _targets_of(path: Scanpath) -> Scanpath:
    kept = np.flatnonzero(path.is_target)[:MAX_FIXATIONS]
    columns: Sequence[np.ndarray] = path.points, path.duration_ms, path.index, path.is_target
    return Scanpath(path.subject, *(column[kept] for column in columns))


def _between_viewers(
    paths: Sequence[Scanpath],
    pairs: Sequence[tuple[int, int]],
    measure: Callable[[Scanpath, Scanpath], Any],
) -> defaultdict[tuple[str, int], list[Any]]:
    """Each pair is measured once, and counts for both of its viewers."""
    found = defaultdict(list)
    for a, b in pairs:
        alike = measure(paths[a], paths[b])
        found[VIEWERS, a].append(alike)
        found[VIEWERS, b].append(alike)
    return found


def _add_order(
    rows: dict[tuple[str, int], dict[str, Any]],
    predictions: Mapping[str, Prediction],
    paths: Sequence[Scanpath],
    pairs: Sequence[tuple[int, int]],
    image: Image,
    seed: Sequence[int],
) -> None:
    from foveate.metrics import scanpaths as measures

    found = _between_viewers(paths, pairs, lambda a, b: measures.compare(a, b, image.shape))
    for model, prediction in predictions.items():
        rng = np.random.default_rng(seed)
        # Samples take the viewers' own lengths, so both comparisons cover as many fixations.
        for length in rng.choice([len(path) for path in paths], SAMPLED_PATHS):
            (sample,) = prediction.sample(1, length, rng=rng)
            for n, path in enumerate(paths):
                found[model, n].append(measures.compare(sample, path, image.shape))
    for key, values in found.items():
        known = np.isfinite(values).sum(axis=0)
        means = np.nansum(values, axis=0) / np.where(known, known, np.nan)
        rows[key].update(zip(measures.MEASURES, means.tolist(), strict=True))


def _add_position(
    rows: dict[tuple[str, int], dict[str, Any]],
    predictions: Mapping[str, Prediction],
    paths: Sequence[Scanpath],
    pairs: Sequence[tuple[int, int]],
    view: View,
) -> None:
    found = _between_viewers(
        paths, pairs, lambda a, b: position_agreement(a.points, b.points, view.viewing)
    )
    for model, prediction in predictions.items():
        regions = np.array([spot[:2] for spot in hot_spots(prediction.values, view, REGIONS)])
        for n, path in enumerate(paths):
            found[model, n].append(position_agreement(regions, path.points, view.viewing))
    for key, values in found.items():
        rows[key]["position_agreement"] = float(np.mean(values))
