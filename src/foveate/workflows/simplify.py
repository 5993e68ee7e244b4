"""A mesh file with fewer triangles, kept where people look."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import UsageError
from foveate.core.mesh import Mesh
from foveate.core.phrases import joined
from foveate.core.result import Result
from foveate.core.simplify_targets import MAX_LEVELS, error_limit, face_counts, face_targets
from foveate.evaluate.model_sources import ModelSource
from foveate.io.asset import Asset, read_asset
from foveate.io.mesh import GLTF, MESH_SUFFIXES
from foveate.io.mesh_writer import writable_suffix
from foveate.io.vertex_gaze import read_vertex_gaze
from foveate.metrics.surface_error import ErrorMeasure
from foveate.report import simplify as report
from foveate.report.simplify_words import Level, Summary
from foveate.runtime.output_folder import OutputFolder, output_folder
from foveate.runtime.threads import in_threads
from foveate.surface.importance import importance
from foveate.workflows.default_models import chosen_models

if TYPE_CHECKING:
    import polars as pl

DEFAULT_MAX_ERROR = "3%"


@dataclass(frozen=True, eq=False, repr=False)
class Simplification(Result):
    """What `simplify_file` gives: the new `meshes`, largest first, and their `errors`.

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> low = fv.simplify_file(SAMPLES / "statue.ply", 2000, model="uniform")
    >>> low.save("low", "statue.glb").name
    'statue.glb.html'
    """

    TABLES = ("errors",)

    attention: Floats
    summary: Summary
    inputs: Sequence[Path]

    @property
    def original(self) -> Asset:
        return self.summary.original

    @property
    def meshes(self) -> list[Mesh]:
        return [level.asset.mesh for level in self.summary.levels]

    @property
    def mesh(self) -> Mesh:
        """The first level, which is the only one unless several were asked for."""
        return self.meshes[0]

    @property
    def errors(self) -> "pl.DataFrame":
        """A row for each level, and one for the last without attention; in the mesh's unit."""
        import polars as pl

        return pl.DataFrame(
            {"result": name.lower(), "faces": level.faces, **asdict(level.errors)}
            for name, level in self.summary.results.items()
        )

    def notices(self, file: Path) -> list[str]:
        """What fell short of the call, or is lost in a file of that name."""
        return self.summary.notices(self.original.losses(file))

    def save(
        self, folder: str | PathLike[str], name: str | None = None, *, drop: Iterable[str] = ()
    ) -> Path:
        """Write to a folder, or to a file such as low.obj, and return the page.

        Several levels become low-lod1.obj, low-lod2.obj and so on. `drop` is as in `simplify_file`.
        """
        out, source = Path(folder, name or "").expanduser(), self.inputs[0]
        if not name and out.suffix.lower() not in MESH_SUFFIXES:
            ending = ".obj" if source.suffix.lower() == ".obj" else ".glb"
            out /= f"{source.stem}-simplified{ending}"
        _require_accepted(self.original, source, out, drop)
        page, files = page_beside(out), files_of(out, len(self.meshes))
        with _output(out, files, self.inputs) as results:
            report.write_report(
                results.draft / page.name,
                self.summary,
                self.attention,
                title=source.name,
                names=[file.name for file in files],
                notices=self.notices(out),
            )
            # Levels of an earlier, longer chain would be taken for part of this one.
            stale = {out, *files_of(out, MAX_LEVELS)} - {*files}
            stale = {path for path in stale if not _is_input(path, self.inputs)}
            results.publish([], withdrawn=[page.name, *(path.name for path in stale)])
            for level, file in zip(self.summary.levels, files, strict=True):
                with results.in_place(file.name) as path:
                    level.asset.write(path)
            results.publish([page.name])
        return page

    def __str__(self) -> str:
        return "\n".join(self.summary.sentences())


