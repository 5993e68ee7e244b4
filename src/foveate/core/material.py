"""How a mesh's faces look."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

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


class Statement(NamedTuple):
    """A line of an MTL file."""

    text: str
    """As written; for a map that was found, up to the name of its `file`."""
    file: Path | None = None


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
    # The rest is not drawn, only carried from file to file; without a repr, it is in no digest.
    roughness: float = field(default=0.8, repr=False)
    metallic: float = field(default=0, repr=False)
    statements: tuple[Statement, ...] | None = field(default=None, repr=False)
    """The whole material, if it came from an OBJ file."""
    unread: tuple[str, ...] = field(default=(), repr=False)
    """The keywords of those statements that the other fields do not express."""
    baked: Affine = field(default=UNMOVED, repr=False)
    """From that file's `vt` to the mesh's (u, v)."""

    @property
    def textures(self) -> list[Texture]:
        return [t for t in (self.base, self.emission, self.opacity, self.normal_map) if t]
