"""What the built-in models share: the viewing options, and moving between images and meshes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from threading import Lock
from typing import Self
from weakref import WeakKeyDictionary

from foveate.core.arrays import Floats
from foveate.core.display import Display
from foveate.core.errors import FoveateError, UsageError
from foveate.core.image import Image
from foveate.core.mesh import Mesh
from foveate.core.phrases import joined
from foveate.core.prediction import Prediction, Stimulus
from foveate.core.scanpath import Observations
from foveate.core.training_set import History
from foveate.core.view import View
from foveate.core.view_sets import ViewSet
from foveate.runtime.cache import cached

_projected: WeakKeyDictionary[Mesh, tuple[Lock, dict[str, Floats]]] = WeakKeyDictionary()


class SaliencyModel(ABC):
    """What `model` gives: anything that predicts where people look.

    Examples
    --------
    >>> fv.model("itti").description
    'the centre-surround model of Itti et al. (1998)'
    """

    name: str
    method: str
    """What the model is, as a report's methods put it."""
    fitted_on: History = ()
    is_built_in = True
    """A user's own may hold anything, so it is never copied to another process unasked."""
    uses_gaze = False
    """Whether it is known to have a map for each next fixation."""
    cross_validation = "held out"
    """How a fit of it is tested: a key of `evaluate.cross_validation.PROTOCOLS`."""
    fit_options: tuple[str, ...] = ()
    """What its `fit` and that test take, beside `rng`."""

    @property
    def description(self) -> str:
        if self.fitted_on is None:
            return f"{self.method}, fitted on a study that its file does not name"
        sets = joined(self.fitted_on)
        return f"{self.method}, fitted on {sets}" if sets else self.method

    def was_fitted_on(self, image: Image) -> bool | None:
        """None if the model cannot tell."""
        if self.fitted_on is None:
            return None
        return any(each.holds(image) for each in self.fitted_on)

    def for_stimuli(self, names: Sequence[str]) -> Self:
        """The model, made ready for a study with these stimuli."""
        return self

    def predict(
        self,
        stimulus: Stimulus,
        *,
        px_per_deg: float | None = None,
        display: Display | None = None,
        views: ViewSet | None = None,
    ) -> Prediction:
        """Predict attention. `px_per_deg` or `display` says how large a picture is seen.

        `views` says how a mesh is shown: "turntable", "around", a camera or a list of them. Without
        it, a model of pictures sees a turntable, and a model of surfaces reads the shape alone.
        """

        def on_picture(image: Image) -> Prediction:
            return self.on_image(image.seen(px_per_deg=px_per_deg, display=display))

        if isinstance(stimulus, Image):
            if views is not None:
                raise UsageError("views are for meshes, and this is a picture.")
            return on_picture(stimulus)
        if isinstance(stimulus, Mesh):
            if views is None:
                return self.on_mesh(stimulus)
            from foveate.models.through_views import through_views

            return through_views(on_picture, stimulus, views)
        raise UsageError(
            f"predict takes an Image or a Mesh, not {type(stimulus).__name__}. "
            "Use foveate.read(path) or foveate.Image(pixels)."
        )

    @abstractmethod
    def on_image(self, image: Image) -> Prediction: ...

    @abstractmethod
    def on_mesh(self, mesh: Mesh) -> Prediction: ...

    def prepare(self) -> None:  # noqa: B027
        """Fetch whatever the model needs, so that a batch fails once and early if it cannot."""

    def fit(self, study: Observations, *, rng: int = 0) -> "SaliencyModel":
        """A new model, learnt from a study."""
        raise UsageError(f"{self.name} has no weights to fit. Fit kubota or deep.")

    def save(self, path: str | PathLike[str]) -> None:
        raise UsageError(f"{self.name} has no weights to save.")

    def __repr__(self) -> str:
        return f"<foveate model {self.name}>"


class ImageModel(SaliencyModel):
    """A model of pictures. On a mesh, its maps of views are lifted onto the surface."""

    def on_mesh(self, mesh: Mesh) -> Prediction:
        return self.predict(mesh, views="turntable")


class MeshModel(SaliencyModel):
    """A model of surfaces. On a View, its values are projected into the picture."""

    @abstractmethod
    def per_vertex(self, mesh: Mesh) -> Floats: ...

    def on_mesh(self, mesh: Mesh) -> Prediction:
        values = cached(lambda: self.per_vertex(mesh), lambda: (self.name, mesh.digest))
        return Prediction(values, mesh)

    def on_image(self, image: Image) -> Prediction:
        if not isinstance(image, View):
            raise FoveateError(
                f"{self.name} needs a mesh or a rendered view of one, and this is a plain image. "
                "Use an image model, such as kubota."
            )
        # Every view of a mesh asks for the same values, often from several threads at once.
        lock, maps = _projected.setdefault(image.mesh, (Lock(), {}))
        with lock:
            if self.name not in maps:
                maps[self.name] = self.on_mesh(image.mesh).map
        return Prediction(image.project(maps[self.name]), image)
