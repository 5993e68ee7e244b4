"""The deep model's accuracy: python benchmarks/deep_accuracy.py [WEIGHTS_WITHOUT_EYECROWD]

The optional file comes from `training/deep.py --without eyecrowd --out FILE`, and adds the scores
on a lab that the model has never seen. Every figure is over fixations with index 1 and up.
"""

import sys
import time
from itertools import combinations, product

import numpy as np
from timing import data_folder, print_table

import foveate
from foveate.core.grid import cells_at
from foveate.core.scanpath import Scanpath
from foveate.gaze.saccades import Saccades
from foveate.metrics.fixation import auc, log_likelihood, nss
from foveate.metrics.references import CentreBias, OtherViewers, StimulusGaze
from foveate.metrics.scanpaths import scanmatch
from foveate.models.deep import Deep
from foveate.runtime.cache import caching
from foveate.runtime.threads import in_threads

ADAPTING_IMAGES = 50
LENGTH_EDGES_DEG = np.arange(0, 41)
DIRECTION_EDGES = np.radians(np.arange(-180, 181, 10))


def later(study, name):
    saccades = Saccades.of(study.scanpaths(name), study.viewing(name))
    return saccades.where(saccades.index > 0)


def measures(density, points, shape):
    cells = cells_at(np.asarray(points), density.shape, shape)
    return np.column_stack([measure(density, cells) for measure in (log_likelihood, nss, auc)])


def mean_over(study, rows_of):
    return np.vstack(list(in_threads(rows_of, study.names))).mean(axis=0).tolist()


def static(model, study):
    def rows(name):
        density = model.predict(study.stimulus(name)).map
        return measures(density, later(study, name).targets, density.shape)

    return mean_over(study, rows)


def next_fixation(model, study):
    def rows(name):
        prediction = model.predict(study.stimulus(name))
        return np.vstack(
            [
                measures(prediction.given(path.points[:n]), path.points[[n]], study.shape(name))
                for path in study.scanpaths(name)
                for n in np.flatnonzero(path.is_target & (path.index > 0))
            ]
        )

    return mean_over(study, rows)


def references(study):
    """The scores of the centre bias and of the other viewers."""
    gazes = [
        StimulusGaze(n, study.shape(name), study.viewing(name), saccades, saccades.scanpath)
        for n, name in enumerate(study.names)
        for saccades in [later(study, name)]
    ]
    centre = CentreBias(gazes)
    others = OtherViewers(gazes, centre)
    floor = [measures(centre.density(gaze), gaze.points, gaze.shape) for gaze in gazes]
    ceiling = [
        measures(density, gaze.points[rows], gaze.shape)
        for gaze in gazes
        for rows, density in others.each_left_out(gaze)
    ]
    return np.vstack(floor).mean(axis=0).tolist(), np.vstack(ceiling).mean(axis=0).tolist()


def sampled(model, study, typical):
    """Each viewer has a simulated twin that makes as many fixations."""

    def on_stimulus(name):
        real = study.scanpaths(name)
        prediction = model.predict(study.stimulus(name))
        rng = np.random.default_rng(study.names.index(name))
        twins = [prediction.sample(1, len(path), rng=rng, typical=typical)[0] for path in real]
        pairs = list(combinations(range(len(real)), 2))
        mixed = [(a, b) for a, b in product(range(len(real)), repeat=2) if a != b]
        shape, viewing = study.shape(name), study.viewing(name)
        return (
            [scanmatch(real[a].targets, real[b].targets, shape) for a, b in pairs],
            [scanmatch(twins[a].targets, real[b].targets, shape) for a, b in mixed],
            [scanmatch(twins[a].targets, twins[b].targets, shape) for a, b in pairs],
            steps(real, viewing),
            steps(twins, viewing),
        )

    found = zip(*in_threads(on_stimulus, study.names), strict=True)
    among, against, own, real, simulated = map(np.concatenate, found)
    yield "overlap of saccade lengths", overlap(real[:, 0], simulated[:, 0], LENGTH_EDGES_DEG)
    yield "overlap of saccade directions", overlap(real[:, 1], simulated[:, 1], DIRECTION_EDGES)
    yield "overlap of durations", overlap(real[:, 2], simulated[:, 2], np.arange(0, 2001, 50))
    yield "ScanMatch of viewers with each other", float(among.mean())
    yield "samples with viewers, % of that", float(100 * against.mean() / among.mean())
    yield "samples with each other, % of that", float(100 * own.mean() / among.mean())


def steps(paths: list[Scanpath], viewing):
    """Each saccade's length and direction, and the duration of the fixation that follows."""
    saccades = Saccades.of(paths, viewing)
    dx, dy = (saccades.targets - saccades.origins).T
    duration_ms = np.concatenate([path.duration_ms[path.is_target] for path in paths])
    rows = np.column_stack([saccades.length_deg, np.arctan2(dy, dx), duration_ms])
    return rows[saccades.index > 0]


def overlap(a, b, edges):
    return float(np.minimum(*(np.histogram(x, edges)[0] / len(x) for x in (a, b))).sum())


def on_test(study):
    centre, viewers = references(study)
    yield "centre bias", *centre
    yield "the other viewers", *viewers
    for model in Deep(), Deep.fast():
        yield f"{model.name}, static", *static(model, study)
    yield "deep, next fixation", *next_fixation(Deep(), study)


def on_new_lab(model, study):
    order = np.random.default_rng(0).permutation(study.names).tolist()
    adapting, rest = study.subset(order[:ADAPTING_IMAGES]), study.subset(order[ADAPTING_IMAGES:])
    (floor, *_), (ceiling, *_) = references(rest)

    def row(label, bits):
        return label, bits, 100 * (bits - floor) / (ceiling - floor)

    yield row("centre bias", floor)
    yield row("the other viewers", ceiling)
    yield row("as it is", static(model, rest)[0])
    start = time.perf_counter()
    fitted = model.fit(adapting)
    took_s = time.perf_counter() - start
    yield row(f"after fit on {ADAPTING_IMAGES} others ({took_s:.0f} s)", static(fitted, rest)[0])


def main():
    test = foveate.Study.open(data_folder() / "osie-test")
    with caching():
        print_table(["osie-test", "bits", "NSS", "AUC"], on_test(test))
        typical, exact = (dict(sampled(Deep(), test, choice)) for choice in (True, False))
        rows = ((label, typical[label], exact[label]) for label in typical)
        print_table(["Sampled scanpaths", "default", "typical=False"], rows)
        for weights in sys.argv[1:]:
            crowds = foveate.Study.open(data_folder() / "eyecrowd")
            header = ["eyecrowd, never trained on", "bits", "% of the viewers' gain"]
            print_table(header, on_new_lab(foveate.model(weights), crowds))


if __name__ == "__main__":
    main()
