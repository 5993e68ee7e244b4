"""A picture, and the size at which it is seen."""

import copy
import hashlib
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from foveate.core.arrays import Floats, Pixels
from foveate.core.display import DESKTOP, Display, ViewingGeometry
from foveate.core.errors import FoveateError, UsageError
from foveate.core.grid import as_density


class Image:
    """A picture, and the size at which it is seen.

    Parameters
    ----------
    pixels
        Grey or RGB values, with or without alpha: 8-bit, 16-bit, or floats from 0 to 1.
        Transparent parts show a white page.
    viewing
        How the picture meets the eye. By default it fills a desktop screen; see `seen`.

    Attributes
    ----------
    pixels : numpy.ndarray
        8-bit sRGB, shaped (height, width, 3).

    Examples
    --------
    >>> image = fv.Image(np.zeros((300, 400)))
    >>> image, image.pixels.shape
    (<Image 400×300>, (300, 400, 3))
    """

    name: str | None = None
    """The file's name, if it came from one."""

    def __init__(self, pixels: ArrayLike, viewing: ViewingGeometry | None = None) -> None:
        self.pixels: Pixels = _as_rgb(_as_bytes(np.asarray(pixels)))
        self.viewing = viewing or DESKTOP.browse(self.width, self.height)

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    @property
    def shape(self) -> tuple[int, int]:
        """The height and width in pixels."""
        return self.height, self.width

    @cached_property
    def digest(self) -> str:
        """Identifies the content, for caches."""
        return f"{self.shape}{hashlib.sha256(self.pixels.data).hexdigest()}"

    def seen(self, *, px_per_deg: float | None = None, display: Display | None = None) -> Self:
        """The same picture at another viewing size.

        Parameters
        ----------
        px_per_deg, display
            The picture's pixels in one degree, or the screen that shows it. Give one at most.

        Returns
        -------
        Image
            It shares this one's pixels, and is this one if neither is given.

        Examples
        --------
        >>> fv.Image(np.zeros((300, 400))).seen(px_per_deg=24).viewing.px_per_deg
        24.0
        """
        if px_per_deg is not None and display is not None:
            raise UsageError("Give px_per_deg or a display, not both.")
        if px_per_deg is not None:
            return self.with_viewing(ViewingGeometry.flat(self.width, self.height, px_per_deg))
        return self.with_viewing(display.browse(self.width, self.height)) if display else self

    def with_viewing(self, viewing: ViewingGeometry) -> Self:
        """The same picture with this `viewing`. The pixels are shared."""
        other = copy.copy(self)
        other.viewing = viewing
        return other

    def density(self, grid: Floats) -> Floats:
        """A map of any size as a float32 map of this picture's size that sums to 1."""
        return as_density(grid, self.shape)

    def _repr_png_(self) -> bytes | None:
        from foveate.plot.notebook import png

        return png(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.width}×{self.height}>"


def _as_bytes(array: np.ndarray) -> Pixels:
    if array.ndim not in (2, 3) or not array.size or (array.ndim == 3 and array.shape[2] > 4):
        raise FoveateError(
            f"An image is (height, width) or (height, width, 1 to 4 channels), not {array.shape}."
        )
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind == "u" and array.itemsize == 2:
        return np.asarray(array / np.float32(257) + 0.5, np.uint8)
    if array.dtype.kind not in "biuf":
        raise FoveateError(f"Pixels must be numbers, not {array.dtype}.")
    white = 255 if array.dtype.kind in "iu" else 1
    low, high = array.min(), array.max()
    # The slack admits the overshoot that filters leave in float images.
    if not -0.01 * white <= low <= high <= 1.01 * white:
        raise FoveateError(
            f"{array.dtype} pixels must lie from 0 to {white}, but these run from {low} to {high}. "
            "Scale them, or convert them to uint8."
        )
    return np.asarray(np.clip(array * np.float32(255 / white) + 0.5, 0, 255), np.uint8)


def _as_rgb(array: Pixels) -> Pixels:
    array = np.atleast_3d(array)
    if array.shape[2] in (2, 4):
        colour, alpha = array[..., :-1], array[..., -1:].astype(np.uint16)
        array = colour if alpha.min() == 255 else 255 - ((255 - colour) * alpha + 127) // 255
    if array.shape[2] == 1:
        array = array.repeat(3, axis=2)
    return np.ascontiguousarray(array, np.uint8)
