"""The file that holds a fitted model: safetensors, with JSON settings in its metadata."""

import json
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from foveate.core.errors import InputError
from foveate.core.training_set import History, TrainingSet
from foveate.runtime.atomic_write import write_bytes
from foveate.runtime.files_read import note_read

FORMAT_VERSION = 3
SHIPPED = Path(__file__).parents[1] / "weights"


@dataclass(frozen=True)
class ModelFile:
    kind: str
    """The name of the built-in model that this is a fit of."""
    settings: dict[str, Any]
    arrays: dict[str, np.ndarray]
    fitted_on: History

    def save(self, path: str | PathLike[str]) -> None:
        header = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "settings": self.settings,
            "fitted_on": self.fitted_on and [asdict(each) for each in self.fitted_on],
        }
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        write_bytes(Path(path), safetensors.numpy.save(arrays, {"foveate": json.dumps(header)}))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "ModelFile":
        try:
            with safetensors.safe_open(note_read(Path(path)), "numpy") as file:
                header = json.loads(file.metadata()["foveate"])
                if header["format_version"] <= FORMAT_VERSION:
                    names = file.keys()
                    arrays = {name: file.get_tensor(name) for name in names}
                    # Version 1 did not say what a model was fitted on.
                    sets = header["fitted_on"] if header["format_version"] > 1 else None
                    history = sets and tuple(TrainingSet(**each) for each in sets)
                    return cls(header["kind"], header["settings"], arrays, history)
        except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError):
            raise InputError(
                path, "this is not a whole foveate model file. Make one with `foveate fit`."
            ) from None
        raise InputError(path, "a newer foveate saved this model. Upgrade foveate to open it.")
