"""Refusing what study.toml asks for, where it would have no effect."""

from pathlib import Path

import polars as pl

from foveate.core.errors import InputError
from foveate.io.name_matching import require_known
from foveate.io.table import read_table
from foveate.runtime.output_folder import is_edited
from foveate.study.settings import Settings
from foveate.study.settings_section import Section

QUALITY_FILE = "quality.csv"
UNKNOWN_SUBJECT = "[exclude] names {}, who is not in the study"


def require_fit_for_recordings(settings: Settings, source: Path) -> None:
    if is_edited(table := source.with_name(settings.fixations.file), "fixations"):
        raise InputError(
            table,
            "it was corrected by hand, but this study reads its recordings. To use the table, put "
            f'file = "{table.name}" under [fixations] in study.toml. Otherwise move it away.',
        )
    # Recordings do count from the screen, so saying so is no fault.
    unused = {"fixations": changed_keys(settings.fixations) - {"coordinates"}}
    for section, keys in (unused | {"columns": changed_keys(settings.columns)}).items():
        if keys:
            raise InputError(
                source,
                f"[{section}] {min(keys)} is for a table of fixations, and this study reads "
                "recordings. Remove it, or name the table with file under [fixations].",
            )


def require_fit_for_table(
    settings: Settings, fixations: pl.DataFrame, table: Path, source: Path
) -> None:
    """A table from `foveate fixations` may have met the rules already; its quality.csv tells."""
    is_detected = "coordinates" in fixations
    if not is_detected and (keys := changed_keys(settings.recordings)):
        raise InputError(
            source,
            f"[recordings] {min(keys)} needs recordings, and this study reads {table.name}. "
            "Remove it, or name the recordings with folder under [recordings].",
        )
    subjects, limits = (
        set(fixations["subject"].unique()),
        changed_keys(settings.exclude) - {"subjects"},
    )
    quality = table.with_name(QUALITY_FILE)
    if is_detected and quality.is_file() and changed_keys(settings.exclude):
        measures = {rule: [rule.removeprefix("max_")] for rule in limits - {"max_excluded_trials"}}
        trials = read_table(quality, {name: [name] for name in ("subject", "left_out")}, measures)
        subjects |= set(trials.text("subject").drop_nulls())
        kept = trials.where(trials.text("left_out").is_null())
        limits = {
            rule
            for rule in measures
            if not (kept.has(rule) and kept.numbers(rule).count())
            or (kept.numbers(rule) > getattr(settings.exclude, rule)).any()
        }
    require_known(settings.exclude.subjects, subjects, source, UNKNOWN_SUBJECT)
    if limits:
        raise InputError(
            source,
            f"[exclude] {min(limits)} needs recordings, and cannot act on {table.name}. Remove it, "
            f"or run `foveate fixations` with it and keep {QUALITY_FILE} beside the table.",
        )


def changed_keys(section: Section) -> set[str]:
    return set(section.model_dump(exclude_defaults=True))
