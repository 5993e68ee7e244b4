"""The whole experiment in Chromium, with simulated viewers."""

import io

import numpy as np
import PIL.Image
import polars as pl
import pytest
from record.fake_gazepoint import FakeGazepoint
from record.lab import SimulatedObserver, recording, small_study
from solids import owl

import foveate as fv
from foveate.cli import main
from foveate.core.display import PRESETS
from foveate.io.mesh_writer import write_mesh
from foveate.record.trial_order import Plan
from foveate.samples import SAMPLES

KIM = PRESETS["kim"]
LOOKS_MS = 300, 600


def warped(x, y):
    """Between one and three degrees off, and not by the same amount everywhere."""
    u, v = x - 0.5, y - 0.5
    return x + 0.04 + 0.05 * u + 0.08 * u * v, y - 0.03 + 0.03 * v - 0.08 * u * u


def planted(number):
    shift = np.random.default_rng(number).uniform(-60, 60, (2, 2))
    return shift + np.array([(480, 330), (780, 700)])


def screenshot(page):
    return np.asarray(PIL.Image.open(io.BytesIO(page.screenshot())).convert("RGB"))


def test_kims_experiment_survives_a_kill_and_gives_back_the_planted_fixations(page, tmp_path):
    study, statue = tmp_path / "study", owl()
    write_mesh(tmp_path / "wide.ply", fv.Mesh(statue.vertices * (1.4, 1, 1), statue.faces))
    meshes = [str(SAMPLES / "statue.ply"), str(tmp_path / "wide.ply")]
    options = ["--turns-deg", "0,30", "--no-inverted", "--lighting", "diffuse"]
    assert main(["render", *meshes, "--out", str(study), *options]) == 0
    settings = study / "study.toml"
    quick = "duration_ms = 900\nvalidation_ms = 400\n"
    settings.write_text(f'viewers = "simulated"\n{settings.read_text()}{quick}')
    page.set_viewport_size({"width": KIM.width_px, "height": KIM.height_px})

    def looks(number):
        return [(ms, *at) for ms, at in zip(LOOKS_MS, planted(number), strict=True)]

    with FakeGazepoint(distort=warped, noise=0.001) as tracker:
        viewer = SimulatedObserver(page, tracker, (KIM.width_px, KIM.height_px), looks)

        def sit(command, trials):
            page.goto(command.page)
            viewer.press("welcome")
            viewer.calibrate(13)
            viewer.press("ready")
            return [viewer.start_trial() for _ in range(trials)]

        with recording(study, "--address", tracker.address) as command:
            assert sit(command, 4) == [1, 2, 3, 4]
            command.kill()
            viewer.reach("stopped")
            viewer.snap("stopped")
        before = (study / "recordings/s01.jsonl").read_bytes()
        # The viewer has moved in the break, so the first correction is no use afterwards.
        tracker.distort = lambda x, y: warped(x - 0.07, y + 0.06)
        with recording(study, "--address", tracker.address) as command:
            assert sit(command, 2) == [5, 6]
            viewer.reach("done")
            viewer.snap("done")
            out, err = command.communicate(timeout=20)
    assert command.returncode == 0
    assert "Recorded 3 trials" in out
    assert "Trial 4" in err and "broken" in err
    assert (study / "recordings/s01.jsonl").read_bytes().startswith(before)
    assert [step for step, _, _ in viewer.steps].count("validation") == 2 * 16

    assert main(["score", str(study), "--model", "centre", "--out", str(tmp_path / "out")]) == 0
    opened = fv.Study.open(study)
    trials = opened.recorded.trials
    assert trials["stimulus"].to_list() == [t.stimulus for t in Plan.of(study, "s01").trials]
    kinds = trials["left_out"].str.extract("(practice|broken)").to_list()
    assert kinds == ["practice", "practice", None, "broken", None, None]
    assert opened.targets["trial"].sort().to_list() == ["3", "3", "5", "5", "6", "6"]
    for (trial,), found in opened.targets.group_by("trial"):
        misses_px = np.hypot(*(found.select("x", "y").to_numpy() - planted(int(trial))).T)
        assert misses_px.max() / KIM.px_per_deg < 0.3
        # The tracker's clock restarted at each calibration, and is not the page's.
        assert found["start_ms"].to_numpy() == pytest.approx(LOOKS_MS, abs=100)


