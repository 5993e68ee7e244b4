"""Centre-surround saliency (Itti, Koch and Niebur 1998)."""

from foveate.core.arrays import Floats
from foveate.core.image import Image
from foveate.core.prediction import Prediction
from foveate.image.itti import master_map
from foveate.image.pyramid import workable
from foveate.image.scrolling import by_screen
from foveate.models.base import ImageModel
from foveate.runtime.cache import cached
from foveate.runtime.threads import one_matrix_thread


class Itti(ImageModel):
    name = "itti"
    method = "the centre-surround model of Itti et al. (1998)"

    def on_image(self, image: Image) -> Prediction:
        return Prediction(by_screen(image, _saliency)[0], image)


@one_matrix_thread()
def _saliency(screen: Image) -> Floats:
    return cached(
        lambda: master_map(workable(screen.pixels))[None], lambda: ("itti", screen.digest)
    )
