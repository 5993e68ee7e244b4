"""How well fixation detection agrees with the two human coders of the Lund 2013 trials."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from timing import data_folder, print_table

from foveate.core.display import Display
from foveate.core.sample_spacing import sample_period_ms
from foveate.gaze.adaptive_detector import DetectorSettings, find_spans
from foveate.gaze.angles import directions_deg, screen_viewing
from foveate.gaze.fixations import detect_fixations

SCREEN = Display(1024, 768, 38, 30, 67)
VIEWING = screen_viewing(None, SCREEN)
# Name: the clock in Hz, and the added noise per axis in degrees.
CONDITIONS = {
    "as recorded": (None, 0),
    "60 Hz": (60, 0),
    "60 Hz, 0.3° noise": (60, 0.3),
    "30 Hz": (30, 0),
    "120 Hz, 0.1° noise": (120, 0.1),
    "250 Hz, 0.5° noise": (250, 0.5),
}


class Trial(NamedTuple):
    time_ms: np.ndarray
    x: np.ndarray
    y: np.ndarray
    coders: np.ndarray


def load(folder: Path, rate_hz: float | None, noise_deg: float, seed: int = 0) -> list[Trial]:
    rng = np.random.default_rng(seed)
    trials = []
    for path in sorted(folder.glob("*.csv")):
        frame = pl.read_csv(path)
        if rate_hz:
            time = frame["time_ms"].to_numpy()
            clock = np.arange(time[0], time[-1], 1000 / rate_hz)
            frame = frame[np.searchsorted((time[1:] + time[:-1]) / 2, clock)]
        noise = rng.normal(0, noise_deg, (len(frame), 2)) * VIEWING.px_per_deg_xy
        x, y = (frame.select("x", "y").to_numpy() + noise).T.copy()
        coders = frame.select(pl.col("coder_mn", "coder_ra") == "fixation").to_numpy().T
        trials.append(Trial(frame["time_ms"].to_numpy(), x, y, coders))
    return trials


def kappa(a: np.ndarray, b: np.ndarray) -> float:
    chance = a.mean() * b.mean() + (1 - a.mean()) * (1 - b.mean())
    return float(((a == b).mean() - chance) / (1 - chance))


def event_f1(a: np.ndarray, b: np.ndarray) -> float:
    """Two runs of fixation samples match when they share over half of their union."""
    (a0, a1), (b0, b1) = (
        np.flatnonzero(np.diff(labels, prepend=False, append=False)).reshape(-1, 2).T
        for labels in (a, b)
    )
    shared = np.minimum(a1[:, None], b1) - np.maximum(a0[:, None], b0)
    union = np.maximum(a1[:, None], b1) - np.minimum(a0[:, None], b0)
    return float(2 * (2 * shared > union).sum() / (len(a0) + len(b0)))


def pooled(measure: Callable, labels: list[np.ndarray], trials: list[Trial]) -> float:
    coders = np.hstack([trial.coders for trial in trials])
    return float(np.mean([measure(np.concatenate(labels), coder) for coder in coders]))


def label(trial: Trial, method: str = "default") -> np.ndarray:
    found = detect_fixations(*trial[:3], display=SCREEN, method=method)
    begun = np.searchsorted(found["start_ms"], trial.time_ms, "right")
    return begun > np.searchsorted(found["end_ms"], trial.time_ms)


def label_with(trial: Trial, settings: DetectorSettings) -> np.ndarray:
    gaze = directions_deg(trial.x, trial.y, VIEWING)
    labels = np.zeros(len(gaze), bool)
    for first, last in find_spans(trial.time_ms, gaze, sample_period_ms(trial.time_ms), settings):
        labels[first : last + 1] = True
    return labels


def choose_settings(conditions: list[list[Trial]]) -> DetectorSettings:
    """A coordinate search for the best summed kappa, from round values."""

    def merit(settings: DetectorSettings) -> float:
        return sum(
            pooled(kappa, [label_with(trial, settings) for trial in trials], trials)
            for trials in conditions
        )

    best = DetectorSettings(10.0, 10.0, 30.0, 3.0, 20.0, 10.0, 10.0, 20.0, 50.0, 0.5, 20.0, 50.0)
    best_merit = merit(best)
    for step in (1.5, 1.25, 1.1):
        for name in DetectorSettings._fields:
            for factor in (1 / step, step):
                tried = best._replace(**{name: getattr(best, name) * factor})
                if (tried_merit := merit(tried)) > best_merit + 0.001:
                    best, best_merit = tried, tried_merit
    return best


def held_out_labels(conditions: list[list[Trial]], folds: int = 7) -> list[list[np.ndarray]]:
    """Each trial labelled with constants chosen without it."""
    settings = [
        choose_settings([[t for n, t in enumerate(c) if n % folds != fold] for c in conditions])
        for fold in range(folds)
    ]
    return [[label_with(t, settings[n % folds]) for n, t in enumerate(c)] for c in conditions]


def rows(folder: Path) -> Iterator[list[object]]:
    conditions = [load(folder, *condition) for condition in CONDITIONS.values()]
    for name, trials, held_out in zip(
        CONDITIONS, conditions, held_out_labels(conditions), strict=True
    ):
        ours, kim, kubota = ([label(t, m) for t in trials] for m in ("default", "kim", "kubota"))
        coders = np.hstack([trial.coders for trial in trials])
        kappas = [pooled(kappa, labels, trials) for labels in (ours, held_out, kim, kubota)]
        yield [name, *kappas, kappa(*coders), pooled(event_f1, ours, trials), event_f1(*coders)]


if __name__ == "__main__":
    header = ["Data", "Kappa", "Trials left out", "Kim", "Kubota", "Coders", "F1", "Coders' F1"]
    print_table(header, rows(data_folder() / "lund2013"))
