"""Lee, Varshney and Jacobs (2005), Mesh saliency: centre-surround differences of curvature."""

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.runtime.compiled import kernel
from foveate.runtime.threads import in_threads
from foveate.surface.blur import gaussian_means
from foveate.surface.curvature import curvature_samples, is_coarse, mean_curvature
from foveate.surface.normalised_shape import Shape

EPSILON = 0.003
SCALES = (2, 3, 4, 5, 6)
# Contrast below this curvature, that of a ball as wide as two diagonals, fades to a flat map.
RIPPLE = 1.0


def mesh_saliency(shape: Shape) -> Floats:
    """The saliency of each point."""
    multiples = sorted({*SCALES, *(2 * scale for scale in SCALES)})
    sigmas = [EPSILON * multiple for multiple in multiples]
    coarse = is_coarse(shape)
    if coarse:
        means = gaussian_means(*curvature_samples(shape), sigmas, at=shape.points)
    else:
        curvature = mean_curvature(shape)
        means = gaussian_means(shape.points, np.ones_like(curvature), curvature, sigmas)
    blurred = dict(zip(multiples, means, strict=True))

    def at_scale(scale: int) -> Floats:
        contrast = np.abs(blurred[scale] - blurred[2 * scale])
        # The least salient places on a coarse shape are inside its faces, where no point is.
        contrast -= 0 if coarse else contrast.min()
        top = float(contrast.max())
        contrast /= max(top, RIPPLE)
        contrast += 1 - min(top / RIPPLE, 1)
        # A coarse shape's edges join far-off points, so peaks among them mean nothing.
        return contrast if coarse else contrast * _promotion(contrast, shape.faces)

    return sum(in_threads(at_scale, SCALES), np.zeros(len(shape.points), np.float32))


def curvature_magnitude(shape: Shape) -> Floats:
    """The size of each point's mean curvature; on a coarse shape, over the finest scale."""
    if is_coarse(shape):
        sigmas = [EPSILON * SCALES[0]]
        size = np.abs(gaussian_means(*curvature_samples(shape), sigmas, at=shape.points)[0])
    else:
        size = np.abs(mean_curvature(shape))
    return size + max(RIPPLE - float(size.max()), 0)


@kernel()
def _promotion(values: Floats, faces: Ints) -> float:
    """(1 - m)², where m is the mean of the local maxima other than the highest."""
    is_peak = np.ones(len(values), np.bool_)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        is_peak[a] &= values[a] > max(values[b], values[c])
        is_peak[b] &= values[b] > max(values[a], values[c])
        is_peak[c] &= values[c] > max(values[a], values[b])
    total, highest, peaks = 0.0, 0.0, 0
    for n in range(len(values)):
        if is_peak[n]:
            total, highest, peaks = total + values[n], max(highest, values[n]), peaks + 1
    return (1 - (total - highest) / (peaks - 1)) ** 2 if peaks > 1 else 1.0
