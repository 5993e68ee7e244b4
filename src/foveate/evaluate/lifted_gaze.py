"""Fixations recorded on views, carried onto the meshes that the views show."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import PurePosixPath

import cv2
import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import FoveateError, UsageError
from foveate.core.grid import cells_at, within
from foveate.core.mesh import Mesh
from foveate.core.view import View
from foveate.models.surface_prediction import SurfacePrediction
from foveate.study.study import Study
from foveate.surface.lift import DepthView
from foveate.surface.render import restore_view

REACH_SIGMAS = 2
"""A fixation further than this from the mesh was on the background."""
_WORKING_PX = 640


@dataclass(frozen=True, eq=False)
class ViewGaze:
    """One view at a working size, and each viewer's fixations in its pixels."""

    view: View
    depth_view: DepthView
    px_per_deg: float
    fixations: Mapping[str, Floats]


class LiftedGaze(SurfacePrediction):
    """Recorded gaze, with the `map` and `values_at` of a prediction. Hidden surface gets 0.

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> screen = fv.Display(160, 128, 34, 27, 61)
    >>> _ = fv.render_study(SAMPLES / "statue.ply", "study", turns_deg=[0], display=screen)
    >>> with open("study/fixations.csv", "w") as table:
    ...     print("stimulus,subject,x,y", "statue_upright_+0,s1,80,64", sep="\\n", file=table)
    >>> ax = fv.plot.mesh(fv.lift_fixations("study")["statue"])
    """

    fixations: int
    off_mesh: int
    """Fixations that were lifted, and those left out for being on the background."""


def lift_fixations(
    study: Study | str | PathLike[str], *, accuracy_deg: float = 0.5
) -> dict[str, LiftedGaze]:
    """Carry the fixations on views of meshes onto the meshes' surfaces.

    Parameters
    ----------
    study
        One made by `render_study`, with gaze; or its folder.
    accuracy_deg
        The tracker's error, in degrees. Each fixation counts once, shared by a Gaussian of that
        sigma among the surface that its view shows.

    Returns
    -------
    dict of LiftedGaze
        By the mesh's name. A mesh that no fixation fell on is left out.

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> screen = fv.Display(160, 128, 34, 27, 61)
    >>> _ = fv.render_study(SAMPLES / "statue.ply", "study", turns_deg=[0], display=screen)
    >>> with open("study/fixations.csv", "w") as table:
    ...     print("stimulus,subject,x,y", "statue_upright_+0,s1,80,64", sep="\\n", file=table)
    >>> fv.lift_fixations("study")["statue"].fixations
    1
    """
    study = study if isinstance(study, Study) else Study.open(study)
    if not study.views.by_name:
        raise FoveateError("This study has no views of meshes. Make them with `foveate render`.")
    named = mesh_names(study).items()
    found = {name: lift(gaze_on_views(study, stimuli), accuracy_deg) for name, stimuli in named}
    for gaze in filter(None, found.values()):
        gaze.viewers = study.settings.viewers
    return {name: gaze for name, gaze in found.items() if gaze}


def mesh_names(study: Study) -> dict[str, list[str]]:
    """The stimuli with fixations on them, for each mesh."""
    by_file: dict[tuple[str, str, bool, bool], list[str]] = {}
    for name in study.names:
        if saved := study.views.by_name.get(name):
            by_file.setdefault((saved.mesh, saved.up, saved.posed, saved.cut_outs), []).append(name)
    named: dict[str, list[str]] = {}
    for (file, *_), stimuli in by_file.items():
        name = PurePosixPath(file.replace("\\", "/")).stem
        while name.casefold() in map(str.casefold, named):
            name += "-2"
        named[name] = stimuli
    return named


def gaze_on_views(study: Study, stimuli: list[str]) -> list[ViewGaze]:
    """These views of one mesh."""
    return list(_view_gaze(study, study.views.mesh(stimuli[0]), stimuli))


def lift(views: list[ViewGaze], accuracy_deg: float) -> LiftedGaze | None:
    if not 0 <= accuracy_deg < math.inf:
        raise UsageError(f"accuracy_deg must be 0 or more, not {accuracy_deg}.")
    maps, lifted, total = [], 0, 0
    for one in views:
        view, sigma_px = one.view, max(accuracy_deg * one.px_per_deg, 1)
        cells = cells_at(np.vstack(list(one.fixations.values())), view.shape, view.shape)
        total += len(cells)
        away_px = cv2.distanceTransform(np.uint8(1) - view.foreground, cv2.DIST_L2, 5)
        cells = cells[away_px.take(cells) <= REACH_SIGMAS * sigma_px]
        if len(cells) and view.foreground.any():
            lifted += len(cells)
            # Near the outline, a fixation's whole weight goes to the part of its bell on the mesh.
            weights = 1 / blurred(view.coverage, sigma_px).take(cells)
            counts = np.bincount(cells, weights, view.faces.size).reshape(view.shape)
            maps.append((one.depth_view, blurred(counts, sigma_px) * view.foreground))
    if not maps:
        return None
    gaze = LiftedGaze(views[0].view.mesh, maps)
    gaze.fixations, gaze.off_mesh = lifted, total - lifted
    return gaze


def blurred(grid: np.ndarray, sigma: float) -> Floats:
    sigma = min(sigma, max(grid.shape))
    found = cv2.GaussianBlur(grid.astype("f4"), (0, 0), sigma, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(found, np.float32)


def _view_gaze(study: Study, mesh: Mesh, stimuli: list[str]) -> Iterator[ViewGaze]:
    for name in stimuli:
        saved = study.views.by_name[name]
        camera = saved.camera
        if study.shape(name) != (camera.height, camera.width):
            raise FoveateError(f"{name} is not the size that its camera made. Render it again.")
        height, width = within((camera.height, camera.width), _WORKING_PX)
        scale = height / camera.height
        small = replace(camera, width=width, height=height)
        view = restore_view(
            np.zeros((height, width), np.uint8), mesh, small, cut_outs=saved.cut_outs
        )
        by_viewer: dict[str, list[Floats]] = {}
        for path in study.scanpaths(name):
            if path.is_target.any():
                centred = path.targets - (camera.width / 2, camera.height / 2)
                points = centred * scale + (width / 2, height / 2)
                by_viewer.setdefault(path.subject, []).append(points)
        fixations = {viewer: np.vstack(parts) for viewer, parts in by_viewer.items()}
        yield ViewGaze(view, DepthView.of(view), study.viewing(name).px_per_deg * scale, fixations)
