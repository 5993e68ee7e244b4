"""glTF's two kinds of compressed geometry, through their makers' own codecs."""

from typing import Any

import numpy as np

DRACO = "KHR_draco_mesh_compression"
MESHOPT = {"EXT_meshopt_compression", "KHR_meshopt_compression"}
_DRACO_TYPES = {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 3}
_FIRST_GENERIC = len(_DRACO_TYPES)


def from_draco(content: memoryview, entry: dict[str, Any]) -> tuple[np.ndarray, dict[str, Any]]:
    """A primitive's indices, and its attributes by name."""
    import DracoPy

    try:
        mesh = DracoPy.decode(bytes(content))
    except (DracoPy.FileTypeException, TypeError) as error:
        raise ValueError(f"its Draco data is damaged: {error}") from None
    found = {each["unique_id"]: each["data"] for each in mesh.attributes}
    return np.ravel(mesh.faces), {name: found[n] for name, n in entry["attributes"].items()}


def meshopt_entry(view: dict[str, Any]) -> dict[str, Any] | None:
    extensions = view.get("extensions", {})
    return next((extensions[name] for name in MESHOPT if name in extensions), None)


def from_meshopt(content: memoryview, entry: dict[str, Any]) -> memoryview:
    import meshopt

    layout = entry["count"], entry["byteStride"], entry["mode"], entry.get("filter")
    try:
        rows = meshopt.decode_gltf_buffer(bytes(content), *layout)
    except ValueError:
        raise ValueError("its meshopt data is damaged") from None
    return memoryview(rows.view(np.uint8).ravel())


def to_meshopt(content: bytearray, entry: dict[str, Any]) -> bytes:
    import meshopt

    stride, mode = entry["byteStride"], entry["mode"]
    rows = np.frombuffer(content, np.uint8).reshape(-1, stride)
    return bytes(
        meshopt.encode_gltf_buffer(rows if mode == "ATTRIBUTES" else rows.view(f"<u{stride}"), mode)
    )


def compact_order(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The faces in the order that meshopt packs best, and the old number of each new vertex."""
    import meshopt

    indices, places, _ = meshopt.reorder_mesh(faces.ravel(), triangles=True, optsize=False)
    return indices.reshape(-1, 3), np.argsort(places)


def to_draco(
    faces: np.ndarray, rows: dict[str, np.ndarray], box: np.ndarray, *, keeps_order: bool
) -> tuple[bytes, dict[str, int]]:
    """The stream, and each attribute's number in it.

    Positions are rounded to a grid over `box`, so parts that are given the same one still meet.
    """
    import DracoPy

    floats = {
        name: values.astype(float) for name, values in rows.items() if values.dtype.kind == "f"
    }
    rounded = {
        name: kind for name, kind in _DRACO_TYPES.items() if name in floats or name == "POSITION"
    }
    numbers = {name: _FIRST_GENERIC + n for n, name in enumerate(rows) if name not in rounded}
    low, side = box[0], float(np.ptp(box, axis=0).max())
    content = DracoPy.encode(
        rows["POSITION"].astype(float),
        faces.astype(np.uint32),
        quantization_bits=14,
        compression_level=7,
        quantization_range=1.001 * side,
        quantization_origin=(low - 0.0004 * side).tolist(),
        preserve_order=keeps_order,
        tex_coord=floats.get("TEXCOORD_0"),
        normals=floats.get("NORMAL"),
        generic_attributes={n: rows[name] for name, n in numbers.items()} or None,
        tex_coord_quantization_bits=13,
        normal_quantization_bits=10,
    )
    given = {
        each["attribute_type"]: each["unique_id"] for each in DracoPy.decode(content).attributes
    }
    return content, {name: given[kind] for name, kind in rounded.items()} | numbers
