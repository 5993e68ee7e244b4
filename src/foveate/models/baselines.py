"""Models that ignore the content."""

import numpy as np

from foveate.core.grid import cell_centres
from foveate.core.image import Image
from foveate.core.mesh import Mesh
from foveate.core.prediction import Prediction
from foveate.image.scrolling import by_screen
from foveate.models.base import ImageModel, SaliencyModel


class Uniform(SaliencyModel):
    """Chance: everywhere alike."""

    name = "uniform"
    method = "an even map, which is chance"

    def on_image(self, image: Image) -> Prediction:
        return Prediction([[1]], image, is_density=True)

    def on_mesh(self, mesh: Mesh) -> Prediction:
        return Prediction(np.ones(len(mesh.vertices)), mesh, is_density=True)


class Centre(ImageModel):
    """A Gaussian on the picture's centre, with a sigma of a quarter of each side."""

    name = "centre"
    method = "a Gaussian on the centre, with a sigma of a quarter of each side"

    def on_image(self, image: Image) -> Prediction:
        x, y = cell_centres((129, 129), (1, 1))
        bump = np.exp(-((x - 0.5) ** 2 + (y - 0.5) ** 2) / (2 * 0.25**2))
        return Prediction(by_screen(image, lambda _: bump[None])[0], image, is_density=True)
