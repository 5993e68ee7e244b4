"""The models used when none is named."""

import logging

from foveate.evaluate.model_sources import ModelSource, model, named_models
from foveate.models.base import SaliencyModel

NamedModel = tuple[str, SaliencyModel]


def chosen_models(source: ModelSource | None) -> tuple[NamedModel, NamedModel]:
    """The model for pictures and the one for meshes: the user's for both, or else the default.

    Only an offline machine gets the weaker models: any other failure can be mended.
    """
    from foveate.models.deep import BackboneOffline

    try:
        (named,) = named_models([source or "deep"]).items()
    except BackboneOffline as error:
        if source:
            raise
        logging.getLogger("foveate").warning(f"Using kubota and lee in place of deep. {error}")
        return ("kubota", model("kubota")), ("lee", model("lee"))
    return named, named
