"""Predict where people look on images and 3D meshes, and check it against eye tracking."""

from importlib import import_module
from typing import TYPE_CHECKING

from foveate.core.version import __version__ as __version__

if TYPE_CHECKING:
    from foveate import plot as plot
    from foveate.core.display import Display as Display
    from foveate.core.display import ViewingGeometry as ViewingGeometry
    from foveate.core.errors import FoveateError as FoveateError
    from foveate.core.image import Image as Image
    from foveate.core.mesh import Mesh as Mesh
    from foveate.core.prediction import Model as Model
    from foveate.core.prediction import Prediction as Prediction
    from foveate.core.recording import Recording as Recording
    from foveate.core.scanpath import Scanpath as Scanpath
    from foveate.core.view import Camera as Camera
    from foveate.core.view import View as View
    from foveate.evaluate.lifted_gaze import LiftedGaze as LiftedGaze
    from foveate.evaluate.lifted_gaze import lift_fixations as lift_fixations
    from foveate.evaluate.model_sources import model as model
    from foveate.evaluate.same_spots import same_spots as same_spots
    from foveate.evaluate.scores import Scores as Scores
    from foveate.gaze.fixations import detect_fixations as detect_fixations
    from foveate.io.mesh_writer import write_mesh as write_mesh
    from foveate.io.recording import GazeColumns as GazeColumns
    from foveate.io.recording import read_recording as read_recording
    from foveate.io.stimulus import read as read
    from foveate.models.base import SaliencyModel as SaliencyModel
    from foveate.study.study import Study as Study
    from foveate.surface.occlusion import ambient_occlusion as ambient_occlusion
    from foveate.surface.render import Renderer as Renderer
    from foveate.surface.render import render as render
    from foveate.surface.simplify import simplify as simplify
    from foveate.surface.viewpoint import best_viewpoint as best_viewpoint
    from foveate.workflows.fit import Fit as Fit
    from foveate.workflows.fit import fit as fit
    from foveate.workflows.fixations import Fixations as Fixations
    from foveate.workflows.fixations import find_fixations as find_fixations
    from foveate.workflows.init import StudyDraft as StudyDraft
    from foveate.workflows.init import draft_study as draft_study
    from foveate.workflows.predict import Predictions as Predictions
    from foveate.workflows.predict import predict as predict
    from foveate.workflows.render import RenderedStudy as RenderedStudy
    from foveate.workflows.render import render_study as render_study
    from foveate.workflows.score import score as score
    from foveate.workflows.simplify import Simplification as Simplification
    from foveate.workflows.simplify import simplify_file as simplify_file
    from foveate.workflows.simulate import simulate_study as simulate_study

# Names load on first use, so that `import foveate` and `--help` need no numeric library.
_HOMES = {
    "Camera": "core.view",
    "Display": "core.display",
    "Fit": "workflows.fit",
    "Fixations": "workflows.fixations",
    "FoveateError": "core.errors",
    "GazeColumns": "io.recording",
    "Image": "core.image",
    "LiftedGaze": "evaluate.lifted_gaze",
    "Mesh": "core.mesh",
    "Model": "core.prediction",
    "Prediction": "core.prediction",
    "Predictions": "workflows.predict",
    "Recording": "core.recording",
    "RenderedStudy": "workflows.render",
    "Renderer": "surface.render",
    "SaliencyModel": "models.base",
    "Scanpath": "core.scanpath",
    "Scores": "evaluate.scores",
    "Simplification": "workflows.simplify",
    "Study": "study.study",
    "StudyDraft": "workflows.init",
    "View": "core.view",
    "ViewingGeometry": "core.display",
    "ambient_occlusion": "surface.occlusion",
    "best_viewpoint": "surface.viewpoint",
    "detect_fixations": "gaze.fixations",
    "draft_study": "workflows.init",
    "find_fixations": "workflows.fixations",
    "fit": "workflows.fit",
    "lift_fixations": "evaluate.lifted_gaze",
    "model": "evaluate.model_sources",
    "predict": "workflows.predict",
    "read": "io.stimulus",
    "read_recording": "io.recording",
    "render": "surface.render",
    "render_study": "workflows.render",
    "same_spots": "evaluate.same_spots",
    "score": "workflows.score",
    "simplify": "surface.simplify",
    "simplify_file": "workflows.simplify",
    "simulate_study": "workflows.simulate",
    "write_mesh": "io.mesh_writer",
}
__all__ = [*_HOMES, "plot"]


def __getattr__(name: str) -> object:
    if name == "plot":
        return import_module("foveate.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'foveate' has no attribute {name!r}")
    return getattr(import_module(f"foveate.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
