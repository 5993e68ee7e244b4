"""A small study, the command in a process of its own, and a simulated viewer at the page."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from foveate.io.image import write_picture

# Tells the viewer of each step as it is drawn, with the time since 1970.
_WATCH = """new MutationObserver(() => {
  const { step, about } = document.body.dataset;
  window.seen(step, about, (performance.timeOrigin + performance.now()) / 1000);
}).observe(document, { subtree: true, attributeFilter: ["data-about"] })"""


def small_study(folder, protocol, pictures=3, size=(320, 200), screen=(800, 600)):
    rng = np.random.default_rng(0)
    for n in range(pictures):
        pixels = rng.integers(0, 256, (*size[::-1], 3), np.uint8)
        write_picture(folder / "stimuli" / f"p{n}.png", pixels)
    (folder / "study.toml").write_text(
        f"[display]\nwidth_px = {screen[0]}\nheight_px = {screen[1]}\nwidth_cm = 30\n"
        f"distance_cm = 60\n[protocol]\n{protocol}\n"
    )
    return folder


@contextmanager
def recording(study, *options, subject="s01"):
    """Gives the running command, with the address of its `page`."""
    call = [sys.executable, "-m", "foveate", "record", str(study), "--subject", subject, *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(call, text=True, **pipes) as command:
        try:
            line = command.stdout.readline()
            assert line.startswith("Open"), command.stderr.read()
            command.page = line.split()[1]
            yield command
        finally:
            command.kill()


class SimulatedObserver:
    """Looks at each dot and cross, and on a picture at `looks(number)`: (ms, x, y) in turn."""

    def __init__(self, page, tracker=None, screen=(800, 600), looks=lambda number: ()):
        self.page, self._screen, self._looks = page, screen, looks
        self._gaze, self.steps = [(0, screen[0] / 2, screen[1] / 2)], []
        if tracker:
            tracker.eye = self._eye
        page.expose_function("seen", self._seen)
        page.add_init_script(_WATCH)

    def _eye(self, at_s):
        _, x, y = next(look for look in reversed(self._gaze) if look[0] <= at_s)
        return x / self._screen[0], y / self._screen[1]

    def _seen(self, step, about, at_s):
        self.steps.append((step, about, at_s))
        if step in ("calibration", "validation", "cross"):
            self._gaze = [*self._gaze[-8:], (at_s, *map(float, about.split(",")))]
        elif step == "picture":
            looks = [(at_s + ms / 1000, x, y) for ms, x, y in self._looks(int(about))]
            self._gaze = [*self._gaze[-8:], *looks]

    def reach(self, step, other_than=None):
        """Wait for a step, and give what it is about."""
        found = self.page.wait_for_function(
            """([wanted, other]) => {
              const { step, about } = document.body.dataset;
              return step === wanted && about !== other && [about];
            }""",
            arg=[step, other_than],
        )
        return found.json_value()[0]

    def press(self, step):
        self.reach(step)
        self.snap(step)
        self.page.keyboard.press("Enter")

    def click(self, point):
        ratio = self.page.evaluate("devicePixelRatio")
        self.page.mouse.click(*(float(at) / ratio for at in point.split(",")))

    def calibrate(self, points):
        self.press("tracker")
        self.press("before-calibration")
        target = None
        for n in range(points):
            target = self.reach("calibration", target)
            self.page.wait_for_timeout(260)
            if n == 0:
                self.snap("calibration")
            self.click(target)
        self.press("before-validation")

    def start_trial(self):
        cross = self.reach("cross")
        self.page.wait_for_timeout(150)
        self.click(cross)
        return int(self.reach("picture"))

    def rate(self, key):
        self.reach("rating")
        self.page.keyboard.press(key)

    def snap(self, name):
        """Keeps a picture of the screen, if FOVEATE_SCREENSHOTS names a folder."""
        if folder := os.environ.get("FOVEATE_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))

    @property
    def text(self):
        return self.page.inner_text("main")
