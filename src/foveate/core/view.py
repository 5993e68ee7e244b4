"""A mesh seen through a camera."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from foveate.core.arrays import Bools, Floats, Ints
from foveate.core.display import ViewingGeometry
from foveate.core.errors import FoveateError, UsageError
from foveate.core.image import Image
from foveate.core.mesh import UP_AXES, Mesh

Vector = tuple[float, float, float]

CAMERA_VERSION = 1
MAX_SIDE_PX = 4096


@dataclass(frozen=True)
class Camera:
    """An eye that looks at a target, in the mesh's own coordinates and unit.

    Parameters
    ----------
    eye, target
        (x, y, z) points. The target is at the picture's centre.
    up
        The direction that is upward in the picture.
    span
        The length, at the target, that the picture's height covers.
    width, height
        The picture's size in pixels, up to 4096.
    perspective
        False gives an orthographic view.

    Examples
    --------
    >>> camera = fv.Camera(eye=(0, 0, 5), target=(0, 0, 0), up=(0, 1, 0), span=2)
    >>> camera.to_pixels([0.5, 0, 0])
    array([384., 256.,   5.])
    """

    eye: Vector
    target: Vector
    up: Vector
    span: float
    width: int = 512
    height: int = 512
    perspective: bool = True

    def __post_init__(self) -> None:
        for name in "eye", "target", "up":
            vector = tuple(float(value) for value in getattr(self, name))
            if len(vector) != 3 or not all(map(math.isfinite, vector)):
                raise UsageError(f"A camera's {name} is three finite numbers, not {vector}.")
            vars(self)[name] = vector
        _require_picture(self.width, self.height)
        if not 0 < self.span < math.inf:
            raise UsageError(f"A camera's span must be above 0, not {self.span}.")
        if not np.cross(np.subtract(self.eye, self.target), self.up).any():
            raise UsageError("A camera's eye must be apart from its target, and not along `up`.")
        vars(self).update(span=float(self.span), width=int(self.width), height=int(self.height))

    @classmethod
    def framing(
        cls,
        mesh: Mesh,
        azimuth_deg: float = 0,
        elevation_deg: float = 0,
        *,
        upside_down: bool = False,
        width: int = 512,
        height: int = 512,
        field_deg: float = 30,
        fill: float = 0.94,
    ) -> "Camera":
        """A camera that shows the mesh's `subject`, at a scale that is the same for every azimuth.

        Parameters
        ----------
        mesh
            Its `up` is upward in the picture.
        azimuth_deg, elevation_deg
            Azimuth 0 is the front and 90 is from the right. A positive elevation is from above.
        upside_down
            Whether to turn the picture by 180°.
        width, height
            The picture's size in pixels.
        field_deg
            The vertical field of view; 0 is orthographic.
        fill
            The mesh reaches at most this share of the way to an edge.

        Returns
        -------
        Camera

        Examples
        --------
        >>> mesh = fv.Mesh([(0, 0, 0), (2, 0, 0), (0, 3, 0)], [(0, 1, 2)])
        >>> fv.Camera.framing(mesh, azimuth_deg=30).target
        (1.0, 1.5, 0.0)
        """
        _require_picture(width, height)
        if not (0 <= field_deg < 170 and fill > 0 and math.isfinite(azimuth_deg + elevation_deg)):
            raise UsageError("Angles must be finite, field_deg from 0 to 170 and fill above 0.")
        right, up, front = np.array(UP_AXES[mesh.up], float)
        azimuth, elevation = math.radians(azimuth_deg), math.radians(elevation_deg)
        sine, cosine = math.sin(elevation), math.cos(elevation)
        level = math.sin(azimuth) * right + math.cos(azimuth) * front
        slope = math.tan(math.radians(field_deg) / 2)

        # As the mesh turns, each vertex sweeps a circle, all of which must stay in the picture.
        heights, radii = mesh.outline
        half_span = 0.0
        for across, upward in (1, 0), (0, 1), (0, -1):
            scale = (height / width if across else 1) / fill
            lift = upward * scale * cosine + slope * sine
            outward = math.hypot(across * scale, slope * cosine - upward * scale * sine)
            half_span = max(half_span, float((lift * heights + outward * radii).max()))
        distance = half_span / slope if slope else 2 * math.dist(*mesh.subject)
        target = mesh.subject.mean(axis=0)
        return cls(
            tuple(target + distance * (cosine * level + sine * up)),
            tuple(target),
            tuple((cosine * up - sine * level) * (-1 if upside_down else 1)),
            2 * half_span,
            width,
            height,
            perspective=bool(slope),
        )

    @property
    def distance(self) -> float:
        """From the eye to the target, in the mesh's unit."""
        return math.dist(self.eye, self.target)

    @property
    def axes(self) -> Floats:
        """Unit vectors as rows: to the picture's right, down it, and into it."""
        ahead = np.subtract(self.target, self.eye) / self.distance
        right = np.cross(ahead, self.up)
        right /= np.linalg.norm(right)
        return np.array([right, np.cross(ahead, right), ahead])

    def to_pixels(self, points: ArrayLike) -> Floats:
        """Where points fall in the picture.

        Parameters
        ----------
        points
            (..., 3), in the mesh's coordinates.

        Returns
        -------
        numpy.ndarray
            (..., 3): x and y in pixels, and the depth in front of the eye in the mesh's unit.
        """
        seen = (np.asarray(points, float) - self.eye) @ self.axes.T
        zoom = self.distance / seen[..., 2:] if self.perspective else 1
        seen[..., :2] *= zoom * self.height / self.span
        seen[..., :2] += self.width / 2, self.height / 2
        return np.asarray(seen)

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON or TOML, from which `from_dict` makes an equal camera."""
        plain = {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}
        return {"version": CAMERA_VERSION, **plain}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Camera":
        """The camera that `to_dict` saved."""
        try:
            fields = dict(saved)
            if fields.pop("version", CAMERA_VERSION) <= CAMERA_VERSION:
                return cls(**fields)
        except (TypeError, ValueError) as error:
            raise FoveateError(f"This is not a saved camera: {error}") from None
        raise FoveateError("A newer foveate saved this camera. Upgrade foveate to use it.")


def _require_picture(width: int, height: int) -> None:
    if not all(1 <= side <= MAX_SIDE_PX and side == int(side) for side in (width, height)):
        raise UsageError(
            f"A view's sides are whole numbers from 1 to {MAX_SIDE_PX}, not {width}×{height}."
        )


class View(Image):
    """A picture of a mesh that knows the surface point under each pixel. `render` makes one.

    Attributes
    ----------
    mesh : Mesh
    camera : Camera
    faces : numpy.ndarray
        (height, width): a row of `mesh.faces`, or -1 on the background.
    barycentric : numpy.ndarray
        (height, width, 3): the weights of that face's corners.
    coverage : numpy.ndarray
        The share of each pixel that the mesh covers. A pixel that is covered at all has a face.
    cut_outs : bool
        Whether the eye passed through cut-outs, glass and the backs of one-sided faces.

    Examples
    --------
    >>> mesh = fv.Mesh([(0, 0, 0), (2, 0, 0), (0, 3, 0)], [(0, 1, 2)])
    >>> view = fv.render(mesh)
    >>> np.unique(view.faces).tolist()
    [-1, 0]
    """

    def __init__(
        self,
        pixels: ArrayLike,
        mesh: Mesh,
        camera: Camera,
        faces: Ints,
        barycentric: Floats,
        coverage: Floats,
        viewing: ViewingGeometry | None = None,
        *,
        cut_outs: bool = False,
    ) -> None:
        super().__init__(pixels, viewing)
        if self.shape != (camera.height, camera.width):
            raise FoveateError(
                f"The picture is {self.width}×{self.height}, but its camera made one of "
                f"{camera.width}×{camera.height}. Render it again."
            )
        self.mesh = mesh
        self.camera = camera
        self.faces = faces
        self.barycentric = barycentric
        self.coverage = coverage
        self.cut_outs = cut_outs

    @cached_property
    def foreground(self) -> Bools:
        """(height, width): whether each pixel shows the mesh."""
        return self.faces >= 0

    def project(self, values: ArrayLike) -> Floats:
        """Values on the mesh as a picture.

        Parameters
        ----------
        values
            One for each vertex: (n,) or (n, channels).

        Returns
        -------
        numpy.ndarray
            float32, (height, width) or (height, width, channels), and 0 on the background.

        Examples
        --------
        >>> mesh = fv.Mesh([(0, 0, 0), (2, 0, 0), (0, 3, 0)], [(0, 1, 2)])
        >>> heights = fv.render(mesh).project(mesh.vertices[:, 1])
        >>> round(heights.max())
        3
        """
        values = np.asarray(values, np.float32)
        if values.shape[:1] != self.mesh.vertices.shape[:1]:
            raise UsageError(
                f"Give a value for each of the {len(self.mesh.vertices):,} vertices, "
                f"not an array shaped {values.shape}."
            )
        covered = np.flatnonzero(self.foreground)
        corners = self.mesh.faces.take(self.faces.take(covered), axis=0)
        weights = self.barycentric.reshape(-1, 3).take(covered, axis=0)
        picture = np.zeros((self.faces.size, *values.shape[1:]), np.float32)
        picture[covered] = np.einsum("pk,pk...->p...", weights, values.take(corners, axis=0))
        return picture.reshape(*self.shape, *values.shape[1:])
