"""What a model says about a stimulus."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from foveate.core.arrays import Floats, Ints
from foveate.core.errors import FoveateError, UsageError
from foveate.core.image import Image
from foveate.core.mesh import Mesh
from foveate.core.scanpath import Scanpath
from foveate.core.view import Camera
from foveate.core.viewer_kinds import ViewerKind

Stimulus = Image | Mesh
NextFixation = Callable[[Floats], Floats]
"""From the path so far, (n, 2) with the start point first, to a map at any working size."""
Durations = Callable[[Floats, np.random.Generator], Floats]
"""From a finished path, start point first, to a duration in ms for each later point."""


def usual_durations(path: Floats, rng: np.random.Generator) -> Floats:
    """Log-normal durations, as in free viewing of photographs."""
    return rng.lognormal(np.log(190), 0.5, len(path) - 1)


class Prediction:
    """Where people look on one stimulus.

    Parameters
    ----------
    values
        A map: of any working size for an image, or a value per vertex for a mesh. The logarithm of
        a density is undone, and other maps with negative values are raised to 0.
    stimulus
        The `Image` or `Mesh`; by default a black picture of the map's size.
    next_fixation
        For a model that uses the current gaze: from the path so far, (n, 2) pixels with the start
        point first, to a map.
    typical_next
        A bolder `next_fixation`, to sample from.
    durations
        From a finished path and a random generator to each fixation's duration in ms.
    is_density
        Whether the maps are probabilities as they stand, so that scoring need not calibrate them.

    Examples
    --------
    >>> prediction = fv.Prediction([[1, 3]], fv.Image(np.zeros((1, 2))))
    >>> prediction.map
    array([[0.25, 0.75]], dtype=float32)
    """

    cameras: Sequence[Camera] = ()
    """Those that a mesh was seen through, if the user chose them."""
    viewers: ViewerKind = "people"
    """Whose gaze it is, where the map is of recorded gaze, so that a figure can say so."""

    def __init__(
        self,
        values: ArrayLike,
        stimulus: Stimulus | None = None,
        *,
        next_fixation: NextFixation | None = None,
        typical_next: NextFixation | None = None,
        durations: Durations = usual_durations,
        is_density: bool = False,
    ) -> None:
        self.values, self.is_density = as_map(values, is_density)
        self.stimulus = stimulus or Image(np.zeros(self.values.shape, np.uint8))
        self.next_fixation = next_fixation
        self.typical_next = typical_next
        self.durations = durations

    @cached_property
    def map(self) -> Floats:
        """Where people look over the whole viewing.

        On an image: float32, (height, width), summing to 1. On a mesh: a value per vertex, with
        an area-weighted mean of 1.
        """
        return self.stimulus.density(self.values)

    def values_at(self, faces: Ints, barycentric: Floats) -> Floats:
        """`map` anywhere on a mesh: at (n,) faces and the (n, 3) weights of their corners."""
        if not isinstance(self.stimulus, Mesh):
            raise UsageError("Only a prediction on a mesh has values on faces.")
        corners = self.map.take(self.stimulus.faces.take(faces, axis=0))
        return np.asarray(np.einsum("pk,pk->p", corners, barycentric), np.float32)

    def given(self, history: ArrayLike) -> Floats:
        """Where people look next.

        Parameters
        ----------
        history
            The fixations so far, oldest first, as (x, y) in the stimulus's pixels.

        Returns
        -------
        numpy.ndarray
            Like `map`, and `map` itself if the model ignores the current gaze.

        Examples
        --------
        >>> fv.Prediction(np.ones((30, 40))).given([(20, 15), (5, 8)]).shape
        (30, 40)
        """
        points = as_points(history, (2, 3) if isinstance(self.stimulus, Mesh) else (2,))
        if self.next_fixation is None:
            return self.map
        return self.stimulus.density(self.values_given(points))

    def values_given(self, history: Floats) -> Floats:
        """`given`, at the model's working size and scale."""
        if self.next_fixation is None:
            return self.values
        return self.next_fixation(np.vstack([self._picture.viewing.start, history]))

    def sample(
        self,
        observers: int = 15,
        fixations: int = 8,
        *,
        rng: int | np.random.Generator,
        typical: bool = True,
    ) -> list[Scanpath]:
        """Simulate scanpaths.

        Parameters
        ----------
        observers, fixations
            How many scanpaths, and how many fixations in each.
        rng
            A seed or a generator.
        typical
            Whether to simulate typical viewers, if the model has them. Otherwise each fixation is
            drawn from `given`.

        Returns
        -------
        list of Scanpath
            Each has `points`, `x` and `y` in the stimulus's pixels, and `duration_ms`.

        Examples
        --------
        >>> paths = fv.Prediction(np.ones((30, 40))).sample(2, fixations=5, rng=0)
        >>> paths[0].subject, paths[0].points.shape
        ('simulated-01', (5, 2))
        """
        if observers < 0 or fixations < 0:
            raise UsageError("observers and fixations cannot be negative.")
        rng = np.random.default_rng(rng)
        follow = (self.typical_next if typical else None) or self.next_fixation
        return [
            self._draw(f"simulated-{n + 1:02}", fixations, follow, rng) for n in range(observers)
        ]

    def _draw(
        self, subject: str, fixations: int, follow: NextFixation | None, rng: np.random.Generator
    ) -> Scanpath:
        picture = self._picture
        points = np.empty((fixations, 2))
        for n in range(fixations):
            grid = follow(np.vstack([picture.viewing.start, points[:n]])) if follow else self.values
            row = _draw_index(grid.sum(axis=1), rng)
            cell = np.array([_draw_index(grid[row], rng), row]) + rng.random(2)
            points[n] = cell * picture.shape[::-1] / grid.shape[::-1]
        durations = self.durations(np.vstack([picture.viewing.start, points]), rng)
        index, is_target = np.arange(fixations), np.ones(fixations, bool)
        return Scanpath(subject, points, durations, index, is_target, viewers="simulated")

    @property
    def _picture(self) -> Image:
        if not isinstance(self.stimulus, Image):
            raise UsageError("Fixations on a mesh need one camera: predict(mesh, views=camera).")
        return self.stimulus

    def _repr_png_(self) -> bytes | None:
        from foveate.plot.notebook import png

        return png(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {repr(self.stimulus).strip('<>')}>"


class Model(Protocol):
    """Anything with `predict(stimulus)`. Your own model need not inherit from this.

    Examples
    --------
    >>> class Bright:
    ...     def predict(self, image):
    ...         return fv.Prediction(image.pixels.mean(axis=2), image)
    >>> fv.model(Bright()).predict(fv.Image(np.eye(40))).map.shape
    (40, 40)
    """

    def predict(self, stimulus: Stimulus, /) -> Prediction:
        """Where people look on this `Image` or `Mesh`."""


def as_map(values: ArrayLike, is_density: bool = False) -> tuple[Floats, bool]:
    """Values that are not negative, and whether they are a density.

    The logarithm of a density is undone. Other negative values, such as z-scores, are raised.
    """
    found = np.asarray(values, np.float32)
    if not found.size or not -np.inf < (low := found.min()) <= found.max() < np.inf:
        raise FoveateError("A prediction's values must be finite numbers.")
    if low >= 0:
        return found, is_density
    if found.max() < 0:
        total = (density := np.exp(found)).sum()
        # Resizing a logarithm changes that total by the ratio of the areas.
        if math.isclose(total, 1, abs_tol=1e-3) or (found.max() < -3 and 1e-4 < total < 1e4):
            return density, True
    if is_density:
        raise FoveateError("A density cannot be negative. Leave out is_density=True.")
    return found - low, False


def as_points(history: ArrayLike, sizes: tuple[int, ...]) -> Floats:
    """Fixations as rows, each with one of `sizes` coordinates."""
    advice = "A history is a list of finite (x, y) points, such as [(400, 300), (120, 80)]."
    advice += " On a mesh they may be (x, y, z)." * (3 in sizes)
    try:
        points = np.asarray(history, float)
    except (TypeError, ValueError):
        raise UsageError(advice) from None
    if not points.size:
        return np.empty((0, 2))
    if points.ndim != 2 or points.shape[1] not in sizes or not np.isfinite(points).all():
        raise UsageError(advice)
    return points


def _draw_index(weights: Floats, rng: np.random.Generator) -> int:
    total = np.cumsum(weights, dtype=float)
    if total[-1] <= 0:
        return int(rng.integers(len(weights)))
    return int(np.searchsorted(total, rng.random() * total[-1], side="right"))
