"""The maps that GBVS, GBVS with faces and Kubota's model are made of."""

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.grid import Shape, scaled_shape
from foveate.core.image import Image
from foveate.image.faces import detect_faces, face_map
from foveate.image.gbvs import CHANNELS, LEVELS, conspicuity
from foveate.image.map_operations import bicubic, rescale
from foveate.image.pyramid import workable
from foveate.runtime.cache import cached
from foveate.runtime.threads import one_matrix_thread

WORKING_SIDE = 228
"""Kubota et al. combine their maps at 228×128."""
KUBOTA_PX_PER_DEG = 24
"""Kubota's weights belong to scales of the visual field, so pictures are brought to this one."""
KUBOTA_FEATURES = ["face", *(f"{name} 1/{2**level}" for name in CHANNELS for level in LEVELS)]


def working_shape(image: Image) -> Shape:
    return scaled_shape(image.shape, WORKING_SIDE / max(image.shape))


def gbvs_channels(image: Image, scale: float = 1) -> Floats:
    """The nine small maps of GBVS, from the picture times `scale`."""
    return cached(
        lambda: conspicuity(workable(image.pixels, scale)),
        lambda: ("gbvs", image.digest, float(scale)),
    )


def face_channel(image: Image) -> Floats:
    boxes = cached(lambda: detect_faces(image.pixels), lambda: ("faces", image.digest))
    return face_map(boxes, working_shape(image), image.shape)


@one_matrix_thread()
def kubota_features(image: Image) -> Floats:
    """KUBOTA_FEATURES at the working size, each from 0 to about 1."""
    channels = gbvs_channels(image, KUBOTA_PX_PER_DEG / image.viewing.px_per_deg)
    enlarged = bicubic(rescale(channels), working_shape(image)).clip(min=0)
    return np.concatenate([face_channel(image)[None], enlarged])
