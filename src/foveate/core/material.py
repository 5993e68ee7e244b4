"""How a mesh's faces look."""

from dataclasses import dataclass, field
from typing import Literal

from foveate.core.arrays import Pixels

Wrap = Literal["repeat", "clamp", "mirror"]
Affine = tuple[tuple[float, float, float], tuple[float, float, float]]
UNMOVED: Affine = (1, 0, 0), (0, 1, 0)


@dataclass(frozen=True, eq=False)
class Texture:
    """A picture on a surface. A plain value is a single pixel."""

    pixels: Pixels
    """(height, width, channels), with v = 1 in the top row."""
    jpeg: bytes = field(default=b"", repr=False)
    """The file that it came from, if a JPEG. As PNG it would be several times the size."""
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    """Beyond 0 and 1, along u and along v."""
    placement: Affine = UNMOVED
    """From the mesh's (u, v, 1) to this picture's (u, v)."""


@dataclass(frozen=True, eq=False)
class Material:
    base: Texture
    """sRGB, with any tint applied."""
    name: str = ""
    emission: Texture | None = None
    """sRGB."""
    opacity: Texture | None = None
    """One channel."""
    cutoff: float | None = None
    """The surface is absent below this opacity and solid above it. With None, it blends."""
    normal_map: Texture | None = None
    """In tangent space: red along u, green along v, and blue out of the surface."""
    normal_scale: float = 1
    is_unlit: bool = False
    is_two_sided: bool = True

    @property
    def textures(self) -> list[Texture]:
        return [t for t in (self.base, self.emission, self.opacity, self.normal_map) if t]
