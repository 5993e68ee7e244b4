"""Saliency that depends on where the eye is now (Kubota et al. 2012)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from os import PathLike

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import FoveateError
from foveate.core.grid import cell_centres
from foveate.core.image import Image
from foveate.core.prediction import Prediction
from foveate.core.scanpath import Observations
from foveate.core.training_set import History
from foveate.gaze.visual_field import Regions
from foveate.image.scrolling import by_screen
from foveate.models.base import ImageModel
from foveate.models.feature_maps import KUBOTA_FEATURES, kubota_features
from foveate.models.kubota.fitting import FitPlan, RingWeights, fit_weights
from foveate.models.model_file import ModelFile


@dataclass(frozen=True, repr=False)
class Kubota(ImageModel):
    """Ten feature maps, weighted by the region of the visual field that each point falls in."""

    weights: RingWeights
    fitted_on: History = ()
    name = "kubota"
    method = "the gaze-dependent model of Kubota et al. (2012)"
    uses_gaze = True
    cross_validation = "kubota2012"
    fit_options = "rings", "sectors", "first_saccades", "split"

    def on_image(self, image: Image) -> Prediction:
        features = by_screen(image, kubota_features)
        regions = self.weights.regions
        x, y = cell_centres(features.shape[1:], image.shape)
        size = features[0].size
        by_region = cache(lambda: _weighted(self.weights.divided, features).ravel())
        cells = np.arange(size).reshape(features.shape[1:])

        def next_fixation(path: Floats) -> Floats:
            region = regions.locate(image.viewing, path[-1], x, y)
            return np.asarray(by_region().take(region.astype(np.intp) * size + cells))

        undivided = _weighted(self.weights.undivided, features)
        return Prediction(undivided, image, next_fixation=next_fixation)

    def fit(
        self,
        study: Observations,
        *,
        rings: int | Sequence[float] | str = 6,
        sectors: int = 1,
        first_saccades: int | None = None,
        rng: int = 0,
    ) -> "Kubota":
        """A new model, learnt from a study.

        `rings` is a number of rings with equal saccade counts, their radii in degrees, or
        "published". `first_saccades` is the paper's K.
        """
        (weights,) = fit_weights(study, [FitPlan(rings, sectors, first_saccades)], rng)
        return Kubota(weights, (study.training_set,))

    def save(self, path: str | PathLike[str]) -> None:
        arrays = {name: array for name, array in vars(self.weights).items() if name != "regions"}
        settings = vars(self.weights.regions) | {"features": KUBOTA_FEATURES}
        ModelFile(self.name, settings, arrays, self.fitted_on).save(path)

    @classmethod
    def from_file(cls, file: ModelFile) -> "Kubota":
        regions = Regions(tuple(file.settings["radii_deg"]), file.settings["sectors"])
        weights = RingWeights(regions, **file.arrays)
        if weights.divided.shape != (len(regions), len(KUBOTA_FEATURES)):
            raise FoveateError("its weights do not match its rings")
        return cls(weights, file.fitted_on)


def _weighted(weights: Floats, features: Floats) -> Floats:
    return np.asarray(np.einsum("...f,fyx->...yx", weights.astype(np.float32), features))
