"""Studies of recordings. The made-up viewers are simulated."""

import pickle
import re
import shutil

import numpy as np
import polars as pl
import pytest
from labs import DISPLAY, GRID, PLANTED, STRETCHED, Asc, lab, sample_table

import foveate as fv
from foveate.core.errors import InputError
from foveate.report.recordings import left_out, methods, notices
from foveate.study.placement import BEFORE_ONSET, EXCLUDED
from foveate.study.preprocess.process_recording import read_file
from foveate.study.preprocess.processed_recording import RecordingJob
from foveate.study.settings import Settings

FILL = "!V IMGLOAD FILL images\\A.PNG"


def points(study, **which):
    targets = study.targets.filter(**which) if which else study.targets
    return targets.select("x", "y").to_numpy()


def test_fixations_are_placed_and_timed_as_the_recording_says(tmp_path):
    asc = Asc().trial(FILL).trial("!V IMGLOAD TOP_LEFT b.png 100 100 640 480")
    asc.save(lab(tmp_path) / "recordings/s1.asc")
    study = fv.Study.open(tmp_path)
    assert points(study, stimulus="a.png") == pytest.approx(PLANTED / 5, abs=0.1)
    assert points(study, stimulus="b.png") == pytest.approx((PLANTED - 100) / 4, abs=0.1)
    first = study.fixations.filter(stimulus="a.png")
    assert first["index"].to_list() == [-1, 0, 1, 2]
    assert first["dropped"][0] == BEFORE_ONSET
    assert first["start_ms"].to_numpy() == pytest.approx([-300, 200, 500, 800], abs=35)
    assert study.viewing("a.png").px_per_deg == pytest.approx(6)
    assert not study.settings.display.is_assumed


def test_a_placement_is_never_guessed(tmp_path):
    Asc().trial("show a.png").save(lab(tmp_path) / "recordings/s1.asc")
    with pytest.raises(InputError, match="placement ="):
        fv.Study.open(tmp_path)
    assert points(fv.Study.open(lab(tmp_path, STRETCHED))) == pytest.approx(PLANTED / 5, abs=0.1)


def test_the_recordings_placement_wins_with_a_notice_unless_told_otherwise(tmp_path):
    Asc().trial(FILL).save(tmp_path / "recordings/s1.asc")
    settings = "[stimuli]\nplacement = [100, 100, 640, 480]\n"
    study = fv.Study.open(lab(tmp_path, settings))
    assert points(study) == pytest.approx(PLANTED / 5, abs=0.1)
    assert "own_placement" in notices(study.recorded)[0]
    study = fv.Study.open(lab(tmp_path, f"{settings}[recordings]\nown_placement = false"))
    assert points(study) == pytest.approx((PLANTED - 100) / 4, abs=0.1)


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ('stimulus_from = "Scene"', "b.png"),
        ('stimulus_from = "messages"', "a.png"),
        ('stimulus_from = "file name"', "b.png"),
        ('shown = "a"', "a.png"),
        ('stimulus_from = "block"\nrename = {"7" = "b.png"}', "b.png"),
    ],
)
def test_a_stimulus_that_is_only_hinted_at_needs_a_setting(tmp_path, key, expected):
    Asc().trial("now a please", scene="b", block=7).save(tmp_path / "recordings/s1_b.asc")
    with pytest.raises(InputError, match="names no picture"):
        fv.Study.open(lab(tmp_path, STRETCHED))
    study = fv.Study.open(lab(tmp_path, f"{STRETCHED}[recordings]\n{key}"))
    assert study.names == [expected]
    assert "stimulus was taken from" in methods(study.recorded)


@pytest.mark.parametrize(
    "trial", [{"left": "a.png", "right": "b.png"}, {"message": "cat 2.png"}, {"message": "c.png"}]
)
def test_a_doubtful_picture_leaves_its_trial_out(tmp_path, trial):
    Asc().trial(FILL).trial(**trial).save(tmp_path / "recordings/s1.asc")
    study = fv.Study.open(lab(tmp_path, STRETCHED, names=["a.png", "b.png", "2.png"]))
    assert study.names == ["a.png"]
    assert left_out(study.recorded)[0].startswith("1 trial left out")


