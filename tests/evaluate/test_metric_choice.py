"""Choosing metrics, adding one, and splitting by several factors. The viewers are simulated."""

from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from studies import spot_study

import foveate as fv
from foveate.metrics.registry import METRICS, Metric
from foveate.report.methods import methods


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    opened = fv.Study.open(spot_study(tmp_path_factory.mktemp("study"), 10, 6, 4))
    factors = {"group": pl.col("subject") < "s3", "kind": pl.col("stimulus") < "p5"}
    labelled = opened.fixations.with_columns(**{k: v.cast(pl.String) for k, v in factors.items()})
    return replace(opened, fixations=labelled)


@pytest.fixture(scope="module")
def everything(study):
    return fv.score(study, ["kubota", "centre"])


@pytest.mark.parametrize(
    ("asked", "given"),
    [
        (["NSS"], ["nss"]),
        (["kl"], ["kl"]),
        (["scanmatch", "auc"], ["auc", "scanmatch"]),
        ("information gain", ["log_likelihood", "information_gain"]),
        (["normalised_chance_adjusted"], ["normalised_chance_adjusted"]),
    ],
)
def test_some_metrics_are_as_they_are_among_all(study, everything, tmp_path, asked, given):
    scores = fv.score(study, ["kubota", "centre"], metrics=asked)
    assert [name for name in scores.summary.columns if name in METRICS] == given
    assert_frame_equal(scores.summary, everything.summary.select(scores.summary.columns))
    page = scores.save(tmp_path).read_text("utf-8")
    assert METRICS[given[0]].title in page and ("NSS" in page) == (given == ["nss"])


def test_where_lower_is_better_the_lower_wins(study):
    scores = fv.score(study, ["uniform", "gbvs"], metrics="kl")
    uniform, gbvs, *_ = scores.summary["kl"]
    assert gbvs < uniform and str(scores).startswith("gbvs predicts these viewers best")


@pytest.mark.parametrize(("asked", "said"), [("nsss", "Did you mean nss"), ([], "at least one")])
def test_a_metric_that_is_not_there_is_an_error(study, asked, said):
    with pytest.raises(fv.FoveateError, match=said):
        fv.score(study, "centre", metrics=asked)


def test_one_entry_adds_a_metric_to_every_table_and_the_page(study, tmp_path, monkeypatch):
    lift = Metric("Lift", "fixation", lambda at: at.density.take(at.cells) * at.density.size)
    overlap = Metric("Mass", "map", between_maps=lambda p, h, _: (p + 0 * h).sum(axis=-1))
    monkeypatch.setitem(METRICS, "lift", lift)
    monkeypatch.setitem(METRICS, "mass", overlap)
    scores = fv.score(study, "uniform")
    assert scores.summary.select("lift", "mass").row(0) == pytest.approx((1, 1), abs=1e-4)
    assert "lift_high" in scores.by("group") and "mass" in scores.differences["metric"]
    assert "Lift" in scores.save(tmp_path).read_text("utf-8")


def test_several_factors_give_each_cell_its_own_mean(study, everything):
    found = everything.by("group", "Kind").filter(model="centre")
    rows = everything.fixations.filter(model="centre").with_columns(
        study.targets.select("group", "kind")
    )
    expected = rows.group_by("group", "kind").agg(pl.mean("nss")).sort("group", "kind")
    assert_frame_equal(found.select(expected.columns), expected)
    assert found["fixations"].to_list() == [60] * 4 and not found["nss_low"].has_nulls()
    assert everything.by(["group", "kind"]).equals(everything.by("group", "kind"))


def test_likelihood_alone_does_not_rank_a_density_against_a_calibrated_map(study):
    said = str(fv.score(study, ["gbvs", "centre"], metrics="information_gain"))
    assert "cannot rank" in said and "best" not in said
    assert "in correlation" in str(fv.score(study, ["gbvs", "centre"], metrics=["explained", "cc"]))


def test_a_metric_of_scanpaths_that_is_named_is_computed_for_any_model(study):
    assert fv.score(study, "gbvs", metrics=["nss", "scanmatch"]).summary["scanmatch"][0] > 0


def test_references_are_not_compared_where_the_same_viewers_give_unequal_trials(study):
    number = pl.col("stimulus").str.slice(1, 1).cast(int) + pl.col("subject").str.slice(1).cast(int)
    labelled = study.fixations.with_columns(rare=number % 3 == 0, half=number % 2 == 0)
    scores = fv.score(replace(study, fixations=labelled), "centre", metrics=["nss", "explained"])
    assert not scores.differences_by("half")["difference"].has_nulls()
    known = scores.differences_by("rare").drop_nulls("difference").select("model", "metric").rows()
    assert known == [("centre", "nss"), ("centre", "log_likelihood")]


def test_methods_name_a_subset(study):
    part = study.subset(kind="true", subjects=["s0", "s1"])
    said = methods(fv.score(part, "centre", metrics="cc"))
    assert "with the kind true and 2 chosen viewers" in said and "each half of the viewers" in said
