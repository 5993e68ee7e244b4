"""The inputs of a batch, and names for their results that clash with nothing."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path

from foveate.core.errors import UsageError
from foveate.io.folders import expanded, files_under
from foveate.io.pdf import pages_of, split_page
from foveate.io.stimulus import STIMULUS_SUFFIXES
from foveate.report import image_result, mesh_result

ENDINGS = tuple(f".{ending}" for ending in (*image_result.ENDINGS, *mesh_result.ENDINGS))
_LONGEST_NAME_BYTES = 160


def as_paths(given: str | PathLike[str] | Iterable[str | PathLike[str]]) -> list[Path]:
    try:
        return [Path(given)] if isinstance(given, str | PathLike) else list(map(Path, given))
    except TypeError:
        raise UsageError(
            "This call takes files' names. For a picture or mesh in memory, use a model's predict."
        ) from None


def find_inputs(paths: Sequence[Path]) -> list[Path]:
    """Each file once. Folders give the pictures and meshes in them, but not earlier results."""
    found: dict[str, Path] = {}
    for path in expanded(paths):
        files = files_under(path, STIMULUS_SUFFIXES) if os.path.isdir(path) else []  # noqa: PTH112
        for file in chain.from_iterable(map(pages_of, files or [path])):
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def result_stems(inputs: Sequence[Path], models: Sequence[str], out: Path) -> Iterator[str]:
    """A start for each input's file names, shared with no other result and with no input."""
    folder = Path(os.path.realpath(out))
    real = (Path(os.path.realpath(path)) for path in inputs)
    taken = {
        path.name.removesuffix(ending).casefold()
        for path in real
        for ending in ENDINGS
        if path.parent == folder and path.name.endswith(ending)
    }
    copies: Counter[str] = Counter()
    for path, model in zip(inputs, models, strict=True):
        name = os.fsencode(path.stem)[:_LONGEST_NAME_BYTES].decode(errors="ignore")
        name += f"-page-{page}" if (page := split_page(path)[1]) else ""
        stem = f"{name}.{model}"
        while stem.casefold() in taken:
            copies[name] += 1
            stem = f"{name}-{copies[name] + 1}.{model}"
        taken.add(stem.casefold())
        yield stem


def short_labels(inputs: Sequence[Path]) -> list[str]:
    """The page may be sent on, so it shows no more of the user's folders than it must."""
    depths = [1] * len(inputs)
    while True:
        labels = ["/".join(p.parts[-depth:]) for p, depth in zip(inputs, depths, strict=True)]
        counts = Counter(labels)
        shared = [n for n, label in enumerate(labels) if counts[label] > 1]
        if not any(depths[n] < len(inputs[n].parts) for n in shared):
            return labels
        for n in shared:
            depths[n] += 1
