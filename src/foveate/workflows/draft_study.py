"""Drafting a study.toml for a lab's folder."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import polars as pl

from foveate.core.errors import UsageError
from foveate.core.result import Result
from foveate.runtime.atomic_write import write_text
from foveate.runtime.jobs import batch
from foveate.study.preprocess.infer_settings import infer_settings
from foveate.study.preprocess.recording_set import RecordingSet
from foveate.study.preprocess.settings_draft import SettingsDraft, as_toml


@dataclass(frozen=True, repr=False)
class StudyDraft(Result):
    """What `draft_study` gives: the `settings` that were read, assumed or are still needed.

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> _ = fv.simulate_study([SAMPLES / "cat.jpg"], "centre", "lab")
    >>> fv.draft_study("lab").save("elsewhere").name
    'study.toml'
    """

    TABLES = ("settings",)

    source: Path
    home: Path
    """The folder that the draft's paths count from."""
    draft: SettingsDraft
    recorded: RecordingSet | None

    @property
    def settings(self) -> pl.DataFrame:
        rows = [
            (line.section, key, as_toml(value) if key else "", line.status, line.why)
            for line in self.draft.lines
            for key, value in (line.values or {"": ""}).items()
        ]
        schema = dict.fromkeys(["section", "key", "value", "status", "why"], pl.String)
        return pl.DataFrame(rows, schema, orient="row")

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write study.toml to this folder, which must not have one, and return it."""
        home = Path(folder).expanduser()
        target, is_home = _free_target(home), home.resolve() == self.home.resolve()
        draft = self.draft if is_home else infer_settings(self.source, home)[0]
        try:
            write_text(target, draft.text)
        except OSError as error:
            raise UsageError(
                f"{home} cannot be written to ({error.strerror}). Choose another folder with --out."
            ) from None
        return target

    def __str__(self) -> str:
        assumed = (f"Assumed: {why}." for why in self.draft.marked("assumed"))
        needed = (f"Still needed: {why}." for why in self.draft.marked("needed"))
        return "\n".join([*self.draft.findings, *assumed, *needed])


def draft_study(
    folder: str | PathLike[str],
    *,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
) -> StudyDraft:
    """Look at a lab's pictures and gaze files, and draft their settings. This is `foveate init`.

    Parameters
    ----------
    folder
        Holds the pictures, and a tracker's exports or a table of fixations.
    out
        The folder to write study.toml to: `folder` itself, or another that will point at it.
    workers
        How many files to read at once.

    Returns
    -------
    StudyDraft

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> _ = fv.simulate_study([SAMPLES / "cat.jpg"], "centre", "lab")
    >>> fv.draft_study("lab").settings.filter(key="viewers")["value"].item()
    '"simulated"'
    """
    source, home = Path(folder), Path(folder if out is None else out).expanduser()
    if out is not None:
        _free_target(home)
    with batch(None, workers):
        result = StudyDraft(source.absolute(), home.absolute(), *infer_settings(source, home))
    if out is not None:
        result.save(out)
    return result


def _free_target(home: Path) -> Path:
    if (target := home / "study.toml").exists():
        raise UsageError(f"{target} is already there. Edit it, or remove it to draft another.")
    return target