def test_copies_count_once_and_a_bad_file_costs_no_other(tmp_path):
    folder = lab(tmp_path, STRETCHED) / "recordings"
    Asc().trial(FILL).save(folder / "s1.asc")
    (folder / "s2.csv").write_text(sample_table())
    for name in "s1.asc", "s2.csv":
        shutil.copy(folder / name, folder / f"copy of {name}")
    (folder / "s3.asc.gz").write_bytes(b"\x1f\x8b" + bytes(40))
    (folder / "notes.txt").write_text("s3 sneezed\n")
    study = fv.Study.open(tmp_path)
    assert study.targets["subject"].unique().sort().to_list() == ["s1", "s2"]
    assert points(study, subject="s2") == pytest.approx(PLANTED / 5, abs=0.1)
    assert [error.path for error in study.failures] == ["s3.asc.gz"]
    assert study.recorded.skipped == ["notes.txt"]
    assert fv.Study.open(tmp_path, workers=1).fixations.equals(study.fixations)


@pytest.mark.parametrize(
    ("files", "key", "subjects"),
    [
        (["s1/gaze.asc", "s2/gaze.asc"], "", {"s1", "s2"}),
        (["s1_early.asc", "s1_late.asc"], 'subject_from = "file prefix"', {"s1"}),
        (["day1/s1.asc", "day2/s1.asc"], 'subject_from = "file"', {"s1"}),
    ],
)
def test_viewers_are_told_apart_and_their_viewings_too(tmp_path, files, key, subjects):
    for seed, name in enumerate(files):
        Asc(seed).trial(FILL).save(tmp_path / "recordings" / name)
    study = fv.Study.open(lab(tmp_path, f"[recordings]\n{key}"))
    assert set(study.targets["subject"]) == subjects
    assert [len(path.targets) for path in study.scanpaths("a.png")] == [3, 3]


def test_a_table_with_its_columns_named_in_fractions_of_the_screen(tmp_path):
    (tmp_path / "p.dat").write_text(sample_table("Zeit,h,v,Bild", (1 / 800, 1 / 600)))
    columns = 'time = "Zeit"\nx = "h"\ny = "v"\nstimulus = "Bild"'
    lab(tmp_path, f'{STRETCHED}[recordings]\nfiles = "p.dat"\n[recordings.columns]\n{columns}')
    assert points(fv.Study.open(tmp_path)) == pytest.approx(PLANTED / 5, abs=0.1)


def test_the_second_calibration_undoes_a_distortion_and_validation_excludes(tmp_path):
    asc = Asc(distort=lambda x, y: (1.05 * x + 20 + x * y / 20_000, 0.95 * y - 15))
    checks = [(240, 180), (560, 420)]
    asc.targets("calibration", GRID).targets("validation", checks, 60)
    asc.targets("validation", checks).trial(FILL)
    asc.targets("validation", checks, 60).trial("b.png").save(tmp_path / "recordings/s1.asc")
    study = fv.Study.open(lab(tmp_path, f"{STRETCHED}[exclude]\nmax_validation_error_deg = 0.75"))
    assert study.names == ["a.png"]
    assert points(study) == pytest.approx(PLANTED / 5, abs=0.3)
    accuracy = study.recorded.trials["accuracy_deg"].drop_nulls().to_numpy()
    assert accuracy == pytest.approx([0, 2], abs=0.06)
    assert not any("names no picture" in line for line in left_out(study.recorded))
    raw = fv.Study.open(lab(tmp_path, f"{STRETCHED}[recordings]\nsecond_calibration = false"))
    assert np.abs(points(raw, stimulus="a.png") - PLANTED / 5).min() > 3


