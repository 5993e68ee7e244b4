"""Eye tracking in BIDS: headerless tables that JSON sidecars describe."""

import json
import re
from pathlib import Path
from typing import Any

import polars as pl

from foveate.core.errors import InputError
from foveate.core.recording import RecordedScreen
from foveate.io.table import Table, parse_table, read_table
from foveate.io.table_header import Columns
from foveate.io.text import read_text
from foveate.io.trackers.build_recording import transformed
from foveate.io.trackers.raw_recording import (
    MS_PER_UNIT,
    NotARecordingError,
    RawRecording,
    infer_time_unit,
    interval_of,
    without_gaze,
    without_gaze_during,
)
from foveate.runtime.files_read import note_read

NAME = re.compile(r"(.*)_(physio|physioevents)(\.tsv(?:\.gz)?)")
_UNITS = {"second": "s", "millisecond": "ms", "microsecond": "us", "µs": "us"}


def read_bids(path: Path, text: str, name: re.Match[str]) -> RawRecording:
    try:
        return _read(path, text, *name.groups())
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            path, f"its JSON sidecars are not as BIDS has them ({error}). Run the BIDS validator."
        ) from None


def _read(path: Path, text: str, stem: str, kind: str, suffix: str) -> RawRecording:
    physio, events = (path.with_name(f"{stem}_{k}{suffix}") for k in ("physio", "physioevents"))
    run = re.sub(r"_recording-[^_]*", "", stem)
    about = _sidecar(path, stem, "physio")
    shown = _sidecar(path, run, "events").get("StimulusPresentation", {})
    parts = RawRecording("BIDS", rate_hz=about.get("SamplingFrequency"), screen=_screen(shown))
    parts.identity = f"BIDS {path.resolve().parent / run}"
    if about.get("SampleCoordinateSystem", "gaze-on-screen") != "gaze-on-screen":
        parts.frame = "camera"
    samples, ms_per_unit = _samples(physio, text if kind == "physio" else read_text(physio), about)
    eye = about["RecordedEye"] if about.get("RecordedEye") in ("left", "right") else "both"
    found = _events(events, stem, ms_per_unit, samples)
    found = found.with_columns(eye=pl.lit(eye))
    samples = without_gaze_during(samples, found.filter(kind="blink"))
    if kind == "physio":
        samples = _with_other_eye(samples, physio, stem, suffix, eye)
    samples = _from_top_left(samples, path, about, shown, parts)

    # Task events count from the start of the run, which is StartTime before the first sample.
    zero_ms = (samples["time_ms"].first() or 0) - 1000 * about.get("StartTime", 0)
    _add_trials(parts, path.with_name(f"{run}_events.tsv"), zero_ms, samples["time_ms"])
    subject = re.search(r"sub-([^_]+)", stem)
    parts.trials = parts.trials.with_columns(subject=pl.lit(subject and subject[1], pl.String))
    found = found.with_columns(interval_of(found["start_ms"], parts.trials))
    parts.blinks = found.filter(kind="blink")
    if kind == "physio":
        parts.samples = samples.with_columns(interval_of(samples["time_ms"], parts.trials))
    else:
        fixations = found.filter(kind="fixation").with_row_index("row")
        row = interval_of(samples["time_ms"], fixations).cast(pl.UInt32).alias("row")
        means = samples.group_by(row).agg(pl.mean("x", "y"))
        parts.fixations = fixations.join(means, "row", "left", maintain_order="left")
    return parts


def _sidecar(path: Path, stem: str, kind: str) -> dict[str, Any]:
    """The settings for a file: those of the nearest and most specific sidecar win."""
    about: dict[str, Any] = {}
    for folder in path.absolute().parents[:4]:
        for sidecar in sorted(folder.glob(f"*{kind}.json"), key=lambda file: -len(file.name)):
            *entities, last = sidecar.stem.split("_")
            if last == kind and set(entities) <= set(stem.split("_")):
                about = json.loads(read_text(sidecar)) | about
        if (folder / "dataset_description.json").exists():
            break
    return about


def _headerless(
    path: Path, text: str, about: dict[str, Any], wanted: Columns, more: Columns
) -> Table:
    if "Columns" not in about:
        raise InputError(path, "no JSON sidecar names its Columns. Keep the sidecar beside it.")
    headed = "\t".join(about["Columns"]) + "\n" + text
    return parse_table(path, headed, wanted, more, first_line=0)


def _samples(path: Path, text: str, about: dict[str, Any]) -> tuple[pl.DataFrame, float]:
    if "x_coordinate" not in about.get("Columns", ["x_coordinate"]):
        raise NotARecordingError(path, "it is physiology with no x_coordinate, not eye tracking.")
    wanted = {"time_ms": ["timestamp"], "x": ["x_coordinate"], "y": ["y_coordinate"]}
    table = _headerless(path, text, about, wanted, {"pupil": ["pupil_size"]})
    samples = pl.DataFrame([table.numbers(name) for name in table.headers])
    stated = str(about.get("timestamp", {}).get("Units", "")).lower()
    unit = _UNITS.get(stated.removesuffix("s"), _UNITS.get(stated, stated))
    ms_per_unit = MS_PER_UNIT.get(unit) or MS_PER_UNIT[infer_time_unit(samples["time_ms"])]
    reach = samples["x"].abs() + samples["y"].abs()
    samples = without_gaze(samples, ((reach == 0) | (reach > 1e7)).fill_null(True))
    return samples.with_columns(pl.col("time_ms") * ms_per_unit), ms_per_unit


