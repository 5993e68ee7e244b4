"""foveate simplify"""

import re
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from foveate.cli import precompile
from foveate.cli.console import say, show
from foveate.cli.options import ASSUMED_UP, Up
from foveate.core.errors import UsageError


def simplify(
    mesh: Path,
    /,
    *,
    faces: Annotated[str, Parameter(allow_leading_hyphen=True)],
    out: Path,
    model: str | None = None,
    gaze: Path | None = None,
    up: Up = None,
) -> int:
    """Reduce a mesh to fewer triangles, and keep them where people look.

    Parameters
    ----------
    mesh
        The mesh file, which is never changed.
    faces
        How many triangles to keep: a number such as 5000, or a share such as 2%.
    out
        The new mesh: .glb, .obj, .ply, .off or .stl. A page that compares it with the original
        and with plain simplification is written beside it.
    model
        What predicts attention: a built-in model or a fitted file. With uniform, the whole
        surface counts alike.
    gaze
        Recorded gaze in place of a model: a .npy file with a value for each vertex.
    """
    wanted = _wanted(faces)

    from foveate.workflows.simplify import page_beside, simplify_file

    precompile.expect(
        *precompile.for_mesh(model or "deep"), precompile.exporting, precompile.simplifying
    )
    found = simplify_file(mesh, wanted, model=model, gaze=gaze, up=up or "y", out=out)
    say(*found.notices(out), *([] if up else [ASSUMED_UP]))
    show(f"Wrote {out}: {found} See {page_beside(out)}")
    return 0


def _wanted(typed: str) -> float:
    """A number of faces as an int, or a share of them as a float."""
    text = typed.strip().lower()
    count, share = 0, 0.0
    if re.fullmatch(r"\d{1,12}|[1-9]\d{0,2}([,_'\s]\d{3}){1,3}", text):
        count = int(re.sub(r"\D", "", text))
    elif found := re.fullmatch(r"(\d{0,9}[.,]?\d{1,9})\s*([k%])", text):
        number = float(found[1].replace(",", "."))
        count, share = (round(1000 * number), 0) if found[2] == "k" else (0, number / 100)
    if not (count or 0 < share <= 1):
        raise UsageError(
            "--faces takes a whole number from 1, such as 5000, or a share up to 100%, such as "
            f"2%; not {typed!r}."
        )
    return count or share
