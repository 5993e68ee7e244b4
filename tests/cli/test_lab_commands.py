"""init, fixations and score on a lab's folder. The made-up viewers are simulated."""

import io
import re
import shutil
from pathlib import Path

import polars as pl
import pytest
from labs import PLANTED, STRETCHED, Asc, lab, sample_table
from polars.testing import assert_frame_equal
from studies import spot_study

import foveate as fv
from foveate.cli import main
from foveate.io.trackers.eyelink_edf import MAGIC

FILL = "!V IMGLOAD FILL a.png"


def run(*arguments):
    return main(list(map(str, arguments)))


def complete(path):
    """Take up every line that is marked as needed, as it stands."""
    needed = r"(?m)^# NEEDED.*\n((?:# \S+ = .*\n)+)"
    text = re.sub(needed, lambda found: found[1].replace("# ", ""), path.read_text("utf-8"))
    path.write_text(text, "utf-8")


def test_real_exports_go_from_init_to_a_report_unaided(tmp_path, data):
    source = data / "exports/eyelink/freeview"
    assert run("init", source, "--out", tmp_path) == 0
    assert "NEEDED:" not in (tmp_path / "study.toml").read_text("utf-8")
    assert run("score", tmp_path, "--model", "centre", "--out", tmp_path / "out") == 0
    page = (tmp_path / "out/index.html").read_text("utf-8")
    for words in "of 1 viewer on 2 stimuli", "at 1000 Hz", "stretched":
        assert words in page
    assert str(source) not in page


@pytest.mark.parametrize("vendor", ["bids", "psychopy", "webgazer", "pupil_labs/core"])
def test_real_exports_without_pictures_say_what_is_needed(tmp_path, data, vendor, capsys):
    run("init", data / "exports" / vendor, "--out", tmp_path)
    assert "Still needed: the pictures" in capsys.readouterr().out


def test_init_finds_where_pictures_are_named_and_asks_for_their_place(tmp_path, capsys):
    lab(tmp_path, pictures="my pictures")
    Asc().trial(scene="b").save(tmp_path / 'data/s "1".asc')
    assert run("init", tmp_path) == 0
    said = capsys.readouterr().out
    assert "Assumed: each trial's picture is named by 'scene'" in said
    assert "Still needed: how the pictures were shown" in said
    settings = tmp_path / "study.toml"
    settings.write_text(
        settings.read_text().replace('# placement = "centred"', 'placement = "fitted"')
    )
    assert fv.Study.open(tmp_path).names == ["b.png"]
    before = settings.read_bytes()
    assert run("init", tmp_path) == 2
    assert settings.read_bytes() == before


def test_init_says_what_to_do_where_it_cannot_write(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert run("init", lab(tmp_path), "--out", tmp_path / "file/study") == 2
    assert "--out" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Participant;ImageName;FixX;FixY;FixDur", "p1;A;40,0;30,0;0,25"),
        ("subj\timg\tx_norm\ty_norm\tduration\ttime", "p1\ta.png\t0.25\t0.25\t250\t{n}00"),
        ("observer,scene,loc_x,loc_y,dur,onset", "p1,a,40,30,250,9000{n}000"),
    ],
)
def test_init_reads_a_labs_own_table_of_fixations(tmp_path, header, row):
    rows = [header, *(row.format(n=n) for n in range(1, 6))]
    (lab(tmp_path, pictures="img") / "my data.txt").write_text("\n".join(rows))
    assert run("init", tmp_path) == 0
    targets = fv.Study.open(tmp_path).targets
    assert targets.select("x", "y", "duration_ms").rows() == [(40, 30, 250)] * 5
    assert targets["start_ms"].null_count() == 5


def test_a_table_in_screen_pixels_is_not_scored_until_the_screen_is_given(tmp_path):
    rows = "".join(f"a,s,{x},540\n" for x in (900, 950, 1000))
    (lab(tmp_path) / "fixations.csv").write_text(f"image,subject,x,y\n{rows}")
    assert run("init", tmp_path) == 0
    assert run("score", tmp_path, "--model", "centre", "--out", tmp_path / "out") == 1
    complete(tmp_path / "study.toml")
    assert fv.Study.open(tmp_path).targets["x"].to_list() == [20, 70, 120]


def test_init_doubts_gaze_that_keeps_to_one_corner(tmp_path, capsys):
    rows = "".join(f"a,s,{n % 60},{n % 50}\n" for n in range(300))
    (lab(tmp_path) / "fixations.csv").write_text(f"image,subject,x,y\n{rows}")
    assert run("init", tmp_path) == 0
    assert "Still needed: the screen's size" in capsys.readouterr().out


def test_init_names_the_columns_of_a_table_of_samples(tmp_path):
    (lab(tmp_path) / "p1.csv").write_text(sample_table("SampleTime,EyePosX,EyePosY,Picture"))
    assert run("init", tmp_path) == 0
    settings = tmp_path / "study.toml"
    complete(settings)
    text = settings.read_text().replace("1920", "800").replace("1080", "600")
    settings.write_text(text.replace('placement = "centred"', 'placement = "stretched"'))
    found = fv.Study.open(tmp_path).targets.select("x", "y").to_numpy()
    assert found == pytest.approx(PLANTED / 5, abs=0.1)


