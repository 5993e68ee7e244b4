"""Every branch of the verdict and the methods, on simulated viewers."""

import re
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import polars as pl
import pytest
from studies import spot_study

import foveate as fv
from foveate.cli import main
from foveate.core.training_set import FITTED_COLUMN
from foveate.evaluate.cross_validation import AFTER, BEFORE
from foveate.report.fit import _held_out_findings
from foveate.report.methods import methods
from foveate.report.ranking import Margin
from foveate.report.verdict import verdict


class Disc:
    """A density on the red disc, or on its mirror image."""

    def __init__(self, blur=6, mirrored=False, fails_on=None):
        self.blur, self.step, self.fails_on = blur, -1 if mirrored else 1, fails_on

    def predict(self, image):
        if image.name == self.fails_on:
            raise fv.FoveateError("not this one")
        disc = (image.pixels[:: self.step, :: self.step, 0] > 200).astype(np.float32)
        return fv.Prediction(cv2.GaussianBlur(disc, (0, 0), self.blur) + 0.002, is_density=True)


class Following(Disc):
    def predict(self, image):
        values = super().predict(image).values
        return fv.Prediction(values, next_fixation=lambda path: values, is_density=True)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return fv.Study.open(spot_study(tmp_path_factory.mktemp("lab"), 8, 5))


def said(study, models, **options):
    scores = fv.score(study, models, **options)
    return " ".join(verdict(scores)), methods(scores)


def cut(study, condition):
    return replace(study, fixations=study.fixations.filter(condition))


@pytest.mark.parametrize(
    ("models", "expected"),
    [
        (
            {"bad": Disc(30), "good": Disc()},
            "^good predicts these viewers best.*ahead of that of bad",
        ),
        (
            {"a": Disc(), "b": Disc(), "c": Disc(30)},
            "^This study cannot tell the map of a from that of b",
        ),
        ({"a": Disc()}, r"^The map of the whole viewing from a.*\. It gains \d+% as much"),
        (["gbvs"], r"Mixed with a centre bias, it gains \d+%"),
        ({"a": Disc(mirrored=True)}, "It is worse than a centre bias alone: the difference is −"),
        (["uniform"], "It is (worse than|not shown to differ from) a centre bias"),
        (["centre"], "It is not shown to differ from a centre bias"),
        ({"a": Disc(), "b": Disc(30, fails_on="p0.png")}, "not all scored on the same stimuli"),
        ({"a": "kubota", "b": "kubota"}, "At that task it is not shown to differ from b"),
    ],
)
def test_the_verdict_follows_the_intervals(study, models, expected):
    assert re.search(expected, said(study, models)[0])


def test_the_maps_score_comes_before_the_next_fixations_and_each_is_named(study):
    scores = fv.score(study, "kubota")
    nss = dict(scores.summary.select("model", "nss").rows())
    first, *_, last = verdict(scores)
    assert f"whole viewing from kubota has an NSS of {nss['kubota (static)']:.2f}" in first
    assert last.startswith("Predicting the next fixation") and f"NSS of {nss['kubota']:.2f}" in last
    assert (
        "each fixation was also predicted from the real earlier ones, starting at the centre"
        in methods(scores)
    )


def test_the_better_model_of_the_next_fixation_is_named(study):
    found = said(study, {"a": Following(30), "b": Following()})[0]
    assert re.search(r"There b has an NSS.*At that task it is ahead of a", found)


def test_noise_does_not_win_by_the_centre_bias_that_calibration_lends_it(tmp_path):
    class Noise:
        def predict(self, image):
            return fv.Prediction(np.random.default_rng(image.pixels.argmax()).random((30, 40)))

    table = pl.read_csv(spot_study(tmp_path, 8, 5) / "fixations.csv")
    near_the_middle = table.with_columns(x=70 + pl.col("x") % 20, y=50 + pl.col("y") % 20)
    near_the_middle.write_csv(tmp_path / "fixations.csv")
    scores = fv.score(tmp_path, [Noise(), "centre"])
    noise, centre, *_ = scores.summary["information_gain"]
    assert noise > centre
    assert re.match(r"centre predicts these viewers best.* in AUC", verdict(scores)[0])


