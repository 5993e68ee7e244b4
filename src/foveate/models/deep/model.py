"""The default model: a frozen DINOv2, a small trained readout, and a model of the next fixation."""

import copy
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cache, partial
from os import PathLike
from typing import Self

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import UsageError
from foveate.core.image import Image
from foveate.core.prediction import Prediction
from foveate.core.scanpath import Observations
from foveate.core.training_set import History
from foveate.gaze.durations import DurationWeights
from foveate.gaze.next_fixation import SaccadeWeights
from foveate.gaze.static_density import SceneFeatures
from foveate.image.blank_space import is_blank
from foveate.image.patches import patch_grid, unpacked
from foveate.image.scrolling import by_screen
from foveate.models.base import ImageModel
from foveate.models.deep.architecture import Architecture
from foveate.models.deep.network import Network
from foveate.models.deep.observer_parameters import KindChanges, ObserverParameters
from foveate.models.model_file import SHIPPED, ModelFile
from foveate.runtime.cache import cached

WEIGHTS = SHIPPED / "deep.safetensors"
PATCHES = 1120
FAST_PATCHES = 475
PATCHES_RANGE = (16, 4000)


class Deep(ImageModel):
    """`backbone` is a folder with DINOv2's weights, which are otherwise downloaded at first use.

    `patches` is about how many squares of 14 pixels the network reads, in all its passes.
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
        self.architecture = replace(Architecture(**file.settings), patches=patches)
        arrays, self.fitted_on = self.architecture.completed(file.arrays), file.fitted_on
        self.method = "a readout of DINOv2 (Oquab et al. 2023) with a model of the next fixation"
        self.method += "" if patches == PATCHES else f", on {patches} patches"
        self.name = "deep-fast" if patches == FAST_PATCHES else "deep"
        self.network = Network(_part(arrays, "readout"), self.architecture.taps, backbone)
        self.parameters = ObserverParameters(
            arrays["attraction"],
            SaccadeWeights(**_part(arrays, "saccades")),
            DurationWeights(**_part(arrays, "durations")),
            KindChanges(**_part(arrays, "by_kind")),
        )

    @classmethod
    def fast(cls, backbone: str | PathLike[str] | None = None) -> Self:
        """The same weights on a coarser input."""
        return cls(backbone, patches=FAST_PATCHES)

    def prepare(self) -> None:
        """Load the backbone now, downloading it if need be, or raise BackboneUnavailable."""
        self.network.session()

    def on_image(self, image: Image) -> Prediction:
        scene = self.scene(image)
        viewer, saccades = self.parameters.viewer(scene), self.parameters.saccades_on(scene)
        return Prediction(
            np.exp(viewer.log_density) / viewer.log_density.size,
            image,
            next_fixation=partial(viewer.next_fixation, saccades),
            typical_next=partial(viewer.next_fixation, saccades.typical()),
            durations=partial(self.parameters.durations.draw, viewer),
            is_density=True,
        )

    def scene(self, image: Image) -> SceneFeatures:
        return SceneFeatures.of(by_screen(image, self._on_screen), image.shape, image.viewing)

    def fit(self, study: Observations, *, rng: int = 0) -> Self:
        """A new model, adapted to a study's viewers and screen. The network stays as it is."""
        self.prepare()
        fitted = copy.copy(self)
        fitted.parameters = self.parameters.adapted(study, self.scene, rng)
        fitted.fitted_on = self.fitted_on and (*self.fitted_on, study.training_set)
        return fitted

    def save(self, path: str | PathLike[str]) -> None:
        model_file(self.architecture, self.network.readout, self.parameters, self.fitted_on).save(
            path
        )

    @classmethod
    def from_file(cls, file: ModelFile, backbone: str | PathLike[str] | None = None) -> Self:
        return cls(backbone, patches=file.settings["patches"], file=file)

    def _on_screen(self, image: Image) -> Floats:
        across, down = image.viewing.px_per_deg_xy
        width_deg, height_deg = image.width / across, image.height / down
        passes, patches = self.architecture.passes_and_patches(width_deg * height_deg)
        grid = patch_grid(width_deg / height_deg, patches)
        run = partial(self.network.run, image.pixels, grid, passes)
        output = cached(run, lambda: (self.network.digest, image.digest, grid, passes))
        maps = unpacked(output, passes)
        # Each screen of a page holds as much attention as the next, unless there is nothing on it.
        maps[0] *= 0.01 if is_blank(image.pixels) else 1
        return maps


def model_file(
    architecture: Architecture,
    readout: Mapping[str, Floats],
    parameters: ObserverParameters,
    fitted_on: History,
) -> ModelFile:
    parts = {"readout": readout}
    parts |= {
        part: vars(getattr(parameters, part)) for part in ("saccades", "durations", "by_kind")
    }
    arrays = {f"{part}.{name}": each for part in parts for name, each in parts[part].items()}
    arrays["attraction"] = parameters.attraction
    return ModelFile("deep", asdict(architecture), arrays, fitted_on)


@cache
def _shipped() -> ModelFile:
    return ModelFile.load(WEIGHTS)


def _part(arrays: dict[str, np.ndarray], part: str) -> dict[str, np.ndarray]:
    prefix = f"{part}."
    return {name[len(prefix) :]: each for name, each in arrays.items() if name.startswith(prefix)}
