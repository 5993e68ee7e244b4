"""Kim's design, with simulated viewers."""

import shutil

import numpy as np
import polars as pl
import pytest

import foveate as fv
from foveate.cli import main
from foveate.evaluate import kim2010
from foveate.io.meshes.ply_writer import write_ply
from foveate.samples import SAMPLES
from foveate.study.saved_views import SavedViews


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meshes")
    statue = fv.read(SAMPLES / "statue.ply")
    for n in range(5):
        write_ply(folder / f"m{n}.ply", fv.Mesh(statue.vertices * (1 + n / 5, 1, 1), statue.faces))
    assert (
        main(
            ["render", str(folder), "--out", str(folder / "study"), "--display", "160x128,34x27,61"]
        )
        == 0
    )
    return folder / "study"


def simulated(rendered, folder, attraction):
    shutil.copytree(rendered, folder, dirs_exist_ok=True)
    views, rng, rows = SavedViews.open(folder), np.random.default_rng(0), []
    for name in views.by_name:
        odds = attraction(views.restore(name, fv.read(folder / "stimuli" / name))).ravel()
        for viewer in range(6):
            y, x = np.divmod(rng.choice(odds.size, 8, p=odds / odds.sum()), 160)
            rows += [(name, f"s{viewer}", *point) for point in zip(x + 0.5, y + 0.5, strict=True)]
    rows.append((name, "s5", 0.5, 0.5))
    pl.DataFrame(rows, ["stimulus", "subject", "x", "y"], orient="row").write_csv(
        folder / "fixations.csv"
    )
    return folder


def test_viewers_who_look_anywhere_on_the_mesh_score_one(rendered, tmp_path):
    scores = fv.score(
        simulated(rendered, tmp_path, lambda view: view.foreground * 1.0), ["lee", "gbvs"]
    )
    experiment = kim2010.run(scores)
    assert experiment.by_mesh["mean"].to_list() == pytest.approx([1] * 10, abs=0.08)
    assert experiment.trials["normalised_chance_adjusted"].mean() == pytest.approx(1, abs=0.03)
    assert scores.off_mesh == 1
    assert scores.fixations.filter(model="lee")["normalised_chance_adjusted"].null_count() == 1
    main_effects = experiment.anova.filter(pl.col("effect") != "interaction", model="lee")
    assert main_effects.select("df", "residual_df").rows() == [
        (4, 250),
        (9, 250),
        (4, 290),
        (1, 290),
    ]


def test_viewers_who_follow_saliency_score_above_one(rendered, tmp_path):
    folder = simulated(
        rendered, tmp_path, lambda view: fv.model("lee").predict(view).map.astype(float) ** 3
    )
    out = tmp_path / "results"
    assert (
        main(["score", str(folder), "--model", "lee", "--model", "curvature", "--out", str(out)])
        == 0
    )
    tables = pl.read_csv(out / "kim-tables.csv").filter(model="lee")
    assert tables["mean"].min() > 1.3
    assert tables["t"].max() < 0 and tables["p"].max() < 1e-4
    agreement = dict(pl.read_csv(out / "summary.csv").select("model", "position_agreement").rows())
    assert agreement["lee"] > agreement["centre bias"]
    assert "F(9, 250)" in (out / "index.html").read_text(encoding="utf-8")
    assert (out / "kim-figure-8.svg").exists()


def test_saved_cameras_restore_what_was_shown(rendered):
    views = SavedViews.open(rendered)
    upright, inverted = (
        views.restore(name, fv.read(rendered / "stimuli" / name))
        for name in ("m1_upright_+15.png", "m1_inverted_+15.png")
    )
    assert (upright.foreground != upright.pixels.any(axis=2)).mean() < 0.002
    assert (upright.foreground != inverted.foreground[::-1, ::-1]).mean() < 0.005


def test_kims_ten_views_are_the_default_and_are_never_replaced(tmp_path, capsys):
    call = ["render", str(SAMPLES / "statue.ply"), "missing.obj", "--out", str(tmp_path)]
    assert main(call) == 1
    conditions = pl.read_csv(tmp_path / "stimuli.csv")
    assert conditions["turn_deg"].to_list() == [-30, -15, 0, 15, 30] * 2
    assert fv.read(tmp_path / "stimuli" / conditions["stimulus"][0]).shape == (1024, 1280)
    assert main(call) == 2
    assert "never replaced" in capsys.readouterr().err