def test_a_lone_viewer_gets_intervals_for_that_viewer_only(study):
    found, method = said(cut(study, pl.col("subject") == "s0"), {"a": Disc()})
    assert "ahead of a centre bias alone by" in found
    assert "hold for these viewers and not for others" in found
    assert "a jackknife over stimuli, so" in method and "upper reference" not in method


def test_one_stimulus_gets_no_interval_and_claims_no_other_stimuli(study):
    found, method = said(study.subset(["p0.png"]), ["gbvs", "itti"])
    assert "in AUC, with too few stimuli for an interval" in found and "centre bias" not in found
    assert "a share of chance" in method
    for words in "other stimuli", "Intervals", "shuffled", "made densities":
        assert words not in method


def test_models_that_share_no_stimulus_have_no_margin(study):
    models = {"a": Disc(fails_on="p0.png"), "b": Disc(fails_on="p1.png")}
    scores = fv.score(study.subset(["p0.png", "p1.png"]), models)
    assert str(Margin.between(scores.differences, "a", "b", "nss")).endswith("not estimable")
    assert verdict(scores)[0].startswith("This study cannot tell")


def test_methods_describe_what_ran_and_not_what_it_was_called(study):
    method = said(study, {"deep": "gbvs", "kubota": Disc(), "k": "kubota"}, from_index=1)[1]
    for words in (
        "deep is graph-based visual saliency",
        "kubota is the user's own model Disc.",
        "k is the gaze-dependent model of Kubota et al. (2012), fitted on 400 stimuli of OSIE",
        "40 further fixations went unscored, each because its index is below 1 (40).",
        "the maps of deep, k, k (static) were made densities",
        "ScanMatch",
        "times a saccade-length prior",
        "two-way jackknife over stimuli and viewers",
    ):
        assert words in method
    plain = said(study, {"a": Disc()})[1]
    for words in "unscored", "made densities", "ScanMatch", "prior", "group", "with stimuli":
        assert words not in plain


def test_methods_give_the_stated_placement_start_and_groups(tmp_path):
    spot_study(tmp_path, 5, 4)
    table = pl.read_csv(tmp_path / "fixations.csv").with_columns(age=pl.col("subject") < "s2")
    table.write_csv(tmp_path / "fixations.csv")
    (tmp_path / "study.toml").write_text(
        '[display]\npreset = "kim"\n[fixations]\ncoordinates = "stimulus"\n'
        '[stimuli]\nplacement = "fitted"\nstart = [10, 20]\n'
    )
    method = said(tmp_path, "kubota")[1]
    for words in (
        "with stimuli fitted.",
        "starting at (10, 20)",
        "split by age, each group's references",
    ):
        assert words in method
    (tmp_path / "stimuli.csv").write_text(
        "stimulus,left_px,top_px,width_px,height_px\np0,0,0,640,480"
    )
    assert "with stimuli" not in said(tmp_path, "centre")[1]


