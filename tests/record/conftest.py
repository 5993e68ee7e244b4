import pytest
from record.lab import small_study

PLUGIN = """
import time
from foveate.record.trackers import Tracker

class Steady(Tracker):
    is_silent, gaze, per_second = False, (0.5, 0.25), 1000

    def __init__(self, address):
        pass

    def read(self):
        time.sleep(0.002)
        return [] if self.is_silent else [(time.monotonic() * self.per_second, *self.gaze)]
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    """With a lab's own tracker installed, whose viewer is simulated."""
    package = tmp_path / "site/steady-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: steady\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[foveate.trackers]\nsteady = steady_lab:Steady\n")
    (package.parent / "steady_lab.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(package.parent)
    return small_study(tmp_path / "study", 'preset = "kubota"\ntracker = "Steady"')
