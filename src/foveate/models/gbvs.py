"""Graph-based visual saliency (Harel et al. 2006), alone and with faces (Cerf et al. 2008)."""

from foveate.core.arrays import Floats
from foveate.core.image import Image
from foveate.core.prediction import Prediction
from foveate.image.gbvs import master_map
from foveate.image.map_operations import bicubic, rescale
from foveate.image.scrolling import by_screen
from foveate.models.base import ImageModel
from foveate.models.feature_maps import face_channel, gbvs_channels, working_shape
from foveate.runtime.threads import one_matrix_thread


class Gbvs(ImageModel):
    name = "gbvs"
    method = "graph-based visual saliency (Harel et al. 2006)"

    def on_image(self, image: Image) -> Prediction:
        return Prediction(by_screen(image, lambda screen: self.saliency(screen)[None])[0], image)

    @one_matrix_thread()
    def saliency(self, screen: Image) -> Floats:
        return rescale(bicubic(master_map(gbvs_channels(screen)), working_shape(screen)))


class GbvsFace(Gbvs):
    """Faces are a fourth channel, weighted like colour, intensity and orientation."""

    name = "gbvs-face"
    method = f"{Gbvs.method} with a channel for faces"

    def saliency(self, screen: Image) -> Floats:
        return 0.75 * super().saliency(screen) + 0.25 * face_channel(screen)
