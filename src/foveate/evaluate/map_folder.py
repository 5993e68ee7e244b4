"""Maps made by another tool, used as a model."""

import copy
import math
import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Self

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import FoveateError, InputError, explain
from foveate.core.image import Image
from foveate.core.mesh import Mesh
from foveate.core.prediction import Prediction
from foveate.core.training_set import FITTED_COLUMN
from foveate.io.folders import files_under
from foveate.io.image import IMAGE_SUFFIXES, read_values
from foveate.io.name_matching import Names
from foveate.models.base import SaliencyModel
from foveate.models.user_model import require_upright

# JPEG leaves this much colour in a grey picture at most.
_GREY_TOLERANCE = 12
_PREDICTED = ".map.png"


class MapFolder(SaliencyModel):
    """A grey picture or .npy array of any size for each stimulus, named after it."""

    method = "a folder of maps that were made beforehand"

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.name = folder.resolve().name
        files = files_under(folder, (*IMAGE_SUFFIXES, ".npy"), with_results=True)
        if not files:
            raise InputError(folder, "it holds no maps: grey pictures or .npy arrays.")
        # `foveate predict` writes overlays beside its maps.
        maps = [path for path in files if path.name.endswith(_PREDICTED)] or files
        names = [path.relative_to(folder).as_posix() for path in maps]
        inputs, self._fitted = _predicted_from(folder, names)
        # Tools add an ending to every name, as in 1006_saliency.png.
        shared = os.path.commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071
        endings = [shared[mark.start() :] for mark in re.finditer(r"[._ -]", shared)]
        self._lookups: list[tuple[Names, dict[str, str]]] = []
        for ending in "", *reversed(endings):
            maps_of = {name.removesuffix(ending): name for name in names if name not in inputs}
            maps_of |= {picture: name for name, picture in inputs.items()}
            self._lookups.append((Names(maps_of), maps_of))
        self._matched: dict[str, str | None] = {}

    def for_stimuli(self, names: Sequence[str]) -> Self:
        """Matched all at once, no stimulus can take another's map."""
        ready = copy.copy(self)
        ready._matched = self._match(names)
        return ready

    def was_fitted_on(self, image: Image) -> bool | None:
        return self._fitted.get(self._map_of(image), False)

    def on_image(self, image: Image) -> Prediction:
        path = self.folder / self._map_of(image)
        try:
            values = require_upright(_read_map(path), image)
        except FoveateError as error:
            raise InputError(path, explain(error, path)) from None
        is_density = values.min() > 0 and math.isclose(values.sum(), 1, abs_tol=1e-3)
        return Prediction(values, image, is_density=bool(is_density))

    def _match(self, pictures: Sequence[str]) -> dict[str, str | None]:
        """By the one ending that finds the most."""
        found = (
            {
                picture: name and maps_of[name]
                for picture, name in names.match(pictures, self.folder).items()
            }
            for names, maps_of in self._lookups
        )
        return max(found, key=lambda maps: sum(map(bool, maps.values())))

    def _map_of(self, image: Image) -> str:
        if image.name is None:
            raise FoveateError("A folder of maps needs pictures read from files, to match names.")
        matched = self._matched if image.name in self._matched else self._match([image.name])
        if not (found := matched[image.name]):
            wanted = PurePosixPath(image.name).with_suffix(".png")
            raise InputError(self.folder, f"it has no map for {image.name}. Add {wanted}.")
        return found

    def on_mesh(self, mesh: Mesh) -> Prediction:
        raise FoveateError("A folder of maps is a model of pictures, and this is a mesh.")


def _predicted_from(
    folder: Path, maps: Sequence[str]
) -> tuple[dict[str, str], dict[str, bool | None]]:
    """For the maps in a summary of `foveate predict`: each one's picture, and its mark."""
    if not (maps[0].endswith(_PREDICTED) and (folder / "summary.csv").is_file()):
        return {}, {}
    from foveate.io.table import read_table

    columns = {name: [name] for name in ("input", "model", "map")}
    table = read_table(folder / "summary.csv", columns, {"fitted": [FITTED_COLUMN]})
    rows = table.cells.filter(table.text("map").is_in(maps)).to_dicts()
    if rows and (others := [n for n in maps if not n.endswith(f".{rows[0]['model']}{_PREDICTED}")]):
        raise InputError(
            folder,
            f"it holds maps of several models, such as {rows[0]['map']} and {others[0]}. Predict "
            "each model into a folder of its own.",
        )
    paths = [PurePosixPath(row["input"].replace("\\", "/")).parts for row in rows]
    depth = len(os.path.commonprefix([parts[:-1] for parts in paths]))  # noqa: RUF071
    inputs = {row["map"]: "/".join(parts[depth:]) for row, parts in zip(rows, paths, strict=True)}
    marks = {"true": True, "unknown": None}
    return inputs, {row["map"]: marks.get(str(row.get("fitted")).lower(), False) for row in rows}


def _read_map(path: Path) -> Floats:
    if path.suffix.lower() == ".npy":
        try:
            values = np.asarray(np.load(path, mmap_mode="r").squeeze(), np.float32)
        except (OSError, ValueError, EOFError, AttributeError, TypeError):
            raise InputError(
                path, "this is not an array of numbers. Save it with numpy.save."
            ) from None
    else:
        values = read_values(path)
        if values.ndim == 3:
            if (
                values.shape[2] >= 3
                and np.ptp(values[::4, ::4, :3], axis=2).max() > _GREY_TOLERANCE
            ):
                raise InputError(path, "it is in colour, like an overlay. Export the map in grey.")
            values = values[..., 0]
    if values.ndim != 2 or not values.size or not np.isfinite(values).all():
        raise InputError(path, "a map must be (height, width), with no NaN or infinite value.")
    return values.astype(np.float32, copy=False)
