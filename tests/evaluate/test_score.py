import gc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import PIL.Image
import polars as pl
import pytest
from studies import spot_study

import foveate as fv
from foveate.cli import main
from foveate.evaluate import kubota2012
from foveate.evaluate.fixation_scorer import FixationScorer
from foveate.models import feature_maps
from foveate.models.kubota.fitting import FitPlan, fit_weights
from foveate.models.kubota.model import Kubota


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = spot_study(tmp_path_factory.mktemp("study"))
    (folder / "stimuli.csv").write_text(
        "stimulus,model\n" + "\n".join(f"p{n},{'ab'[n % 2]}" for n in range(6))
    )
    return fv.Study.open(folder)


@pytest.fixture(scope="module")
def scores(study):
    return fv.score(study, ["gbvs", "kubota", "uniform"])


def row_of(scores, model):
    return scores.summary.filter(model=model).row(0, named=True)


def z_score(values, x, y):
    return (values[int(y), int(x)] - values.mean()) / values.std()


def test_each_fixation_is_scored_given_its_true_history(study, scores):
    prediction = fv.model("kubota").predict(study.stimulus("p2.png"))
    points = study.scanpaths("p2.png")[3].points
    found = scores.fixations.filter(stimulus="p2.png", subject="s3")
    expected = [z_score(prediction.given(points[:n]), *point) for n, point in enumerate(points)]
    assert found.filter(model="kubota")["nss"].to_list() == pytest.approx(expected, abs=1e-4)
    static = [z_score(prediction.map, *point) for point in points]
    assert found.filter(model="kubota (static)")["nss"].to_list() == pytest.approx(static, abs=1e-4)


def test_uniform_is_exactly_chance(scores):
    row = row_of(scores, "uniform")
    names = "nss", "auc", "shuffled_auc", "log_likelihood", "cc", "normalised_chance_adjusted"
    assert [row[name] for name in names] == pytest.approx([0, 0.5, 0.5, 0, 0, 1], abs=1e-5)


def test_references_bracket_a_useful_model(scores):
    gains = [
        row_of(scores, name)["information_gain"]
        for name in ("centre bias", "gbvs", "other viewers")
    ]
    assert gains[0] == 0 < gains[1] < gains[2] + 0.5
    assert row_of(scores, "gbvs")["explained"] == pytest.approx(gains[1] / gains[2])
    (pair,) = scores.differences.filter(model="gbvs", other="uniform", metric="nss").to_dicts()
    assert 0 < pair["low"] < pair["difference"] < pair["high"]
    assert pair["difference"] == pytest.approx(row_of(scores, "gbvs")["nss"])


def test_references_learn_nothing_from_viewers_who_look_anywhere(tmp_path):
    rng = np.random.default_rng(0)
    table = pl.read_csv(spot_study(tmp_path, 12) / "fixations.csv")
    table = table.with_columns(x=rng.uniform(0, 160, len(table)), y=rng.uniform(0, 120, len(table)))
    table.write_csv(tmp_path / "fixations.csv")
    scores = fv.score(tmp_path, ["gbvs"])
    assert scores.summary["log_likelihood"].max() < 0.02


@pytest.mark.parametrize("column", ["stimulus", "subject", "index", "time_ms", "model"])
def test_breakdowns_add_up_to_the_summary(scores, column):
    parts = scores.by(column).filter(model="kubota")
    assert len(parts) > 1
    assert np.average(parts["nss"], weights=parts["fixations"]) == pytest.approx(
        row_of(scores, "kubota")["nss"]
    )


def test_workers_change_nothing(study, scores):
    alone = fv.score(study, ["gbvs", "kubota", "uniform"], workers=1)
    assert alone.fixations.equals(scores.fixations)
    assert alone.summary.equals(scores.summary)


def test_a_second_run_reuses_the_maps(study, scores, monkeypatch):
    monkeypatch.delattr(feature_maps, "conspicuity")
    assert row_of(fv.score(study, "gbvs"), "gbvs")["nss"] == row_of(scores, "gbvs")["nss"]


def test_folders_of_maps_score_like_the_model_that_made_them(study, scores, tmp_path):
    for name in "arrays", "pictures", "densities", "logs":
        (tmp_path / name).mkdir()
    for name in study.names:
        image = study.stimulus(name)
        values, stem = fv.model("gbvs").predict(image).map, name.removesuffix(".png")
        np.save(tmp_path / "arrays" / stem, (values - values.mean()) / values.std())
        PIL.Image.fromarray(np.uint16(values / values.max() * 65535)).save(
            tmp_path / "pictures" / name.upper()
        )
        np.save(tmp_path / "densities" / stem, centre := fv.model("centre").predict(image).map)
        np.save(tmp_path / "logs" / stem, np.log(centre))
    found = fv.score(study, [*tmp_path.iterdir(), "centre"])
    for folder, truth in [
        ("arrays", row_of(scores, "gbvs")),
        ("pictures", row_of(scores, "gbvs")),
        ("densities", row_of(found, "centre")),
        ("logs", row_of(found, "centre")),
    ]:
        for metric in "nss", "auc", "cc":
            assert row_of(found, folder)[metric] == pytest.approx(truth[metric], abs=1e-3)
        assert row_of(found, folder)["log_likelihood"] == pytest.approx(
            truth["log_likelihood"], abs=0.05
        )
    assert sorted(found.calibrated) == ["arrays", "pictures"]


