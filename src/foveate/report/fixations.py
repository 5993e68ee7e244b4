"""The tables of `foveate fixations`, and a page of raw gaze against what was found."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import polars as pl
from matplotlib.figure import Figure

from foveate.core.arrays import Bools, Floats, Pixels
from foveate.core.display import DESKTOP
from foveate.core.errors import InputError
from foveate.core.phrases import count
from foveate.core.sample_spacing import evenly
from foveate.core.viewer_kinds import LABELS
from foveate.io.csv_writer import write_frame
from foveate.io.image import read_image
from foveate.plot.annotations import BLUE, INK, Canvas
from foveate.report import charts
from foveate.report.formatting import Cell, amount, labelled
from foveate.report.page import Picture, preview, write_page
from foveate.report.recordings import FILES, methods, remarks
from foveate.study.preprocess.processed_recording import ProcessedRecording, ProcessedTrial
from foveate.study.preprocess.recording_set import RecordingSet

TRIALS_DRAWN = 12
_MAX_ROWS_SHOWN, _MAX_POINTS_DRAWN, _WIDTH_PX = 300, 4000, 560
_QUALITY = {
    "data_loss": ("Data loss", "{:.1%}"),
    "precision_rms_deg": ("Precision, RMS", "{:.3f}°"),
    "precision_sd_deg": ("Precision, SD", "{:.2f}°"),
    "accuracy_deg": ("Accuracy", "{:.2f}°"),
    "validation_error_deg": ("Worst validation point", "{:.2f}°"),
    "drift_deg": ("Drift corrected", "{:.2f}°"),
}


@dataclass(frozen=True)
class TrialFigure:
    title: str
    pictures: list[Picture]
    chart: charts.Chart


def write_report(recorded: RecordingSet, title: str, out: Path) -> None:
    tables = recorded.table, recorded.trials, recorded.by_subject
    for name, table in zip(FILES, tables, strict=True):
        write_frame(out / name, labelled(table, recorded.viewers))
    traced = [
        (reading, trial)
        for reading in recorded.readings.values()
        for trial in reading.trials
        if trial.samples is not None and (len(trial.samples) or len(trial.fixations))
    ]
    label, table = LABELS[recorded.viewers], recorded.table
    write_page(
        out,
        "fixations",
        title=title,
        label=label,
        size=f"{count(len(table), 'fixation')} of {count(table['subject'].n_unique(), label.noun)}",
        display=recorded.display,
        subjects=_table(recorded.by_subject, "subject", "trials", "left_out", "fixations"),
        trials=_table(recorded.trials, "subject", "trial", "stimulus", "fixations", "left_out"),
        trial_count=len(recorded.trials),
        drawn=[_draw(*traced[place]) for place in evenly(len(traced), TRIALS_DRAWN)],
        remarks=remarks(recorded),
        methods=methods(recorded),
        files=FILES,
    )


def _table(frame: pl.DataFrame, *plain: str) -> tuple[list[str], list[list[Cell]]]:
    known = {name: way for name, way in _QUALITY.items() if frame[name].count()}
    styles = dict.fromkeys(plain, "{}") | {name: style for name, (_, style) in known.items()}
    rows: list[list[Cell]] = [
        [amount(row[name], style) for name, style in styles.items()]
        for row in frame.head(_MAX_ROWS_SHOWN).iter_rows(named=True)
    ]
    header = [name.replace("_", " ").capitalize() for name in plain]
    return header + [title for title, _ in known.values()], rows


def _draw(reading: ProcessedRecording, trial: ProcessedTrial) -> TrialFigure:
    assert trial.samples is not None
    samples = trial.samples.gather_every(len(trial.samples) // _MAX_POINTS_DRAWN + 1)
    time_ms, points = samples["time_ms"].to_numpy(), samples.select("x", "y").to_numpy()
    found = trial.fixations.drop_nulls(["x", "y"])
    if len(samples):
        found = found.filter(pl.col("start_ms") < time_ms[-1])
    starts, ends = (
        found["start_ms"].to_numpy(),
        (found["start_ms"] + found["duration_ms"]).to_numpy(),
    )
    is_fixating: Bools = np.zeros(len(time_ms), bool)
    for start, end in zip(starts, ends, strict=True):
        is_fixating |= (time_ms >= start) & (time_ms < end)

    ground, width, scale = _ground(reading, trial)
    canvas, height = Canvas(ground, width), width * ground.shape[0] / ground.shape[1]
    centres = found.select("x", "y").to_numpy() * scale
    if len(centres):
        canvas.line(centres)
    for (x, y), index in zip(centres, found["index"], strict=True):
        if 0 <= x < width and 0 <= y < height:
            canvas.badge(x, y, "+" if index < 0 else str(index), INK if index < 0 else BLUE)
    pictures = [Picture.of(count(len(found), "fixation"), canvas.pixels)]
    if len(samples):
        on_ground = points * scale * ground.shape[1] / width
        pictures[:0] = [
            Picture.of("Raw gaze", _specks(ground, on_ground)),
            Picture.of("Without saccades", _specks(ground, on_ground[is_fixating])),
        ]

    def over_time(figure: Figure) -> None:
        panels = charts.panels(figure, 2, 1, sharex=True)
        for axes, axis, raw in zip(panels, "xy", points.T, strict=True):
            axes.plot(time_ms, raw, color="#555555", linewidth=0.8)
            axes.hlines(found[axis], starts, ends, color=charts.PALETTE[1], linewidth=4, alpha=0.7)
            axes.axvline(0, color="#222222", linestyle=":", linewidth=1)
            axes.set_ylabel(
                f"{axis} ({reading.frame.partition('_')[2] if not trial.shown else 'px'})"
            )
        for axes, side in zip(panels, np.divide((width, height), scale), strict=True):
            # A few wild samples must not flatten the rest.
            axes.set_ylim(*np.clip(axes.get_ylim(), (-side / 2, 0), (side, 1.5 * side)))
        panels[1].invert_yaxis()
        panels[1].set_xlabel("Time from the onset (ms)")

    caption = (
        "Gaze in grey, and fixations in orange."
        if len(samples)
        else "The tracker's fixations; the file has no raw gaze."
    )
    chart = charts.chart("", caption, (11, 2.8), over_time)
    title = f"{trial.subject}, trial {trial.trial}" + (
        f", {trial.stimulus}" if trial.stimulus else ""
    )
    return TrialFigure(
        title + (f" (left out: {trial.left_out})" if trial.left_out else ""), pictures, chart
    )


def _ground(
    reading: ProcessedRecording, trial: ProcessedTrial
) -> tuple[Pixels, int, tuple[int, int]]:
    """The faded picture or a blank screen, its full width, and its pixels per unit of gaze."""
    size = reading.display.screen_px or (DESKTOP.width_px, DESKTOP.height_px)
    if trial.shown:
        size = trial.shown.size
        # A picture that is damaged past its header costs only the background.
        with suppress(InputError):
            faded = preview(read_image(trial.shown.path).pixels, _WIDTH_PX) // 2 + 120
            return faded, size[0], (1, 1)
    blank = np.full((max(1, _WIDTH_PX * size[1] // size[0]), _WIDTH_PX, 3), 232, np.uint8)
    is_fraction = reading.frame.endswith("fraction") and not trial.shown
    return blank, size[0], size if is_fraction else (1, 1)


def _specks(ground: Pixels, points: Floats) -> Pixels:
    pixels = ground.copy()
    for x, y in points[(np.abs(points) < 2**20).all(axis=1)].astype(int).tolist():
        cv2.circle(pixels, (x, y), 1, (170, 20, 20), -1, cv2.LINE_AA)
    return pixels
