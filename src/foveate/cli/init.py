"""foveate init"""

import shlex
from pathlib import Path

from foveate.cli.console import say, show
from foveate.cli.options import Workers
from foveate.core.errors import UsageError


def init(folder: Path, /, *, out: Path | None = None, workers: Workers = None) -> int:
    """Look at a lab's pictures and gaze files, and write a commented study.toml.

    Parameters
    ----------
    folder
        Holds the pictures, and a tracker's exports or a table of fixations.
    out
        Another folder to make the study in. Its study.toml points at the files where they are.
    """
    from foveate.report.recordings import left_out, notices
    from foveate.runtime.atomic_write import write_text
    from foveate.study.preprocess.infer_settings import infer_settings

    home = out or folder
    target = home / "study.toml"
    if target.exists():
        raise UsageError(f"{target} is already there. Edit it, or remove it to draft another.")
    draft, recorded = infer_settings(folder, home, workers)
    try:
        write_text(target, draft.text)
    except OSError as error:
        raise UsageError(
            f"{home} cannot be written to ({error.strerror}). Choose another folder with --out."
        ) from None
    if recorded:
        for notice in *map(str, recorded.failures), *left_out(recorded), *notices(recorded):
            say(notice)
    needed = draft.marked("needed")
    command = f"foveate score {shlex.quote(str(home))}"
    lines = [
        *draft.findings,
        *(f"Assumed: {why}." for why in draft.marked("assumed")),
        *(f"Still needed: {why}." for why in needed),
        f"Wrote {target}. {'Complete it' if needed else 'Check it'}, then run: {command}",
    ]
    show("\n".join(lines))
    return 1 if recorded and recorded.failures else 0
