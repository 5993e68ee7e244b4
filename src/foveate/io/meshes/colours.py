"""The colours of mesh files, and finding the files that hold their materials."""

import logging
import os
from pathlib import Path

import numpy as np

from foveate.core.arrays import Floats, Pixels
from foveate.runtime.files_read import note_read


def as_colours(values: np.ndarray) -> Pixels:
    """Colours as 8 bits, whether a file counts them to 1, 255 or 65535."""
    values = np.nan_to_num(values)
    top = values.max(initial=0)
    white = 1 if values.dtype.kind == "f" and top < 2 else 255 if top <= 255 else 65535
    return np.asarray(np.clip(values * (255 / white) + 0.5, 0, 255), np.uint8)


def to_srgb(linear: Floats) -> Floats:
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def to_linear(srgb: Floats) -> Floats:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def companion(root: Path, folder: Path, name: str) -> Path | None:
    """The file that `name` means when written in `folder`, if it lies within `root`.

    Exporters write their own machine's paths, so the bare name is tried too, in any letter case.
    """
    written = Path(name.strip().strip('"').replace("\\", "/"))
    try:
        guesses = [folder / written]
        guesses += sorted(p for p in folder.iterdir() if p.name.lower() == written.name.lower())
        for guess in guesses:
            if (
                Path(os.path.realpath(guess)).is_relative_to(root.resolve())
                and note_read(guess).is_file()
            ):
                return guess
    except (OSError, ValueError):
        pass
    return None


def warn_of_lost(folder: Path, name: str) -> None:
    logging.getLogger("foveate").warning(
        f"A mesh in {folder.absolute().name}/ needs {name.strip()[:200]!r}, which is missing or "
        "damaged, so those faces are plain. Put that file beside the mesh."
    )
