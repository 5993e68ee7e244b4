"""A model from whatever names one: a built-in's name, a fitted file or a folder of maps."""

import logging
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from foveate.core.errors import UsageError
from foveate.core.prediction import Model
from foveate.evaluate.map_folder import MapFolder
from foveate.models.adapter import ModelAdapter
from foveate.models.base import SaliencyModel
from foveate.models.registry import BUILT_IN, built_in_name, load

ModelSource = str | PathLike[str] | Model


def model(source: ModelSource) -> SaliencyModel:
    """A built-in model by name, a fitted one from its file, a folder of maps, or your own."""
    if not isinstance(source, str | PathLike):
        if not callable(getattr(source, "predict", None)):
            raise UsageError(f"{_label(source)} is not a model: it has no predict(stimulus).")
        return source if isinstance(source, SaliencyModel) else ModelAdapter(source)
    if name := built_in_name(source):
        if Path(source).is_dir():
            logging.getLogger("foveate").info(
                f"{source} means the built-in model. For the folder of that name, give ./{source}"
            )
        return BUILT_IN[name]()
    if Path(source).is_dir():
        return MapFolder(Path(source))
    if Path(source).is_file():
        return load(source)
    raise UsageError(
        f"There is no model, file or folder called {str(source)!r}. "
        f"The built-in models are {', '.join(BUILT_IN)}."
    )


def named_models(
    sources: ModelSource | Iterable[ModelSource] | Mapping[str, ModelSource],
    reserved: Iterable[str] = (),
) -> dict[str, SaliencyModel]:
    """Each source as a model, under a name of its own. A mapping's keys are used as the names."""
    if isinstance(sources, str | PathLike) or not isinstance(sources, Iterable):
        sources = [sources]
    pairs = sources.items() if isinstance(sources, Mapping) else [(_label(s), s) for s in sources]
    models: dict[str, SaliencyModel] = {}
    seen = []
    for label, source in pairs:
        if (label, built_in_name(source) or source) in seen:
            continue
        seen.append((label, built_in_name(source) or source))
        found = model(source)
        found.prepare()
        name, copies = label, 1
        while name in models or name in reserved:
            copies += 1
            name = f"{label} ({copies})"
        models[name] = found
    return models


def _label(source: ModelSource) -> str:
    if isinstance(source, str | PathLike):
        return built_in_name(source) or Path(source).resolve().name
    return str(getattr(source, "name", type(source).__name__))
