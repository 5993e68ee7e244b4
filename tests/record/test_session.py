"""Keeping and protecting a viewer's data, with no browser."""

import errno
import os

import pytest
from record.sittings import begin, record, retype, seat, show, wait

import foveate as fv
from foveate.cli import main
from foveate.core.errors import FoveateError, InputError, UsageError
from foveate.record import gaze_stream
from foveate.record.clock import now_ms
from foveate.record.session import open_session
from foveate.record.summary import Summary
from foveate.record.trial_order import Plan


def test_samples_are_on_disk_while_the_trial_runs(study):
    with open_session(Plan.of(study, "s01")) as session:
        seat(session)
        show(session, is_whole=False)
        assert session.stream.wait_until(moment_ms := now_ms())
        samples = fv.read_recording(session.log.path).samples
        assert samples["time_ms"].max() >= session.stream.clock.at(moment_ms) - 1
        assert samples.select("x", "y").unique().rows() == [(400, 150)]


def test_a_file_cut_anywhere_resumes_and_keeps_every_byte(study):
    path = record(study, 2)
    whole = path.read_bytes()
    second, end = whole.rindex(b'{"event":"trial"'), whole.rindex(b'{"event":"offset"')
    for cut, broken in (second + 30, 0), (end - 4, 1), (end + 25, 1):
        path.write_bytes(whole[:cut])
        record(study, 2 - broken)
        assert path.read_bytes().startswith(whole[:cut])
        recording = fv.read_recording(path)
        assert recording.trials["label"].to_list() == ["1", "2", "3"]
        assert recording.variables.filter(name="left_out")["trial"].to_list() == [1] * broken
        assert recording.samples["time_ms"].is_sorted()
        assert recording.samples.select("x", "y").unique().rows() == [(400, 150)]


def test_a_tracker_that_falls_silent_breaks_the_trial(study, monkeypatch):
    monkeypatch.setattr(gaze_stream, "SILENCE_S", 0.5)
    with open_session(Plan.of(study, "s01")) as session:
        seat(session)
        begin(session)
        assert session.stream.wait_until(now_ms() + 10)
        session.tracker.is_silent = True
        session.onset(now_ms())
        with pytest.raises(FoveateError, match="stopped sending"):
            session.offset(now_ms() + 100)
    assert "stopped sending" in fv.read_recording(session.log.path).variables["value"][0]


def test_no_trial_begins_after_a_failed_validation(study):
    with open_session(Plan.of(study, "s01")) as session:
        seat(session)
        session.calibrate()
        found = session.validate([], [(now_ms() + 30, 400, 150), (now_ms() + 40, 400, 200)])
        assert [miss.passed for miss in found] == [True, False]
        with pytest.raises(FoveateError, match="out of step"):
            session.begin(1, now_ms())


def test_a_viewer_is_never_overwritten(study):
    path = record(study, 3)
    (study / "recordings/s02.asc").write_text("another tracker's")
    (study / "recordings/renamed.jsonl").write_text(path.read_text().replace("s01", "s04"))
    (study / "recordings/s03.jsonl").write_text('{"notes": 1}')
    before = {file: file.read_bytes() for file in path.parent.glob("s*")}
    refusals = {
        "s01": "has been shown every trial",
        "S01": "already holds a viewer",
        "s02": "already holds a viewer",
        "s04": "already holds a viewer",
        "s03": "foveate did not record this file",
    }
    for subject, said in refusals.items():
        with pytest.raises(FoveateError, match=said):
            record(study, 1, subject)
    assert {file: file.read_bytes() for file in path.parent.glob("s*")} == before


def test_two_runs_cannot_share_a_subject(study):
    with open_session(Plan.of(study, "s01")):
        with pytest.raises(UsageError, match="another run"):
            record(study, 1, "S01")
        record(study, 1, "s02")


def test_mouse_data_cannot_join_eye_data(study):
    (study / "recordings").mkdir()
    (study / "recordings/notes.csv").write_text("viewer,age\ns01,30\n")
    record(study, 0, "s00", tracker="mouse")
    record(study, 1)
    with pytest.raises(UsageError, match="never pooled"):
        record(study, 0, "s02", tracker="mouse")


