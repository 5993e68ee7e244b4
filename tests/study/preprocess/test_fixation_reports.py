"""Trackers' own tables of fixations, and the table that foveate writes. The gaze is made up."""

import polars as pl
import pytest
from labs import STRETCHED, Asc, lab

import foveate as fv
from foveate.cli import main
from foveate.report.methods import methods

FILL = "!V IMGLOAD FILL a.png"
PLACE = "CURRENT_FIX_X,CURRENT_FIX_Y,CURRENT_FIX_DURATION"


def opened(folder, *rows, settings=""):
    lab(folder, STRETCHED + settings)
    (folder / "recordings").mkdir(exist_ok=True)
    (folder / "recordings/report.csv").write_text("\n".join(rows) + "\n")
    return fv.Study.open(folder)


@pytest.mark.parametrize(
    ("first_ms", "starts_ms", "indexes"),
    [(7, [7, 257], [-1, 0]), (316, [316, 566], [0, 1]), (9_000_000, [0, 250], [-1, 0])],
    ids=["under way", "after the start", "the tracker's clock"],
)
def test_data_viewers_times_count_from_the_trials_start(tmp_path, first_ms, starts_ms, indexes):
    rows = (f"s1,1,200,150,200,{first_ms + later},a.png" for later in (0, 250))
    header = f"RECORDING_SESSION_LABEL,TRIAL_INDEX,{PLACE},CURRENT_FIX_START,image"
    found = opened(tmp_path, header, *rows).fixations
    assert (found["start_ms"].to_list(), found["index"].to_list()) == (starts_ms, indexes)


def test_a_late_first_fixation_from_gazepoint_is_scored(tmp_path):
    header = "MEDIA_ID,MEDIA_NAME,TIME,FPOGX,FPOGY,FPOGS,FPOGID,FPOGV"
    rows = "0,a.png,8.5,0.25,0.25,8.21,1,1", "0,a.png,9.0,0.5,0.25,8.6,2,1"
    assert opened(tmp_path, header, *rows).targets["start_ms"].round().to_list() == [8210, 8600]


def test_gazepoint_without_samples_or_ids_is_refused_with_a_way_out(tmp_path):
    rows = (f"{n / 60},0.25,0.25,0.1,1," for n in range(60))
    with pytest.raises(fv.FoveateError, match="neither BPOGX nor FPOGID"):
        opened(tmp_path, "TIME,FPOGX,FPOGY,FPOGD,FPOGV,", *rows)


@pytest.mark.parametrize(
    ("headers", "settings"),
    [
        ("subject_number,Block", ""),
        ("VP,Durchgang", '[recordings.columns]\nsubject = "VP"\ntrial = "Durchgang"'),
        ("RECORDING_SESSION_LABEL,Trial_Index_", ""),
    ],
)
def test_a_reports_viewers_and_trials_are_never_run_together(tmp_path, headers, settings):
    rows = [
        f"{subject},{trial},{n},200,150,200,{picture}"
        for subject in "xy"
        for trial, picture in enumerate(["a.png", "b.png"])
        for n in (1, 2)
    ]
    study = opened(tmp_path, f"{headers},CURRENT_FIX_INDEX,{PLACE},image", *rows, settings=settings)
    viewings = study.targets.select("subject", "stimulus").sort("subject", "stimulus").rows()
    assert viewings == [(subject, name) for subject in "xy" for name in ("a.png", "b.png")]


def test_an_exact_header_wins_over_its_near_twin(tmp_path):
    rows = (f"s1,{trial},9,200,150,200,a.png" for trial in (1, 1, 2, 2))
    header = f"RECORDING_SESSION_LABEL,TRIAL_INDEX,Trial_Index_,{PLACE},image"
    assert opened(tmp_path, header, *rows).targets["trial"].to_list() == ["1", "2"]


@pytest.mark.parametrize("key", ["subject", "x"])
def test_columns_that_no_recording_has_a_use_for_are_refused(tmp_path, key):
    Asc().trial(FILL).save(lab(tmp_path, STRETCHED) / "recordings/s1.asc")
    (tmp_path / "study.toml").write_text(f'{STRETCHED}[recordings.columns]\n{key} = "VP"')
    with pytest.raises(fv.FoveateError, match=r"\[recordings.columns\] has no effect"):
        fv.Study.open(tmp_path)


@pytest.fixture
def tabled(tmp_path):
    lab(tmp_path, f'{STRETCHED}[exclude]\nmax_data_loss = 0.1\nsubjects = ["s2"]\n')
    for n in range(3):
        Asc(n).trial(FILL).save(tmp_path / f"recordings/s{n}.asc")
    assert "We excluded 1 viewer by name" in methods(fv.score(tmp_path, "centre"))
    assert main(["fixations", str(tmp_path), "--out", str(tmp_path), "--method", "kim"]) == 0
    return tmp_path


def retype(study, old, new):
    path = study / "study.toml"
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    "change",
    [
        lambda study: retype(study, '"stretched"', '"centred"'),
        lambda study: retype(study, "0.1", "0.4"),
        lambda study: retype(study, '["s2"]', "[]"),
        lambda study: retype(
            study, "[exclude]", "[recordings]\ndrift_correction = true\n[exclude]"
        ),
        lambda study: Asc(5).trial(FILL).save(study / "recordings/late.asc"),
    ],
    ids=["placement", "looser rule", "viewer let in", "drift", "late recording"],
)
def test_a_table_is_not_scored_once_its_study_has_changed(tabled, change):
    change(tabled)
    with pytest.raises(fv.FoveateError, match="have changed since these fixations were found"):
        fv.Study.open(tabled)
    table = tabled / "fixations.csv"
    pl.read_csv(table).drop("source_digest").write_csv(table)
    assert len(fv.Study.open(tabled).targets) == 6


def test_a_table_outlasts_changes_that_would_not_alter_it(tabled):
    retype(tabled, "[display]", 'title = "Mine"\n[display]')
    (tabled / "areas.csv").write_text("stimulus,area,left,top,width,height\n*,all,0,0,160,120")
    assert "a table that `foveate fixations` wrote" in methods(fv.score(tabled, "centre"))
    for path in (tabled / "recordings").iterdir():
        path.unlink()
    assert len(fv.Study.open(tabled).targets) == 6


@pytest.mark.parametrize(
    ("source", "message"),
    [("Bidl", "names a picture in no trial.*Bild"), ("Nummer", "as with '111'.*use rename")],
)
def test_a_source_that_leads_to_no_picture_says_how_to_go_on(tmp_path, source, message):
    rows = [f"{PLACE},Bild,Nummer", *["200,150,200,a,111"] * 2]
    with pytest.raises(fv.FoveateError, match=message):
        opened(tmp_path, *rows, settings=f'[recordings]\nstimulus_from = "{source}"')
