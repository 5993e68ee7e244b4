"""foveate init"""

import shlex
from pathlib import Path

from foveate.cli.console import say, show
from foveate.cli.options import Workers


def init(folder: Path, /, *, out: Path | None = None, workers: Workers = None) -> int:
    """Look at a lab's pictures and gaze files, and write a commented study.toml.

    Parameters
    ----------
    folder
        Holds the pictures, and a tracker's exports or a table of fixations.
    out
        Another folder to make the study in. Its study.toml points at the files where they are.
    """
    from foveate.report.recordings import remarks
    from foveate.workflows.draft_study import draft_study

    home = out or folder
    found = draft_study(folder, out=home, workers=workers)
    if found.recorded:
        say(*remarks(found.recorded))
    step = "Complete it" if found.draft.marked("needed") else "Check it"
    command = f"foveate score {shlex.quote(str(home))}"
    show(f"{found}\nWrote {home / 'study.toml'}. {step}, then run: {command}".lstrip())
    return 1 if found.recorded and found.recorded.failures else 0
