"""What is simplified: glTF files as they are, and scans converted to GLB for both programs."""

import json
import os
import struct
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import trimesh

GLTF = ".glb", ".gltf"
SCANS = ".ply", ".obj", ".off", ".stl"
Z_UP = "meshes-dinosaur", "meshes-isis"


class Asset(NamedTuple):
    name: str
    source: Path

    @property
    def gaze(self) -> Path | None:
        path = self.source.with_suffix(".gaze.npy")
        return path if self.source.suffix.lower() in SCANS and path.exists() else None


def find_assets(further: Iterable[Path]) -> list[Asset]:
    found = []
    if data := os.environ.get("FOVEATE_DATA"):
        found += [Asset(path.stem, path) for path in sorted(Path(data).glob("assets/*.glb"))]
        for group in "meshes", "sal3d":
            paths = sorted(Path(data).glob(f"{group}/*.ply"))
            found += [Asset(f"{group}-{path.stem}", path) for path in paths]
    for place in further:
        if not place.exists():
            sys.exit(f"{place} does not exist.")
        paths = sorted(place.rglob("*")) if place.is_dir() else [place]
        found += [Asset(path.stem, path) for path in paths if path.suffix.lower() in GLTF + SCANS]
    names = [asset.name for asset in found]
    if repeated := {name for name in names if names.count(name) > 1}:
        sys.exit(f"Two assets share a name, and would share a cache: {', '.join(repeated)}.")
    return [Asset(name, source.resolve()) for name, source in found]


def as_gltf(asset: Asset, folder: Path) -> Path:
    if asset.source.suffix.lower() in GLTF:
        return asset.source
    # The vertices keep their order, so that recorded gaze still fits.
    mesh = trimesh.load_mesh(asset.source, process=False)
    points, faces = np.asarray(mesh.vertices), np.asarray(mesh.faces)
    if asset.name in Z_UP:
        points = points[:, [0, 2, 1]] * [1, 1, -1]
    path = folder / "input.glb"
    path.write_bytes(_grey_glb(points, _normals(points, faces), faces))
    return path


def _normals(points, faces):
    a, b, c = points[faces.T]
    sums = np.zeros_like(points)
    np.add.at(sums, faces, np.cross(b - a, c - a)[:, None])
    # glTF wants a unit normal even on a vertex that no face uses.
    sums[~sums.any(axis=1)] = 0, 1, 0
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def _grey_glb(points, normals, faces) -> bytes:
    points = points.astype("<f4")
    blocks = points.tobytes(), normals.astype("<f4").tobytes(), faces.astype("<u4").tobytes()
    binary, size = b"".join(blocks), points.nbytes
    vectors = {"componentType": 5126, "type": "VEC3", "count": len(points)}
    box = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
    grey = {"baseColorFactor": [0.5, 0.5, 0.5, 1], "metallicFactor": 0, "roughnessFactor": 0.6}
    primitive = {"attributes": {"POSITION": 0, "NORMAL": 1}, "indices": 2, "material": 0}
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "materials": [{"pbrMetallicRoughness": grey, "doubleSided": True}],
        "accessors": [
            {"bufferView": 0, **vectors, **box},
            {"bufferView": 1, **vectors},
            {"bufferView": 2, "componentType": 5125, "type": "SCALAR", "count": faces.size},
        ],
        "bufferViews": [
            {"buffer": 0, "byteOffset": index * size, "byteLength": len(block), "target": target}
            for index, (block, target) in enumerate(zip(blocks, (34962, 34962, 34963), strict=True))
        ],
        "buffers": [{"byteLength": len(binary)}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text
    body += struct.pack("<I4s", len(binary), b"BIN\0") + binary
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