def simplify_file(
    path: str | PathLike[str],
    faces: float | str | Sequence[float] | None = None,
    *,
    max_error: float | str | None = None,
    model: ModelSource | None = None,
    gaze: str | PathLike[str] | None = None,
    up: str = "y",
    out: str | PathLike[str] | None = None,
    drop: Iterable[str] = (),
) -> Simplification:
    """Reduce a mesh to fewer triangles, kept where people look. This is `foveate simplify`.

    Parameters
    ----------
    path
        The mesh's file, which is never changed.
    faces
        How many triangles to keep, as an int; or what share of them, as a float up to 1. A list
        gives a chain of levels. Text is read as the command reads it, such as "50%,25%".
    max_error
        How far the result may stray: a distance in the mesh's unit, or text such as "0.5%" of its
        diagonal. It stops short of `faces` rather than pass this, which is 3% unless it is given.
    model, gaze
        What predicts attention, deep by default; or a .npy file of recorded gaze per vertex.
    up
        The mesh's upward axis.
    out
        The new mesh's file. Its page is written beside it.
    drop
        What may be lost if that file's format cannot hold it, such as ["animations", "skins"].

    Returns
    -------
    Simplification

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> low = fv.simplify_file(SAMPLES / "statue.ply", [4000, 2000], model="uniform")
    >>> [len(mesh.faces) for mesh in low.meshes]
    [4000, 2000]
    """
    if model is not None and gaze is not None:
        raise UsageError("Give a model or recorded gaze, not both.")
    if faces is None and max_error is None:
        raise UsageError(
            "Say how far to go: give --faces, such as 25%, or --max-error, such as 0.5%."
        )
    targets: list[float] = [0] if faces is None else face_targets(faces)
    path, drop = Path(path).expanduser(), [drop] if isinstance(drop, str) else list(drop)
    inputs = [
        Path(one).absolute() for one in (path, gaze, model) if isinstance(one, str | PathLike)
    ]
    original = read_asset(path, up)
    mesh, is_metres = original.mesh, path.suffix.lower() in GLTF
    counts = face_counts(targets, faces, len(mesh.faces))
    wanted = DEFAULT_MAX_ERROR if max_error is None else max_error
    limit = error_limit(wanted, math.dist(*mesh.subject), is_metres=is_metres)
    if out is not None:
        out = Path(out).expanduser()
        with _output(out, files_of(out, len(counts)), inputs):
            _require_accepted(original, path, out, drop)
    if gaze is not None:
        source, attention = f"the gaze in {Path(gaze).name}", read_vertex_gaze(Path(gaze), mesh)
    else:
        _, (name, chosen) = chosen_models(model)
        source, attention = f"the model {name}", chosen.predict(mesh).map

    def level(count: int, weights: Floats) -> Level:
        is_whole = count >= len(mesh.faces)
        asset, is_limited = (
            (original, False) if is_whole else original.simplified(count, weights, limit)
        )
        return Level(asset, count, is_limited, measure.of(asset.mesh))

    weights, measure = importance(mesh, attention), ErrorMeasure(mesh, attention)
    jobs = [*((count, weights) for count in counts), (counts[-1], np.ones_like(weights))]
    *levels, plain = in_threads(lambda job: level(*job), jobs)
    for n in range(1, len(levels)):
        # Where the limit ends both, a later level may not be the smaller.
        if levels[n].faces > levels[n - 1].faces:
            levels[n] = replace(
                levels[n - 1], faces_asked=counts[n], is_limited=levels[n].is_limited
            )
    summary = Summary(original, levels, plain, source, limit, max_error is None, is_metres)
    result = Simplification(attention, summary, inputs)
    if out is not None:
        result.save(out.parent, out.name, drop=drop)
    return result


def page_beside(out: Path) -> Path:
    return out.with_name(f"{out.name}.html")


def files_of(out: Path, levels: int) -> list[Path]:
    return (
        [out] if levels == 1 else [out.with_stem(f"{out.stem}-lod{n + 1}") for n in range(levels)]
    )


def _require_accepted(original: Asset, source: Path, out: Path, drop: Iterable[str]) -> None:
    lost = original.losses(out)
    accepted = {
        name for each in drop for name in each.lower().replace(",", " ").replace(";", " ").split()
    }
    if lost.keys() - accepted:
        whole = ".glb" if source.suffix.lower() in GLTF else source.suffix.lower()
        other = "" if whole == out.suffix.lower() else f"End --out in {whole} to keep more. "
        raise UsageError(
            f"{out.name} would lose {joined(lost.values())} of {source.name}. {other}"
            f"To accept just that loss, add --drop {','.join(lost)}."
        )


@contextmanager
def _output(out: Path, files: list[Path], inputs: Sequence[Path]) -> Iterator[OutputFolder]:
    """The meshes and their page may replace nothing but an earlier result."""
    writable_suffix(out)
    paths = [*files, page_beside(out)]
    for path in paths:
        if _is_input(path, inputs):
            raise UsageError(f"{path} is an input, and is never overwritten. Choose another --out.")
    with output_folder(out.parent, "simplify", out.name) as results:
        results.require_replaceable(path.name for path in paths)
        yield results


def _is_input(path: Path, inputs: Sequence[Path]) -> bool:
    return path.exists() and any(other.exists() and path.samefile(other) for other in inputs)
