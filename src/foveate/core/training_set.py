"""What a model was fitted on, so that a score on the same stimuli can be marked."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from foveate.core.image import Image
from foveate.core.mesh import Mesh
from foveate.core.phrases import count
from foveate.core.viewer_kinds import LABELS, ViewerKind

FITTED_COLUMN = "fitted_on_these_stimuli"
_SIDE, _FREQUENCIES = 64, 16
# Copies of a photograph differ in at most a tenth of their set bits, and others in over a third.
_MOST_DIFFERENT = 0.12


def fingerprint(stimulus: Image | Mesh) -> str:
    """256 bits. A picture's are the signs of its lowest frequencies, which survive resizing."""
    if isinstance(stimulus, Mesh):
        return hashlib.sha256(stimulus.vertices.astype("<f4").tobytes()).hexdigest()
    grey = cv2.cvtColor(stimulus.pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    small = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    waves = cv2.dct(small - small.mean())[:_FREQUENCIES, :_FREQUENCIES]
    return np.packbits(waves > 1e-3 * waves.std() + 1e-2).tobytes().hex()


@dataclass(frozen=True)
class TrainingSet:
    title: str
    viewers: ViewerKind
    fingerprints: list[str]

    def holds(self, stimulus: Image | Mesh) -> bool:
        own = np.frombuffer(bytes.fromhex(fingerprint(stimulus)), np.uint64)
        differing, set_bits = (
            np.bitwise_count(bits).sum(axis=1) for bits in (self._bits ^ own, self._bits | own)
        )
        return bool((differing <= _MOST_DIFFERENT * set_bits).any())

    @cached_property
    def _bits(self) -> np.ndarray:
        return np.frombuffer(bytes.fromhex("".join(self.fingerprints)), np.uint64).reshape(-1, 4)

    def __str__(self) -> str:
        whose = "" if self.viewers == "people" else f", with {LABELS[self.viewers].noun}s"
        return f"{count(len(self.fingerprints), 'stimulus', 'stimuli')} of {self.title}{whose}"


History = tuple[TrainingSet, ...] | None
"""None for a fitted model whose file does not say."""
