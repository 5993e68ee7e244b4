"""The default model: a frozen DINOv2, a small trained readout, and a model of the next fixation."""

import copy
from functools import cache, partial
from os import PathLike
from typing import Self

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import FoveateError, UsageError
from foveate.core.grid import Shape
from foveate.core.image import Image
from foveate.core.prediction import Prediction
from foveate.core.scanpath import Observations
from foveate.core.training_set import History
from foveate.gaze.durations import DurationWeights
from foveate.gaze.next_fixation import SaccadeWeights
from foveate.gaze.static_density import SceneFeatures
from foveate.image.patches import is_blank, patch_grid, unpacked
from foveate.image.scrolling import by_screen
from foveate.models.base import ImageModel
from foveate.models.deep.network import Network
from foveate.models.deep.observer_parameters import ObserverParameters
from foveate.models.model_file import SHIPPED, ModelFile
from foveate.runtime.cache import cached

WEIGHTS = SHIPPED / "deep.safetensors"
PATCHES = 1000
FAST_PATCHES = 475
PATCHES_RANGE = (16, 4000)
FULL_DETAIL_DEG2 = 450
"""A picture seen smaller than this, in square degrees, gets fewer patches in proportion."""
LEAST_DETAIL = 0.2


class Deep(ImageModel):
    """`backbone` is a folder with DINOv2's weights, which are otherwise downloaded at first use.

    `patches` is about how many squares of 14 pixels the network reads; time grows a little faster.
    """

    uses_gaze = True

    def __init__(
        self,
        backbone: str | PathLike[str] | None = None,
        *,
        patches: int = PATCHES,
        file: ModelFile | None = None,
    ) -> None:
        if not PATCHES_RANGE[0] <= patches <= PATCHES_RANGE[1]:
            raise UsageError(
                "patches must be from {} to {}, not {}.".format(*PATCHES_RANGE, patches)
            )
        file = file or _shipped()
        arrays, self.fitted_on = file.arrays, file.fitted_on
        self.method = "a readout of DINOv2 (Oquab et al. 2023) with a model of the next fixation"
        self.method += "" if patches == PATCHES else f", on {patches} patches in place of {PATCHES}"
        self.name = "deep-fast" if patches == FAST_PATCHES else "deep"
        self.patches = patches
        self.network = Network(_part(arrays, "readout"), backbone)
        self.parameters = ObserverParameters(
            arrays["attraction"],
            SaccadeWeights(**_part(arrays, "saccades")),
            DurationWeights(**_part(arrays, "durations")),
        )

    @classmethod
    def fast(cls, backbone: str | PathLike[str] | None = None) -> Self:
        """The same weights on a coarser input."""
        return cls(backbone, patches=FAST_PATCHES)

    def prepare(self) -> None:
        """Load the backbone now, downloading it if need be, or raise BackboneUnavailable."""
        self.network.session()

    def on_image(self, image: Image) -> Prediction:
        viewer, saccades = self.parameters.viewer(self.scene(image)), self.parameters.saccades
        return Prediction(
            np.exp(viewer.log_density) / viewer.log_density.size,
            image,
            next_fixation=partial(viewer.next_fixation, saccades),
            typical_next=partial(viewer.next_fixation, saccades.typical()),
            durations=partial(self.parameters.durations.draw, viewer),
            is_density=True,
        )

    def scene(self, image: Image) -> SceneFeatures:
        maps = by_screen(image, self._on_screen)
        return SceneFeatures(maps[0] / maps[0].mean(), maps[1:], image.shape, image.viewing)

    def fit(self, study: Observations, *, rng: int = 0) -> Self:
        """A new model, adapted to a study's viewers and screen. The network stays as it is."""
        self.prepare()
        fitted = copy.copy(self)
        fitted.parameters = self.parameters.adapted(study, self.scene, rng)
        fitted.fitted_on = self.fitted_on and (*self.fitted_on, study.training_set)
        return fitted

    def save(self, path: str | PathLike[str]) -> None:
        model_file(self.network, self.parameters, self.fitted_on, self.patches).save(path)

    @classmethod
    def from_file(cls, file: ModelFile, backbone: str | PathLike[str] | None = None) -> Self:
        if _shapes(file) != _shapes(_shipped()):
            raise FoveateError("its weights are not those of this version's deep model")
        if not all(np.isfinite(array).all() for array in file.arrays.values()):
            raise FoveateError("some of its weights are not numbers")
        return cls(backbone, patches=file.settings["patches"], file=file)

    def _on_screen(self, image: Image) -> Floats:
        grid = self._grid(image)
        run = partial(self.network.run, image.pixels, grid)
        maps = unpacked(cached(run, lambda: (self.network.digest, image.digest, grid)))
        # Each screen of a page holds as much attention as the next, unless there is nothing on it.
        maps[0] *= 0.01 if is_blank(image.pixels) else 1
        return maps

    def _grid(self, image: Image) -> Shape:
        across, down = image.viewing.px_per_deg_xy
        width_deg, height_deg = image.width / across, image.height / down
        detail = min(1, max(LEAST_DETAIL, width_deg * height_deg / FULL_DETAIL_DEG2))
        return patch_grid(width_deg / height_deg, self.patches * detail)


def model_file(
    network: Network, parameters: ObserverParameters, fitted_on: History, patches: int = PATCHES
) -> ModelFile:
    parts = {
        "readout": network.readout,
        "saccades": vars(parameters.saccades),
        "durations": vars(parameters.durations),
    }
    arrays = {f"{part}.{name}": each for part in parts for name, each in parts[part].items()}
    return ModelFile(
        "deep", {"patches": patches}, arrays | {"attraction": parameters.attraction}, fitted_on
    )


@cache
def _shipped() -> ModelFile:
    return ModelFile.load(WEIGHTS)


def _part(arrays: dict[str, np.ndarray], part: str) -> dict[str, np.ndarray]:
    prefix = f"{part}."
    return {name[len(prefix) :]: each for name, each in arrays.items() if name.startswith(prefix)}


def _shapes(file: ModelFile) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in file.arrays.items()}
