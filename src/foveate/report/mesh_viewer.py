"""A mesh and its attention, made ready for the viewer in `viewer/`."""

import gzip
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.mesh import UP_AXES, Mesh
from foveate.core.view import Camera
from foveate.core.view_sets import Angles
from foveate.plot.colours import COLOURS, ColourScale
from foveate.report.binary_packet import pack
from foveate.report.page import data_uri
from foveate.report.viewer_materials import packed_materials
from foveate.report.viewer_mesh import ViewerMesh

FOLDER = Path(__file__).parent / "viewer"
_FIELD_DEG = 30
_EMBEDDED_FACES = 100_000
_EMBEDDED_TEXELS, _SERVED_TEXELS = 2 << 20, 8 << 20


def framing(mesh: Mesh, angles: Angles) -> dict[str, object]:
    """Where the viewer's camera starts."""
    camera = Camera.framing(mesh, *angles, field_deg=_FIELD_DEG)
    towards = -np.array(UP_AXES[mesh.up], float) @ camera.axes[2]
    eye = towards * camera.distance / math.dist(*mesh.subject)
    # The narrowest window that shows it all the way round, with room for perspective.
    aspect = min(1, 2.5 * float(mesh.outline[1].max()) / camera.span)
    return {"eye": eye.tolist(), "field_deg": _FIELD_DEG, "aspect": aspect}


def pack_mesh(
    drawn: ViewerMesh,
    scale: ColourScale,
    facts: Mapping[str, object],
    coarse: ViewerMesh | None = None,
    most_texels: int = _SERVED_TEXELS,
) -> bytes:
    """`facts` include the `framing`. `coarse` stands in while a slow computer turns the mesh."""
    arrays = drawn.arrays(scale) | (coarse.arrays(scale, "coarse_") if coarse else {})
    materials, arrays["pictures"] = packed_materials(drawn.materials, most_texels)
    return pack(
        {**facts, "chance": scale.chance, "materials": materials}, colours=COLOURS, **arrays
    )


def embedded_mesh(mesh: Mesh, values: Floats, scale: ColourScale, best: Angles) -> str:
    """A data address for `embed.js`, of a few megabytes at most."""
    drawn = ViewerMesh.of(mesh, values).within(_EMBEDDED_FACES)
    packet = pack_mesh(drawn, scale, framing(mesh, best), most_texels=_EMBEDDED_TEXELS)
    return data_uri("application/gzip", gzip.compress(packet, 1, mtime=0))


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
