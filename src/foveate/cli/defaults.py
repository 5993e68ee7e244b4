"""The models used when none is named."""

from typing import TYPE_CHECKING

from foveate.cli.console import say

if TYPE_CHECKING:
    from foveate.workflows.predict import NamedModel

FALLBACK = (
    "The default model, deep, could not be loaded, so these come from the papers' models, which "
    "are less accurate."
)


def chosen_models(typed: str | None) -> tuple["NamedModel", "NamedModel"]:
    """The model that the user names, for both pictures and meshes, or else the defaults."""
    from foveate.evaluate.model_sources import named_models

    if typed is None:
        return default_models()
    (named,) = named_models(typed).items()
    return named, named


def default_models() -> tuple["NamedModel", "NamedModel"]:
    """The model for pictures and the one for meshes, each with its name.

    Only an offline machine gets the weaker models: any other failure can be mended.
    """
    from foveate.evaluate.model_sources import model
    from foveate.models.deep import BackboneOffline, Deep

    deep = Deep()
    try:
        deep.prepare()
    except BackboneOffline as error:
        say(f"Using kubota and lee in place of deep. {error}")
        return ("kubota", model("kubota")), ("lee", model("lee"))
    return ("deep", deep), ("deep", deep)
