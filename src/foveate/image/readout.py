"""The small trained networks that turn a transformer's tokens into a map, as an ONNX graph.

Each member projects the tokens, mixes neighbours in blocks after Liu et al. 2022 (A ConvNet for
the 2020s), and doubles the resolution twice. The members' logits are averaged. Each has a head
for each way of viewing, and the kind of picture decides how those are mixed.
"""

from collections.abc import Callable, Mapping

from foveate.core.arrays import Floats
from foveate.image.onnx_graph import Graph
from foveate.image.patches import CELLS_PER_PATCH, WIDTH

_CHANNELS_FIRST = [0, 3, 1, 2]
_CHANNELS_LAST = [0, 2, 3, 1]

Layers = Callable[[str], tuple[Floats, Floats]]


def add_readout(graph: Graph, weights: Mapping[str, Floats], tokens: str) -> str:
    """From `add_backbone`'s tokens to (1, channels, rows, columns).

    The first channels are the logits of each patch's cells, row by row. Then come its content,
    and the probes' logits: of text, of a leftward script, and of each kind of picture. The
    members' weights have a first axis of members.
    """

    def layers_of(member: int) -> Layers:
        return lambda name: (weights[f"{name}.weight"][member], weights[f"{name}.bias"][member])

    members = range(len(weights["project.bias"]))
    blocks = sum(name.startswith("near.") for name in weights) // 2
    heads = graph("Mean", *(_member(graph, layers_of(n), blocks, tokens) for n in members))
    last_tap = graph("Slice", tokens, [-WIDTH], [2**31], [3])
    content = graph.linear(last_tap, weights["content.weight"], weights["content.bias"])
    probes = graph.linear(tokens, weights["probes.weight"], weights["probes.bias"])
    kinds = graph("Slice", graph("ReduceMean", probes, axes=[1, 2]), [2], [2**31], [3])
    shares = graph("MatMul", graph("Softmax", kinds), weights["head_shares"])
    mixed = graph("Mul", heads, graph("Transpose", shares, perm=_CHANNELS_FIRST))
    logits = graph("ReduceSum", mixed, [1])
    return graph(
        "Concat",
        graph("SpaceToDepth", logits, blocksize=CELLS_PER_PATCH),
        graph("Transpose", graph("Concat", content, probes, axis=3), perm=_CHANNELS_FIRST),
        axis=1,
    )


def _member(graph: Graph, layer: Layers, blocks: int, tokens: str) -> str:
    def convolved(x: str, name: str, groups: int = 1) -> str:
        weight, bias = layer(name)
        return graph("Conv", x, weight, bias, pads=[weight.shape[-1] // 2] * 4, group=groups)

    def doubled(x: str) -> str:
        return graph("DepthToSpace", x, blocksize=2, mode="CRD")

    width = len(layer("project")[1])
    x = graph.gelu(graph.quantised_linear(tokens, *layer("project")))
    for block in range(blocks):
        near = convolved(graph("Transpose", x, perm=_CHANNELS_FIRST), f"near.{block}", width)
        whole = graph.linear(graph("ReduceMean", x, axes=[1, 2]), *layer(f"whole.{block}"))
        context = graph("Add", graph("Transpose", near, perm=_CHANNELS_LAST), whole)
        wide = graph.gelu(graph.linear(graph.normalised(context, width), *layer(f"widen.{block}")))
        x = graph("Add", x, graph.linear(wide, *layer(f"narrow.{block}")))
    x = graph("Transpose", graph.linear(x, *layer("split")), perm=_CHANNELS_FIRST)
    x = graph.gelu(doubled(x))
    x = graph("Add", x, graph.gelu(convolved(x, "refine")))
    return doubled(convolved(x, "finish"))
