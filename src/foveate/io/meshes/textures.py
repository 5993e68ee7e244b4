"""The pictures that meshes wear. One that came as a JPEG leaves as that JPEG."""

from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np

from foveate.core.errors import FoveateError
from foveate.core.material import Texture
from foveate.core.mesh import Mesh
from foveate.io.meshes.colours import companion, warn_of_lost

_START, _SCAN, _END = b"\xff\xd8", 0xDA, b"\xff\xd9"
# Comments, and every application's segment but JFIF's and Adobe's, which say how to decode.
_METADATA = {*range(0xE1, 0xEE), 0xEF, 0xFE}


def read_texture(root: Path, folder: Path, name: str) -> Texture | None:
    """The picture, or None if it is missing or damaged: the shape is still worth having."""
    from foveate.io.image import read_image

    with suppress(FoveateError, OSError):
        if path := companion(root, folder, name):
            with path.open("rb") as file:
                return Texture(read_image(path).pixels, bare_jpeg(file))
    warn_of_lost(root, name)
    return None


def bare_jpeg(file: BinaryIO) -> bytes:
    """A JPEG file less its metadata, which may say where it was taken. Empty for other files."""
    file.seek(0)
    if file.read(len(_START)) != _START:
        return b""
    content, kept, at = file.read(), [_START], 0
    while at + 4 < len(content) and content[at] == 0xFF and content[at + 1] != _SCAN:
        end = at + 2 + int.from_bytes(content[at + 2 : at + 4])
        if content[at + 1] not in _METADATA:
            kept.append(content[at:end])
        at = end
    return b"".join([*kept, content[at:].partition(_END)[0], _END])


def encode_texture(mesh: Mesh, number: int) -> tuple[str, bytes]:
    """A file's ending and content, from which any reader gets the texture's exact pixels."""
    import PIL.Image

    from foveate.io.image import encode_picture

    pixels, jpeg = mesh.textures[number], mesh.materials[number].base.jpeg
    unreadable = OSError, PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning
    # Reading may have turned the picture or applied a colour profile.
    with suppress(*unreadable), PIL.Image.open(BytesIO(jpeg), formats=["JPEG"]) as picture:
        if picture.mode != "CMYK" and np.array_equal(np.asarray(picture.convert("RGB")), pixels):
            return ".jpg", jpeg
    return ".png", encode_picture(pixels, ".png")