@pytest.mark.parametrize("source", [".", "recordings/s1.asc"])
def test_the_table_of_fixations_serves_as_the_studys_own(tmp_path, source):
    study = lab(tmp_path / "study", f"{STRETCHED}start = [100, 50]\n")
    Asc().trial(FILL).trial("b.png").save(study / "recordings/s1.asc")
    recorded = fv.Study.open(study)
    assert run("fixations", study / source, "--out", tmp_path / "out") == 0
    shutil.copy(tmp_path / "out/fixations.csv", study)
    tabled = fv.Study.open(study)
    assert tabled.recorded is None
    assert_frame_equal(tabled.fixations.drop("coordinates"), recorded.fixations)
    assert tabled.viewing("a.png") == recorded.viewing("a.png")
    assert recorded.viewing("a.png").start == (20, 10)


def test_one_files_fixations_go_to_standard_output(tmp_path, capsys):
    (tmp_path / "p.csv").write_text(sample_table())
    assert run("fixations", tmp_path / "p.csv", "--px-per-deg", 30, "--method", "kim") == 0
    said = capsys.readouterr()
    table = pl.read_csv(io.StringIO(said.out))
    assert table.select("x", "y").to_numpy()[1:] == pytest.approx(PLANTED, abs=0.3)
    assert "assumed desktop" not in said.err
    assert run("fixations", tmp_path / "p.csv", "--method", "tracker") == 1
    assert run("fixations", tmp_path / "p.csv", "--px-per-deg", 0) == 2


def test_results_never_replace_a_labs_own_fixations(tmp_path):
    Asc().trial(FILL).save(lab(tmp_path) / "recordings/s1.asc")
    (tmp_path / "fixations.csv").write_text("precious")
    assert run("fixations", tmp_path, "--out", tmp_path) == 2
    assert (tmp_path / "fixations.csv").read_text() == "precious"


def test_mouse_data_and_exclusions_show_everywhere(tmp_path, capsys):
    study = lab(tmp_path / "study", 'viewers = "mouse"\n[exclude]\nmax_data_loss = 0.2')
    Asc().trial(FILL).trial(FILL, 1100).save(study / "recordings/<b>.asc")
    (study / "areas.csv").write_text("stimulus,area,left,top,width,height\n*,<i>,0,0,80,60\n")
    for job, *options in ["fixations"], ["score", "--model", "centre"]:
        assert run(job, study, "--out", tmp_path / job, *options) == 0
        page = (tmp_path / job / "index.html").read_text("utf-8")
        for text in page, capsys.readouterr().err:
            assert "mouse data" in text
            assert "data loss of 50.0%" in text
        assert "<b>" not in page
        assert "<i>" not in page
        for table in (tmp_path / job).glob("*.csv"):
            assert set(pl.read_csv(table)["viewers"]) == {"mouse"}
        assert pl.read_csv(tmp_path / job / "quality.csv")["left_out"].count() == 1
    assert "Areas of interest" in page
    shutil.rmtree(study / "recordings")
    shutil.copy(tmp_path / "fixations/fixations.csv", lab(study, ""))
    assert fv.Study.open(study).settings.viewers == "mouse"


def test_init_lists_an_edf_that_cannot_be_read_yet(tmp_path):
    Asc().trial(FILL).save(lab(tmp_path) / "s01.asc")
    (tmp_path / "s01.edf").write_bytes(MAGIC + bytes(50))
    assert run("init", tmp_path) == 0
    assert '"*.edf"' in (tmp_path / "study.toml").read_text("utf-8")


@pytest.mark.parametrize("has_recordings", [False, True])
def test_init_elsewhere_keeps_what_a_study_says_of_itself(tmp_path, has_recordings):
    source = tmp_path / "source"
    if has_recordings:
        shutil.copytree(Path(__file__).parents[1] / "stored/v1/study", source)
        more = '[recordings]\nrename = { "box_upright_+30.png" = "BOX_upright_+30" }\n'
        more += '[recordings.columns]\nX = "left"\n'
        rows = "".join(f"{10 * n},20,20\n" for n in range(50))
        (source / "recordings/s02.csv").write_text(f"time_ms,left,y\n{rows}")
    else:
        spot_study(source, 2)
        more = '[exclude]\nsubjects = ["s1"]\n'
    settings = source / "study.toml"
    sections = settings.read_text().partition("[")[2]
    settings.write_text(f'viewers = "simulated"\n[{sections}\n{more}')
    assert run("init", source, "--out", tmp_path / "copy") == 0
    original, copy = fv.Study.open(source), fv.Study.open(tmp_path / "copy")
    assert copy.targets.equals(original.targets) and copy.shown == original.shown
    assert copy.settings.viewers == "simulated"
    assert copy.settings.recordings.columns == original.settings.recordings.columns
    assert copy.settings.recordings.rename == original.settings.recordings.rename
