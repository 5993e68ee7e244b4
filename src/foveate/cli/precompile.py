"""Compiling on the spare cores what a command will need later, by running it on tiny inputs.

numba compiles one kernel at a time in a process, and every process shares what is on disk.
"""

import atexit
import sys
from collections.abc import Callable
from contextlib import suppress
from subprocess import DEVNULL, Popen
from typing import TYPE_CHECKING

from foveate.runtime.progress import before_compiling
from foveate.runtime.threads import cores, tune_process

if TYPE_CHECKING:
    from foveate.core.mesh import Mesh

WarmUp = Callable[[], None]


def expect(*needed: WarmUp) -> None:
    """Once anything has to be compiled, so have these. Give them in the order of need."""
    before_compiling.append(lambda: precompile_now(*reversed(needed)))


def precompile_now(*parts: WarmUp) -> None:
    """Start on them now. Whatever is unfinished when the command ends is given up."""
    count = min(cores() - 1, len(parts))
    for first in range(count):
        calls = "; ".join(f"{part.__name__}()" for part in (tune_process, *parts[first::count]))
        # With -P, a file in the user's folder is never taken for a library.
        command = [sys.executable, "-P", "-c", f"from {__name__} import *; {calls}"]
        with suppress(OSError):
            helper = Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
            atexit.register(helper.wait)
            atexit.register(helper.terminate)


def for_mesh(model_name: str) -> list[WarmUp]:
    """What showing this model's attention needs, after the first step of predicting it."""
    return [drawing] if model_name in ("lee", "curvature") else [lifting]


def drawing() -> None:
    import foveate

    foveate.render(_ring(), foveate.Camera.framing(_ring(), width=8, height=8))


def lifting() -> None:
    import numpy as np

    from foveate.models.surface_prediction import SurfacePrediction
    from foveate.surface.lift import DepthView

    frame = np.vstack([np.eye(3), (0, 0, -2), (8, 2, 0)])
    SurfacePrediction(_ring(), [(DepthView(frame, np.ones((10, 10), np.float32)), np.ones((8, 8)))])


def saliency() -> None:
    from foveate.models.lee import Lee

    Lee().predict(_ring(80))


def exporting() -> None:
    from foveate.surface.seams import corner_normals, split_vertices

    ring = _ring()
    split_vertices(ring.faces.copy(), len(ring.vertices), corner_normals(ring))


def simplifying() -> None:
    from foveate.surface.simplify import simplify

    simplify(_ring(), 60)


def simplifying_materials() -> None:
    from foveate.core.mesh import Mesh
    from foveate.surface.simplify import simplify

    ring = _ring()
    simplify(Mesh(ring.vertices, ring.faces, uv=ring.vertices[:, :2]), 60)


def scoring() -> None:
    import numpy as np

    from foveate.core.scanpath import Scanpath
    from foveate.metrics import chance_adjusted, fixation, map_calibration, scanpaths

    values, cells = np.ones((4, 4), np.float32), np.arange(3)
    fixation.auc(values, cells)
    map_calibration.evidence(values, values, cells)
    chance_adjusted.disc_maximum(values, 1)
    path = Scanpath("", np.ones((3, 2)), np.ones(3), cells, np.ones(3, bool))
    scanpaths.compare(path, path, (4, 4))


ON_THE_PAGE = lifting, drawing, simplifying, saliency, exporting


def _ring(side: int = 12) -> "Mesh":
    import numpy as np

    from foveate.core.mesh import Mesh

    u, v = np.meshgrid(*[np.linspace(0, 2 * np.pi, side, endpoint=False)] * 2)
    points = np.dstack([(2 + np.cos(v)) * np.cos(u), (2 + np.cos(v)) * np.sin(u), np.sin(v)])
    a = np.arange(side**2).reshape(side, side)
    b, c, d = np.roll(a, -1, 0), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 1)
    return Mesh(points.reshape(-1, 3), np.dstack([a, b, c, a, c, d]).reshape(-1, 3))
