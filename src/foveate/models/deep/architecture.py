"""What a deep model's file says of its own network."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from foveate.core.errors import FoveateError
from foveate.gaze import durations, static_density
from foveate.gaze.next_fixation import CUES, READING_CUES
from foveate.image.patches import DEPTH, WIDTH

Shapes = dict[str, tuple[int, ...]]
PASS_PATCHES = 400
"""A coarser pass loses more than another pass gains."""
_MOST_PASSES = 14
_LEAST_DETAIL = 0.2
_OPTIONAL = {
    "readout.head_shares": 1,
    "readout.probes.weight": 0,
    "readout.probes.bias": -30,
    "by_kind.attraction": 0,
    "by_kind.saccades": 0,
}
"""With these values, a model finds no text and knows one kind of picture."""
_OPTIONAL_TERMS = {"attraction": static_density.LAYOUT_MAPS, "saccades.last": READING_CUES}


@dataclass(frozen=True)
class Architecture:
    """A file's settings. The numbers and widths of its layers are those of its arrays."""

    patches: int
    """About how many the backbone reads, in all its passes."""
    passes: int = 1
    """At most. Each cuts the picture at another offset."""
    taps: tuple[int, ...] = (6, 8, 10)
    """The backbone's blocks whose tokens are read."""
    full_detail_deg2: float = 450
    """A picture seen smaller than this, in square degrees, gets fewer patches in proportion."""

    def __post_init__(self) -> None:
        taps = list(self.taps)
        if not taps or taps != [n for n in range(1, DEPTH + 1) if n in taps]:
            raise ValueError(f"its taps are not blocks 1 to {DEPTH}, in order")
        if self.passes not in range(1, _MOST_PASSES + 1) or not self.full_detail_deg2 > 0:
            raise ValueError("its settings are out of range")

    def passes_and_patches(self, area_deg2: float) -> tuple[int, float]:
        """For a picture seen this large: how many passes, and how many patches in each."""
        patches = self.patches * min(1, max(_LEAST_DETAIL, area_deg2 / self.full_detail_deg2))
        passes = int(min(self.passes, max(1, patches // PASS_PATCHES)))
        return passes, patches / passes

    def completed(self, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The arrays, checked against each other. A term that has no weight gets a weight of 0."""
        shapes, whole = self._shapes(arrays), dict(arrays)
        for name, value in _OPTIONAL.items():
            whole.setdefault(name, np.full(shapes[name], value, np.float32))
        for name, count in _OPTIONAL_TERMS.items():
            if whole[name].shape == (shapes[name][0] - count,):
                whole[name] = np.pad(whole[name], (0, count))
        if {name: array.shape for name, array in whole.items()} != shapes:
            raise FoveateError("its weights do not fit together as a deep model")
        if not all(np.isfinite(array).all() for array in whole.values()):
            raise FoveateError("some of its weights are not numbers")
        return whole

    def _shapes(self, arrays: Mapping[str, np.ndarray]) -> Shapes:
        members, width = arrays["readout.project.bias"].shape
        _, fine = arrays["readout.refine.bias"].shape
        kinds, heads = np.shape(arrays.get("readout.head_shares", [[1]]))
        hidden = len(arrays["saccades.first"])
        tokens, terms = len(self.taps) * WIDTH, CUES + hidden + READING_CUES
        layers: Shapes = {"project": (width, tokens), "split": (4 * fine, width)}
        layers |= {"refine": (fine, fine, 3, 3), "finish": (4 * heads, fine, 3, 3)}
        for n in range(sum(name.startswith("readout.near.") for name in arrays) // 2):
            layers |= {f"near.{n}": (width, 1, 3, 3), f"whole.{n}": (width, width)}
            layers |= {f"widen.{n}": (2 * width, width), f"narrow.{n}": (width, 2 * width)}
        shapes: Shapes = {}
        for name, shape in layers.items():
            shapes[f"readout.{name}.weight"] = (members, *shape)
            shapes[f"readout.{name}.bias"] = (members, shape[0])
        return shapes | {
            "readout.content.weight": (static_density.CONTENT_MAPS, WIDTH),
            "readout.content.bias": (static_density.CONTENT_MAPS,),
            "readout.probes.weight": (2 + kinds, tokens),
            "readout.probes.bias": (2 + kinds,),
            "readout.head_shares": (kinds, heads),
            "attraction": (static_density.FEATURES,),
            "saccades.first": (hidden, CUES + 1),
            "saccades.second": (hidden, hidden + 1),
            "saccades.last": (terms,),
            "by_kind.attraction": (kinds, static_density.FEATURES),
            "by_kind.saccades": (kinds, terms),
            "durations.log_median": (durations.FEATURES,),
            "durations.log_spread": (1,),
        }
