"""The training pictures as the backbone sees them: cropped, mirrored, recoloured and at two sizes.

Tokens come from the same 8-bit graph that predicts, and wait on disk as bytes.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from foveate import Study
from foveate.image.onnx_graph import Graph
from foveate.image.patches import network_inputs, patch_grid
from foveate.image.vit import add_backbone
from foveate.models.deep.backbone import checkpoint, named_checkpoint
from foveate.models.deep.network import runtime
from foveate.runtime.atomic_write import atomic
from foveate.runtime.threads import in_threads

STEPS_PER_UNIT = 14
"""Tokens are stored as this multiple of their value, rounded."""


@dataclass(frozen=True)
class Framing:
    patches: int
    mirrored: bool
    least_side: float
    """The smallest share of the picture's side that a crop keeps. Crops are also recoloured."""


FRAMINGS = (
    Framing(1000, False, 1),
    Framing(475, True, 1),
    Framing(1000, True, 0.8),
    Framing(475, False, 0.55),
)


@dataclass(frozen=True)
class TrainingViews:
    """Every picture of one study in one framing."""

    study: Study
    framing: Framing
    tokens: np.ndarray
    """(pictures, rows, columns, width)."""
    boxes: np.ndarray
    """(pictures, 4): left, top, right and bottom as shares of the picture; swapped if mirrored."""


def views_of(study: Study, number: int, folder: Path) -> TrainingViews:
    framing = FRAMINGS[number]
    height, width = study.shape(study.names[0])
    grid = patch_grid(width / height, framing.patches)
    draws = np.random.default_rng(number).random((len(study.names), 8))
    side = 1 - draws[:, :1] * (1 - framing.least_side)
    corner = draws[:, 1:3] * (1 - side)
    size = np.array([width, height, width, height])
    boxes_px = (np.hstack([corner, corner + side]) * size).round().astype(int)

    def tokens_of(n: int) -> np.ndarray:
        left, top, right, bottom = boxes_px[n]
        pixels = study.stimulus(study.names[n]).pixels[top:bottom, left:right]
        if framing.least_side < 1:
            pixels = _recoloured(pixels, draws[n, 3:])
        pixels = np.ascontiguousarray(pixels[:, ::-1] if framing.mirrored else pixels)
        tokens = backbone.run(None, network_inputs(pixels, grid))[0][0]
        return np.rint(tokens * STEPS_PER_UNIT).clip(-127, 127).astype(np.int8)

    path = folder / f"{study.folder.name}-{number}.npy"
    if not path.exists():
        print(f"Encoding {study.folder.name}: {framing}", flush=True)
        backbone = _backbone()
        with atomic(path) as partial:
            np.save(partial, np.stack(list(in_threads(tokens_of, range(len(draws))))))
    boxes = (boxes_px / size)[:, [2, 1, 0, 3] if framing.mirrored else slice(None)]
    return TrainingViews(study, framing, np.load(path, mmap_mode="r"), boxes)


def _recoloured(pixels: np.ndarray, draws: np.ndarray) -> np.ndarray:
    colour = pixels.astype(np.float32)
    grey = colour.mean(axis=2, keepdims=True)
    saturation = 0 if draws[0] < 0.1 else 0.7 + 0.6 * draws[0]
    gains = (0.8 + 0.3 * draws[1]) * (0.95 + 0.1 * draws[2:5])
    return ((grey + saturation * (colour - grey)) * gains).clip(0, 255).astype(np.uint8)


@cache
def _backbone():
    graph = Graph()
    tokens = add_backbone(graph, safetensors.numpy.load(checkpoint(named_checkpoint(None))).get)
    options = runtime().SessionOptions()
    options.intra_op_num_threads = 1
    return runtime().InferenceSession(graph.serialised({"tokens": tokens}), options)
