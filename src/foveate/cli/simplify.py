"""foveate simplify"""

import re
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from foveate.cli import precompile
from foveate.cli.console import say, show
from foveate.cli.defaults import chosen_models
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
    if model is not None and gaze is not None:
        raise UsageError("Give --model or --gaze, not both.")
    count, share = _wanted(faces)

    from foveate.io.mesh import read_mesh
    from foveate.io.vertex_gaze import read_vertex_gaze
    from foveate.workflows.simplify import page_beside, simplified_output, write_simplified

    with simplified_output(out, [Path(path) for path in (mesh, gaze, model) if path]) as folder:
        original = read_mesh(mesh, up=up or "y")
        precompile.expect(
            *precompile.for_mesh(model or "deep"), precompile.exporting, precompile.simplifying
        )
        if gaze is not None:
            source, attention = f"the gaze in {gaze.name}", read_vertex_gaze(gaze, original)
        else:
            _, (name, chosen) = chosen_models(model)
            source, attention = f"the model {name}", chosen.predict(original).map
        count = count or max(round(share * len(original.faces)), 1)
        outcome = write_simplified(
            original, count, attention, out, folder, title=mesh.name, source=source
        )
    for notice in [*outcome.notices, *[ASSUMED_UP] * (not up)]:
        say(notice)
    show(f"Wrote {out}: {outcome.faces:,} of {len(original.faces):,} faces, weighted by {source}.")
    show(f"{outcome.headline} See {page_beside(out)}")
    return 0


def _wanted(typed: str) -> tuple[int, float]:
    """A number of faces, or else a share of them; the other is 0."""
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
    return count, share
