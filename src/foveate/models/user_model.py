"""A user's own model, with everything that a built-in one offers."""

import traceback
from typing import Any, cast

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import FoveateError
from foveate.core.image import Image
from foveate.core.mesh import Mesh
from foveate.core.prediction import Model, NextFixation, Prediction, as_map
from foveate.models.base import ImageModel


class ModelAdapter(ImageModel):
    """Wraps anything with `predict(stimulus)`. A model of pictures is shown views of a mesh."""

    is_built_in = False

    def __init__(self, model: Model) -> None:
        self.model = model
        self.name = str(getattr(model, "name", type(model).__name__))
        self.method = f"the user's own model {type(model).__name__}"

    def on_image(self, image: Image) -> Prediction:
        """The model's prediction, tied to this image even where the model did not do so."""
        made = self.model.predict(image)
        if type(made) is not Prediction and hasattr(made, "map"):
            made = _adopted(made, image)
        if not isinstance(made, Prediction):
            raise FoveateError("predict must return foveate.Prediction(map, stimulus).")

        def checked(follow: NextFixation | None) -> NextFixation | None:
            return follow and (lambda path: require_upright(as_map(follow(path))[0], image))

        return Prediction(
            require_upright(made.values, image),
            image,
            next_fixation=checked(made.next_fixation),
            typical_next=checked(made.typical_next),
            durations=made.durations,
            is_density=made.is_density,
        )

    def on_mesh(self, mesh: Mesh) -> Prediction:
        try:
            made = self.model.predict(mesh)
        except Exception as error:
            if not self._is_refusal(error, mesh):
                raise
            return super().on_mesh(mesh)
        if made.values.ndim == 2 and made.values.size != len(mesh.vertices):
            return super().on_mesh(mesh)
        if made.values.size != len(mesh.vertices):
            raise FoveateError(
                f"predict gave {made.values.size:,} values for a mesh of {len(mesh.vertices):,} "
                "vertices. Give one for each."
            )
        is_whole = made.stimulus is mesh and made.values.ndim == 1
        return (
            made if is_whole else Prediction(made.values.ravel(), mesh, is_density=made.is_density)
        )

    def _is_refusal(self, error: Exception, mesh: Mesh) -> bool:
        """Whether the model takes only pictures, and has no fault in code for meshes."""
        if isinstance(error, AttributeError):
            return error.obj is mesh and error.name in dir(Image([[0]]))
        try:
            self.model.predict(cast(Mesh, object()))
        except Exception as other:
            # It got no further with a mesh than with anything else that is no picture.
            if type(other) is type(error) and _lines(other) == _lines(error):
                return True
        return isinstance(error, NotImplementedError)


def _lines(error: Exception) -> list[int]:
    return [line for _, line in traceback.walk_tb(error.__traceback__)][1:]


def require_upright(values: Floats, image: Image) -> Floats:
    """A map of any size, unless it is not one or lies on its side."""
    if values.ndim != 2:
        raise FoveateError(f"A picture's map is (height, width), not {values.shape}.")
    rows, columns = values.shape
    if (columns - rows) * (image.width - image.height) < 0 and min(rows, columns) > 1:
        raise FoveateError(
            f"The map is {columns}×{rows} and its picture {image.width}×{image.height}. "
            "Transpose it: arrays are [row, column]."
        )
    return values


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
