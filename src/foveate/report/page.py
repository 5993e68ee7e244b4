"""Self-contained HTML pages."""

import base64
from dataclasses import dataclass
from pathlib import Path

import jinja2

from foveate.core.arrays import Pixels
from foveate.core.grid import Shape, resample, scaled_shape
from foveate.core.version import __version__
from foveate.io.image import encode_picture
from foveate.plot.colours import COLOURS
from foveate.runtime.atomic_write import atomic
from foveate.runtime.output_folder import PAGE


@dataclass(frozen=True)
class Picture:
    caption: str
    uri: str
    width: int
    height: int

    @classmethod
    def of(cls, caption: str, pixels: Pixels) -> "Picture":
        uri = data_uri("image/jpeg", encode_picture(pixels, ".jpg", quality=84))
        return cls(caption, uri, pixels.shape[1], pixels.shape[0])


def data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def preview(pixels: Pixels, width_px: int) -> Pixels:
    """The picture at a size for a page. A long screenshot keeps enough width to be read."""
    shape: Shape = pixels.shape[0], pixels.shape[1]
    scale = min(width_px / shape[1], max(width_px / shape[0], 0.6 * width_px / shape[1]))
    return resample(pixels, scaled_shape(shape, min(scale, 12 * width_px / shape[0])))


def write_page(folder: Path, job: str, page: str = PAGE, /, **content: object) -> Path:
    """Fill the job's template. Everything put into it is escaped."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("foveate.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    gradient = ", ".join(f"#{colour.tobytes().hex()}" for colour in COLOURS[::15])
    stream = templates.get_template(f"{job}.html").stream(
        job=job, version=__version__, gradient=gradient, **content
    )
    with atomic(folder / page) as partial:
        stream.dump(str(partial), encoding="utf-8", errors="replace")
    return folder / page
