"""The backbone and readout as one onnxruntime session, built once and kept on disk."""

import hashlib
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors.numpy

from foveate.core.arrays import Floats, Pixels
from foveate.core.grid import Shape
from foveate.image.patches import network_inputs, network_pixels, packed, pass_offsets
from foveate.models.deep.backbone import checkpoint, named_checkpoint
from foveate.runtime.cache import cache_folder, code_digest, load, store
from foveate.runtime.threads import cores

MAX_THREADS = 8
"""One picture is too little work for more."""

_sessions: dict[Path, Any] = {}
_opening = threading.Lock()


@dataclass(frozen=True, eq=False)
class Network:
    readout: Mapping[str, Floats]
    taps: Sequence[int]
    backbone: str | PathLike[str] | None = None

    @cached_property
    def digest(self) -> str:
        content = safetensors.numpy.save(dict(self.readout)) + repr(list(self.taps)).encode()
        return hashlib.sha256(content).hexdigest()[:24]

    def run(self, pixels: Pixels, grid: Shape, passes: int) -> Floats:
        """(channels, *grid), which `unpacked` explains."""
        session, seen = self.session(), network_pixels(pixels, grid)
        inputs = (network_inputs(seen, offset) for offset in pass_offsets(passes))
        return packed([session.run(None, each)[0][0] for each in inputs], seen)

    def session(self) -> Any:
        named = named_checkpoint(self.backbone)
        path = cache_folder() / "deep" / f"{self.digest}.graph"
        with _opening:
            if path not in _sessions:
                _sessions[path] = _start(load(path, code_digest()) or self._build(named, path))
            return _sessions[path]

    def _build(self, named: Path | None, path: Path) -> bytes:
        tensors = safetensors.numpy.load(checkpoint(named))

        from foveate.image.onnx_graph import Graph
        from foveate.image.readout import add_readout
        from foveate.image.vit import add_backbone

        graph = Graph()
        tokens = add_backbone(graph, tensors.__getitem__, self.taps)
        tensors.clear()
        content = graph.serialised({"output": add_readout(graph, self.readout, tokens)})
        store(path, content, code_digest())
        return content


def runtime() -> Any:
    """onnxruntime, which by default would report its use to Microsoft under a lasting id."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    # For a program that had imported it already.
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _start(graph: bytes) -> Any:
    onnxruntime = runtime()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # One picture uses every core. In a batch the callers fill them, and idle helpers must sleep.
    options.intra_op_num_threads = min(cores(), MAX_THREADS)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Plans for each new shape of picture would pile up.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
