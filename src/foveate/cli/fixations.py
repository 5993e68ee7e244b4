"""foveate fixations"""

from pathlib import Path
from typing import Literal

from foveate.cli.console import say, show
from foveate.cli.options import Cluster, Workers, display_from
from foveate.runtime.output_folder import PAGE


def fixations(
    source: Path,
    /,
    *,
    out: Path | None = None,
    method: Literal["default", "kim", "kubota", "tracker"] | None = None,
    px_per_deg: float | None = None,
    display: str | None = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> int:
    """Find fixations in recordings, and measure their quality.

    Parameters
    ----------
    source
        A study, a folder of recordings, or one recording.
    out
        The folder for the tables and the page; foveate-fixations by default.
        Without it, one file's fixations go to standard output.
    method
        A detector, or the tracker's own fixations. By default, the study's.
    px_per_deg
        Screen pixels per degree, in place of the study's or the file's.
    display
        The screen, likewise: kubota, kim, desktop, or pixels, centimetres and distance,
        as in 1920x1080,53x30,65.
    """
    from foveate.io.csv_writer import guarded
    from foveate.workflows.fixations import find_fixations

    out = out or (Path("foveate-fixations") if source.is_dir() else None)
    found = find_fixations(
        source, method=method, px_per_deg=px_per_deg,
        display=None if display is None else display_from(display), out=out, workers=workers,
        cluster=cluster,
    )  # fmt: skip
    say(*found.notices)
    show(f"{found} Open {out / PAGE}" if out else guarded(found.fixations).write_csv().rstrip("\n"))
    return 1 if found.recorded.failures else 0