def test_drift_is_corrected_only_when_asked_and_near_the_cross(tmp_path):
    for seed, drift in enumerate([24, 90]):
        asc = Asc(seed, lambda x, y, drift=drift: (x + drift, y))
        asc.trial(FILL).save(tmp_path / f"recordings/s{seed}.asc")
    assert points(fv.Study.open(lab(tmp_path)))[0, 0] == pytest.approx(224 / 5, abs=0.1)
    study = fv.Study.open(lab(tmp_path, "[recordings]\ndrift_correction = true"))
    assert points(study, subject="s0") == pytest.approx(PLANTED / 5, abs=0.1)
    assert study.recorded.trials["drift_deg"].to_list() == [pytest.approx(0.8, abs=0.02), None]
    assert "not corrected in 1 trial" in notices(study.recorded)[0]


def test_exclusions_are_applied_and_reported(tmp_path):
    Asc(0).trial(FILL).trial(FILL, left_out="practice").save(tmp_path / "recordings/s0.asc")
    asc = Asc(1).trial(FILL, 1100).trial(FILL, 1100).trial(FILL)
    asc.save(tmp_path / "recordings/s1.asc")
    Asc(2).trial(FILL).save(tmp_path / "recordings/2.asc")
    rules = "max_data_loss = 0.25\nmax_excluded_trials = 0.5\nsubjects = [2]"
    study = fv.Study.open(lab(tmp_path, f"[exclude]\n{rules}"))
    assert [path.subject for path in study.scanpaths("a.png")] == ["s0"]
    assert study.fixations.filter(subject="s1")["dropped"].unique().to_list() == [EXCLUDED]
    said = " ".join(left_out(study.recorded) + notices(study.recorded))
    for words in "data loss of 50.0%", "2 of this viewer's 3", "excludes this", "practice":
        assert words in said
    assert "data loss above 25%" in methods(study.recorded)


def test_a_table_excludes_viewers_but_refuses_rules_that_it_cannot_apply(tmp_path):
    (tmp_path / "fixations.csv").write_text("stimulus,subject,x,y\na,s1,9,9\na,s2,9,9\n")
    study = fv.Study.open(lab(tmp_path, '[exclude]\nsubjects = "s1"'))
    assert study.fixations["dropped"].to_list() == [EXCLUDED, None]
    for rule, cause in (
        ('subjects = "s3"', "not in the study"),
        ("max_data_loss = 0.2", "needs rec"),
    ):
        with pytest.raises(InputError, match=cause):
            fv.Study.open(lab(tmp_path, f"[exclude]\n{rule}"))


def test_jobs_and_results_can_cross_to_another_process(tmp_path):
    Asc().trial(FILL).save(lab(tmp_path) / "s1.asc")
    job = RecordingJob(
        tmp_path / "s1.asc", Settings(), {"a.png": tmp_path / "stimuli/a.png"}, traces=1
    )
    result = pickle.loads(pickle.dumps(read_file(pickle.loads(pickle.dumps(job)))))
    assert len(result.trials[0].fixations) == 4


def test_real_events_without_samples_give_the_trackers_fixations(tmp_path, data):
    source = data / "exports/eyelink/freeview"
    (tmp_path / "study.toml").write_text(
        f"[stimuli]\nfolder = '{source}/images'\n[recordings]\nfiles = '{source}/freeview.asc'"
    )
    study = fv.Study.open(tmp_path)
    own = fv.read_recording(source / "freeview.asc")
    onset_ms = own.trials["onset_ms"][0]
    expected = own.fixations.filter(pl.col("start_ms") > onset_ms).row(0, named=True)
    found = study.targets.filter(stimulus="woods.jpg").row(0, named=True)
    assert found["x"] == pytest.approx(expected["x"] * 1024 / 1280)
    assert found["y"] == pytest.approx(expected["y"] * 768 / 800)
    assert found["start_ms"] == expected["start_ms"] - onset_ms
    assert "tracker's own" in methods(study.recorded)


