"""Finding the files that a mesh names, without letting it reach for others.

What is found may be copied into a result that gets shared. So a mesh may name a file in its own
folder and those inside it, and beyond that only a picture under the folder above, unless that
is the user's home or holds it.
"""

import logging
import os
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from foveate.core.errors import FoveateError
from foveate.runtime.files_read import note_read

_MISSING = "is missing. Put that file beside the mesh."
_UNSAFE = (
    "is refused as unsafe: outside its own folder, a mesh may use only pictures, by a relative "
    "path that goes at most one folder up, and not up to your home folder. "
    "Put that file beside the mesh."
)


class CompanionError(FoveateError):
    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"It needs {name.strip()[:200]!r}, which {reason}")


def companion(root: Path, folder: Path, name: str, *, is_picture: bool = False) -> Path:
    """The file that `name` means when written in `folder`, for a mesh that lies in `root`.

    Exporters write their own machine's paths, so the bare name is tried too, in any letter case.
    """
    text = name.strip().strip('"').replace("\\", "/")
    written, own, reason = Path(text), root.resolve(), _MISSING
    reach, guesses = own.parent if is_picture else own, [folder / written]
    # A service may have no home.
    with suppress(RuntimeError):
        reach = own if Path.home().resolve().is_relative_to(reach) else reach
    # Merely looking at a network path would contact its host.
    if (PureWindowsPath(text).anchor or "://" in text) and not written.is_relative_to(own):
        guesses, reason = [], _UNSAFE
    with suppress(OSError):
        guesses += sorted(p for p in folder.iterdir() if p.name.lower() == written.name.lower())
    for guess in guesses:
        with suppress(OSError, ValueError):
            real = Path(os.path.realpath(guess))
            if not real.is_relative_to(reach):
                reason = _UNSAFE
            elif note_read(guess).is_file():
                if not is_picture or _holds_picture(real):
                    return guess
                reason = "is damaged, or is not a picture. Export it again as PNG."
    raise CompanionError(name, reason)


def _holds_picture(path: Path) -> bool:
    from foveate.io.meshes.textures import is_picture

    with path.open("rb") as file:
        return is_picture(file)


def warn_of_lost(folder: Path, error: CompanionError) -> None:
    """The shape is still worth having."""
    logging.getLogger("foveate").warning(
        f"A mesh in {folder.absolute().name}/ is drawn without a material or texture. {error}"
    )
