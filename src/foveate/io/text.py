"""The content of a text file, compressed or not."""

import gzip
import io
import zlib
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from charset_normalizer import from_bytes

from foveate.core.errors import InputError
from foveate.core.limits import MAX_INFLATION, MAX_TEXT_BYTES
from foveate.runtime.files_read import note_read

FilePath = str | PathLike[str]

BLOCK_BYTES = 4 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_TOO_LARGE = f"it holds more than {MAX_TEXT_BYTES / 2**30:g} GiB of text. Split it into parts."
_TOO_INFLATED = (
    f"it unpacks to over {MAX_INFLATION} times its size, which no real table does. "
    "If you trust it, unpack it first."
)


class Blocks:
    """A file's bytes, with gzip undone, a few megabytes at a time."""

    def __init__(self, path: FilePath) -> None:
        self.path = path
        self.is_whole = True
        """False once the gzip data has been found to end early."""

    def __iter__(self) -> Iterator[bytes]:
        try:
            if note_read(Path(self.path)).stat().st_size > MAX_TEXT_BYTES:
                raise InputError(self.path, _TOO_LARGE)
            with Path(self.path).open("rb") as file:
                source = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
                yield from self._blocks(source, file)
        except (gzip.BadGzipFile, zlib.error):
            raise InputError(self.path, "its gzip data is damaged. Copy it again.") from None
        except OSError as error:
            raise InputError(self.path, f"it cannot be read: {error.strerror}.") from None

    def _blocks(self, source: io.BufferedIOBase, file: io.BufferedIOBase) -> Iterator[bytes]:
        block = io.BytesIO()
        try:
            # Unlike `read`, this hands over all that precedes a cut in the gzip data.
            while piece := source.read1(BLOCK_BYTES):
                if source.tell() > MAX_TEXT_BYTES:
                    raise InputError(self.path, _TOO_LARGE)
                if source.tell() > max(8 * BLOCK_BYTES, MAX_INFLATION * file.tell()):
                    raise InputError(self.path, _TOO_INFLATED)
                block.write(piece)
                if block.tell() >= BLOCK_BYTES:
                    yield block.getvalue()
                    block = io.BytesIO()
        except EOFError:
            self.is_whole = False
        yield block.getvalue()


def as_text(path: FilePath, content: bytes) -> str:
    """Text with LF line ends, from UTF-8, UTF-16 or Windows' Western encoding."""
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    # Numbers and names look like no language, so our order is a better guide than its ranking.
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or "\0" in (text := str(match)):
        raise InputError(path, "it is not text. Export or save it as CSV in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: FilePath) -> str:
    """The text of a file that must be whole."""
    blocks = Blocks(path)
    content = b"".join(blocks)
    if not blocks.is_whole:
        raise InputError(path, "its gzip data ends early. Copy or export it again.")
    return as_text(path, content)