def test_a_real_head_camera_is_refused_with_the_reason(tmp_path, data):
    lab(tmp_path, f"{DISPLAY}[recordings]\nfolder = '{data}/exports/pupil_labs/core'")
    with pytest.raises(InputError, match="head-worn camera"):
        fv.Study.open(tmp_path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('[exclude]\nsubjects = ["S1"]', "Did you mean s1"),
        ("[exclude]\nmax_accuracy_deg = 1", "cannot be checked"),
        ('[recordings]\nonset_message = "picture_on"', "no message has that text"),
        ('[recordings]\noffset_message = "blank"', "no message has that text"),
        ('[recordings]\ncalibration_message = "dot"', "no message has that text"),
        ('[recordings]\nrename = {"c.png" = "b.png"}', "'c.png', which no trial names"),
        ('[recordings]\nrename = {"a.png" = "bb.png"}', "Did you mean b.png"),
        ('[recordings]\nshown = ["a.png", "bb.png"]', "Did you mean b.png"),
        ("[stimuli]\nstart = [0, 0]\n[recordings]\ndrift_correction = true", "in no trial"),
        ('[fixations]\norigin = "centre"', "origin is for a table"),
        ('[columns]\nx = "left"', "x is for a table"),
    ],
)
def test_a_setting_that_matches_nothing_is_refused(tmp_path, settings, message):
    Asc().trial(FILL).trial(FILL).save(tmp_path / "recordings/s1.asc")
    with pytest.raises(InputError, match=message):
        fv.Study.open(lab(tmp_path, settings))


@pytest.mark.parametrize("alias", ["s1_beach", "BEACH", "s1_beach.asc"])
def test_a_picture_from_the_files_name_can_be_renamed(tmp_path, alias):
    Asc().trial().save(tmp_path / "recordings/s1_beach.asc")
    keys = f'stimulus_from = "file name"\nrename = {{"{alias}" = "b.png"}}'
    assert fv.Study.open(lab(tmp_path, f"{STRETCHED}[recordings]\n{keys}")).names == ["b.png"]


def test_one_viewers_missing_picture_is_not_anothers_namesake(tmp_path):
    for seed, folder in enumerate(["indoor", "outdoor"]):
        Asc(seed).trial(f"!V IMGLOAD FILL {folder}/a.png").save(
            tmp_path / f"recordings/s{seed}.asc"
        )
    (tmp_path / "stimuli/indoor").mkdir(parents=True)
    study = fv.Study.open(lab(tmp_path, names=["indoor/a.png"]))
    assert set(study.fixations["subject"]) == {"s0"}
    assert "s1 on outdoor/a.png" in left_out(study.recorded)[0]


@pytest.mark.parametrize(
    ("check", "scored", "words"), [("true", 2, "not scored"), ("false", 3, "was scored")]
)
def test_without_start_times_the_first_fixation_is_the_one_on_the_cross(
    tmp_path, check, scored, words
):
    header = (
        "RECORDING_SESSION_LABEL,TRIAL_INDEX,CURRENT_FIX_X,CURRENT_FIX_Y,CURRENT_FIX_DURATION,image"
    )
    rows = [f"s1,1,{x},{y},250,a.png" for x, y in [(400, 300), *PLANTED[:2]]]
    (tmp_path / "recordings").mkdir()
    (tmp_path / "recordings/report.csv").write_text("\n".join([header, *rows]))
    study = fv.Study.open(lab(tmp_path, f"{STRETCHED}[checks]\nstart_cross = {check}"))
    assert len(study.targets) == scored
    assert re.search(
        f"In every trial, the fixations had no start times.*{words}", methods(study.recorded)
    )
    assert "times count" not in methods(study.recorded)


def test_methods_say_which_trials_had_no_marked_onset(tmp_path):
    Asc().trial(FILL).save(tmp_path / "recordings/s1.asc")
    unmarked = Asc(1).trial(image="a.png")
    unmarked.lines = [line for line in unmarked.lines if "image_onset" not in line]
    unmarked.save(tmp_path / "recordings/s2.asc")
    said = methods(fv.Study.open(lab(tmp_path, STRETCHED)).recorded)
    assert "In 1 trial, times count from the stimulus's onset" in said
    assert "In 1 trial, no onset was marked" in said
