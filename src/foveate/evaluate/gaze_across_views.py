"""Do people look at the same spots as a mesh turns, or is inverted? Kim et al. (2010) left it open.

For two views, one viewer's map of the first is correlated with another viewer's map, over the
surface that both views show. That other map is of the `same_view`; or of the second view, at the
same points of the `surface`; or of the second view, at the same places on the `screen`. The last
matters because a small turn moves little, so a habit of the screen would pass for the same spots.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from os import PathLike

import numpy as np
import polars as pl

from foveate.core.arrays import Floats, Ints
from foveate.core.grid import cells_at, resample, within
from foveate.core.view import Camera
from foveate.evaluate.lifted_gaze import ViewGaze, blurred, gaze_on_views, mesh_names
from foveate.metrics.jackknife import MIN_UNITS
from foveate.study.study import Study
from foveate.surface.lift import LiftedMaps

CHANGES = ("turned", "inverted")
MEASURES = ("same_view", "surface", "screen", "surface_less_screen", "kept")
MAX_TURN_DEG = 90
_GRID_CELLS, _PLACES, _LEAST_PLACES = 160, 1500, 100
# Surface counts as shown in the second view unless it is foreshortened more than this.
_LEAST_SIZE = 0.25


@dataclass(frozen=True, eq=False)
class Pair:
    """Two views of a mesh, in order, compared for every two different viewers."""

    mesh: str
    change: str
    turn_deg: float
    totals: Floats
    """(viewers, 3, 2): the sum and number of each kind of correlation that a viewer is in."""


@dataclass(frozen=True, eq=False)
class _Maps:
    viewers: Ints
    maps: Floats
    """(viewers, rows, columns)."""
    size_on: LiftedMaps
    """Pixels per unit of surface."""


def same_spots(study: Study | str | PathLike[str], *, sigma_deg: float = 1.0) -> pl.DataFrame:
    """Test whether people look at the same spots of a mesh as it turns, or is inverted.

    Parameters
    ----------
    study
        One made by `render_study`, with gaze; or its folder.
    sigma_deg
        The blur of each viewer's fixations, in degrees.

    Returns
    -------
    polars.DataFrame
        A row for each `change`, then for each `turn_deg` and each `mesh`, where null means all.
        `kept` is `surface` over `same_view`. Intervals are 95%, by a jackknife over viewers.

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> screen = fv.Display(160, 128, 34, 27, 61)
    >>> _ = fv.render_study(SAMPLES / "statue.ply", "study", turns_deg=[0], display=screen)
    >>> with open("study/fixations.csv", "w") as table:
    ...     print("stimulus,subject,x,y", "statue_upright_+0,s1,80,64", sep="\\n", file=table)
    >>> "kept" in fv.same_spots("study").columns
    True
    """
    study = study if isinstance(study, Study) else Study.open(study)
    return summarise(
        [
            pair
            for name, stimuli in mesh_names(study).items()
            for pair in compare(study, name, gaze_on_views(study, stimuli), sigma_deg)
        ]
    )


def compare(study: Study, mesh: str, views: Sequence[ViewGaze], sigma_deg: float) -> Iterator[Pair]:
    everyone = study.targets["subject"].unique().sort().to_list()
    maps = [_maps(one, everyone, sigma_deg) for one in views]
    for a, b in permutations(range(len(views)), 2):
        first, second = views[a].view, views[b].view
        change = _change(first.camera, second.camera)
        shown = np.flatnonzero(first.coverage == 1)
        if not change or first.shape != second.shape or len(shown) < _LEAST_PLACES:
            continue
        # Steps of the golden ratio fall evenly without keeping to the same columns.
        shown = shown[(np.arange(_PLACES) * 0.6180339887 % 1 * len(shown)).astype(int)]
        places = first.faces.take(shown), first.barycentric.reshape(-1, 3)[shown]
        in_both = maps[b].size_on.at(*places) > _LEAST_SIZE * maps[a].size_on.at(*places)
        if in_both.sum() < _LEAST_PLACES:
            continue
        points = first.mesh.points_at(*places)[in_both]
        here, there = (
            cells_at(view.camera.to_pixels(points), maps[a].maps.shape[1:], first.shape)
            for view in (first, second)
        )
        own = _standardised(maps[a], here)
        others = own, _standardised(maps[b], there), _standardised(maps[b], here)
        totals = np.zeros((len(everyone), 3, 2))
        for kind, (viewers, values) in enumerate(others):
            differ = own[0][:, None] != viewers
            cells = np.stack([own[1] @ values.T * differ, differ], axis=2)
            totals[own[0], kind] += cells.sum(axis=1)
            totals[viewers, kind] += cells.sum(axis=0)
        yield Pair(mesh, *change, totals)


def summarise(pairs: Sequence[Pair]) -> pl.DataFrame:
    rows = []
    for change in CHANGES:
        chosen = [pair for pair in pairs if pair.change == change]
        turns, meshes = sorted({p.turn_deg for p in chosen}), sorted({p.mesh for p in chosen})
        groups: list[tuple[float | None, str | None]] = [(None, None)] if chosen else []
        groups += [(turn, None) for turn in turns if len(turns) > 1]
        groups += [(None, mesh) for mesh in meshes if len(meshes) > 1]
        for turn, mesh in groups:
            found = [
                p.totals for p in chosen if turn in (None, p.turn_deg) and mesh in (None, p.mesh)
            ]
            totals = np.sum(found, axis=0)
            totals = totals[totals[..., 1].any(axis=1)]
            rows.append((change, turn, mesh, len(totals), *_jackknife(totals).ravel().tolist()))
    labels = {"change": pl.String, "turn_deg": pl.Float64, "mesh": pl.String, "subjects": pl.Int64}
    numbers = {name + end: pl.Float64 for name in MEASURES for end in ("", "_low", "_high")}
    table = pl.DataFrame(rows, {**labels, **numbers}, orient="row").fill_nan(None)
    # A share of an agreement that may be nothing means nothing.
    agree = pl.col("same_view_low").fill_null(pl.col("same_view")) > 0
    return table.with_columns(pl.when(agree).then(pl.col("^kept.*$")).name.keep())


def _change(first: Camera, second: Camera) -> tuple[str, float] | None:
    """None for views that are the same, too far apart, or both turned and inverted."""
    right, down, ahead = (first.axes * second.axes).sum(axis=1)
    if ahead > math.cos(math.radians(1)) and down < 0:
        return "inverted", 0
    turn_deg = round(math.degrees(math.acos(np.clip((right + down + ahead - 1) / 2, -1, 1))))
    return ("turned", turn_deg) if 0 < turn_deg <= MAX_TURN_DEG else None


def _maps(one: ViewGaze, everyone: list[str], sigma_deg: float) -> _Maps:
    view = one.view
    grid = within(view.shape, _GRID_CELLS)
    sigma = max(sigma_deg * one.px_per_deg * grid[0] / view.height, 0.5)
    # Every map fades at the outline, and that alone must not count as agreement.
    fade = np.maximum(blurred(resample(view.coverage, grid), sigma), 0.3)
    counts = (
        np.bincount(cells_at(points, grid, view.shape), minlength=fade.size).reshape(grid)
        for points in one.fixations.values()
    )
    return _Maps(
        np.array([everyone.index(viewer) for viewer in one.fixations]),
        np.stack([blurred(each, sigma) / fade for each in counts]),
        LiftedMaps(view.mesh, [(one.depth_view, view.coverage)]),
    )


def _standardised(maps: _Maps, cells: Ints) -> tuple[Ints, Floats]:
    """The viewers, and their values with a mean of 0 and a length of 1.

    A viewer who never looked near these cells has zeros, and so agrees with nobody.
    """
    values = maps.maps.reshape(len(maps.viewers), -1).take(cells, axis=1).astype(float)
    values -= values.mean(axis=1, keepdims=True)
    return maps.viewers, values / (np.linalg.norm(values, axis=1, keepdims=True) + 1e-12)


def _jackknife(totals: Floats) -> Floats:
    """(MEASURES, 3): each estimate and its interval. Every correlation is in two viewers' rows."""
    from scipy.special import stdtrit

    count, whole = len(totals), totals.sum(axis=0) / 2
    sums, numbers = np.concatenate([whole[None], whole - totals]).transpose(2, 1, 0)
    same, surface, screen = sums / np.where(numbers > 0, numbers, np.nan)
    kept = surface / np.where(same > 0, same, np.nan)
    found = np.array([same, surface, screen, surface - screen, kept])
    margin = np.full(len(found), np.nan)
    if count >= MIN_UNITS:
        margin = stdtrit(count - 1, 0.975) * np.sqrt(count - 1) * found[:, 1:].std(axis=1)
    return np.column_stack([found[:, 0], found[:, 0] - margin, found[:, 0] + margin])
