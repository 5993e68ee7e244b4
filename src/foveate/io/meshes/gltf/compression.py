"""glTF's two kinds of compressed geometry, through their makers' own codecs."""

from typing import Any

import numpy as np

DRACO = "KHR_draco_mesh_compression"
MESHOPT = "EXT_meshopt_compression", "KHR_meshopt_compression"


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
    return memoryview(meshopt.decode_gltf_buffer(bytes(content), *layout).view(np.uint8).ravel())
