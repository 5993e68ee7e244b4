"""The training pictures as the backbone sees them: cropped, mirrored, recoloured and shifted.

Tokens come from the same 8-bit graph that predicts, and wait on disk as bytes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from foveate import Study
from foveate.image.onnx_graph import Graph
from foveate.image.patches import network_inputs, network_pixels, pass_offsets, patch_grid
from foveate.image.vit import add_backbone
from foveate.models.deep.backbone import checkpoint, named_checkpoint
from foveate.models.deep.network import runtime
from foveate.runtime.atomic_write import atomic
from foveate.runtime.threads import in_threads

TAPS = (6, 8, 10)
"""The last two of the twelve blocks add little."""
STEPS_PER_UNIT = 14
"""Tokens are stored as this multiple of their value, rounded."""


@dataclass(frozen=True)
class Framing:
    patches: int
    """In each pass."""
    passes: int
    mirrored: bool
    cropped: bool
    """A crop is also recoloured, and has other proportions, so that those tell no study apart."""


FRAMINGS = (
    Framing(400, 3, mirrored=False, cropped=False),
    Framing(560, 2, mirrored=True, cropped=False),
    Framing(400, 2, mirrored=False, cropped=True),
)


@dataclass(frozen=True)
class TrainingViews:
    """Every picture of one study in one framing."""

    study: Study
    tokens: np.ndarray
    """(pictures, passes, rows, columns, width)."""
    boxes: np.ndarray
    """(pictures, 4): left, top, right and bottom as shares of the picture; swapped if mirrored."""


def views_of(study: Study, number: int, folder: Path, *, is_read: bool) -> TrainingViews:
    """Pictures that people read are never mirrored: a line's start draws more than its end."""
    framing = FRAMINGS[number]
    mirrored = framing.mirrored and not is_read
    height, width = study.shape(study.names[0])
    draws = np.random.default_rng(number).random((len(study.names), 8))
    largest = np.ones(2)
    if framing.cropped:
        largest = np.array([1, 0.75] if width == height else [height / width, 1])
    grid = patch_grid(width * largest[0] / (height * largest[1]), framing.patches)
    sides = largest * (1 - 0.2 * framing.cropped * draws[:, :1])
    corner = draws[:, 1:3] * (1 - sides)
    size = np.array([width, height, width, height])
    boxes_px = (np.hstack([corner, corner + sides]) * size).round().astype(int)

    def picture(n: int) -> np.ndarray:
        left, top, right, bottom = boxes_px[n]
        pixels = study.stimulus(study.names[n]).pixels[top:bottom, left:right]
        if framing.cropped:
            pixels = _recoloured(pixels, draws[n, 3:])
        return network_pixels(np.ascontiguousarray(pixels[:, ::-1] if mirrored else pixels), grid)

    path = folder / f"{study.folder.name}-{number}.npy"
    boxes = (boxes_px / size)[:, [2, 1, 0, 3] if mirrored else slice(None)]
    return TrainingViews(study, encoded(picture, len(draws), framing.passes, path), boxes)


def encoded(
    picture: Callable[[int], np.ndarray], count: int, passes: int, path: Path
) -> np.ndarray:
    """The stored tokens of so many pictures, which have the size of `network_pixels`."""

    def tokens_of(n: int) -> np.ndarray:
        pixels = picture(n)
        inputs = (network_inputs(pixels, offset) for offset in pass_offsets(passes))
        tokens = np.vstack([_backbone().run(None, each)[0] for each in inputs])
        return np.rint(tokens * STEPS_PER_UNIT).clip(-127, 127).astype(np.int8)

    if not path.exists():
        print(f"Encoding {path.stem}", flush=True)
        with atomic(path) as partial:
            np.save(partial, np.stack(list(in_threads(tokens_of, range(count)))))
    return np.load(path, mmap_mode="r")


def _recoloured(pixels: np.ndarray, draws: np.ndarray) -> np.ndarray:
    colour = pixels.astype(np.float32)
    grey = colour.mean(axis=2, keepdims=True)
    saturation = 0 if draws[0] < 0.1 else 0.7 + 0.6 * draws[0]
    gains = (0.8 + 0.3 * draws[1]) * (0.95 + 0.1 * draws[2:5])
    return ((grey + saturation * (colour - grey)) * gains).clip(0, 255).astype(np.uint8)


@cache
def _backbone():
    graph = Graph()
    tensors = safetensors.numpy.load(checkpoint(named_checkpoint(None)))
    tokens = add_backbone(graph, tensors.get, TAPS)
    options = runtime().SessionOptions()
    options.intra_op_num_threads = 1
    return runtime().InferenceSession(graph.serialised({"tokens": tokens}), options)
