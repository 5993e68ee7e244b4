"""Reading pictures as a colour-managed viewer would show them, and writing them."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL import ExifTags, ImageOps

from foveate.core.arrays import Floats, Pixels
from foveate.core.errors import FoveateError, InputError
from foveate.core.image import Image
from foveate.core.limits import MAX_PIXELS
from foveate.runtime.atomic_write import write_bytes
from foveate.runtime.files_read import note_read

IMAGE_SUFFIXES = (
    ".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".heic", ".heif",
)  # fmt: skip
_JPEG_MAX_SIDE_PX = 65_500
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF")
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")
_DEEP_MODES = ("I", "F", "I;16", "I;16L", "I;16B")

# Pillow's own guard would refuse a 200-megapixel phone's photographs; ours is checked below.
if PIL.Image.MAX_IMAGE_PIXELS is not None:
    PIL.Image.MAX_IMAGE_PIXELS = max(PIL.Image.MAX_IMAGE_PIXELS, 2 * MAX_PIXELS)


def read_image(path: Path) -> Image:
    """The first frame of a picture file: upright, in sRGB, and on white where transparent."""
    values = read_values(path)
    if values.dtype.kind in "if":
        # These have no agreed white: take the smallest usual one that holds them.
        top = float(np.nanmax(values, initial=0))
        white = next((usual for usual in (1, 255, 65535) if top <= 1.01 * usual), top)
        values = np.nan_to_num(values / np.float32(white)).clip(0, 1)
    image = Image(values)
    image.name = path.name
    return image


def read_values(path: Path) -> np.ndarray:
    """The upright pixels. Grey pictures of more than 8 bits keep their depth."""
    with _opened(path) as picture:
        ImageOps.exif_transpose(picture, in_place=True)
        return np.asarray(picture) if picture.mode in _DEEP_MODES else in_srgb(picture)


def read_size(path: Path) -> tuple[int, int]:
    """The upright width and height, without decoding the pixels."""
    with _opened(path) as picture:
        # Pillow reports a TIFF's size upright already, and would decode a PNG to seek its EXIF.
        has_tags = picture.format != "TIFF" and bool({"exif", "xmp"} & picture.info.keys())
        is_turned = has_tags and picture.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return picture.size[::-1] if is_turned else picture.size


@contextmanager
def _opened(path: Path) -> Iterator[PIL.Image.Image]:
    too_large = f"it has over {MAX_PIXELS // 10**6} megapixels. Reduce it in an image editor."
    try:
        with (
            note_read(path).open("rb") as file,
            PIL.Image.open(file, formats=_formats(path)) as picture,
        ):
            if picture.width * picture.height > MAX_PIXELS:
                raise InputError(path, too_large)
            yield picture
    except FoveateError:
        raise
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning):
        raise InputError(path, too_large) from None
    except PIL.UnidentifiedImageError:
        raise InputError(
            path, "this is not a JPEG, PNG, WebP, HEIC, TIFF, BMP or GIF picture. Export it as one."
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(
            path, f"the picture cannot be decoded ({error}). Copy or export it again."
        ) from None


def _formats(path: Path) -> tuple[str, ...]:
    # Phones' files are often renamed to .jpg on their way, so the content decides.
    with path.open("rb") as file:
        if file.read(12)[4:] not in _HEIC_BRANDS:
            return _FORMATS
    try:
        from pillow_heif.as_plugin import register_heif_opener
    except ImportError:
        raise InputError(path, "HEIC needs foveate's heic extra: pip install pillow-heif") from None
    register_heif_opener()
    return ("HEIF",)


def in_srgb(picture: PIL.Image.Image) -> Pixels:
    profile = picture.info.get("icc_profile")
    alpha = None
    if picture.has_transparency_data:
        with_alpha = picture.convert("LA" if picture.mode in ("L", "LA") else "RGBA")
        alpha, picture = with_alpha.getchannel("A"), with_alpha.convert(with_alpha.mode[:-1])
    if picture.mode not in ("RGB", "L", "CMYK"):
        picture = picture.convert("RGB")
    if profile:
        picture = _apply_profile(picture, profile)
    pixels = np.asarray(picture.convert("RGB") if picture.mode == "CMYK" else picture)
    return pixels if alpha is None else np.dstack([pixels, np.asarray(alpha)])


def _apply_profile(picture: PIL.Image.Image, profile: bytes) -> PIL.Image.Image:
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(BytesIO(profile))
        if (source.profile.profile_description or "").startswith("sRGB"):
            return picture
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(picture, source, srgb, outputMode="RGB") or picture
    except (ImageCms.PyCMSError, OSError):
        # Viewers, too, ignore a profile that is damaged or made for another colour mode.
        return picture


def encode_picture(pixels: Pixels, suffix: str, quality: int = 92) -> bytes:
    """RGB pixels as a ".jpg" or ".png" file's content, with no metadata."""
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix == ".jpg" else []
    return cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def picture_suffix(shape: tuple[int, int]) -> str:
    return "jpg" if max(shape) <= _JPEG_MAX_SIDE_PX else "png"


def write_picture(path: Path, pixels: Pixels) -> None:
    write_bytes(path, encode_picture(pixels, path.suffix))


def write_map(path: Path, values: Floats, white: float | None = None) -> None:
    """A 16-bit grey PNG, proportional to the map, with `white` or else its peak at 65535."""
    white = white or float(values.max())
    levels = cv2.multiply(values, 65535 / white, dtype=cv2.CV_16U)  # type: ignore[call-overload]
    write_bytes(path, cv2.imencode(".png", levels)[1].data)
