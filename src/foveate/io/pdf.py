"""The pages of a PDF, as pictures. `deck.pdf#page=3` names one, as it does in a browser."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from foveate.core.errors import InputError
from foveate.core.image import Image
from foveate.runtime.files_read import note_read

PDF_SUFFIX = ".pdf"
# A page has no pixels of its own. This many fill a large screen, whatever its shape.
_PIXELS = 3_000_000
_LONGEST_SIDE_PX = 30_000
_pdfium = Lock()
"""PDFium may run in only one thread at a time."""


def split_page(path: Path) -> tuple[Path, int | None]:
    """The file, and the page that is named after it, counted from 1."""
    found = re.fullmatch(r"(.+\.pdf)#page=(\d{1,9})", path.name, re.IGNORECASE | re.DOTALL)
    return (path.with_name(found[1]), int(found[2])) if found else (path, None)


def page_path(path: Path, page: int) -> Path:
    return path.with_name(f"{path.name}#page={page}")


def pages_of(path: Path) -> list[Path]:
    """Each page of a PDF that has several. Any other file, or a damaged one, is itself."""
    try:
        count = count_pages(path)
    except (InputError, OSError):
        count = 1
    return [page_path(path, n + 1) for n in range(count)] if count > 1 else [path]


def count_pages(path: Path) -> int:
    if path.suffix.lower() != PDF_SUFFIX:
        return 1
    with _opened(path) as document:
        return len(document)


def read_page(path: Path, number: int) -> Image:
    """The page as a reader shows it: cropped, turned, and on white."""
    with _opened(path) as document:
        if not 1 <= number <= len(document):
            raise InputError(path, f"it has no page {number}. Choose from 1 to {len(document)}.")
        with closing(document[number - 1]) as page:
            width, height = page.get_size()
            scale = min((_PIXELS / (width * height)) ** 0.5, _LONGEST_SIDE_PX / max(width, height))
            with closing(page.render(scale=scale, rev_byteorder=True)) as bitmap:
                image = Image(np.array(bitmap.to_numpy()[..., :3]))
    image.name = path.name
    return image


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import pypdfium2

    try:
        with (
            _pdfium,
            note_read(path).open("rb") as file,
            closing(pypdfium2.PdfDocument(file)) as document,
        ):
            document.init_forms()
            yield document
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise InputError(path, "this PDF needs a password. Save a copy without one.") from None
        raise InputError(path, "this is not a whole, valid PDF. Copy or export it again.") from None
