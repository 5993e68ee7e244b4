"""Scores by condition. The made-up viewers are simulated."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from studies import spot_study

import foveate as fv
from foveate.cli import main
from foveate.evaluate.fixation_scorer import human_map
from foveate.evaluate.picture_scorer import picture_jobs
from foveate.evaluate.viewer_influence import ViewerInfluence
from foveate.metrics.registry import Metrics

IS_LOST = pl.col("subject") >= "s4"


def edited(folder, **columns):
    pl.read_csv(folder / "fixations.csv").with_columns(**columns).write_csv(
        folder / "fixations.csv"
    )
    return folder


@pytest.fixture(scope="module")
def groups(tmp_path_factory):
    """Four viewers look at the disc, and four at its mirror image."""
    return edited(
        spot_study(tmp_path_factory.mktemp("groups"), 8, 8),
        x=pl.when(IS_LOST).then(159 - pl.col("x")).otherwise("x"),
        y=pl.when(IS_LOST).then(119 - pl.col("y")).otherwise("y"),
        group=pl.when(IS_LOST).then(pl.lit("mirror")).otherwise(pl.lit("disc")),
    )


def test_a_group_is_scored_as_if_it_were_the_whole_study(groups):
    study = fv.Study.open(groups)
    by_group = fv.score(study, ["centre", "kubota"]).by("Group").filter(group="mirror")
    alone = fv.score(
        replace(study, fixations=study.fixations.filter(IS_LOST)), ["centre", "kubota"]
    )
    for name in "centre", "centre bias", "other viewers", "other viewers × saccade prior":
        columns = pl.col("^(nss|auc|information_gain).*$")
        found, expected = (t.filter(model=name).select(columns) for t in (by_group, alone.summary))
        assert found.row(0) == pytest.approx(expected.row(0), abs=1e-5)


def test_groups_differ_only_in_what_was_planted(groups):
    found = fv.score(groups, "gbvs").differences_by("group").filter(metric="nss")
    gbvs, _, viewers = found.iter_rows(named=True)
    assert (gbvs["level"], gbvs["other"]) == ("disc", "mirror") and gbvs["low"] > 0
    assert viewers["low"] < 0 < viewers["high"]


def test_the_references_of_unequal_groups_are_not_compared(groups):
    study = fv.Study.open(groups)
    fewer = replace(study, fixations=study.fixations.filter(pl.col("subject") != "s7"))
    found = fv.score(fewer, "gbvs").differences_by("group").filter(metric="nss")
    assert found["difference"].is_null().to_list() == [False, True, True]


def test_a_group_of_one_or_two_has_no_interval(tmp_path):
    study = edited(spot_study(tmp_path), group=pl.col("subject") < "s2")
    found = fv.score(study, "gbvs").by("group").filter(model="gbvs")
    assert found["nss_low"].is_null().to_list() == [False, True]


def test_real_viewers_in_random_groups_seldom_differ(data):
    study, rng = fv.Study.open(data / "scenes"), np.random.default_rng(0)
    study = study.subset(study.names[:40])
    everyone = study.targets["subject"].unique().sort()
    splits = {
        f"split{n}": pl.col("subject").is_in(rng.permutation(everyone)[:6].tolist())
        for n in range(20)
    }
    scores = fv.score(replace(study, fixations=study.fixations.with_columns(**splits)), "centre")
    found = pl.concat(map(scores.differences_by, splits)).filter(metric="nss")
    assert found["low"].count() == 60
    assert ((found["low"] > 0) | (found["high"] < 0)).mean() <= 0.1


def test_a_viewers_influence_on_whole_maps_is_that_of_leaving_them_out(groups):
    study = fv.Study.open(groups)
    gaze = picture_jobs(study)[0].gaze
    predicted = fv.model("gbvs").predict(study.stimulus(study.names[0])).map
    left_out = np.array(
        [
            Metrics.of().between_maps(predicted, human_map(gaze, gaze.viewer != n, gaze.shape, 1))
            for n in range(8)
        ]
    )
    expected = 7 * (left_out.mean(axis=0) - left_out)
    found = ViewerInfluence(gaze, 1, Metrics.of()).on_model(predicted)
    assert (np.abs(found - expected).max(axis=0) < 0.25 * np.abs(expected).max(axis=0)).all()


@pytest.mark.parametrize("table", ["fixations.csv", "stimuli.csv"])
def test_any_column_name_can_be_a_condition(tmp_path, table):
    study = spot_study(tmp_path / "study", 5, 3, 3)
    (study / "stimuli.csv").write_text("stimulus\n" + "\n".join(f"p{n}.png" for n in range(5)))
    names = [
        "fixations", "time_ms", "model", "nss", "nss_low", "level", "other", "condition", "dropped",
        "is_excluded", "^.*$", "*", "Kind", "kind", "width", "floor", "=1+1", "len",
    ]  # fmt: skip
    levels = {name: pl.col("stimulus") < "p2" for name in names}
    rows = pl.read_csv(study / table).with_columns(
        **{f"c{n}": v for n, v in enumerate(levels.values())}
    )
    header = ",".join([*rows.columns[: -len(names)], *names])
    (study / table).write_text(f"{header}\n{rows.write_csv(include_header=False)}")
    assert main(["score", str(study), "--model", "centre", "--out", str(tmp_path / "out")]) == 0
    found = pl.read_csv(tmp_path / "out/by-condition.csv").filter(model="centre")
    assert found["condition"].n_unique() == len(names)
    assert found["fixations"].to_list() == [27, 18] * len(names)
    assert found["nss"].round(6).n_unique() == 2


def test_a_label_of_the_stimuli_with_a_second_wording_makes_no_groups(tmp_path):
    is_odd = (pl.col("stimulus") == "p0.png") & (pl.col("subject") == "s0")
    study = edited(spot_study(tmp_path), cue=pl.when(is_odd).then(0).otherwise("stimulus"))
    scores = fv.score(study, "centre")
    assert not scores.has_own_references("cue")
    assert not scores.by("cue")["information_gain"].has_nulls()
