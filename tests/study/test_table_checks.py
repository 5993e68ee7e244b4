"""Rows are counted into the right viewings, or the table is refused. Viewers are simulated."""

import polars as pl
import pytest
from studies import spot_study

import foveate as fv
from foveate.study.placement import ON_CROSS

IS_FIRST = pl.col("index") == 0


@pytest.fixture
def table(tmp_path):
    return pl.read_csv(spot_study(tmp_path, 5, 4) / "fixations.csv")


def opened(folder, table):
    table.drop("index").write_csv(folder / "fixations.csv")
    return fv.Study.open(folder)


def twice(table, column):
    again = table.with_columns(pl.col("x", "duration_ms") + 1, **{column: 2})
    return pl.concat([table.with_columns(**{column: 1}), again])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: pl.concat([t, t]), "120 rows that repeat an earlier one"),
        (lambda t: pl.concat([t, t]).drop("duration_ms"), "repeat an earlier one"),
        (lambda t: twice(t, "Teil"), "line 122: 'p0.png' in column stimulus comes back"),
        (lambda t: twice(t, "Repetition").sort("stimulus", "subject"), "changes within a viewing"),
        (lambda t: t.with_columns(trial=pl.when(IS_FIRST).then(1)), "line 3.*trial is empty"),
        (
            lambda t: t.with_columns(group=pl.when(IS_FIRST).then(pl.col("subject") < "s2")),
            "line 3.*group is empty",
        ),
    ],
)
def test_viewings_are_not_merged_or_split(tmp_path, table, spoil, message):
    with pytest.raises(fv.FoveateError, match=message):
        opened(tmp_path, spoil(table))


def test_a_trial_column_tells_repeated_viewings_apart(tmp_path, table):
    assert len(opened(tmp_path, twice(table, "trial")).scanpaths("p0.png")) == 8


def test_rows_may_come_in_any_order_that_their_times_explain(tmp_path, table):
    timed = table.with_columns(start_ms=200 + 400 * pl.col("index"))
    expected = opened(tmp_path, timed).targets
    for order in timed.sample(fraction=1, shuffle=True, seed=0), timed.sort(pl.col("index") > 2):
        assert opened(tmp_path, order).targets.equals(expected)


@pytest.mark.parametrize(
    ("typed", "levels"), [("old Old young young", ["old", "young"]), ("a A b B", [*"aAbB"])]
)
def test_a_slip_of_case_makes_no_new_level(tmp_path, table, typed, levels):
    group = pl.col("subject").replace_strict(["s0", "s1", "s2", "s3"], typed.split())
    found = opened(tmp_path, table.with_columns(group=group)).targets["group"]
    assert found.unique(maintain_order=True).to_list() == levels


def test_first_fixations_are_history_if_the_study_says_so(tmp_path, table):
    assert len(opened(tmp_path, table).targets) == 120
    with (tmp_path / "study.toml").open("a") as settings:
        settings.write("[checks]\nstart_cross = true\n")
    assert opened(tmp_path, table).fixations.filter(dropped=ON_CROSS)["index"].to_list() == [0] * 20


def test_the_cross_is_found_through_a_trackers_error(tmp_path, table):
    is_on_cross = IS_FIRST & ((pl.col("subject") < "s2") | (pl.col("stimulus") < "p2"))
    near = {
        axis: pl.when(is_on_cross).then(middle + pl.col(axis) % 4).otherwise(axis)
        for axis, middle in {"x": 80, "y": 60}.items()
    }
    assert len(opened(tmp_path, table.with_columns(**near)).targets) == 100


def test_pandas_row_numbers_do_not_overrule_the_fixations_own(tmp_path, table):
    expected = fv.Study.open(tmp_path).targets
    reset = table.rename({"index": "fix_index"}).sort("x").with_row_index()
    reset.write_csv(tmp_path / "fixations.csv")
    assert fv.Study.open(tmp_path).targets.select(expected.columns).equals(expected)