def _events(path: Path, stem: str, ms_per_unit: float, samples: pl.DataFrame) -> pl.DataFrame:
    about, text = {"Columns": ["onset", "duration", "trial_type"]}, ""
    if note_read(path).is_file():
        about, text = _sidecar(path, stem, "physioevents"), read_text(path)
    table = _headerless(
        path, text, about, {"onset": ["onset"]}, {"duration": ["duration"], "kind": ["trial_type"]}
    )
    if not (table.has("duration") and table.has("kind")):
        return _events(Path(), stem, ms_per_unit, samples)
    start_ms, duration_ms = table.numbers("onset") * ms_per_unit, table.numbers("duration") * 1000
    # An event ends with the last sample that falls within its duration.
    times = samples["time_ms"]
    last = (times.search_sorted(start_ms + duration_ms - 1e-3).cast(pl.Int64) - 1).clip(0)
    end_ms = times.gather(last) if len(times) else start_ms
    return pl.DataFrame(
        {"kind": table.text("kind"), "start_ms": start_ms, "duration_ms": duration_ms}
    ).with_columns(end_ms=pl.max_horizontal(end_ms, "start_ms"))


def _with_other_eye(
    samples: pl.DataFrame, path: Path, stem: str, suffix: str, eye: str
) -> pl.DataFrame:
    other_stem = re.sub(r"recording-eye([12])", lambda n: f"recording-eye{3 - int(n[1])}", stem)
    other = path.with_name(f"{other_stem}_physio{suffix}")
    if other == path or not note_read(other).is_file():
        return samples
    about = _sidecar(other, other_stem, "physio")
    second, ms_per_unit = _samples(other, read_text(other), about)
    if {eye, about.get("RecordedEye")} != {"left", "right"} or not second["time_ms"].equals(
        samples["time_ms"]
    ):
        return samples
    events = other.with_name(f"{other_stem}_physioevents{suffix}")
    blinks = _events(events, other_stem, ms_per_unit, second).filter(kind="blink")
    eyes = {eye: samples, about["RecordedEye"]: without_gaze_during(second, blinks)}
    columns = [c.alias(f"{side}_{c.name}") for side, f in eyes.items() for c in f.drop("time_ms")]
    return samples.select("time_ms").hstack(columns)


def _screen(shown: dict[str, Any]) -> RecordedScreen:
    px, size_m, distance_m = (
        shown.get(f"Screen{key}") for key in ("Resolution", "Size", "Distance")
    )
    if isinstance(distance_m, list):
        distance_m = distance_m[-1]
    return RecordedScreen(
        (int(px[0]), int(px[1])) if isinstance(px, list) else None,
        (100 * size_m[0], 100 * size_m[1]) if isinstance(size_m, list) else None,
        100 * distance_m if isinstance(distance_m, int | float) else None,
    )


def _from_top_left(
    samples: pl.DataFrame,
    path: Path,
    about: dict[str, Any],
    shown: dict[str, Any],
    parts: RawRecording,
) -> pl.DataFrame:
    units = str(about.get("x_coordinate", {}).get("Units", "pixel")).lower()
    vertical, horizontal = shown.get("ScreenOrigin", ("top", "left"))
    if parts.frame == "camera":
        return samples
    if not units.startswith(("pix", "px")):
        raise InputError(path, f"its gaze is in {units}. Convert it to screen pixels.")
    if (vertical, horizontal) == ("top", "left"):
        return samples
    if parts.screen.size_px is None:
        raise InputError(path, "its ScreenOrigin needs a ScreenResolution. Add it to events.json.")
    width, height = parts.screen.size_px
    if vertical == "center":
        parts.notices.append("With the origin at the centre, y was taken to grow upwards.")
    scale = -1 if horizontal == "right" else 1, 1 if vertical == "top" else -1
    share = {"top": 0, "left": 0, "center": 0.5, "bottom": 1, "right": 1}
    return transformed(samples, scale, (share[horizontal] * width, share[vertical] * height))


def _add_trials(parts: RawRecording, events: Path, zero_ms: Any, time_ms: pl.Series) -> None:
    """A trial for each task event that names a stimulus, or else one for the whole run."""
    parts.trials = pl.DataFrame({"trial": 0, "start_ms": time_ms.min(), "end_ms": time_ms.max()})
    if not note_read(events).is_file():
        return
    optional = {"text": ["trial_type", "value"], "stimulus": ["stim_file"]}
    table = read_table(events, {"onset": ["onset"], "duration": ["duration"]}, optional)
    start_ms, duration_ms = (
        table.numbers("onset") * 1000 + zero_ms,
        table.numbers("duration") * 1000,
    )
    rows = table.cells.with_columns(pl.all().replace("n/a", None), start_ms=start_ms)
    rows = rows.with_columns(end_ms=(start_ms + duration_ms).set(duration_ms == 0, None))
    if table.has("stimulus") and rows["stimulus"].count():
        shown = rows.drop_nulls("stimulus").sort("start_ms").with_row_index("trial")
        next_ms = pl.col("start_ms").shift(-1)
        parts.trials = shown.with_columns(pl.coalesce("end_ms", next_ms, time_ms.max()))
        parts.showings = parts.trials.with_columns(
            onset_ms="start_ms", onset_from=pl.lit(events.name)
        )
    if table.has("text"):
        trial = interval_of(start_ms, parts.trials)
        parts.messages = rows.with_columns(trial, time_ms=start_ms).drop_nulls("text")