def test_the_maps_that_predict_writes_are_a_folder_of_maps(study, scores, tmp_path):
    assert main(["predict", str(study.folder), "--model", "gbvs", "--out", str(tmp_path)]) == 0
    found = row_of(fv.score(study, {"mine": tmp_path}), "mine")
    assert found["nss"] == pytest.approx(row_of(scores, "gbvs")["nss"], abs=1e-3)


def test_a_users_own_model_and_its_failures(study):
    class Redness:
        def predict(self, stimulus):
            if stimulus.name == "p1.png":
                raise fv.FoveateError("not this one")
            return fv.Prediction(stimulus.pixels[::2, ::2, 0])

    scores = fv.score(study, [Redness()])
    assert scores.failures.rows() == [("Redness", "p1.png", "not this one")]
    assert row_of(scores, "Redness")["stimuli"] == 5
    assert row_of(scores, "Redness")["nss"] > 4


def test_a_prediction_with_its_own_given_is_scored_by_it(study, scores):
    class Borrowed:
        def predict(self, stimulus):
            made = fv.model("kubota").predict(stimulus)
            return SimpleNamespace(map=made.map, given=made.given)

    found = fv.score(study, [Borrowed()])
    assert row_of(found, "Borrowed")["nss"] == pytest.approx(
        row_of(scores, "kubota")["nss"], abs=1e-4
    )


def test_one_viewer_on_one_picture_gives_reasons_not_numbers(tmp_path):
    scores = fv.score(spot_study(tmp_path, 1, 1), ["gbvs", "kubota"])
    row = row_of(scores, "gbvs")
    assert row["nss"] > 1
    assert [row[n] for n in ("nss_low", "shuffled_auc", "log_likelihood", "explained")] == [
        None
    ] * 4
    for topic in (
        "Intervals",
        "Centre bias",
        "The other viewers",
        "Shuffled",
        "The likelihood of gbvs",
    ):
        assert any(reason.startswith(topic) for reason in scores.not_estimable)


def test_the_ring_experiment_tests_on_the_other_half(study):
    plan = FitPlan(rings=2, first_saccades=2)
    experiment = kubota2012.run(study, plan, halves=1, rng=3)
    half = kubota2012._half(study, "image", np.random.default_rng(3))
    held_out = study.subset(name for name, used in half.items() if not used.any())
    assert len(held_out.names) == 3
    plans = [FitPlan(2, 1, k, half) for k in (1, 2)]
    model = Kubota(fit_weights(study, plans, 3)[1])
    rows = fv.score(held_out, [model, "gbvs"]).fixations.filter(pl.col("index") < 2)
    expected = dict(rows.group_by("model").agg(pl.col("nss").mean()).rows())
    found = dict(experiment.nss.filter(k=2).select("model", "nss").rows())
    for ours, theirs in ("proposed", "kubota"), ("undivided", "kubota (static)"), ("GBVS", "gbvs"):
        assert found[ours] == pytest.approx(expected[theirs], rel=0.04)


def test_halving_by_scanpath_lets_a_picture_into_both_halves(study):
    half = kubota2012._half(study, "scanpath", np.random.default_rng(0))
    assert sum(used.sum() for used in half.values()) == 15
    assert any(used.any() and not used.all() for used in half.values())


def test_a_difference_skips_a_stimulus_where_one_model_lacks_some_values(scores):
    is_gap = (pl.col("model") == "gbvs") & (pl.col("stimulus") == "p0.png") & (pl.col("index") > 0)
    gapped = replace(scores, fixations=scores.fixations.with_columns(pl.when(~is_gap).then("nss")))
    means = (
        scores.fixations.filter(pl.col("stimulus") != "p0.png")
        .group_by("model")
        .agg(pl.mean("nss"))
    )
    nss = dict(means.select("model", "nss").rows())
    found = gapped.differences.filter(model="gbvs", other="kubota", metric="nss")
    assert found["difference"].item() == pytest.approx(nss["gbvs"] - nss["kubota"])


def test_no_stimuluss_maps_wait_for_the_garbage_collector(study):
    gc.collect()
    gc.disable()
    try:
        fv.score(study, ["kubota"])
        assert not [each for each in gc.get_objects() if type(each) is FixationScorer]
    finally:
        gc.enable()
