"""Facts and arrays in one run of bytes, as `viewer/packet.js` reads them."""

import json
import struct
from collections.abc import Mapping

import numpy as np

_ALIGNMENT = 4


def pack(facts: Mapping[str, object], **arrays: np.ndarray) -> bytes:
    """The length of a JSON header, the header, and each array, all at multiples of four bytes."""
    layout = [(name, array.dtype.name, array.size) for name, array in arrays.items()]
    header = json.dumps({"facts": facts, "arrays": layout}, allow_nan=False).encode()
    parts = [struct.pack("<I", len(header)), header, *(each.tobytes() for each in arrays.values())]
    return b"".join(part + bytes(-len(part) % _ALIGNMENT) for part in parts)
