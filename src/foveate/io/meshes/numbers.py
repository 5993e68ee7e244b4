"""Numbers in text mesh files, parsed a whole block at a time."""

import codecs
import re
from pathlib import Path

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints
from foveate.core.errors import FoveateError
from foveate.runtime.files_read import note_read


def read_content(path: Path) -> bytes:
    return note_read(path).read_bytes().removeprefix(codecs.BOM_UTF8)


def read_lines(path: Path, naming: bytes = b"") -> bytes:
    """A text file without its comments, each line ending in a line feed.

    On lines whose keyword matches `naming`, a # may be part of a name, as in "Material #25".
    """
    text = read_content(path)
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise FoveateError("The file is saved as UTF-16. Save it as UTF-8, or export it again.")
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not text.isascii():
        text = text.replace("\N{NO-BREAK SPACE}".encode(), b" ")
    keyword = re.compile(rb"[ \t]*(%s)[ \t]" % naming, re.IGNORECASE)

    def kept(comment: re.Match[bytes]) -> bytes:
        start = text.rfind(b"\n", 0, comment.start()) + 1
        if not keyword.match(text, start):
            return b""
        return re.sub(rb"(?<=\s)#(\s.*|$)", b"", text[comment.start() - 1 : comment.end()])[1:]

    return re.sub(rb"#.*", kept if naming else b"", text) + b"\n"


def numbers(text: bytes, dtype: type = float) -> np.ndarray:
    """Every number in `text`. Some exporters follow their locale and write decimal commas."""
    if not text or text.isspace():
        return np.empty(0, dtype)
    try:
        return np.fromstring(text.replace(b",", b"."), dtype, sep=" ")
    except ValueError:
        odd = re.search(rb"(?<!\S)(?![-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?(?!\S))\S+", text)
        found = odd[0][:20].decode(errors="replace") if odd else "a fraction"
        raise ValueError(f"{found!r} stands where a number should") from None


def word_starts(text: bytes) -> Ints:
    solid: Bools = np.frombuffer(b" " + text, np.uint8) > ord(" ")
    return np.flatnonzero(solid[1:] > solid[:-1])


def words_per_line(text: bytes) -> Ints:
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    return np.diff(np.searchsorted(word_starts(text), ends), prepend=0)


def columns(values: Floats, counts: Ints, wanted: range) -> Floats:
    """The same columns of each line, where `counts` gives the lines' lengths."""
    if (counts < wanted.stop).any():
        raise ValueError(f"a line has {counts.min()} numbers where {wanted.stop} are needed")
    return np.asarray(values[(np.cumsum(counts) - counts)[:, None] + np.array(wanted)])
