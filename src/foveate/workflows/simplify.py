"""A mesh file with fewer triangles, kept where people look."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from foveate.core.arrays import Floats
from foveate.core.errors import UsageError
from foveate.core.mesh import Mesh
from foveate.core.result import Result
from foveate.evaluate.model_sources import ModelSource
from foveate.io.mesh import MESH_SUFFIXES, read_mesh
from foveate.io.mesh_writer import writable_suffix, write_mesh
from foveate.io.vertex_gaze import read_vertex_gaze
from foveate.metrics.surface_error import Errors, errors_of
from foveate.report import simplify as report
from foveate.runtime.output_folder import OutputFolder, output_folder
from foveate.runtime.threads import in_threads
from foveate.surface.simplify import simplify
from foveate.workflows.default_models import chosen_models

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Simplification(Result):
    """What `simplify_file` gives: the new `mesh`, and its `errors` beside plain simplification's.

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> low = fv.simplify_file(SAMPLES / "statue.ply", 500, model="uniform")
    >>> low.save("low", "statue.glb").name
    'statue.glb.html'
    """

    TABLES = ("errors",)

    mesh: Mesh
    plain: Mesh
    original: Mesh
    attention: Floats
    weighted_by: str
    faces_asked: int
    inputs: Sequence[Path]
    distances: Sequence[Errors]

    @property
    def errors(self) -> "pl.DataFrame":
        """Distances from the original, as shares of its diagonal."""
        import polars as pl

        rows = zip(self._results.items(), self.distances, strict=True)
        return pl.DataFrame(
            {"result": name.lower(), "faces": len(mesh.faces), **asdict(errors)}
            for (name, mesh), errors in rows
        )

    def notices(self, file: Path) -> list[str]:
        """What fell short of the call, or would be lost in a file of that name."""
        return report.notices_of(self.original, self.mesh, self.faces_asked, file)

    def save(self, folder: str | PathLike[str], name: str | None = None) -> Path:
        """Write the mesh to a folder, or to a file such as low.obj, and return its page."""
        out = Path(folder, name or "").expanduser()
        if not name and out.suffix.lower() not in MESH_SUFFIXES:
            out /= f"{self.inputs[0].stem}-simplified.glb"
        page = page_beside(out)
        with _output(out, self.inputs) as results:
            report.write_report(
                results.draft / page.name,
                self.original,
                self.attention,
                self._results,
                self.distances,
                title=self.inputs[0].name,
                source=f"{self.weighted_by}, with {self.original.up.upper()} up",
                name=out.name,
                notices=self.notices(out),
            )
            results.publish([], withdrawn=[page.name])
            with results.in_place(out.name) as path:
                write_mesh(path, self.mesh)
            results.publish([page.name])
        return page

    @property
    def _results(self) -> dict[str, Mesh]:
        return {"Weighted": self.mesh, "Plain": self.plain}

    def __str__(self) -> str:
        kept = f"{len(self.mesh.faces):,} of {len(self.original.faces):,} faces"
        return f"{kept}, weighted by {self.weighted_by}.\n{report.headline(*self.distances)}"


def simplify_file(
    path: str | PathLike[str],
    faces: float,
    *,
    model: ModelSource | None = None,
    gaze: str | PathLike[str] | None = None,
    up: str = "y",
    out: str | PathLike[str] | None = None,
) -> Simplification:
    """Reduce a mesh to fewer triangles, kept where people look. This is `foveate simplify`.

    Parameters
    ----------
    path
        The mesh's file, which is never changed.
    faces
        How many triangles to keep, as an int; or what share of them, as a float up to 1.
    model, gaze
        What predicts attention, deep by default; or a .npy file of recorded gaze per vertex.
    up
        The mesh's upward axis.
    out
        The new mesh's file. Its page is written beside it.

    Returns
    -------
    Simplification

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> len(fv.simplify_file(SAMPLES / "statue.ply", 500, model="uniform").mesh.faces)
    500
    """
    if model is not None and gaze is not None:
        raise UsageError("Give a model or recorded gaze, not both.")
    if not (0 < faces <= 1 or (faces > 1 and faces == int(faces))):
        raise UsageError(f"faces is a whole number, or a share up to 1; not {faces}.")
    inputs = [
        Path(one).absolute() for one in (path, gaze, model) if isinstance(one, str | PathLike)
    ]
    if out is not None:
        with _output(Path(out).expanduser(), inputs):
            pass
    original = read_mesh(Path(path), up=up)
    if gaze is not None:
        source, attention = f"the gaze in {Path(gaze).name}", read_vertex_gaze(Path(gaze), original)
    else:
        _, (name, chosen) = chosen_models(model)
        source, attention = f"the model {name}", chosen.predict(original).map
    is_share = isinstance(faces, float) and faces <= 1
    count = max(round(faces * len(original.faces)), 1) if is_share else int(faces)
    weighted, plain = in_threads(lambda given: simplify(original, count, given), [attention, None])
    errors = [errors_of(one, original, attention) for one in (weighted, plain)]
    result = Simplification(weighted, plain, original, attention, source, count, inputs, errors)
    if out is not None:
        result.save(Path(out).parent, Path(out).name)
    return result


def page_beside(out: Path) -> Path:
    return out.with_name(f"{out.name}.html")


@contextmanager
def _output(out: Path, inputs: Sequence[Path]) -> Iterator[OutputFolder]:
    """The mesh and its page may replace nothing but an earlier result."""
    writable_suffix(out)
    names = out.name, page_beside(out).name
    for path in map(out.with_name, names):
        if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
            raise UsageError(f"{path} is an input, and is never overwritten. Choose another --out.")
    with output_folder(out.parent, "simplify", out.name) as results:
        results.require_replaceable(names)
        yield results
