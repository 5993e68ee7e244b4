"""The experiment of Kubota et al. (2012), section 3: train on half, test on the other half."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from foveate.core.arrays import Bools, Floats
from foveate.core.errors import FoveateError
from foveate.core.grid import cell_centres, cells_at
from foveate.core.image import Image
from foveate.gaze.saccades import Saccades
from foveate.image.scrolling import by_screen
from foveate.metrics.fixation import nss
from foveate.models.feature_maps import KUBOTA_FEATURES, kubota_features
from foveate.models.gbvs import Gbvs, GbvsFace
from foveate.models.kubota.fitting import FitPlan, RingWeights, fit_weights, study_saccades
from foveate.runtime.cache import caching
from foveate.runtime.jobs import run_jobs
from foveate.study.study import Study

Split = Literal["image", "scanpath"]
COMPARED_MODELS = ("proposed", "undivided", "distance only", "GBVS+face", "GBVS")
PUBLISHED_MAX_K = 5
# A map's mean and spread are taken from every third cell each way, which moves NSS by about 1%.
_STRIDE = 3


@dataclass(frozen=True)
class RingExperiment:
    split: Split
    nss: pl.DataFrame
    """`k`, `half`, `model` and `nss` on the half that was held out: the paper's Figure 3."""
    weights: pl.DataFrame
    """The weights of each half at K = 1: the paper's Figure 4."""


def run(
    study: Study, plan: FitPlan, *, split: Split = "image", halves: int = 10, rng: int = 0
) -> RingExperiment:
    """Fit and test on the first K saccades, for K up to the plan's, or to 5."""
    saccades = study_saccades(study)
    longest = 1 + max(int(found.index.max()) for found in saccades.values())
    ks = range(1, 1 + min(longest, plan.first_saccades or PUBLISHED_MAX_K))
    generator = np.random.default_rng(rng)
    training = [_half(study, split, generator) for _ in range(halves)]
    trials = [(k, half) for k in ks for half in range(halves)]
    plans = [replace(plan, first_saccades=k, scanpaths=training[half]) for k, half in trials]
    fits = fit_weights(study, plans, rng)
    testing = [{name: ~used for name, used in half.items()} for half in training]
    tests = [replace(plan, first_saccades=k, scanpaths=testing[half]) for k, half in trials]

    def test(name: str) -> Floats:
        return _nss_sums(study.stimulus(name), name, saccades[name], tests, fits)

    totals = np.zeros((len(trials), len(COMPARED_MODELS) + 1))
    with caching():
        for found in run_jobs("Testing", test, study.names, Floats):
            totals += found
    rows = [
        (k, half + 1, model, total / count)
        for (k, half), (*sums, count) in zip(trials, totals.tolist(), strict=True)
        for model, total in zip(COMPARED_MODELS, sums, strict=True)
        if count
    ]
    weights = [weight_table(fits[half]).with_columns(half=half + 1) for half in range(halves)]
    scores = pl.DataFrame(rows, ["k", "half", "model", "nss"], orient="row")
    return RingExperiment(split, scores, pl.concat(weights))


def weight_table(weights: RingWeights) -> pl.DataFrame:
    """A row per region and feature. The undivided weights have no ring."""
    regions = weights.regions
    edges = 0, *regions.radii_deg, None
    places = [
        (ring + 1, edges[ring], edges[ring + 1], 360 * sector / regions.sectors)
        for ring in range(regions.rings)
        for sector in range(regions.sectors)
    ]
    rows = [
        (*place, feature, float(weight))
        for place, row in zip(
            [*places, (None,) * 4], [*weights.divided, weights.undivided], strict=True
        )
        for feature, weight in zip(KUBOTA_FEATURES, row, strict=True)
    ]
    angles = dict.fromkeys(["inner_deg", "outer_deg", "direction_deg"], pl.Float64)
    schema = {"ring": pl.Int64, **angles, "feature": pl.String, "weight": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")


def _half(study: Study, split: Split, rng: np.random.Generator) -> Mapping[str, Bools]:
    """For each stimulus, which scanpaths are for training."""
    counts = [len(study.scanpaths(name)) for name in study.names]
    units = len(counts) if split == "image" else sum(counts)
    if units < 2:
        raise FoveateError(f"Halving by {split} needs at least two.")
    chosen = rng.permutation(units) < units / 2
    chosen = chosen.repeat(counts) if split == "image" else chosen
    return dict(zip(study.names, np.split(chosen, np.cumsum(counts)[:-1]), strict=True))


def _nss_sums(
    image: Image,
    name: str,
    saccades: Saccades,
    tests: Sequence[FitPlan],
    fits: Sequence[RingWeights],
) -> Floats:
    """For each test, the summed NSS of CONTENDERS on this stimulus, then the saccade count."""
    features = by_screen(image, kubota_features)
    cells = cells_at(saccades.targets, features.shape[1:], image.shape)
    x, y = cell_centres(features.shape[1:], image.shape)
    step = slice(_STRIDE // 2, None, _STRIDE) if min(features.shape[1:]) >= 30 else slice(None)
    x, y, sampled = x[:, step], y[step], features[:, step, step].reshape(len(features), -1)
    at_target = features.reshape(len(features), -1)[:, cells]
    baselines = np.array(
        [nss(model.predict(image).values, cells) for model in (GbvsFace(), Gbvs())]
    )

    sums = np.zeros((len(tests), len(COMPARED_MODELS) + 1))
    for row, test, fit in zip(sums, tests, fits, strict=True):
        chosen = np.flatnonzero(test.choose(name, saccades))
        if not len(chosen):
            continue
        origins, targets = saccades.origins[chosen].T, saccades.targets[chosen].T
        around = fit.regions.locate(image.viewing, origins[..., None, None], x, y)
        around = around.reshape(len(chosen), -1).astype(np.intp)
        landed = fit.regions.locate(image.viewing, origins, *targets)
        size, seen = sampled.shape[1], at_target[:, chosen]
        divided = (fit.divided.astype(np.float32) @ sampled).take(around * size + np.arange(size))
        row[:] = (
            _z_sum((fit.divided[landed] * seen.T).sum(axis=1), divided),
            _z_sum(fit.undivided @ seen, (fit.undivided @ sampled)[None]),
            _z_sum(fit.distance_only[landed], fit.distance_only.astype(np.float32).take(around)),
            *baselines[:, chosen].sum(axis=1),
            len(chosen),
        )
    return sums


def _z_sum(values: Floats, maps: Floats) -> float:
    """The sum of each value's z-score within its map, a row of `maps`."""
    mean = maps.mean(axis=1)
    variance = np.vecdot(maps, maps) / maps.shape[1] - mean**2
    is_flat = variance <= 1e-5 * mean**2
    return float(((values - mean) / np.sqrt(np.where(is_flat, np.inf, variance))).sum())