def test_a_table_that_would_hide_the_recordings_is_pointed_out(study):
    (study / "fixations.csv").touch()
    with pytest.raises(InputError, match="not the new recordings"):
        record(study, 1)


def test_a_newer_format_is_refused(study):
    path = record(study, 1)
    path.write_bytes(path.read_bytes().replace(b'"version":1', b'"version":2'))
    with pytest.raises(InputError, match="newer foveate"):
        fv.read_recording(path)


@pytest.mark.parametrize(
    "line", ["own_placement = false", 'subject_from = "folder"', 'rename = { "p0.png" = "p1.png" }']
)
def test_settings_that_would_misread_a_new_recording_are_refused(study, line):
    retype(study, "[protocol]", f"[recordings]\n{line}\n[protocol]")
    with pytest.raises(InputError, match=f"with {line.split()[0]} under"):
        record(study, 0)


def test_eyes_are_not_recorded_on_a_screen_of_unknown_size(study):
    retype(study, "width_cm = 30\ndistance_cm = 60\n", "")
    with pytest.raises(InputError, match="every angle would be a guess"):
        record(study, 0)
    record(study, 0, tracker="mouse")


def test_no_trial_begins_until_the_last_is_rated_even_in_another_run(study):
    with open_session(Plan.of(study, "s01")) as session:
        seat(session)
        show(session, rating=None)
    assert "resume with the rating of trial 1" in Summary.of(session.experiment.plan).result
    assert "no rating of" in " ".join(fv.read_recording(session.log.path).notices)
    with open_session(Plan.of(study, "s01")) as session:
        seat(session)
        for step in lambda: begin(session), session.finish:
            with pytest.raises(FoveateError, match="out of step"):
                step()
        session.rate(3, now_ms())
        show(session)
    assert fv.read_recording(session.log.path).variables["value"].to_list() == ["3", "2"]


def test_after_a_kill_in_the_last_trial_the_command_says_that_the_data_are_ready(study, capsys):
    path, call = record(study, 3), ["record", str(study), "--subject", "s01"]
    assert main(call) == 2
    assert "The data are ready" in capsys.readouterr().err
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.rindex(b'{"event":"offset"')])
    assert main(call) == 0
    out, err = capsys.readouterr()
    assert "Recorded 2 trials of 3" in out and "The data are ready" in out
    assert "Trial 3" in err and "--subject" not in err


def test_a_viewer_with_only_broken_trials_is_no_success(study, capsys):
    with open_session(Plan.of(study, "s01")) as session:
        for _ in range(3):
            seat(session)
            show(session, is_whole=False)
    assert main(["record", str(study), "--subject", "s01"]) == 1
    assert "nothing to score" in capsys.readouterr().out


def test_a_disk_that_is_found_full_only_when_forced_costs_the_trial(study, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with open_session(Plan.of(study, "s01")) as session:
        seat(session)
        show(session)
        monkeypatch.setattr(os, "fsync", full)
        with pytest.raises(FoveateError, match="No space left"):
            show(session)
        assert session.ended.is_set()
    assert Summary.of(session.experiment.plan).result.startswith("1 trial so far")


@pytest.mark.skipif(os.name == "nt", reason="Windows lets no open file be moved")
def test_a_file_that_is_moved_away_stops_the_recording(study):
    with open_session(Plan.of(study, "s01")) as session:
        seat(session)
        show(session)
        session.log.path.rename(study / "elsewhere.jsonl")
        with pytest.raises(FoveateError, match="moved or changed"):
            show(session)
    assert Summary.of(session.experiment.plan).result.startswith("0 trials so far")


def test_a_picture_that_stayed_far_too_long_breaks_its_trial(study):
    retype(study, "[protocol]", "[protocol]\nduration_ms = 50")
    with open_session(Plan.of(study, "s01")) as session:
        seat(session)
        begin(session)
        session.onset(now_ms())
        with pytest.raises(FoveateError, match="the picture stayed for"):
            session.offset(wait(session, 600))
    assert "broken" in fv.read_recording(session.log.path).variables["value"][0]
