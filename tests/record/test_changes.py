"""A study that changes between sittings, or between viewers. The viewers are simulated."""

import logging
import re

import numpy as np
import pytest
from record.sittings import record, retype, seat, show, wait

import foveate as fv
from foveate.cli import main
from foveate.core.errors import FoveateError, InputError
from foveate.io.image import write_picture
from foveate.record.clock import now_ms
from foveate.record.session import open_session
from foveate.record.trial_order import Plan
from foveate.study.preprocess.process_recording import read_file
from foveate.study.preprocess.processed_recording import RecordingJob
from foveate.workflows.fixations import find_fixations

FITTED = '[stimuli]\nplacement = "fitted"\n[protocol]'


def as_scored(study, subject):
    plan = Plan.of(study, subject)
    pictures = {trial.stimulus: trial.path for trial in plan.trials}
    return read_file(RecordingJob(plan.path, plan.settings, pictures))


def correct(study, subject="s01"):
    return main(["record", str(study), "--subject", subject, "--correct-display"])


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("width_cm = 30", "width_cm = 40", "begun with a 800×600 screen of 30×22.5 cm"),
        ("distance_cm = 60", "distance_cm = 60.4", "now gives .* seen from 60.4 cm"),
        ("width_cm = 30\ndistance_cm = 60", "px_per_deg = 30", "30 pixels per degree"),
        ("width_px = 800", "width_px = 802", "began on a screen of 800×600"),
        ("[protocol]", FITTED, "the placement of"),
        ("[protocol]", "[stimuli]\nstart = [9, 9]\n[protocol]", "cross .* was at 400, 300"),
        ("[protocol]", "[protocol]\nduration_ms = 3000", "duration_ms was 4000"),
        ("[display]", 'viewers = "simulated"\n[display]', 'viewers was "people"'),
    ],
)
def test_a_viewer_resumes_only_the_experiment_that_they_began(study, old, new, said):
    before = record(study, 1).read_bytes()
    retype(study, old, new)
    with pytest.raises(FoveateError, match=said), open_session(Plan.of(study, "s01")):
        pass
    assert (study / "recordings/s01.jsonl").read_bytes() == before


def test_a_recording_begun_without_boxes_or_digests_resumes_and_is_still_guarded(study):
    path = record(study, 1)
    path.write_text(re.sub(r',"boxes":.*', "}", path.read_text()))
    assert "digests" not in path.read_text()
    retype(study, "[protocol]", FITTED)
    with pytest.raises(InputError, match="the placement of"):
        record(study, 2)
    retype(study, FITTED, "[protocol]")
    assert len(fv.read_recording(record(study, 2)).trials) == 3


def test_a_change_during_a_pause_is_refused_too(study):
    with open_session(Plan.of(study, "s01")) as session:
        seat(session)
        show(session)
        retype(study, "[protocol]", FITTED)
        with pytest.raises(InputError, match="the placement of"):
            seat(session)


@pytest.mark.parametrize("size", [(200, 320), (100, 160)])
@pytest.mark.parametrize("subject", ["s01", "s02"])
def test_a_picture_that_was_replaced_or_resized_is_refused(study, subject, size):
    record(study, 1)
    write_picture(study / "stimuli/p1.png", np.zeros((*size, 3), np.uint8))
    with pytest.raises(InputError, match=r"p1\.png changed after it began"):
        record(study, 1, subject)


@pytest.mark.parametrize(
    ("new", "said"),
    [
        ("[protocol]\nrating_levels = 5", "rating_levels was 3"),
        ("[stimuli]\nstart = [9, 9]\n[protocol]", "the cross"),
    ],
)
def test_what_scoring_shares_among_viewers_changes_only_past_an_excluded_pilot(study, new, said):
    record(study, 1, "pilot")
    retype(study, "[protocol]", new)
    with pytest.raises(InputError, match=f"pilot.jsonl: it would be misread, as {said}"):
        record(study, 1)
    retype(study, "[display]", '[exclude]\nsubjects = ["pilot"]\n[display]')
    record(study, 1)


def test_a_renamed_validation_message_would_hide_an_earlier_viewers_validation(study):
    with open_session(Plan.of(study, "s01")) as session:
        seat(session)
        session.validate([], [(now_ms(), 400, 150)])
        show(session)
    retype(study, "[protocol]", '[recordings]\nvalidation_message = "check"\n[protocol]')
    with pytest.raises(InputError, match="message was 'validation_point'"):
        record(study, 1, "s02")


def test_a_finished_recording_keeps_its_own_geometry_and_says_so(study, caplog, monkeypatch):
    record(study, 3)
    before = as_scored(study, "s01")
    assert not before.notices
    retype(study, "distance_cm = 60", "distance_cm = 90")
    retype(study, "[protocol]", f"{FITTED}\nduration_ms = 3000")
    monkeypatch.setattr(logging.getLogger("foveate"), "handlers", [])
    record(study, 3, "s02")
    assert "seen from 60 cm, and keeps that" in caplog.text
    assert "For s01, duration_ms was 4000" in caplog.text

    first, second = as_scored(study, "s01"), as_scored(study, "s02")
    assert [trial.shown for trial in first.trials] == [trial.shown for trial in before.trials]
    assert (first.display.distance_cm, first.trials[0].box) == (60, (240, 200, 320, 200))
    assert (second.display.distance_cm, second.trials[0].box) == (90, (0, 50, 800, 500))
    assert "seen from 60 cm, which is used" in first.notices[0]
    assert "--correct-display" in first.notices[0] and not second.notices


def test_mistyped_centimetres_are_corrected_for_the_whole_recording(study, capsys):
    before = record(study, 1).read_bytes()
    retype(study, "width_cm = 30", "width_cm = 40")
    assert correct(study) == 0
    assert "40×30 cm, seen from 60 cm, in place of" in capsys.readouterr().out
    path = record(study, 2)
    assert path.read_bytes().startswith(before)
    assert fv.read_recording(path).screen.size_cm == (40, 30)
    reading = as_scored(study, "s01")
    assert (reading.display.geometry.width_cm, reading.notices) == (40, [])

    retype(study, "width_px = 800", "width_px = 900")
    assert (correct(study), correct(study, "nobody")) == (1, 1)
    assert fv.read_recording(path).screen.size_px == (800, 600)


def test_an_option_overrules_the_recording(study):
    with open_session(Plan.of(study, "s01")) as session:
        seat(session)
        show(session, is_whole=False)
        session.offset(wait(session, 200))
    assert find_fixations(session.log.path, px_per_deg=50).recorded.display.px_per_deg == 50
    assert find_fixations(study, px_per_deg=50).recorded.display.px_per_deg == 50
