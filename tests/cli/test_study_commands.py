import numpy as np
import polars as pl
import pytest
from studies import spot_study

import foveate as fv
from foveate.cli import main


def test_the_demo_predicts_and_labels_its_viewers_as_simulated(tmp_path):
    assert main(["demo", "--out", str(tmp_path)]) == 0
    assert pl.read_csv(tmp_path / "summary.csv")["status"].to_list() == ["ok", "ok"]
    assert "These viewers are simulated" in (tmp_path / "scores/index.html").read_text("utf-8")
    for table in (tmp_path / "scores").glob("*.csv"):
        assert set(pl.read_csv(table)["viewers"]) == {"simulated"}


def test_score_reports_a_verdict_and_goes_on_past_a_bad_picture(tmp_path, capsys):
    study, out = spot_study(tmp_path / "study", 7), tmp_path / "out"
    picture = study / "stimuli/p6.png"
    picture.write_bytes(picture.read_bytes()[:80])
    table = study / "fixations.csv"
    table.write_text(table.read_text().replace("s0", "=$a^$<b>"))
    assert (
        main(["score", str(study), "--model", "centre", "--model", "gbvs", "--out", str(out)]) == 1
    )
    printed = capsys.readouterr()
    assert printed.out.startswith("gbvs predicts these viewers best")
    assert "p6.png" in printed.err
    assert pl.read_csv(out / "dropped.csv")["fixations"].to_list() == [30]
    assert "'=$a^$<b>" in pl.read_csv(out / "by-subject.csv")["subject"]
    assert "=$a^$&lt;b&gt;" in (out / "by-subject.svg").read_text("utf-8")
    assert str(tmp_path) not in (out / "index.html").read_text("utf-8")


@pytest.mark.parametrize(("stimuli", "viewers", "fixations"), [(1, 1, 1), (2, 1, 4), (1, 3, 4)])
def test_the_smallest_studies_still_get_a_report(tmp_path, stimuli, viewers, fixations):
    study = spot_study(tmp_path / "study", stimuli, viewers, fixations)
    call = [
        "score",
        str(study),
        "--model",
        "kubota",
        "--model",
        "itti",
        "--out",
        str(tmp_path / "out"),
    ]
    assert main(call) == 0
    page = (tmp_path / "out/index.html").read_text("utf-8")
    assert "Not estimable from this study" in page
    assert "made densities" not in page and "95%" not in page


def test_fit_saves_a_model_and_the_papers_figures(tmp_path):
    study, out = spot_study(tmp_path / "study", 8), tmp_path / "mine.safetensors"
    options = ["--rings", "2", "--sectors", "2", "--first-saccades", "3", "--halves", "2"]
    assert main(["fit", str(study), "--model", "kubota", "--out", str(out), *options]) == 0
    assert len(fv.model(out).weights.regions) == 4
    figure_3 = pl.read_csv(tmp_path / "mine-report/figure-3.csv")
    assert len(figure_3) == 3 * 2 * 5
    assert (tmp_path / "mine-report/figure-4.svg").exists()


@pytest.mark.parametrize("target", ["study/fixations.csv", "study"])
def test_fit_replaces_nothing_but_a_model(tmp_path, target):
    study = spot_study(tmp_path / "study")
    before = (study / "fixations.csv").read_bytes()
    assert main(["fit", str(study), "--model", "kubota", "--out", str(tmp_path / target)]) == 2
    assert (study / "fixations.csv").read_bytes() == before


def test_heat_maps_are_full_size_labelled_and_cleared_by_the_next_run(tmp_path):
    study, out = spot_study(tmp_path / "study", 2), tmp_path / "out"
    (study / "study.toml").write_text('viewers = "simulated"\n[display]\npx_per_deg = 6\n')
    call = ["score", str(study), "--model", "itti", "--out", str(out)]
    assert main([*call, "--heat-maps"]) == 0
    kinds = "simulated-gaze", "simulated-gaze-paths", "model-itti"
    folder = out / "heat-maps"
    assert {path.name for path in folder.glob("*.??g")} == {
        f"p{n}.png.{kind}.jpg" for n in (0, 1) for kind in kinds
    }
    green = fv.read(folder / "p1.png.simulated-gaze.jpg").pixels[..., 1]
    green, bar = green[:120], green[120:]
    row, column = divmod(green.argmax(), 160)
    assert green.shape == (120, 160) and bar.min() < 50 < np.median(bar)
    assert tuple(fv.read(study / "stimuli/p1.png").pixels[row, column]) == (255, 0, 0)

    (folder / "notes.png").touch()
    assert main(call) == 0
    assert [path.name for path in folder.glob("*.??g")] == ["notes.png"]


def test_a_users_own_folder_of_heat_maps_is_left_alone(tmp_path):
    own = tmp_path / "out/heat-maps/p0.png.gaze.jpg"
    own.parent.mkdir(parents=True)
    own.write_text("mine")
    study = spot_study(tmp_path / "study", 2)
    call = ["score", str(study), "--model", "centre", "--out", str(tmp_path / "out")]
    assert main(call) == 0
    assert main([*call, "--heat-maps"]) == 2
    assert own.read_text() == "mine"


def test_deep_is_fitted_with_the_seed_tested_on_other_stimuli_and_then_not_ranked(
    tmp_path, backbone, capsys
):
    study = str(spot_study(tmp_path / "study", 20, 4))
    for name, seed, halves in ("a", "0", "1"), ("b", "0", "0"), ("c", "1", "0"):
        options = ["--out", str(tmp_path / f"{name}.safetensors"), "--halves", halves]
        assert main(["fit", study, "--model", "deep", "--seed", seed, *options]) == 0
    a, b, c = ((tmp_path / f"{name}.safetensors").read_bytes() for name in "abc")
    assert a == b != c
    said = capsys.readouterr().out
    assert "On 5 held-out stimuli, fitting improves the prediction of the whole viewing" in said
    assert "saved untested" in said and "may have been trained" not in said

    fitted = str(tmp_path / "a.safetensors")
    assert main(["score", study, "--model", fitted, "--out", str(tmp_path / "out")]) == 0
    assert "a.safetensors was fitted on these 20 stimuli" in capsys.readouterr().out
    assert main(["fit", study, "--model", fitted, "--out", str(tmp_path / "d.safetensors")]) == 0
    assert "may have been trained on those stimuli" in capsys.readouterr().out
