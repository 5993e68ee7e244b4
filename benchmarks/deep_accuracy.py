"""The deep model's accuracy and steadiness: python benchmarks/deep_accuracy.py [WEIGHTS]

Every figure is over fixations with index 1 and up, on pictures that the model was not fitted on.
"""

import sys
from itertools import combinations, product

import cv2
import numpy as np
from timing import data_folder, print_table

import foveate
from foveate.core.grid import cells_at, resample
from foveate.core.scanpath import Scanpath
from foveate.gaze.saccades import Saccades
from foveate.metrics.distribution import cc, fixation_density
from foveate.metrics.fixation import auc, log_likelihood, nss
from foveate.metrics.references import CentreBias, OtherViewers, StimulusGaze
from foveate.metrics.scanpaths import scanmatch
from foveate.models.deep import Deep
from foveate.runtime.cache import caching
from foveate.runtime.threads import in_threads

CC_BLUR_DEG = 0.8
"""As in the figures published on SalECI."""
LEAST_SHARE = 0.005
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


def references(study, is_pooled):
    """The scores of the centre bias and of the other viewers."""
    gazes = [
        StimulusGaze(n, study.shape(name), study.viewing(name), saccades, saccades.scanpath)
        for n, name in enumerate(study.names)
        for saccades in [later(study, name)]
    ]
    centre = CentreBias(gazes)
    floor = [measures(centre.density(gaze), gaze.points, gaze.shape) for gaze in gazes]
    yield "centre bias", np.vstack(floor).mean(axis=0).tolist()
    if is_pooled:
        return
    others = OtherViewers(gazes, centre)
    ceiling = [
        measures(density, gaze.points[rows], gaze.shape)
        for gaze in gazes
        for rows, density in others.each_left_out(gaze)
    ]
    yield "the other viewers", np.vstack(ceiling).mean(axis=0).tolist()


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


def correlation(model, study):
    def row(name):
        shape, viewing = study.shape(name), study.viewing(name)
        human = fixation_density(later(study, name).targets, CC_BLUR_DEG, shape, shape, viewing)
        return [cc(model.predict(study.stimulus(name)).map.ravel(), human.ravel(), None)]

    return mean_over(study, row)


def accuracy(models, study):
    """Gaze that is pooled has neither other viewers nor an order."""
    is_pooled = len(study.scanpaths(study.names[0])) == 1
    for label, scores in references(study, is_pooled):
        yield label, *scores, ""
    for model in models:
        yield model.name, *static(model, study), *correlation(model, study)
    if not is_pooled:
        yield "next fixation", *next_fixation(models[0], study), ""


def as_jpeg(pixels):
    encoded = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 60])[1]
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR)[..., ::-1]


def smaller(pixels):
    return cv2.resize(pixels, None, fx=0.97, fy=0.97, interpolation=cv2.INTER_AREA)


WHOLE = np.s_[:, :]
CHANGES = {
    "moved 5 px across and down": (lambda p: p[5:, 5:], np.s_[5:, 5:], np.s_[:-5, :-5]),
    "moved 5 px across": (lambda p: p[:-5, 5:], np.s_[:, 5:], np.s_[:, :-5]),
    "moved 5 px down": (lambda p: p[5:, :-5], np.s_[5:], np.s_[:-5]),
    "3% smaller": (lambda p: smaller(p[:-5, :-5]), WHOLE, WHOLE),
    "saved as a JPEG of quality 60": (lambda p: as_jpeg(p[:-5, :-5]), WHOLE, WHOLE),
    "20 px cut from the right": (lambda p: p[:-5, :-25], np.s_[:, :-20], WHOLE),
}
"""How a page is changed from its top left crop, and the part of each map that the other shows."""


def steadiness(model, study):
    """The relative change in the shares of a 10×10 grid's boxes, which move with the content."""

    def on_page(name):
        def predicted(pixels):
            image = foveate.Image(np.ascontiguousarray(pixels))
            return model.predict(image, px_per_deg=study.viewing(name).px_per_deg).map

        def boxes(density):
            return resample(density, (10, 10)).ravel() * density.size / 100

        pixels = study.stimulus(name).pixels
        first, found = predicted(pixels[:-5, :-5]), []
        for change, in_first, in_second in CHANGES.values():
            before, after = boxes(first[in_first]), boxes(predicted(change(pixels))[in_second])
            found.append(np.abs(after / before - 1)[before >= LEAST_SHARE])
        return found

    found = zip(*in_threads(on_page, study.names), strict=True)
    for label, changes in zip(CHANGES, found, strict=True):
        yield label, *np.percentile(100 * np.concatenate(changes), [50, 90]).tolist()


def main():
    models = [foveate.model(name) for name in sys.argv[1:] or ("deep", "deep-fast")]
    photographs, adverts, pages = (
        foveate.Study.open(data_folder() / name) for name in ("osie-test", "adverts-test", "pages")
    )
    pages = pages.subset(pages.names[1::2])
    with caching():
        for title, study in ("Photographs", photographs), ("Adverts", adverts), ("Pages", pages):
            print_table([title, "bits", "NSS", "AUC", "CC"], accuracy(models, study))
        print_table(["A page", "median %", "90th percentile"], steadiness(models[0], pages))
        finer = steadiness(Deep(patches=1680), pages)
        print_table(["With 1,680 patches", "median %", "90th percentile"], finer)
        typical, exact = (dict(sampled(models[0], photographs, each)) for each in (True, False))
        rows = ((label, typical[label], exact[label]) for label in typical)
        print_table(["Sampled scanpaths", "default", "typical=False"], rows)


if __name__ == "__main__":
    main()
