"""Small files as artists' programs write them."""

import base64
import json
from io import BytesIO

import numpy as np
import PIL.Image

SQUARE = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
UV = SQUARE[:, :2].copy()
RED, BLUISH = (255, 0, 0), (128, 128, 255)


def picture(colour, kind="PNG", side=4):
    mode = "RGBA" if len(colour) == 4 else "RGB"
    PIL.Image.new(mode, (side, side), colour).save(file := BytesIO(), kind, lossless=True)
    return file.getvalue()


def embedded(content):
    return {"uri": "data:application/octet-stream;base64," + base64.b64encode(content).decode()}


class Gltf:
    """One node with a square for each material, unless it is told otherwise."""

    def __init__(self, materials=(), pictures=(), points=SQUARE, faces=(0, 1, 2, 0, 2, 3), **tree):
        self.tree = {"asset": {"version": "2.0"}, "buffers": [], "bufferViews": [], "accessors": []}
        self.attributes = {"POSITION": self.array(points), "TEXCOORD_0": self.array(points[:, :2])}
        plain = {"attributes": self.attributes, "indices": self.array(np.uint32(faces).ravel())}
        self.primitives = [plain | {"material": n} for n in range(len(materials))] or [plain]
        self.tree |= {
            "meshes": [{"primitives": self.primitives}],
            "nodes": [{"mesh": 0}],
            "materials": list(materials),
            "images": [embedded(p) if isinstance(p, bytes) else {"uri": p} for p in pictures],
            "textures": [{"source": n} for n in range(len(pictures))],
        } | tree

    def view(self, content):
        self.tree["buffers"].append(embedded(content))
        number = len(self.tree["buffers"]) - 1
        self.tree["bufferViews"].append({"buffer": number, "byteLength": len(content)})
        return number

    def array(self, rows):
        kind = "SCALAR" if rows.ndim == 1 else f"VEC{rows.shape[1]}"
        code = {"float32": 5126, "uint32": 5125, "uint8": 5121}[rows.dtype.name]
        entry = {"componentType": code, "count": len(rows), "type": kind}
        self.tree["accessors"].append({"bufferView": self.view(rows.tobytes()), **entry})
        return len(self.tree["accessors"]) - 1

    def save(self, folder):
        (folder / "in.gltf").write_text(json.dumps(self.tree))
        return folder / "in.gltf"


def based(reference=(), **pbr):
    return {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, **dict(reference)}, **pbr}}
