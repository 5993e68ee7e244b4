"""A mesh and its attention, made ready for the viewer in `viewer/`."""

import gzip
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.mesh import UP_AXES, Mesh
from foveate.core.view import Camera
from foveate.core.view_sets import Angles
from foveate.plot.colours import COLOURS, ColourScale
from foveate.report.binary_packet import pack
from foveate.report.page import data_uri

FOLDER = Path(__file__).parent / "viewer"
_FIELD_DEG = 30
_EMBEDDED_FACES = 100_000


@dataclass(frozen=True, eq=False)
class ViewerMesh:
    """A surface with Y up, in a box of diagonal 1 about the origin, and a value at each point."""

    points: Floats
    faces: Ints
    values: Floats

    @classmethod
    def of(cls, mesh: Mesh, values: Floats) -> "ViewerMesh":
        return cls(in_viewer(mesh, mesh.vertices), mesh.faces, values)

    def within(self, most_faces: int) -> "ViewerMesh":
        """With neighbouring points merged, until few enough faces are left."""
        from foveate.surface.topology import group_by_cell, merge_vertices

        if len(self.faces) <= most_faces:
            return self
        drawn, side = self, 1.5 / math.sqrt(most_faces)
        while len(drawn.faces) > most_faces:
            groups, count = group_by_cell(self.points, side)
            points, faces = merge_vertices(self.points, self.faces.copy(), groups, count)
            drawn = ViewerMesh(
                points, faces, np.bincount(groups, self.values) / np.bincount(groups)
            )
            side *= 1.05 * math.sqrt(len(faces) / most_faces)
        return drawn

    def arrays(self, scale: ColourScale, prefix: str = "") -> dict[str, np.ndarray]:
        return {
            f"{prefix}points": np.rint(self.points * 32767).astype(np.int16),
            f"{prefix}faces": self.faces.astype("u2" if len(self.points) < 65535 else "u4"),
            f"{prefix}levels": scale.levels(self.values),
        }


def in_viewer(mesh: Mesh, points: Floats) -> Floats:
    """Points of the mesh in the viewer's coordinates; stray ones are kept within its box."""
    turn = np.array(UP_AXES[mesh.up], float).T / math.dist(*mesh.bounds)
    return np.asarray(((points - mesh.bounds.mean(axis=0)) @ turn).clip(-0.55, 0.55))


def framing(mesh: Mesh, angles: Angles) -> dict[str, object]:
    """Where the viewer's camera starts."""
    camera = Camera.framing(mesh, *angles, field_deg=_FIELD_DEG)
    towards = -np.array(UP_AXES[mesh.up], float) @ camera.axes[2]
    eye = towards * camera.distance / math.dist(*mesh.bounds)
    # The narrowest window that shows it all the way round, with room for perspective.
    aspect = min(1, 2.5 * float(mesh.outline[1].max()) / camera.span)
    return {"eye": eye.tolist(), "field_deg": _FIELD_DEG, "aspect": aspect}


def pack_mesh(
    drawn: ViewerMesh,
    scale: ColourScale,
    facts: Mapping[str, object],
    coarse: ViewerMesh | None = None,
) -> bytes:
    """`facts` include the `framing`. `coarse` stands in while a slow computer turns the mesh."""
    arrays = drawn.arrays(scale) | (coarse.arrays(scale, "coarse_") if coarse else {})
    return pack({**facts, "chance": scale.chance}, colours=COLOURS, **arrays)


def embedded_mesh(mesh: Mesh, values: Floats, scale: ColourScale, best: Angles) -> str:
    """A data address for `embed.js`, of about a megabyte at most."""
    drawn = ViewerMesh.of(mesh, values).within(_EMBEDDED_FACES)
    packet = gzip.compress(pack_mesh(drawn, scale, framing(mesh, best)), 1, mtime=0)
    return data_uri("application/gzip", packet)


def embedded_modules() -> dict[str, dict[str, str]]:
    """An import map that holds the viewer's code. Data addresses cannot import relative ones."""
    code = {path.name: path.read_bytes() for path in sorted(FOLDER.glob("*.js"))}
    code["three.js"] = b"/*%b*/%b" % ((FOLDER / "three.LICENSE").read_bytes(), code["three.js"])
    return {
        "imports": {
            name: data_uri("text/javascript", source.replace(b'from "./', b'from "'))
            for name, source in code.items()
        }
    }
