"""Models by name, and from the files that fitted ones are saved in."""

from collections.abc import Callable
from importlib import import_module
from os import PathLike
from typing import Any

from foveate.core.errors import InputError
from foveate.models.base import SaliencyModel
from foveate.models.model_file import SHIPPED, ModelFile


def _class(module: str, name: str) -> Any:
    return getattr(import_module(f"foveate.models.{module}"), name)


BUILT_IN: dict[str, Callable[[], SaliencyModel]] = {
    "deep": lambda: _class("deep", "Deep")(),
    "deep-fast": lambda: _class("deep", "Deep").fast(),
    "kubota": lambda: load(SHIPPED / "kubota.safetensors"),
    "gbvs-face": lambda: _class("gbvs", "GbvsFace")(),
    "gbvs": lambda: _class("gbvs", "Gbvs")(),
    "itti": lambda: _class("itti", "Itti")(),
    "lee": lambda: _class("lee", "Lee")(),
    "curvature": lambda: _class("curvature", "Curvature")(),
    "centre": lambda: _class("baselines", "Centre")(),
    "uniform": lambda: _class("baselines", "Uniform")(),
}
_FITTED = {"kubota": ("kubota.model", "Kubota"), "deep": ("deep", "Deep")}


def built_in_name(source: object) -> str | None:
    """The built-in model that `source` names, however it is typed."""
    if not isinstance(source, str):
        return None
    name = source.strip().lower().replace("_", "-").replace("+", "-").replace("center", "centre")
    return name if name in BUILT_IN else None


def load(path: str | PathLike[str]) -> SaliencyModel:
    file = ModelFile.load(path)
    try:
        fitted: SaliencyModel = _class(*_FITTED[file.kind]).from_file(file)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(path, f"this model file is damaged ({error}). Fit it again.") from None
    return fitted
