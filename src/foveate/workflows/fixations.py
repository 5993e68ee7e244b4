"""Fixations and data quality from a study, a folder of recordings or one file."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import polars as pl

from foveate.core.display import DESKTOP, Box, Display, require_possible_scale
from foveate.core.errors import InputError, UsageError
from foveate.core.phrases import count
from foveate.core.result import Result
from foveate.core.viewer_kinds import LABELS
from foveate.io.name_matching import Names
from foveate.report.formatting import labelled
from foveate.report.recordings import FILES, remarks
from foveate.runtime.jobs import batch
from foveate.runtime.output_folder import PAGE, output_folder, require_replaceable
from foveate.study.preprocess.read_recordings import find_recordings, read_recordings
from foveate.study.preprocess.recording_set import RecordingSet
from foveate.study.preprocess.source_digest import source_digest
from foveate.study.preprocess.unused_settings import require_settings_used
from foveate.study.settings import DisplaySettings, Method, Settings, read_settings
from foveate.study.stimuli import CONDITIONS_FILE, read_conditions, stimulus_files

_TRIALS_WITH_SAMPLES = 12


@dataclass(frozen=True, repr=False)
class Fixations(Result):
    """What `find_fixations` gives: the `fixations` that were kept, and each trial's `quality`.

    Examples
    --------
    >>> from pathlib import Path
    >>> rows = [f"{10 * n},{100 if n < 30 else 400},200" for n in range(60)]
    >>> _ = Path("gaze.csv").write_text("\\n".join(["time_ms,x,y", *rows]))
    >>> fv.find_fixations("gaze.csv", px_per_deg=30).save("checked").name
    'index.html'
    """

    TABLES = "fixations", "quality", "quality_by_subject"

    recorded: RecordingSet
    title: str

    @property
    def fixations(self) -> pl.DataFrame:
        return labelled(self.recorded.table, self.recorded.viewers)

    @property
    def quality(self) -> pl.DataFrame:
        """A row per viewer and picture shown, with why it is `left_out`, if it is."""
        return self.recorded.trials

    @property
    def quality_by_subject(self) -> pl.DataFrame:
        return self.recorded.by_subject

    @property
    def notices(self) -> list[str]:
        """What failed, was left out or was assumed."""
        recorded, found = self.recorded, []
        if recorded.display.is_assumed:
            found.append(f"No geometry was given, so angles come from {recorded.display}.")
        return list(filter(None, [*found, LABELS[recorded.viewers].warning, *remarks(recorded)]))

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the tables and a page that draws a few trials, and return that."""
        from foveate.report.fixations import write_report

        with output_folder(Path(folder), "fixations") as results:
            write_report(self.recorded, self.title, results.draft)
            results.replace_all()
        return Path(folder, PAGE).expanduser()

    def __str__(self) -> str:
        kept = self.quality["left_out"].null_count()
        return f"{count(len(self.recorded.table), 'fixation')} in {count(kept, 'trial')}."


def find_fixations(
    source: str | PathLike[str],
    *,
    method: Method | None = None,
    px_per_deg: float | None = None,
    display: Display | None = None,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Fixations:
    """Find fixations in recordings, and measure their quality. This is `foveate fixations`.

    Parameters
    ----------
    source
        A study, a folder of recordings, or one recording. Where there are no stimuli, every trial
        is kept, in the recording's own coordinates.
    method
        "default", "kim", "kubota" or "tracker", in place of the study's.
    px_per_deg, display
        Screen pixels in one degree, or the screen, in place of the study's and the files'.
    out
        A folder to save to. It is checked before the work begins.
    workers, cluster
        How many files to read at once, or the address of a Dask scheduler.

    Returns
    -------
    Fixations

    Examples
    --------
    >>> from pathlib import Path
    >>> rows = [f"{10 * n},{100 if n < 30 else 400},200" for n in range(60)]
    >>> _ = Path("gaze.csv").write_text("\\n".join(["time_ms,x,y", *rows]))
    >>> fv.find_fixations("gaze.csv", px_per_deg=30).fixations["x"].to_list()
    [100.0, 400.0]
    """
    if px_per_deg is not None and display is not None:
        raise UsageError("Give px_per_deg or display, not both.")
    if out is not None:
        require_replaceable(Path(out), "fixations", [PAGE, *FILES])
    path = Path(source).absolute() if cluster else Path(source)
    with batch(("fixations", source, method, px_per_deg, display), workers, cluster):
        found = Fixations(_read(path, method, px_per_deg, display), path.resolve().name)
        if out is not None:
            found.save(out)
    return found


def _read(
    path: Path, method: Method | None, px_per_deg: float | None, display: Display | None
) -> RecordingSet:
    path = path.parent if path.name == "study.toml" else path
    if not path.exists():
        raise InputError(path, "there is no such file or folder.")
    typed = read_settings(path / "study.toml") if path.is_dir() else Settings()
    settings = _with_options(typed, method, px_per_deg, display)
    root, paths, pictures, boxes = path.parent, [path], None, dict[str, Box]()
    if path.is_dir():
        chosen = settings.recordings
        if not (chosen.folder or (path / "recordings").is_dir()):
            chosen = chosen.model_copy(update={"folder": "."})
        root, paths = find_recordings(path, chosen)
        if (path / settings.stimuli.folder).is_dir():
            pictures = stimulus_files(path / settings.stimuli.folder)
            listing = settings.file(path, CONDITIONS_FILE)
            boxes = read_conditions(listing, Names(pictures), settings.decimal_mark)[1]
    traces = max(2, _TRIALS_WITH_SAMPLES // max(1, len(paths)))
    is_given = display is not None or px_per_deg is not None
    recorded = read_recordings(
        root, paths, settings, pictures, boxes, traces=traces, overrules_screen=is_given
    )
    if not recorded.readings and settings.fixations.file in recorded.skipped:
        raise InputError(path, "it has a table of fixations already, and no recordings.")
    if recorded.failures and path.is_file():
        raise InputError(path, recorded.failures[0].reason)
    require_settings_used(recorded, pictures, path / "study.toml")
    # Where rules exclude every trial, the quality table is what shows why.
    if not len(recorded.fixations):
        recorded.require_fixations(path)
    return replace(
        recorded, digest=source_digest(path, typed, pictures, boxes) if pictures else None
    )


def _with_options(
    settings: Settings, method: Method | None, px_per_deg: float | None, display: Display | None
) -> Settings:
    screen = DisplaySettings.of(display) if display else settings.display
    if px_per_deg is not None:
        width, height = screen.screen_px or (None, None)
        require_possible_scale(
            screen.screen_px or (DESKTOP.width_px, DESKTOP.height_px), px_per_deg
        )
        screen = DisplaySettings(width_px=width, height_px=height, px_per_deg=px_per_deg)
    chosen = settings.recordings.model_copy(update={"method": method} if method else {})
    return settings.model_copy(update={"display": screen, "recordings": chosen})
