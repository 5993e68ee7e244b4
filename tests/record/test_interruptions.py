"""What the viewer and the experimenter see when something goes wrong. The viewers are simulated."""

import signal
import sys
from urllib.parse import urlsplit

import pytest
from record.fake_gazepoint import FakeGazepoint
from record.lab import SimulatedObserver, recording, small_study
from record.sittings import retype

import foveate as fv

QUICK = 'preset = "kubota"\ncross_ms = 50\nduration_ms = 300\n'
UNRATED = f"{QUICK}rating_levels = 0\n"
SLOW = 'preset = "kubota"\ncross_ms = 50\nduration_ms = 60000\n'


@pytest.fixture
def viewer(page):
    page.set_viewport_size({"width": 800, "height": 600})
    return SimulatedObserver(page)


@pytest.fixture
def tracker():
    with FakeGazepoint() as tracker:
        yield tracker


def start(viewer, command, *steps):
    viewer.page.goto(command.page)
    for step in steps or ("welcome", "tracker", "ready"):
        viewer.press(step)


def noted(study, name):
    variables = fv.read_recording(study / "recordings/s01.jsonl").variables
    return variables.filter(name=name)["value"].to_list()


def pictures(viewer):
    return [int(about) for step, about, _ in viewer.steps if step == "picture"]


def test_without_eyes_it_pauses_and_uses_up_no_picture(viewer, tracker, tmp_path):
    study = small_study(tmp_path, QUICK, 2)
    tracker.unseen_points, tracker.eye = (1, 2, 3, 4, 5), lambda _: None
    with recording(study, "--address", tracker.address) as command:
        start(viewer, command, "welcome", "tracker")
        viewer.reach("paused")
        viewer.snap("paused-calibration")
        assert "no eyes at 5 of the 5 points" in viewer.text
        tracker.unseen_points = ()
        for step in "paused", "tracker", "ready":
            viewer.press(step)
        for number in 1, 2:
            viewer.reach("paused")
            viewer.snap("paused-no-eyes")
            assert "the tracker saw no eyes on the screen." in viewer.text
            assert len(pictures(viewer)) == number - 1
            tracker.eye = lambda _: (0.5, 0.5)
            with viewer.page.expect_response("**/offset"):
                for step in "paused", "tracker", "ready":
                    viewer.press(step)
            tracker.eye = lambda _: None
            viewer.rate("2")
        viewer.reach("done")
        out, err = command.communicate(timeout=20)
    assert (command.returncode, pictures(viewer)) == (0, [1, 2])
    assert "Recorded 2 trials in" in out
    assert "Paused: the tracker saw no eyes" in err


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_an_interrupted_rating_is_asked_again(viewer, tracker, tmp_path):
    study, page = small_study(tmp_path, QUICK), viewer.page

    def rate_again(first_step, key):
        viewer.press(first_step)
        viewer.reach("rating")
        viewer.snap("rating-again")
        assert "not been rated yet" in viewer.text
        page.keyboard.press(key)

    def reach_rating(*steps):
        with page.expect_response("**/offset"):
            for step in steps:
                viewer.press(step)

    with recording(study, "--address", tracker.address) as command:
        page.goto(command.page)
        reach_rating("welcome", "tracker", "ready")
        page.evaluate("document.exitFullscreen()")
        rate_again("paused", "1")
        reach_rating("tracker", "ready")
        page.reload()
        rate_again("welcome", "2")
        reach_rating("tracker", "ready")
        command.send_signal(signal.SIGINT)
        assert "resume with the rating of trial 3" in command.communicate(timeout=20)[0]
        viewer.reach("stopped")
        viewer.snap("stopped")
        assert "open the new address" in viewer.text
    port = str(urlsplit(command.page).port)
    with recording(study, "--address", tracker.address, "--port", port) as command:
        page.reload()
        viewer.snap("earlier-run")
        assert "from an earlier run" in page.inner_text("p")
        page.goto(command.page)
        rate_again("welcome", "3")
        assert "Recorded 3 trials in" in command.communicate(timeout=20)[0]
    assert (noted(study, "rating"), pictures(viewer)) == (["1", "2", "3"], [1, 2, 3])


