"""The small DINOv2 vision transformer as an ONNX graph.

Oquab et al. 2023, DINOv2: learning robust visual features without supervision.
"""

from collections.abc import Callable, Sequence

import numpy as np

from foveate.core.arrays import Floats
from foveate.image.onnx_graph import RUNTIME, Graph
from foveate.image.patches import PATCH_PX, POSITIONS, WIDTH

HEADS = 6
EXACT_BLOCKS = 2
"""These stay in floats: rounding there erases the faint signal on flat colour, as in posters."""

_MEAN = 255 * np.array([0.485, 0.456, 0.406])
_DEVIATION = 255 * np.array([0.229, 0.224, 0.225])

Tensors = Callable[[str], Floats]
"""A checkpoint's weights, by the names that the transformers library gives them."""
Linear = Callable[[str, Floats, Floats], str]


def add_backbone(
    graph: Graph, tensor: Tensors, taps: Sequence[int], *, quantised: bool = True
) -> str:
    """From `network_inputs` to the normalised tokens after these blocks, side by side.

    They are (1, rows, columns, width). Blocks after the last tap are not run.
    """
    patches = _embedded(graph, tensor)
    grid = graph("Concat", [1], graph("Shape", patches), axis=0)
    first = tensor("embeddings.cls_token") + tensor("embeddings.position_embeddings")[:, :1]
    x = graph("Concat", first, graph("Reshape", patches, [1, -1, WIDTH]), axis=1)
    tapped = []
    for block in range(max(taps)):
        linear = graph.quantised_linear if quantised and block >= EXACT_BLOCKS else graph.linear
        prefix = f"encoder.layer.{block}."
        x = graph("Add", x, _attention(graph, linear, tensor, prefix, x))
        x = graph("Add", x, _perceptron(graph, linear, tensor, prefix, x))
        if block + 1 in taps:
            tokens = graph("Slice", graph.normalised(x, WIDTH), [1], [2**31], [1])
            tapped.append(graph("Reshape", tokens, grid))
    return graph("Concat", *tapped, axis=3)


def _embedded(graph: Graph, tensor: Tensors) -> str:
    patches = graph.input("patches", np.uint8, ["rows", "columns", 3 * PATCH_PX**2])
    down = graph.input("down", np.float32, ["rows", POSITIONS])
    across = graph.input("across", np.float32, ["columns", POSITIONS])
    projection = "embeddings.patch_embeddings.projection."
    weight = tensor(projection + "weight").transpose(0, 2, 3, 1) / _DEVIATION
    bias = tensor(projection + "bias") - (weight * _MEAN).sum(axis=(1, 2, 3))
    content = graph.linear(graph("Cast", patches, to=1), weight.reshape(WIDTH, -1), bias)
    learnt = tensor("embeddings.position_embeddings")[0, 1:].reshape(POSITIONS, -1)
    by_row = graph("Reshape", graph("MatMul", down, learnt), [-1, POSITIONS, WIDTH])
    return graph("Add", content, graph("MatMul", across, by_row))


def _attention(graph: Graph, linear: Linear, tensor: Tensors, prefix: str, x: str) -> str:
    x = graph.normalised(x, WIDTH)
    parts = [
        linear(x, *_after_norm(tensor, prefix + "norm1", f"{prefix}attention.attention.{part}"))
        for part in ("query", "key", "value")
    ]
    mixed = graph("MultiHeadAttention", *parts, num_heads=HEADS, domain=RUNTIME)
    return linear(
        mixed, *_scaled(tensor, prefix + "attention.output.dense", prefix + "layer_scale1")
    )


def _perceptron(graph: Graph, linear: Linear, tensor: Tensors, prefix: str, x: str) -> str:
    x = linear(
        graph.normalised(x, WIDTH), *_after_norm(tensor, prefix + "norm2", prefix + "mlp.fc1")
    )
    return linear(graph.gelu(x), *_scaled(tensor, prefix + "mlp.fc2", prefix + "layer_scale2"))


def _after_norm(tensor: Tensors, norm: str, layer: str) -> tuple[Floats, Floats]:
    """A layer's weight and bias, with the gain and shift of the norm before it folded in."""
    weight = tensor(layer + ".weight")
    shift = (weight * tensor(norm + ".bias")).sum(axis=1)
    return weight * tensor(norm + ".weight"), tensor(layer + ".bias") + shift


def _scaled(tensor: Tensors, layer: str, scale: str) -> tuple[Floats, Floats]:
    """A layer's weight and bias, with the scale after it folded in."""
    gain = tensor(scale + ".lambda1")
    return tensor(layer + ".weight") * gain[:, None], tensor(layer + ".bias") * gain
