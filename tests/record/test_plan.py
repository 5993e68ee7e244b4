import csv
import io
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from record.lab import small_study

from foveate.cli import main
from foveate.core.errors import FoveateError, InputError, UsageError
from foveate.record.screen_layout import ScreenLayout
from foveate.record.trial_order import Plan, spread


def least_gap(groups):
    last, gaps = {}, []
    for n, group in enumerate(groups):
        if group in last:
            gaps.append(n - last[group])
        last[group] = n
    return min(gaps, default=None)


@pytest.fixture
def kim(tmp_path):
    small_study(tmp_path, 'preset = "Kim"', 50, size=(4, 4))
    rows = (f"p{n}.png,m{n // 10},{'upright' if n % 10 < 5 else 'inverted'}\n" for n in range(50))
    (tmp_path / "stimuli.csv").write_text("stimulus,Mesh,orientation\n" + "".join(rows))
    return tmp_path


def printed(capsys, study, subject):
    assert main(["record", str(study), "--subject", subject, "--plan"]) == 0
    return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))


@given(st.lists(st.integers(1, 4), min_size=1, max_size=5).filter(lambda sizes: sum(sizes) <= 8))
def test_no_order_keeps_groups_further_apart(sizes):
    groups = [
        [f"{letter}{n}" for n in range(size)] for letter, size in zip("abcde", sizes, strict=False)
    ]
    order = spread(groups)
    assert sorted(order) == [member for group in groups for member in group]
    letters = [member[0] for member in order]
    assert (least_gap(letters) or 0) == max(least_gap(p) or 0 for p in set(permutations(letters)))


def test_kims_plan_has_52_trials_with_each_mesh_every_fifth(kim, capsys):
    before = sorted(kim.rglob("*"))
    rows = printed(capsys, kim, "s01")
    assert [row["practice"] for row in rows] == ["true"] * 2 + ["false"] * 50
    assert sorted(row["stimulus"] for row in rows[2:]) == sorted(f"p{n}.png" for n in range(50))
    assert least_gap(row["mesh"] for row in rows) == 5
    assert least_gap(int(row["stimulus"][1:-4]) // 5 for row in rows[2:]) == 10
    assert least_gap(row["stimulus"] for row in rows) == 50
    assert printed(capsys, kim, "s01") == rows != printed(capsys, kim, "s02")
    assert sorted(kim.rglob("*")) == before


def test_the_presets_are_the_papers(kim, tmp_path_factory):
    plan = Plan.of(kim, "s")
    p = plan.settings.protocol
    assert (p.calibration_points, p.validation_points, p.tolerance_deg) == (13, 16, 0.75)
    assert (p.tracker_calibration, p.click, p.duration_ms, p.rating_levels) == (True, True, 5000, 0)
    layout = ScreenLayout(plan, (800, 600))
    assert len(set(layout.calibration_targets(13, "a"))) == 13
    assert layout.validation_targets(16, "a") != layout.validation_targets(16, "b")

    plan = Plan.of(small_study(tmp_path_factory.mktemp("k"), 'Preset = " KUBOTA"'), "s")
    p = plan.settings.protocol
    assert (p.order, p.cross_ms, p.click, p.duration_ms) == ("random", 2000, False, 4000)
    assert (p.rating_levels, p.background, len(plan.trials)) == (3, "#000000", 3)


def test_practice_pictures_of_their_own_and_a_listed_order(tmp_path):
    small_study(tmp_path, 'order = "listed"')
    (tmp_path / "practice").mkdir()
    (tmp_path / "stimuli/p0.png").rename(tmp_path / "practice/warm.png")
    (tmp_path / "stimuli.csv").write_text("stimulus\nP2\np1\n")
    names = [trial.stimulus for trial in Plan.of(tmp_path, "s").trials]
    assert names == ["practice/warm.png", "practice/warm.png", "p2.png", "p1.png"]


@pytest.mark.parametrize(
    "subject", ["", "../s01", "a/b", "a\\b", ".s", "s.", "NUL", "a:b", "x" * 61]
)
def test_an_id_that_is_no_plain_file_name_is_refused(tmp_path, subject):
    with pytest.raises(UsageError, match="cannot be a subject's id"):
        Plan.of(tmp_path, subject)


@pytest.mark.parametrize(
    ("typed", "said"),
    [("duration = 5000", "Did you mean duration_ms"), ("duration_ms = 5", "duration_ms.*50")],
)
def test_a_mistyped_protocol_names_the_key(tmp_path, typed, said):
    with pytest.raises(InputError, match=said):
        Plan.of(small_study(tmp_path, typed), "s")


def test_a_window_that_display_scaling_rounded_up_is_the_same_screen(tmp_path):
    plan = Plan.of(small_study(tmp_path, "", 1, screen=(1366, 768)), "s")
    assert ScreenLayout(plan, (1368, 768)).boxes == ScreenLayout(plan, (1366, 768)).boxes
    with pytest.raises(FoveateError, match="has 1360×768"):
        ScreenLayout(plan, (1360, 768))


def test_a_picture_is_never_cropped_or_shrunk_unasked(tmp_path):
    small_study(tmp_path, "", 1, size=(1600, 600))
    with pytest.raises(InputError, match="does not fit"):
        ScreenLayout(Plan.of(tmp_path, "s"), (800, 600))
    with (tmp_path / "study.toml").open("a") as settings:
        settings.write('[stimuli]\nplacement = "fitted"')
    assert ScreenLayout(Plan.of(tmp_path, "s"), (800, 600)).boxes[0] == (0, 150, 800, 300)
