"""What the page can open, and the stimuli and predictions that it has opened lately."""

from collections.abc import Callable, Mapping
from pathlib import Path
from threading import BoundedSemaphore
from typing import TYPE_CHECKING, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from foveate.core.display import PRESETS
from foveate.core.errors import FoveateError, InputError, UsageError
from foveate.core.image import Image
from foveate.core.mesh import Mesh
from foveate.core.prediction import Model, Prediction, Stimulus
from foveate.core.view import View
from foveate.io.folders import files_under
from foveate.io.pdf import PDF_SUFFIX, page_path
from foveate.io.stimulus import STIMULUS_SUFFIXES, read
from foveate.models.registry import BUILT_IN
from foveate.samples import SAMPLES
from foveate.web.lru_cache import LRUCache
from foveate.web.uploads import Uploads

if TYPE_CHECKING:
    from foveate.web.study import OpenStudy

RECORDED = ":recorded"
"""In place of a model's name: the gaze of a study's viewers."""
MEMORY_BYTES = 768 * 2**20
# Two panes, each with a stimulus, a prediction, its surface and a simplified mesh.
_ON_SCREEN = 8
_MAPS_BYTES = 16 * 2**20
_BYTES_PER_FACE = 100

Value = TypeVar("Value")


class StimulusSource(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    origin: Literal["sample", "upload", "study"]
    id: str
    page: int = Field(default=1, ge=1)
    up: str = "y"


class ModelChoice(BaseModel):
    """What one pane shows. A study's stimuli keep the study's screen."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    source: StimulusSource
    model: str
    screen: str = "desktop"


class AppState:
    def __init__(
        self, uploads: Uploads, models: Mapping[str, Model], study: "OpenStudy | None"
    ) -> None:
        self.uploads, self.study = uploads, study
        self.samples = {path.name: path for path in files_under(SAMPLES, STIMULUS_SUFFIXES)}
        self.model_names = list({**models, **BUILT_IN})
        self._models = dict(models)
        self._recent = LRUCache(MEMORY_BYTES, _ON_SCREEN)
        self._working = BoundedSemaphore(3)

    def study_with(self, source: StimulusSource) -> "OpenStudy":
        if not (self.study and source.origin == "study" and source.id in self.study.paths):
            raise UsageError("This is not a stimulus of the study. Load the page again.")
        return self.study

    def path(self, source: StimulusSource) -> Path:
        """Only ever looked up: no text from a request becomes a path."""
        if source.origin == "upload":
            return self.uploads.path(source.id)
        if source.origin == "study":
            return self.study_with(source).paths[source.id]
        if source.id not in self.samples:
            raise UsageError("There is no such sample. Load the page again.")
        return self.samples[source.id]

    def stimulus(self, source: StimulusSource) -> Stimulus:
        path = self.path(source)
        path = page_path(path, source.page) if path.suffix.lower() == PDF_SUFFIX else path

        def opened() -> Stimulus:
            try:
                if source.origin == "study":
                    return self.study_with(source).study.stimulus(source.id)
                return read(path, up=source.up)
            except InputError as error:
                raise FoveateError(error.reason[0].upper() + error.reason[1:]) from None

        return self._recent.get(source, lambda: self._in_turn(opened), _size_bytes)

    def image(self, choice: ModelChoice) -> Image:
        image = self.stimulus(choice.source)
        if not isinstance(image, Image):
            raise UsageError("This works on pictures, and the file is a mesh.")
        if choice.screen not in PRESETS:
            raise UsageError(f"The screens are {', '.join(PRESETS)}.")
        is_placed = choice.source.origin == "study"
        return image if is_placed else image.seen(display=PRESETS[choice.screen])

    def mesh(self, choice: ModelChoice) -> Mesh:
        mesh = self.stimulus(choice.source)
        if not isinstance(mesh, Mesh):
            raise UsageError("This works on meshes, and the file is a picture.")
        return mesh

    def model(self, name: str) -> Model:
        if name not in self.model_names:
            raise UsageError(f"The models are {', '.join(self.model_names)}.")
        return self._models.get(name) or self._models.setdefault(name, BUILT_IN[name]())

    def prediction(self, choice: ModelChoice) -> Prediction:
        stimulus = self.stimulus(choice.source)
        stimulus = self.image(choice) if isinstance(stimulus, Image) else stimulus
        is_recorded = choice.model == RECORDED
        model = self.study_with(choice.source) if is_recorded else self.model(choice.model)
        return self.cached(choice, "prediction", lambda: model.predict(stimulus))

    def cached(self, choice: ModelChoice, name: object, make: Callable[[], Value]) -> Value:
        """Something costly, counted as large as its stimulus, which it may well hold on to."""
        size_bytes = _size_bytes(self.stimulus(choice.source)) + _MAPS_BYTES
        return self._recent.get((choice, name), lambda: self._in_turn(make), lambda _: size_bytes)

    def _in_turn(self, work: Callable[[], Value]) -> Value:
        """Quick clicks would otherwise start many predictions at once. `work` may not nest this."""
        with self._working:
            return work()


def _size_bytes(stimulus: Stimulus) -> int:
    if isinstance(stimulus, Mesh):
        pictures = sum(
            t.pixels.nbytes + len(t.jpeg) for m in stimulus.materials for t in m.textures
        )
        return _BYTES_PER_FACE * len(stimulus.faces) + pictures
    if isinstance(stimulus, View):
        return 8 * stimulus.pixels.nbytes + _size_bytes(stimulus.mesh)
    return stimulus.pixels.nbytes
