"""The pictures that meshes wear. One that came as a JPEG leaves as that JPEG."""

from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np
import PIL.Image
from PIL import ImageOps

from foveate.core.arrays import Pixels
from foveate.core.limits import MAX_PIXELS
from foveate.core.material import Texture
from foveate.io.image import in_srgb
from foveate.io.meshes.companions import CompanionError, companion, warn_of_lost

# TGA has no signature, so it follows those that do. Older Pillows lack AVIF.
_FORMATS = "JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "DDS", "PSD", "PPM", "SGI", "TGA", "AVIF"
_UNDECODED = {b"\xabKTX": "KTX2", b"v/1\x01": "OpenEXR", b"#?RA": "Radiance", b"#?RG": "Radiance"}
_UNREADABLE = (
    OSError, SyntaxError, ValueError, LookupError, EOFError, RuntimeError,
    PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning,
)  # fmt: skip
_START, _SCAN, _END = b"\xff\xd8", 0xDA, b"\xff\xd9"
# Comments, and every application's segment but JFIF's and Adobe's, which say how to decode.
_METADATA = {*range(0xE1, 0xEE), 0xEF, 0xFE}


class Picture(NamedTuple):
    rgb: Pixels
    alpha: Pixels | None
    """(height, width, 1), unless the picture is opaque."""
    jpeg: bytes


def is_picture(file: BinaryIO) -> bool:
    if file.read(4) in _UNDECODED:
        return True
    with suppress(*_UNREADABLE), PIL.Image.open(file, formats=_FORMATS):
        return True
    return False


def decode(content: bytes | memoryview, name: str, *, as_viewed: bool) -> Picture:
    """With `as_viewed`, the picture is turned upright and its colour profile is applied."""
    if kind := _UNDECODED.get(bytes(content[:4])):
        raise CompanionError(
            name, f"is {kind}. foveate cannot draw that, but keeps it from glTF to glTF."
        )
    file = BytesIO(content)
    with suppress(*_UNREADABLE), PIL.Image.open(file, formats=_FORMATS) as picture:
        if picture.width * picture.height <= MAX_PIXELS:
            if as_viewed:
                ImageOps.exif_transpose(picture, in_place=True)
            else:
                picture.info.pop("icc_profile", None)
            is_deep = picture.mode.startswith("I")
            pixels = (np.asarray(picture) >> 8).astype(np.uint8) if is_deep else in_srgb(picture)
            pixels = np.atleast_3d(pixels)
            has_alpha = pixels.shape[2] in (2, 4) and pixels[..., -1].min() < 255
            rgb = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., :1].repeat(3, axis=2)
            alpha = pixels[..., -1:].copy() if has_alpha else None
            return Picture(np.ascontiguousarray(rgb), alpha, bare_jpeg(file))
    raise CompanionError(name, "is damaged or too large. Export it again as PNG.")


def read_texture(folder: Path, name: str) -> Texture | None:
    """The picture, or None with a warning."""
    try:
        content = companion(folder, folder, name, is_picture=True).read_bytes()
        picture = decode(content, name, as_viewed=True)
    except CompanionError as error:
        warn_of_lost(folder, error)
        return None
    return Texture(picture.rgb, picture.jpeg)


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


def encode_texture(texture: Texture) -> tuple[str, bytes]:
    """A file's ending and content, from which any reader gets the texture's exact pixels."""
    pixels, jpeg = texture.pixels, texture.jpeg
    # Reading may have turned the picture or applied a colour profile.
    with suppress(*_UNREADABLE), PIL.Image.open(BytesIO(jpeg), formats=["JPEG"]) as picture:
        if picture.mode != "CMYK" and np.array_equal(np.asarray(picture.convert("RGB")), pixels):
            return ".jpg", jpeg
    if pixels.shape[2] > 1:
        order = cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
        pixels = np.asarray(cv2.cvtColor(pixels, order), np.uint8)
    return ".png", cv2.imencode(".png", pixels)[1].tobytes()
