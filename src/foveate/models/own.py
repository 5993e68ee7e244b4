"""A user's own model, with everything that a built-in one offers."""

from typing import Any

import numpy as np

from foveate.core.errors import FoveateError
from foveate.core.image import Image
from foveate.core.mesh import Mesh
from foveate.core.prediction import Model, Prediction
from foveate.models.base import ImageModel


class Own(ImageModel):
    """Wraps anything with `predict(stimulus)`. If that cannot take a mesh, it is shown views."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.name = str(getattr(model, "name", type(model).__name__))

    def on_image(self, image: Image) -> Prediction:
        return self.model.predict(image)

    def on_mesh(self, mesh: Mesh) -> Prediction:
        try:
            prediction = self.model.predict(mesh)
        except (AttributeError, TypeError, AssertionError, NotImplementedError, FoveateError):
            # Should this be a fault and not a refusal, the views raise it again.
            return super().on_mesh(mesh)
        is_per_vertex = prediction.values.shape == (len(mesh.vertices),)
        return prediction if is_per_vertex else super().on_mesh(mesh)


def predict_picture(model: Model, image: Image) -> Prediction:
    """The model's prediction, tied to this image even where the model did not do so."""
    made = model.predict(image)
    if type(made) is not Prediction and hasattr(made, "map"):
        made = _adopted(made, image)
    if not isinstance(made, Prediction) or made.values.ndim != 2:
        raise FoveateError(
            "predict must return foveate.Prediction(map, stimulus), with a 2-D map for a picture."
        )
    return Prediction(
        made.values,
        image,
        next_fixation=made.next_fixation,
        typical_next=made.typical_next,
        durations=made.durations,
        is_density=made.is_density,
    )


def _adopted(made: Any, image: Image) -> Prediction:
    """A user's own kind of prediction is taken by its `map` and, if that differs, its `given`."""
    histories: list[list[tuple[int, int]]] = [[], [(image.width // 4, image.height // 4)]]
    uses_gaze = hasattr(made, "given") and not all(
        np.array_equal(made.given(history), made.map) for history in histories
    )
    follow = (lambda path: made.given(list(map(tuple, path[1:])))) if uses_gaze else None
    return Prediction(
        made.map, image, next_fixation=follow, is_density=getattr(made, "is_density", False)
    )
