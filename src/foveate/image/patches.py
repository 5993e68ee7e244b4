"""Cutting a picture into the patches that the vision transformer reads."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from foveate.core.arrays import Floats, Pixels
from foveate.core.grid import Shape, resample
from foveate.image.blank_space import detail

PATCH_PX = 14
CELLS_PER_PATCH = 4
"""Across and down, in the predicted map."""
POSITIONS = 37
"""The side of the grid of positions that DINOv2 learnt."""
WIDTH = 384
"""Of the token that it makes of a patch."""
DEPTH = 12
"""The number of its blocks."""


def patch_grid(aspect: float, patches: float) -> Shape:
    """The rows and columns of about this many patches, on a picture `aspect` times its height."""
    short = max(1, round(math.sqrt(patches / max(aspect, 1 / aspect))))
    long = min(round(short * max(aspect, 1 / aspect)), round(1.1 * patches / short))
    return (short, max(1, long)) if aspect >= 1 else (max(1, long), short)


def pass_offsets(passes: int) -> list[int]:
    """How far the grid lies down and to the right in each pass, in pixels, evenly over a patch.

    A transformer's tokens depend on where its grid cuts the picture. A mean over these does less.
    """
    return [math.floor(PATCH_PX * ((n + 0.5) / passes - 0.5) + 0.5) for n in range(passes)]


def network_pixels(pixels: Pixels, grid: Shape) -> Pixels:
    """The picture at the size of its patches."""
    height, width = grid[0] * PATCH_PX, grid[1] * PATCH_PX
    # Reducing first, and apart, keeps fine detail from aliasing where only one side shrinks.
    reduced = resample(pixels, (min(height, pixels.shape[0]), min(width, pixels.shape[1])))
    return resample(reduced, (height, width))


def network_inputs(pixels: Pixels, offset_px: int = 0) -> dict[str, np.ndarray]:
    """The patches of `network_pixels`, and the weights that stretch the learnt positions."""
    rows, columns = (side // PATCH_PX for side in pixels.shape[:2])
    patches = shifted(pixels, -offset_px).reshape(rows, PATCH_PX, columns, -1)
    return {
        "patches": patches.swapaxes(1, 2).reshape(rows, columns, -1),
        "down": _bicubic(rows),
        "across": _bicubic(columns),
    }


def shifted(array: np.ndarray, by: float) -> np.ndarray:
    """Moved down and to the right. The edge is repeated into the gap."""
    move = np.array([[1, 0, by], [0, 1, by]], float)
    return cv2.warpAffine(array, move, array.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def _bicubic(count: int) -> Floats:
    identity = np.eye(POSITIONS, dtype=np.float32)
    return np.asarray(
        cv2.resize(identity, (POSITIONS, count), interpolation=cv2.INTER_CUBIC), np.float32
    )


def packed(outputs: Sequence[Floats], pixels: Pixels) -> Floats:
    """The passes' outputs as one: each one's cells, the cells' detail, and the rest's mean."""
    side, (_, rows, columns) = CELLS_PER_PATCH, outputs[0].shape
    cells = resample(detail(pixels), (rows * side, columns * side))
    cells = cells.reshape(rows, side, columns, side).transpose(1, 3, 0, 2)
    rest = np.mean([each[side**2 :] for each in outputs], axis=0)
    return np.vstack([*(each[: side**2] for each in outputs), *cells, rest])


def unpacked(output: Floats, passes: int) -> Floats:
    """`packed` on a finer grid: a density with a mean of 1, the detail, and then the rest."""
    side, (_, rows, columns) = CELLS_PER_PATCH, output.shape
    cells, rest = np.split(output, [(passes + 1) * side**2])
    cells = cells.reshape(-1, side, side, rows, columns).transpose(0, 3, 1, 4, 2)
    cells = cells.reshape(-1, rows * side, columns * side)
    # The passes' cells fall between each other, so together they have more to show.
    finer = int(side * math.sqrt(passes))
    grid = (rows * finer, columns * finer)
    logits = np.mean(
        [
            shifted(resample(each, grid), offset * finer / PATCH_PX)
            for each, offset in zip(cells, pass_offsets(passes), strict=False)
        ],
        axis=0,
    )
    odds = np.exp(np.maximum(logits - logits.max(), -30))
    return np.stack([odds / odds.mean(), *(resample(each, grid) for each in (cells[-1], *rest))])
