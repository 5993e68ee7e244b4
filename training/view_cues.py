"""Remake the weights of the four view cues: FOVEATE_DATA=... python training/view_cues.py

They maximise `deep`'s mean correlation with the gaze on the meshes of SAL3D (Fandos 2022; Martin et
al.). Each mesh is also scored, as `foveate score` does it, with weights fitted on the others.
"""

import os
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.spatial import cKDTree

import foveate as fv
from foveate.core.training_set import TrainingSet, fingerprint
from foveate.core.view_sets import cameras_for
from foveate.io.vertex_gaze import SMOOTHING, read_vertex_gaze
from foveate.metrics.on_surface import agreement
from foveate.models.model_file import ModelFile
from foveate.models.through_views import CUES, WEIGHTS, predict_views, weighted_sum
from foveate.surface.normalised_shape import subject_points
from foveate.surface.render import Renderer

PLACES = 2000
EVERY_NTH_PIXEL = 5
UNITS = np.array([2, 1, 4, 0.4])
"""The weights' rough sizes, in which the search is well conditioned."""
TRUST = np.array([1, 1, 1, 0.5])
"""SAL3D's meshes all face the front, and many users' files do not."""


class Example:
    """A mesh's views as a sample of their pixels, which is quick to score for any weights."""

    def __init__(self, path, model):
        self.name, self.mesh = path.stem, fv.read(path)
        self.gaze = read_vertex_gaze(path.with_suffix(".gaze.npy"), self.mesh)
        renderer = Renderer.shared(self.mesh)
        views = []
        self.predictions = []
        for camera in cameras_for(self.mesh, "turntable"):
            self.predictions += predict_views(model.predict, self.mesh, [camera])
            views.append(renderer.render(camera, "diffuse"))
        rows = []
        for n, (view, seen) in enumerate(zip(views, self.predictions, strict=True)):
            at = tuple(axis[::EVERY_NTH_PIXEL] for axis in np.nonzero(view.foreground))
            vertices = self.mesh.faces[view.faces[at], view.barycentric[at].argmax(axis=1)]
            shares = seen.shares[at] * view.coverage[at]
            rows.append((np.full(len(shares), n), vertices, shares, seen.pixel_cues[:, *at].T))
        self.view, self.vertex, self.shares, self.cues = map(
            np.concatenate, zip(*rows, strict=True)
        )
        self.view_cues = np.array([seen.view_cues for seen in self.predictions])

        measured = ~np.isnan(self.gaze)
        areas, points = self.mesh.vertex_areas * measured, subject_points(self.mesh)
        places = np.cumsum(areas).searchsorted((np.arange(PLACES) + 0.5) / PLACES * areas.sum())
        near = cKDTree(points[places]).sparse_distance_matrix(
            cKDTree(points), 2 * SMOOTHING, output_type="ndarray"
        )
        bell = np.exp(-0.5 * (near["v"] / SMOOTHING) ** 2) * measured[near["j"]]
        bell /= np.bincount(near["i"], bell * areas[near["j"]])[near["i"]]
        self.blur = csr_array((bell, (near["i"], near["j"])), (PLACES, len(points)))
        self.target = self.gaze[places] - self.gaze[places].mean()
        self.target /= np.linalg.norm(self.target)

    def rough_score(self, weights):
        """The correlation, and its gradient."""
        shares = self.shares * np.exp(self.cues @ weights[:2])
        shares /= np.bincount(self.view, shares)[self.view]
        amounts = shares * np.exp(self.view_cues @ weights[2:])[self.view]
        found = self.blur @ np.bincount(self.vertex, amounts, len(self.gaze))
        found -= found.mean()
        length = np.linalg.norm(found)
        r = found @ self.target / length
        by_pixel = (
            (self.blur.T @ (self.target - r * found / length))[self.vertex] * amounts / length
        )
        by_view = np.bincount(self.view, by_pixel)
        within = (by_pixel - by_view[self.view] * shares) @ self.cues
        return np.array([r, *within, *(by_view @ self.view_cues)])

    def score(self, weights):
        prediction = weighted_sum(self.mesh, self.predictions, weights.astype(np.float32))
        return agreement(self.mesh, self.gaze, prediction.map, SMOOTHING)[0]


def fit(examples):
    def loss(scaled):
        mean = np.mean([example.rough_score(scaled * UNITS) for example in examples], axis=0)
        return -10 * mean[0], -10 * mean[1:] * UNITS

    found = minimize(loss, np.zeros(len(CUES)), jac=True, method="L-BFGS-B", tol=1e-5)
    return found.x * UNITS * TRUST


if __name__ == "__main__":
    deep = fv.model("deep")
    paths = sorted((Path(os.environ["FOVEATE_DATA"]) / "sal3d").glob("*.ply"))
    examples = [Example(path, deep) for path in paths]
    weights = fit(examples)
    history = (TrainingSet("SAL3D", "people", [fingerprint(one.mesh) for one in examples]),)
    ModelFile("tour", {"cues": CUES}, {"cues": weights.astype(np.float32)}, history).save(WEIGHTS)
    print(dict(zip(CUES, weights.round(2).tolist(), strict=True)))
    print("mesh, no cues, with weights from the other meshes, the same if it faced backwards")
    scores = []
    for one in examples:
        held_out = fit([other for other in examples if other is not one])
        scores.append(
            (one.score(0 * weights), one.score(held_out), one.score(held_out * (1, 1, 1, -1)))
        )
        print(f"{one.name:12}", *(f"{r:.3f}" for r in scores[-1]), flush=True)
    print(f"{'mean':12}", *(f"{r:.3f}" for r in np.mean(scores, axis=0)))