@pytest.fixture(scope="module")
def fitted(study, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "mine.safetensors"
    fv.model("kubota").fit(study.subset(study.names[:4]), rings=2).save(path)
    return path


def test_a_model_wins_nothing_on_what_it_was_fitted_on(study, fitted):
    scores = fv.score(study, {"mine": fitted, "a": "uniform", "b": "centre"})
    sentences = verdict(scores)
    assert sentences[0].startswith("mine was fitted on 4 of these 8 stimuli, so its scores")
    assert "mine" not in " ".join(sentences[1:])
    assert f"fitted on 4 stimuli of {study.title}" in methods(scores) and sentences[0] in methods(
        scores
    )
    assert "OSIE" not in methods(scores)
    assert scores.summary.filter(FITTED_COLUMN)["model"].to_list() == ["mine", "mine (static)"]
    assert (
        scores.stimuli.filter(FITTED_COLUMN, model="mine")["stimulus"].to_list() == study.names[:4]
    )
    has_mine = pl.any_horizontal(pl.col("model", "other").str.starts_with("mine"))
    assert scores.differences.select((has_mine == pl.col(FITTED_COLUMN)).all()).item()
    assert scores.by("subject").filter(model="mine")[FITTED_COLUMN].all()


def test_a_model_alone_on_its_own_stimuli_is_marked_first(study, fitted):
    found = said(study.subset(study.names[:4]), {"mine": fitted})[0]
    assert re.match(r"mine was fitted on these 4 stimuli.*The map of the whole viewing", found)
    assert "fitted on this stimulus" in said(study.subset(study.names[:1]), {"mine": fitted})[0]


def test_on_other_stimuli_it_is_not_marked(study, fitted):
    scores = fv.score(study.subset(study.names[4:]), [fitted, "uniform"])
    assert FITTED_COLUMN not in scores.summary and "not ranked" not in methods(scores)


def test_one_shared_picture_among_many_is_only_left_out_of_comparisons(tmp_path):
    study = fv.Study.open(spot_study(tmp_path, 21, 3, 4))
    models = {"mine": fv.model("kubota").fit(study.subset(["p7.png"]), rings=1), "other": "uniform"}
    scores, rest = (
        fv.score(study, models),
        fv.score(study.subset(set(study.names) - {"p7.png"}), models),
    )
    assert verdict(scores)[0].startswith("mine predicts these viewers best")
    assert verdict(scores)[-1].startswith("Comparisons with mine leave out p7.png")
    assert FITTED_COLUMN not in scores.summary and scores.stimuli[FITTED_COLUMN].sum() == 2
    pair = {"model": "mine", "other": "other", "metric": "nss"}
    assert scores.differences.filter(**pair).row(0) == pytest.approx(
        rest.differences.filter(**pair).row(0)
    )


def test_a_file_that_does_not_know_its_history_is_not_ranked(study):
    old = Path(__file__).parents[1] / "stored/v1/kubota.safetensors"
    scores = fv.score(study, {"old": old, "a": "uniform"})
    assert verdict(scores)[0].startswith("The file of old does not say what it was fitted on")
    assert "a study that its file does not name" in methods(scores)
    assert scores.summary[FITTED_COLUMN].to_list()[:3] == [None, None, False]


def test_a_fit_to_simulated_viewers_says_so(study):
    simulated = replace(study, settings=study.settings.model_copy(update={"viewers": "simulated"}))
    assert fv.model("kubota").fit(simulated, rings=2).description.endswith("with simulated viewers")


def test_the_mark_follows_maps_through_predict_and_onto_the_page(study, fitted, tmp_path):
    maps, out = tmp_path / "maps", tmp_path / "out"
    assert main(["predict", str(study.folder), "--model", str(fitted), "--out", str(maps)]) == 0
    assert main(["score", str(study.folder), "--model", str(maps), "--out", str(out)]) == 0
    page = (out / "index.html").read_text("utf-8")
    assert "maps was fitted on 4 of these 8" in page and "<small>fitted on these stimuli" in page


@pytest.mark.parametrize(
    ("name", "models"),
    [("osie-train", ["deep", "kubota"]), ("eyecrowd", ["deep"]), ("adverts-test", [])],
)
def test_the_shipped_weights_know_their_pictures_even_resized(data, tmp_path, name, models):
    for path in sorted((data / name / "stimuli").iterdir())[::25]:
        copy = tmp_path / "copy.jpg"
        cv2.imwrite(str(copy), cv2.resize(cv2.imread(str(path)), None, fx=1.3, fy=1.3))
        assert [m for m in ("deep", "kubota") if fv.model(m).was_fitted_on(fv.read(copy))] == models


@pytest.mark.parametrize(
    ("blur", "words"), [(6, "improves"), (15, "is not shown to change"), (40, "worsens")]
)
def test_the_fit_report_says_which_way_the_held_out_score_went(study, blur, words):
    scores = fv.score(study, {AFTER: Following(blur), BEFORE: Following(15)})
    whole, following, _ = _held_out_findings(scores).sentences
    assert f"fitting {words} the prediction of the whole viewing" in whole
    assert f"fitting {words} the prediction of the next fixation" in following


def test_much_gaze_off_the_stimuli_is_in_the_verdict(tmp_path):
    table = pl.read_csv(spot_study(tmp_path, 5, 4, 5) / "fixations.csv")
    assert "off the stimuli" not in said(tmp_path, "centre")[0]
    wide = pl.when(index=4).then(pl.col("x") * 0.1 - 17).otherwise("x")
    table.with_columns(x=wide).write_csv(tmp_path / "fixations.csv")
    assert "20% of the fixations lie off the stimuli" in said(tmp_path, "centre")[0]


def test_a_difference_too_small_to_print_names_no_winner():
    assert Margin("auc", 0.0002, 0.0001, 0.0003).side is None
    assert Margin("auc", 0.002, 0.001, 0.003).side == "ahead"
