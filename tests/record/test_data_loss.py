"""No picture is used up, and no trial counted, without gaze. The viewers are simulated."""

import threading

import numpy as np
import pytest
from record.sittings import begin, retype, seat, show, wait

import foveate as fv
from foveate.record import gaze_stream
from foveate.record import session as sessions
from foveate.record.clock import now_ms
from foveate.record.data_loss import data_loss, is_tracking
from foveate.record.pause import Pause
from foveate.record.session import open_session
from foveate.record.summary import Summary
from foveate.record.trial_order import Plan


def steady(lost_ms=(0, 0), absent_ms=(0, 0)):
    """Two seconds at 100 Hz."""
    samples = np.column_stack([times := np.arange(0, 2001, 10.0), np.full((201, 2), 0.5)])
    samples[(times >= lost_ms[0]) & (times < lost_ms[1]), 1:] = np.nan
    return samples[(times < absent_ms[0]) | (times >= absent_ms[1])]


def test_loss_is_a_share_of_time_whether_samples_are_empty_or_absent():
    assert data_loss(steady(), 500, 1500) == 0
    assert data_loss(steady(lost_ms=(700, 1000)), 500, 1500) == pytest.approx(0.3)
    assert data_loss(steady(absent_ms=(510, 1500)), 500, 1500) == pytest.approx(0.8)
    assert data_loss(steady(absent_ms=(490, 600)), 500, 550) == 1
    assert data_loss(np.empty((0, 3)), 500, 1500) == 1


def test_a_picture_waits_for_the_end_of_a_blink_and_for_more_than_a_glimpse():
    assert is_tracking(steady(lost_ms=(1700, 1900)), 0.5)
    assert not is_tracking(steady(lost_ms=(1990, 2010)), 0.5)
    assert not is_tracking(steady(lost_ms=(0, 1900)), 0.5)


@pytest.mark.parametrize("gaze", [(None, None), (0, 0), (400, 300), (1.5, 0.5)])
@pytest.mark.parametrize("before", [0, 1])
def test_no_picture_is_used_up_while_no_gaze_is_on_the_screen(study, monkeypatch, gaze, before):
    with open_session(Plan.of(study, "s01")) as session:
        seat(session)
        for _ in range(before):
            show(session)
        session.tracker.gaze = gaze
        wait(session)
        with monkeypatch.context() as patch, pytest.raises(Pause, match="saw no eyes"):
            patch.setattr(sessions, "PATIENCE_MS", 50)
            begin(session)
        assert session.history.next_number == before + 1
        del session.tracker.gaze
        seat(session)
        for _ in range(3 - before):
            show(session)
    assert Summary.of(session.experiment.plan).result.startswith("Recorded 3 trials in")


@pytest.mark.parametrize(("line", "is_kept"), [("", False), ("max_data_loss = 0.999", True)])
def test_eyes_lost_through_most_of_a_trial_break_it(study, line, is_kept):
    retype(study, "[protocol]", f"[protocol]\n{line}\nduration_ms = 60000")
    with open_session(Plan.of(study, "s01")) as session:
        seat(session)
        begin(session)
        session.onset(onset_ms := now_ms())
        wait(session)
        session.tracker.gaze = None, None
        lost_ms = wait(session)
        while (end_ms := wait(session)) - lost_ms < 2 * (lost_ms - onset_ms):
            pass
        if is_kept:
            session.offset(end_ms)
        else:
            with pytest.raises(Pause, match=r"saw no eyes on the screen for \d+%"):
                session.offset(end_ms)
    assert len(fv.read_recording(session.log.path).variables) == (not is_kept)
    assert Summary.of(session.experiment.plan).result.startswith(f"{int(is_kept)} trial")


def test_a_second_calibration_that_missed_a_point_needs_a_validation(study):
    def look(x, y, is_seen=True):
        session.tracker.gaze = (x / 800, y / 600) if is_seen else (None, None)
        wait(session)
        return wait(session, 250), x, y

    with open_session(Plan.of(study, "s01")) as session:
        seat(session)
        session.calibrate()
        looks = [look(100, 100), look(700, 100), look(400, 300, False), look(400, 500)]
        with pytest.raises(Pause, match="no eyes at 1 of the 4 calibration points"):
            session.validate(looks, [])
        assert [miss.passed for miss in session.validate(looks, [look(300, 200)])] == [True]


@pytest.mark.parametrize("is_calibrated", [False, True])
def test_silence_is_noticed_unasked_even_if_the_tracker_never_returns(study, is_calibrated):
    over = threading.Event()
    with open_session(Plan.of(study, "s01")) as session:
        wait(session)
        session.measure((800, 600))
        session.start_sitting("no browser", 16.7)
        if is_calibrated:
            seat(session)
        session.tracker.read = lambda: over.wait() and []
        assert session.ended.wait(60)
        over.set()
    assert session.failure == "the tracker stopped sending gaze"


def test_a_tracker_may_be_silent_during_its_own_calibration(study, monkeypatch):
    def calibrate():
        session.tracker.is_silent = True
        assert not session.ended.wait(2 * gaze_stream.SILENCE_S)
        session.tracker.is_silent = False

    monkeypatch.setattr(gaze_stream, "SILENCE_S", 1)
    with open_session(Plan.of(study, "s01")) as session:
        wait(session)
        session.tracker.calibrate = calibrate
        seat(session)
        show(session)
        assert not session.failure