def test_a_failed_validation_shows_where_and_a_lost_tracker_stops_the_run(page, tmp_path):
    protocol = "calibration_points = 0\nvalidation_points = 4\nvalidation_ms = 400"
    study = small_study(tmp_path, protocol)
    page.set_viewport_size({"width": 800, "height": 600})
    with (
        FakeGazepoint(distort=lambda x, y: (x + 0.06 * (x > 0.5), y)) as tracker,
        recording(study, "--address", tracker.address) as command,
    ):
        viewer = SimulatedObserver(page, tracker)
        page.goto(command.page)
        for step in "welcome", "tracker", "before-validation":
            viewer.press(step)
        viewer.reach("failed")
        assert "2 of 4 points" in viewer.text
        is_orange = (screenshot(page) == (0xFF, 0x6A, 0x3D)).all(axis=2)
        assert np.nonzero(is_orange)[1].min() > 400 - 25
        tracker.distort = lambda x, y: (x, y)
        for step in "failed", "tracker", "before-validation", "ready":
            viewer.press(step)
        viewer.start_trial()
        tracker.drop()
        viewer.reach("stopped")
        assert "tracker was lost" in viewer.text
        out, err = command.communicate(timeout=20)
    assert command.returncode == 1
    assert "broken, as the tracker was lost" in err
    assert "resume at trial 2" in out


@pytest.mark.parametrize("ratio", [1.25, 2])
def test_pictures_are_shown_pixel_for_pixel_on_the_right_screen_only(browser, tmp_path, ratio):
    study = small_study(tmp_path, 'preset = "kubota"\ncross_ms = 100', 1, size=(321, 203))
    viewport = {"width": round(800 / ratio), "height": round(600 / ratio)}
    with (
        FakeGazepoint() as tracker,
        recording(study, "--address", tracker.address) as command,
        browser.new_context(
            viewport=viewport | {"width": 720}, device_scale_factor=ratio
        ) as context,
    ):
        viewer = SimulatedObserver(page := context.new_page())
        page.goto(command.page)
        viewer.press("welcome")
        viewer.reach("refused")
        viewer.snap("refused")
        assert f"has {720 * ratio:.0f}×600 pixels, and study.toml says 800×600" in viewer.text
        assert not list(study.glob("recordings/*.jsonl"))
        page.set_viewport_size(viewport)
        for step in "refused", "tracker", "ready":
            viewer.press(step)
        viewer.reach("picture")
        expected = np.zeros((600, 800, 3), np.uint8)
        expected[198:401, 239:560] = fv.read(study / "stimuli/p0.png").pixels
        assert np.array_equal(screenshot(page), expected)
    shown = fv.read_recording(study / "recordings/s01.jsonl").showings
    assert shown.select("x", "y", "width", "height").row(0) == (239, 198, 321, 203)


def test_the_mouse_with_ratings_a_pause_and_a_closed_tab(page, tmp_path):
    protocol = 'preset = "kubota"\ncross_ms = 50\nduration_ms = 1000'
    study = small_study(tmp_path / "study", protocol, 4, size=(800, 600))
    page.set_viewport_size({"width": 800, "height": 600})

    def look_and_rate(viewer, key):
        viewer.start_trial()
        viewer.page.wait_for_timeout(100)
        viewer.page.mouse.move(150, 450)
        viewer.reach("rating")
        viewer.snap("rating")
        viewer.page.keyboard.press("4")
        viewer.page.keyboard.press(key)

    with recording(study, "--tracker", "mouse") as command:
        viewer = SimulatedObserver(first := page.context.new_page())
        first.set_viewport_size({"width": 800, "height": 600})
        first.goto(command.page)
        viewer.reach("welcome")
        assert "mouse data" in viewer.text
        viewer.press("welcome")
        viewer.press("ready")
        look_and_rate(viewer, "Numpad3")
        viewer.start_trial()
        seen = screenshot(first)
        first.evaluate("document.exitFullscreen()")
        viewer.press("paused")
        viewer.press("ready")
        assert viewer.start_trial() == 3
        first.close()
        assert "the page was closed" in command.communicate(timeout=20)[1]
    sharp = fv.read(Plan.of(study, "s01").trials[1].path).pixels
    assert np.array_equal(seen[280:320, 380:420], sharp[280:320, 380:420])
    assert seen[:200].std() < sharp[:200].std() / 10

    with recording(study, "--tracker", "mouse") as command:
        viewer = SimulatedObserver(page)
        page.goto(command.page)
        viewer.press("welcome")
        viewer.press("ready")
        look_and_rate(viewer, "1")
        assert command.wait(20) == 0
    opened = fv.Study.open(study)
    assert opened.targets.sort("trial").select("trial", "rating", "x", "y").rows() == [
        ("1", "3", pytest.approx(150, abs=1), pytest.approx(450, abs=1)),
        ("4", "1", pytest.approx(150, abs=1), pytest.approx(450, abs=1)),
    ]
    out = tmp_path / "out"
    assert main(["score", str(study), "--model", "centre", "--out", str(out)]) == 0
    assert "mouse data, not eye tracking" in (out / "index.html").read_text("utf-8")
    assert set(pl.read_csv(out / "by-condition.csv")["condition"]) == {"rating"}
    for table in out.glob("*.csv"):
        assert set(pl.read_csv(table)["viewers"]) <= {"mouse"}
