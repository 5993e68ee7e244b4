"""A model from whatever names one: a built-in's name, a file, a folder of maps or a class."""

import logging
import pkgutil
import re
import sys
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from foveate.core.errors import UsageError
from foveate.core.prediction import Model
from foveate.evaluate.map_folder import MapFolder
from foveate.models.base import SaliencyModel
from foveate.models.registry import BUILT_IN, built_in_name, load
from foveate.models.user_model import ModelAdapter

ModelSource = str | PathLike[str] | Model
Models = ModelSource | Iterable[ModelSource] | Mapping[str, ModelSource]
_CLASS = re.compile(r"([^\W\d][\w.]+):(\w+)")


def model(source: ModelSource) -> SaliencyModel:
    """Get a model of attention.

    Parameters
    ----------
    source
        A built-in model's name, such as "deep"; a fitted model's file; a folder of maps; your own
        object with `predict(stimulus)`; or its class as "module:Class".

    Returns
    -------
    SaliencyModel

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> fv.model("gbvs").predict(fv.read(SAMPLES / "astronaut.jpg")).map.shape
    (512, 512)
    """
    if isinstance(source, type):
        raise UsageError(f"{source.__name__} is a class. Give a model: {source.__name__}().")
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
    if named := _class_named(source):
        return model(_instance_of(*named))
    raise UsageError(
        f"There is no model, file or folder called {str(source)!r}. "
        f"The built-in models are {', '.join(BUILT_IN)}."
    )


def named_models(
    sources: Models,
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
        name, copies = str(label), 1
        while name in models or name in reserved:
            copies += 1
            name = f"{label} ({copies})"
        models[name] = found
    return models


def resume_key(sources: Models | None) -> list[object] | None:
    """None if any is the user's own code, which may have changed in ways that no file shows."""
    labels = list(sources) if isinstance(sources, Mapping) else []
    each = list(sources.values()) if isinstance(sources, Mapping) else sources
    each = each if isinstance(each, list | tuple) else [] if each is None else [each]
    is_known = all(isinstance(one, str | PathLike) and not _class_named(one) for one in each)
    return [*labels, *map(str, each)] if is_known else None


def _class_named(source: object) -> tuple[str, str] | None:
    found = _CLASS.fullmatch(source) if isinstance(source, str) else None
    return (
        (found[1].removesuffix(".py"), found[2]) if found and not Path(found[0]).exists() else None
    )


def _instance_of(module: str, name: str) -> Model:
    # Unlike `python script.py`, a command does not look in the working folder by itself.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        found = pkgutil.resolve_name(f"{module}:{name}")
        made: Model = found() if isinstance(found, type) else found
    except Exception as error:
        raise UsageError(
            f"{module}:{name} gives no model ({type(error).__name__}: {error}). It must name a "
            "class that takes no arguments, or an object, in a module here or installed."
        ) from error
    return made


def _label(source: ModelSource) -> str:
    if named := _class_named(source):
        return named[1]
    if isinstance(source, str | PathLike):
        return built_in_name(source) or Path(source).resolve().name
    return str(getattr(source, "name", type(source).__name__))
