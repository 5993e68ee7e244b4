import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import AnovaRM, anova_lm

from foveate.metrics.anova import paired_t_test, repeated_measures_anova, two_way_anova


def kims_design(dropped):
    rng = np.random.default_rng(0)
    trials = pd.DataFrame(itertools.product(*map(range, (5, 10, 6))), columns=["mesh", "view", "s"])
    trials["orientation"] = trials.view // 5
    trials["value"] = 0.2 * trials.mesh + 0.03 * trials.view + rng.normal(size=300)
    return trials.drop(rng.choice(300, dropped, replace=False))


@pytest.mark.parametrize("dropped", [0, 50])
@pytest.mark.parametrize(
    ("second", "df", "residual_df"), [("view", 9, 250), ("orientation", 1, 290)]
)
def test_anova_agrees_with_statsmodels(dropped, second, df, residual_df):
    trials = kims_design(dropped)
    effects = two_way_anova(trials.value.to_numpy(), trials.mesh, trials[second])
    expected = anova_lm(ols(f"value ~ C(mesh) * C({second})", trials).fit(), typ=2).iloc[:3]
    assert [e[:2] for e in effects[:2]] == [(4, residual_df - dropped), (df, residual_df - dropped)]
    assert [e.f for e in effects] == pytest.approx(expected.F.tolist())
    assert [e.p for e in effects] == pytest.approx(expected["PR(>F)"].tolist())


def test_an_empty_cell_costs_the_interaction_a_degree_of_freedom():
    trials = kims_design(0).query("mesh > 0 or view > 0")
    interaction = two_way_anova(trials.value.to_numpy(), trials.mesh, trials.view)[2]
    assert interaction[:2] == (35, 245)


def test_effects_that_cannot_be_tested_are_nan():
    one_mesh = kims_design(0).query("mesh == 0")
    effects = two_way_anova(one_mesh.value.to_numpy(), one_mesh.mesh, one_mesh.view)
    assert np.isnan([e.f for e in effects]).tolist() == [True, False, True]
    one_viewer = kims_design(0).query("s == 0")
    effects = two_way_anova(one_viewer.value.to_numpy(), one_viewer.mesh, one_viewer.view)
    assert np.isnan([e.f for e in effects]).all()


def test_paired_t_agrees_with_scipy():
    a, b = np.random.default_rng(0).normal(size=(2, 60))
    assert paired_t_test(a - b) == pytest.approx(tuple(stats.ttest_rel(a, b)))


def by_viewers(trials, second):
    return repeated_measures_anova(trials.value.to_numpy(), trials.s, trials.mesh, trials[second])


@pytest.mark.parametrize("second", ["view", "orientation"])
def test_repeated_measures_agree_with_statsmodels(second):
    trials = kims_design(0)
    # statsmodels drops every factor whose name contains the subject column's.
    named = trials.rename(columns={"s": "subject"})
    anova = AnovaRM(named, "value", "subject", ["mesh", second], aggregate_func="mean")
    expected = anova.fit().anova_table
    effects = by_viewers(trials, second)
    assert np.array([e[:3] for e in effects]) == pytest.approx(
        expected[["Num DF", "Den DF", "F Value"]].to_numpy()
    )
    # Two levels are always spherical, so that p needs no correction.
    assert (effects[1].p == pytest.approx(expected["Pr > F"].iloc[1])) == (second == "orientation")


def test_viewers_own_tastes_pass_for_an_effect_of_the_mesh_only_over_trials():
    rng, trials, found = np.random.default_rng(0), kims_design(25), []
    for _ in range(300):
        trials["value"] = rng.normal(size=(6, 5))[trials.s, trials.mesh] + rng.normal(size=275)
        over_trials = two_way_anova(trials.value.to_numpy(), trials.mesh, trials.view)
        found.append([effects[0].p < 0.05 for effects in (over_trials, by_viewers(trials, "view"))])
    over_trials, over_viewers = np.mean(found, axis=0)
    assert over_trials > 0.5 and 0.01 < over_viewers < 0.07
