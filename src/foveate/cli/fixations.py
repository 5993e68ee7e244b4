"""foveate fixations"""

from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from foveate.cli.console import say, show
from foveate.cli.options import Cluster, Workers, display_from
from foveate.core.errors import UsageError
from foveate.runtime.output_folder import PAGE, output_folder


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
    from foveate.core.viewers import LABELS
    from foveate.core.words import count
    from foveate.io.csv_writer import guarded
    from foveate.report.recordings import left_out, notices
    from foveate.report.wording import labelled
    from foveate.runtime.jobs import batch
    from foveate.workflows.fixations import find_fixations

    if px_per_deg is not None and display is not None:
        raise UsageError("Give --px-per-deg or --display, not both.")
    out = out or (Path("foveate-fixations") if source.is_dir() else None)
    call = "fixations", source, method, px_per_deg, display, out is None
    with batch(call, workers, cluster), ExitStack() as closing:
        if results := out and closing.enter_context(output_folder(out, "fixations")):
            from foveate.report.fixations import FILES, write_report

            results.require_replaceable([PAGE, *FILES])
        recorded = find_fixations(
            source.absolute() if cluster else source,
            method=method,
            px_per_deg=px_per_deg,
            display=None if display is None else display_from(display),
            keep_samples=out is not None,
        )
        if results:
            write_report(recorded, source.resolve().name, results.draft)
            results.replace_all()
    if recorded.display.is_assumed:
        say(f"No geometry was given, so angles come from {recorded.display}.")
    warning = LABELS[recorded.viewers].warning
    for notice in warning, *map(str, recorded.failures), *left_out(recorded), *notices(recorded):
        if notice:
            say(notice)
    if out:
        kept = recorded.trials["left_out"].null_count()
        show(
            f"{count(len(recorded.table), 'fixation')} in {count(kept, 'trial')}. Open {out / PAGE}"
        )
    else:
        show(guarded(labelled(recorded.table, recorded.viewers)).write_csv().rstrip("\n"))
    return 1 if recorded.failures else 0