def test_another_window_breaks_a_picture_but_not_a_prompt(viewer, tracker, tmp_path):
    study = small_study(tmp_path, SLOW, 1)

    def cover():
        # A headless browser has no windows, so this is the event that a real one sends.
        viewer.page.evaluate("dispatchEvent(new FocusEvent('blur'))")

    with recording(study, "--address", tracker.address) as command:
        start(viewer, command, "welcome", "tracker")
        viewer.reach("ready")
        cover()
        viewer.press("ready")
        viewer.reach("picture")
        cover()
        viewer.reach("done")
        viewer.snap("done-broken")
        assert "Broken and left out: 1 of 1 trial" in viewer.text
        assert "nothing to score" in command.communicate(timeout=20)[0]
    assert command.returncode == 1
    assert noted(study, "left_out") == ["broken, as another window came to the front"]


def test_a_click_before_the_cross_has_had_its_time_counts(viewer, tmp_path):
    study = small_study(tmp_path, 'preset = "kubota"', 1)
    with recording(study, "--tracker", "mouse") as command:
        start(viewer, command, "welcome", "ready")
        assert viewer.start_trial() == 1
        viewer.page.mouse.move(100, 100)
        viewer.rate("1")
        assert command.wait(20) == 0
    trial = fv.read_recording(study / "recordings/s01.jsonl").trials.row(0, named=True)
    assert trial["onset_ms"] - trial["start_ms"] > 1900


def test_a_mouse_that_stays_still_or_leaves_the_screen_gives_no_trial(viewer, tmp_path):
    study = small_study(tmp_path, UNRATED.replace("300", "3000"))
    with recording(study, "--tracker", "mouse") as command:
        start(viewer, command, "welcome", "ready")
        viewer.start_trial()
        viewer.reach("paused")
        viewer.snap("paused-mouse")
        for place in (900, 300), (100, 100):
            viewer.press("paused")
            viewer.press("ready")
            viewer.start_trial()
            viewer.page.mouse.move(*place)
        assert "Recorded 1 trial of 3" in command.communicate(timeout=20)[0]
    still, gone = noted(study, "left_out")
    assert "the mouse was not moved" in still and "the pointer was off the screen" in gone
    assert fv.read_recording(study / "recordings/s01.jsonl").samples["x"].null_count()


def test_try_again_takes_a_corrected_study(viewer, tracker, tmp_path):
    study = small_study(tmp_path, UNRATED, 1, screen=(1024, 768))
    with recording(study, "--address", tracker.address) as command:
        start(viewer, command, "welcome")
        viewer.reach("refused")
        retype(study, "width_px = 1024\nheight_px = 768", "width_px = 800\nheight_px = 600 px")
        viewer.press("refused")
        viewer.page.get_by_text("not valid TOML").wait_for()
        retype(study, "600 px\nwidth_cm = 30", "600\nwidth_cm = 28")
        for step in "refused", "tracker", "ready":
            viewer.press(step)
        assert command.wait(20) == 0
    screen = fv.read_recording(study / "recordings/s01.jsonl").screen
    assert (screen.size_px, screen.size_cm) == ((800, 600), (28, 21))


@pytest.mark.parametrize("step", ["tracker", "cross"])
def test_a_silent_tracker_is_noticed_while_the_page_waits(viewer, tracker, tmp_path, step):
    study = small_study(tmp_path, f"{QUICK}click = true")
    with recording(study, "--address", tracker.address) as command:
        start(viewer, command, *["welcome", "tracker", "ready"][: 1 if step == "tracker" else 3])
        viewer.reach(step)
        tracker.is_silent = True
        viewer.reach("stopped")
        assert "stopped sending gaze" in viewer.text
        assert "resume at trial 1" in command.communicate(timeout=20)[0]
    assert command.returncode == 1


@pytest.mark.skipif(sys.platform != "linux", reason="another process's files cannot be limited")
def test_a_full_disk_stops_the_recording_and_loses_only_its_trial(viewer, tracker, tmp_path):
    import resource

    study = small_study(tmp_path, QUICK.replace("300", "2000"))
    with recording(study, "--address", tracker.address) as command:
        start(viewer, command)
        viewer.rate("1")
        viewer.reach("picture")
        limit = (study / "recordings/s01.jsonl").stat().st_size + 1000
        resource.prlimit(command.pid, resource.RLIMIT_FSIZE, (limit, limit))
        viewer.reach("stopped")
        viewer.snap("stopped-disk")
        out, err = command.communicate(timeout=20)
    assert command.returncode == 1
    assert "could not be written" in err and "Trial 2" in err
    assert "1 trial so far. Run the same command to resume at trial 3" in out
    with recording(study, "--address", tracker.address) as command:
        start(viewer, command)
        viewer.rate("3")
        assert "Recorded 2 trials of 3" in command.communicate(timeout=20)[0]
    assert noted(study, "rating") == ["1", "3"]
