"""Whether `foveate record` keeps every sample and keeps time, in headless Chromium.

Kubota's protocol runs against the tests' fake Gazepoint, which numbers its samples. There is no
other tool to compare with: the baseline is the plan, and what the tracker sent.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from timing import print_table, seconds

import foveate as fv
from foveate.io.trackers.foveate_jsonl import History, events_in

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/record"))
from fake_gazepoint import FakeGazepoint
from lab import SimulatedObserver, recording, small_study

SCREEN_PX, CROSS_MS, PICTURE_MS = (1366, 768), 2000, 4000


def run(study: Path, trials: int, rate_hz: int) -> tuple[list[float], list[float]]:
    """When each sample was taken and each picture drawn, in seconds since 1970."""
    taken_s: list[float] = []
    tracker = FakeGazepoint(rate_hz)
    tracker.eye = lambda at_s: taken_s.append(at_s) or (0.5, 0.5)
    with (
        tracker,
        recording(study, "--address", tracker.address) as command,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": SCREEN_PX[0], "height": SCREEN_PX[1]})
        viewer = SimulatedObserver(page)
        page.goto(command.page)
        for step in "welcome", "tracker", "ready":
            viewer.press(step)
        for _ in range(trials):
            page.wait_for_timeout(CROSS_MS + PICTURE_MS - 100)
            viewer.reach("rating")
            page.keyboard.press("2")
        command.wait(30)
    return taken_s, [at_s for step, _, at_s in viewer.steps if step == "picture"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--rate-hz", type=int, default=2000)
    options = parser.parse_args()
    trials = max(1, round(options.minutes * 60_000 / (CROSS_MS + PICTURE_MS)))
    with tempfile.TemporaryDirectory() as folder:
        study = small_study(Path(folder), 'preset = "kubota"', trials, SCREEN_PX, SCREEN_PX)
        taken_s, drawn_s = run(study, trials, options.rate_hz)
        path = study / "recordings/s01.jsonl"
        samples = fv.read_recording(path).samples
        outcomes = History(events_in(path, path.read_text("utf-8").splitlines())).outcomes
        read_s, size_mb = seconds(lambda: fv.read_recording(path), 3), path.stat().st_size / 1e6

    numbers, times_ms = samples["left_pupil"].to_numpy().astype(int), samples["time_ms"].to_numpy()
    cross, onset, offset = np.array(
        [(o.trial.time_ms, o.onset_ms, o.offset_ms) for o in outcomes]
    ).T
    assert len(outcomes) == trials and times_ms[0] < cross[0] and times_ms[-1] >= offset[-1]
    sent = numbers[-1] - numbers[0] + 1
    frame_ms = outcomes[0].sitting.frame_ms
    after_drawing_ms = 1000 * (np.interp(onset, times_ms, np.take(taken_s, numbers - 1)) - drawn_s)

    def missed(errors_ms: np.ndarray) -> str:
        worst = np.abs(errors_ms).max()
        return (
            f"median {np.median(np.abs(errors_ms)):.1f} ms, worst {worst:.1f} ms "
            f"({worst / frame_ms:.1f} frames)"
        )

    low, middle, high = np.percentile(after_drawing_ms, [0, 50, 100])
    print_table(
        ["Measure", f"{trials} trials at {options.rate_hz} Hz; a frame is {frame_ms:.1f} ms"],
        [
            ("Samples lost", f"{sent - len(np.unique(numbers))} of {sent:,}"),
            ("Picture's duration, off the plan", missed(offset - onset - PICTURE_MS)),
            ("Cross's duration, off the plan", missed(onset - cross - CROSS_MS)),
            (
                "Onset in the gaze, after drawing",
                f"{middle:.1f} ms ({low:.1f} to {high:.1f})",
            ),
            ("Reading the file", f"{read_s:.2f} s for {size_mb:.0f} MB"),
        ],
    )


if __name__ == "__main__":
    main()
