"""foveate's side of the library's timings. Each prepares a job, untimed, and returns the work."""

import math

import numpy as np

import foveate as fv
from foveate.runtime.threads import in_threads


def maps(name, paths):
    """From files to full-size maps, one after another."""
    model = fv.model(name)
    return lambda: all(model.predict(fv.read(path)).map.size for path in paths)


def batch(name, paths):
    model = fv.model(name)
    return lambda: all(in_threads(lambda path: model.predict(fv.read(path)).map.size, paths))


def given(name, path):
    prediction = fv.model(name).predict(fv.read(path), px_per_deg=24)
    history = np.random.default_rng(0).random((8, 2)) * 600
    return lambda: prediction.given(history)


def sample(name, path):
    prediction = fv.model(name).predict(fv.read(path), px_per_deg=24)
    return lambda: prediction.sample(15, 8, rng=0)


def reading(path):
    return lambda: fv.read(path)


def on_mesh(name, arrays):
    # A new Mesh each time, so that nothing it has worked out is reused.
    mesh, model = dict(np.load(arrays)), fv.model(name)
    return lambda: model.predict(fv.Mesh(mesh["vertices"], mesh["faces"])).map


def scipy_lee(arrays):
    from exact_lee import exact_lee

    mesh = dict(np.load(arrays))
    return lambda: exact_lee(mesh["vertices"], mesh["faces"])


def simplifying(arrays, faces):
    mesh = dict(np.load(arrays))
    return lambda: fv.simplify(fv.Mesh(mesh["vertices"], mesh["faces"]), faces, mesh["weights"])


def rendering(path):
    mesh = fv.read(path)

    def work():
        renderer = fv.Renderer(mesh)
        for turn in range(0, 360, 36):
            renderer.render(fv.Camera.framing(mesh, turn, width=1280, height=1024))

    return work


def occlusion(path):
    mesh = fv.read(path)
    return lambda: fv.ambient_occlusion(mesh)


def recording(path):
    return lambda: fv.read_recording(path)


def detecting(path):
    samples = np.load(path)
    return lambda: fv.detect_fixations(*samples, px_per_deg=32)


class Known:
    """Densities made beforehand, so that only the scoring is timed."""

    def __init__(self, folder, arrays):
        maps, whole = np.load(arrays)["maps"], fv.Study.open(folder)
        self.study = whole.subset(whole.names[: len(maps)])
        self.maps = dict(zip(self.study.names, maps, strict=True))

    def predict(self, stimulus):
        return fv.Prediction(self.maps[stimulus.name], stimulus, is_density=True)


def metrics(folder, arrays):
    from foveate.evaluate.evaluator import ScoringOptions
    from foveate.evaluate.picture_scorer import PictureScorer, StudyReferences, picture_jobs
    from foveate.runtime.jobs import run_jobs

    known = Known(folder, arrays)
    jobs = picture_jobs(known.study)
    references = StudyReferences(known.study, jobs, ScoringOptions())
    images = list(map(known.study.stimulus, known.study.names))

    def measure(n):
        scorer = PictureScorer(references, jobs[n], images[n]).fixations
        return scorer.static(known.predict(images[n]), scorer.full_size)

    return lambda: list(run_jobs("", measure, range(len(images)), None))


def scoring(folder, arrays):
    known = Known(folder, arrays)
    return lambda: fv.score(known.study, [known]).summary


def multimatch(arrays):
    from foveate.metrics.scanpaths import multimatch

    first, *others = ((path[:, :2], path[:, 2]) for path in np.load(arrays)["paths"])
    diagonal_px = math.hypot(800, 600)
    return lambda: [multimatch(*first, *other, diagonal_px) for other in others]


def fitting(name, folder):
    return lambda: fv.model(name).fit(fv.Study.open(folder))
