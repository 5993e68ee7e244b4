"""Predictions that were made on views of a mesh, and are known everywhere on its surface."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from foveate.core.arrays import Floats, Ints
from foveate.core.errors import FoveateError, UsageError
from foveate.core.grid import cells_at
from foveate.core.mesh import Mesh
from foveate.core.prediction import Prediction, as_points
from foveate.core.scanpath import Scanpath
from foveate.core.view import Camera, View
from foveate.surface.averaging import vertex_means
from foveate.surface.lift import DepthView, LiftedMaps


def on_foreground(view: View, values: Floats) -> Floats:
    """A map as each pixel's share if the mesh covered it, so that the mesh's shares sum to 1."""
    if values.ndim != 2:
        raise FoveateError(f"A map of a view is (height, width), not {values.shape}.")
    shares = view.density(values) * view.foreground
    if not shares.any():
        shares = view.foreground.astype(np.float32)
    return np.asarray(shares / (shares * view.coverage).sum())


class SurfacePrediction(Prediction):
    """The sum of maps on views, each in shares per whole pixel."""

    def __init__(
        self, mesh: Mesh, maps: Sequence[tuple[DepthView, Floats]], cameras: Sequence[Camera] = ()
    ) -> None:
        self.cameras = cameras
        self._lifted = LiftedMaps(mesh, maps)
        super().__init__(vertex_means(mesh, self._lifted.at), mesh)
        self._mean = np.float32(np.average(self.values, weights=mesh.vertex_areas))
        if not self._mean:
            raise FoveateError(
                "All the attention falls on a speck within one large face. Move the camera back, "
                "or cut the mesh down to the part in view."
            )

    def values_at(self, faces: Ints, barycentric: Floats) -> Floats:
        return self._lifted.at(faces, barycentric) / self._mean

    def given(self, history: ArrayLike) -> Floats:
        if len(as_points(history, (2, 3))):
            raise UsageError("Fixations on a mesh need one camera: predict(mesh, views=camera).")
        return self.map


class CameraPrediction(SurfacePrediction):
    """A prediction on one `view`. Fixations are points on the surface, or that view's pixels."""

    def __init__(self, view: View, flat: Prediction) -> None:
        self.view, self._flat, self._depth_view = view, flat, DepthView.of(view)
        maps = [(self._depth_view, on_foreground(view, flat.values))]
        super().__init__(view.mesh, maps, [view.camera])

    def given(self, history: ArrayLike) -> Floats:
        """Where people look next, after these (x, y, z) points or (x, y) pixels, oldest first."""
        return self.after(history).map

    def values_given(self, history: Floats) -> Floats:
        return self.after(history).values

    def after(self, history: ArrayLike) -> Prediction:
        """`given`, as a prediction."""
        points = as_points(history, (2, 3))
        if points.shape[1] == 3:
            points = self.view.camera.to_pixels(points)
            if self.view.camera.perspective and (points[:, 2] <= 0).any():
                raise UsageError("A fixation lies behind the camera. Give points on the mesh.")
        shares = on_foreground(self.view, self._flat.values_given(points[:, :2]))
        return SurfacePrediction(self.view.mesh, [(self._depth_view, shares)], self.cameras)

    def sample(
        self,
        observers: int = 15,
        fixations: int = 8,
        *,
        rng: int | np.random.Generator,
        typical: bool = True,
    ) -> list[Scanpath]:
        """Simulated scanpaths whose points are (x, y, z), on the surface that the camera sees."""
        view, flat = self.view, self._flat

        def on_mesh(values: Floats) -> Floats:
            return on_foreground(view, values) * view.coverage

        def on_surface(path: Scanpath) -> Scanpath:
            cells = cells_at(path.points, view.shape, view.shape)
            weights = view.barycentric.reshape(-1, 3)[cells]
            return replace(path, points=view.mesh.points_at(view.faces.take(cells), weights))

        follow = (flat.typical_next if typical else None) or flat.next_fixation
        confined = Prediction(
            on_mesh(flat.values),
            flat.stimulus if isinstance(flat.stimulus, View) else view,
            next_fixation=follow and (lambda path: on_mesh(follow(path))),
            durations=flat.durations,
        )
        return list(map(on_surface, confined.sample(observers, fixations, rng=rng)))
