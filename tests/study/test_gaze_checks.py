"""What a study's files say is used, checked against the gaze, or refused. Viewers are simulated."""

import numpy as np
import polars as pl
import pytest
from studies import write_study

import foveate as fv
from foveate.study.gaze_checks import checked
from foveate.study.placement import NO_POSITION, NO_STIMULUS, ON_CROSS

SIZE = 400, 300
SCALE = "[display]\npx_per_deg = 12\n"
SCREEN = "[display]\nwidth_px = 1920\nheight_px = 1080\n"


def gaze(stimuli=5, viewers=4, fixations=5):
    index = np.indices((stimuli, viewers, fixations)).reshape(3, -1)
    x, y = (np.random.default_rng(0).beta(3, 3, (index.shape[1], 2)) * SIZE).round(1).T
    return pl.DataFrame(
        {"stimulus": [f"p{n}.png" for n in index[0]], "subject": [f"s{n}" for n in index[1]]}
    ).with_columns(index=index[2], x=x, y=y)


def opened(folder, table, settings=SCALE, size=SIZE, pixels=None, **files):
    if pixels is None:
        pixels = np.random.default_rng(0).integers(0, 255, size[::-1], np.uint8)
    text = table if isinstance(table, str) else table.write_csv()
    count = 5 if isinstance(table, str) else table["stimulus"].n_unique()
    write_study(folder, {f"p{n}.png": pixels for n in range(count)}, text, settings)
    for name, content in files.items():
        (folder / f"{name}.csv").write_text(content)
    return fv.Study.open(folder)


@pytest.mark.parametrize(("placement", "y"), [("fitted", 1255), ("scrolled", 540)])
def test_only_a_scrolled_picture_scrolls(tmp_path, placement, y):
    settings = f'{SCREEN}[stimuli]\nplacement = "{placement}"\n[fixations]\ncoordinates = "screen"'
    study = opened(tmp_path, gaze(1, 1, 1).with_columns(x=960, y=540), settings, (1000, 2510))
    assert study.targets.select("x", "y").row(0) == pytest.approx((500, y))
    assert (study.viewing("p0.png").screen_height_px < 2510) == (placement == "scrolled")


def test_a_long_picture_is_seen_whole_unless_its_viewers_begin_at_the_top(tmp_path):
    size, spread = (400, 3000), gaze(2).with_columns(pl.col("y") * 10)
    assert opened(tmp_path, spread, size=size).viewing("p0.png").start == (200, 1500)
    reading = spread.with_columns(y=200 + 600 * pl.col("index") + pl.col("y") / 10)
    with pytest.raises(fv.FoveateError, match=r'begin at its top.*"scrolled"'):
        opened(tmp_path, reading, size=size)
    study = opened(tmp_path, reading, f'{SCALE}[stimuli]\nplacement = "scrolled"', size)
    assert study.viewing("p0.png").start == (200, 540)


@pytest.mark.parametrize(
    ("geometry", "message"),
    [
        ("width_cm = 40\ndistance_cm = 0.65", "too near"),
        ("width_cm = 0.53\ndistance_cm = 0.65", "too near"),
        ("width_cm = 531\ndistance_cm = 65", "too near"),
        ("width_cm = 53\ndistance_cm = 650", "too far"),
        ("width_cm = 53\nheight_cm = 12\ndistance_cm = 65", "No screen of"),
        ("px_per_deg = 0.03", "more than anyone sees"),
        ("px_per_deg = 3000", "too little to look around"),
    ],
)
def test_geometry_that_nobody_could_have_is_refused(tmp_path, geometry, message):
    with pytest.raises(fv.FoveateError, match=message):
        opened(tmp_path, gaze(), f"[display]\nwidth_px = 400\nheight_px = 300\n{geometry}")


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (pl.col("x") / 2, pl.col("y") / 2),
        (pl.col("x") + 90, pl.col("y") + 70),
        (pl.col("x") + 120, pl.col("y")),
        (pl.col("x"), pl.col("y") - 90),
        *[[pl.when(subject="s1").then(pl.col(a) / 2).otherwise(a) for a in "xy"]],
    ],
    ids=["a quadrant", "from the screen's corner", "beside", "above", "one viewer"],
)
def test_gaze_that_keeps_to_one_side_stops_until_it_is_confirmed(tmp_path, x, y):
    table = gaze(20).with_columns(x=x, y=y)
    with pytest.raises(fv.FoveateError, match=r"How were they shown.*off_centre = false"):
        opened(tmp_path, table)
    assert opened(tmp_path, table, f"{SCALE}[checks]\noff_centre = false").names


def test_gaze_may_keep_to_the_corner_that_holds_all_the_content(tmp_path):
    pixels = np.full((600, 800), 255, np.uint8)
    pixels[40:260:8, 50:350] = 0
    assert len(opened(tmp_path, gaze(), pixels=pixels).targets) == 100


@pytest.mark.parametrize("mark", [0, -1, -32768, 1e8])
def test_lost_fixations_are_dropped_counted_and_no_history(tmp_path, mark):
    table = gaze().with_columns(pl.when(index=2).then(mark).otherwise(a).alias(a) for a in "xy")
    study = opened(tmp_path, table)
    assert study.fixations["dropped"].drop_nulls().to_list() == [NO_POSITION] * 20
    assert study.scanpaths("p0.png")[0].index.tolist() == [0, 1, 3, 4]


@pytest.mark.parametrize("stuck", [pl.col("index") == 2, pl.lit(True)])
def test_gaze_on_one_pixel_stops_until_it_is_confirmed(tmp_path, stuck):
    table = gaze().with_columns(pl.when(stuck).then(150).otherwise(a).alias(a) for a in "xy")
    with pytest.raises(fv.FoveateError, match=r"one pixel, \(150, 150\).*repeated_position"):
        opened(tmp_path, table)
    assert (
        len(opened(tmp_path, table, f"{SCALE}[checks]\nrepeated_position = false").targets) == 100
    )


def test_fixations_on_the_start_cross_are_history(tmp_path):
    near = (
        pl.when(index=0).then(pl.col(a) / 20 + 0.475 * s).otherwise(a).alias(a)
        for a, s in zip("xy", SIZE, strict=True)
    )
    table = gaze().with_columns(near)
    study = opened(tmp_path, table)
    assert study.fixations["dropped"].drop_nulls().to_list() == [ON_CROSS] * 20
    assert study.from_index(1).targets.equals(study.targets)
    assert len(opened(tmp_path, table, f"{SCALE}[checks]\nstart_cross = false").targets) == 100
    after_a_saccade = table.with_columns(start_ms=200 + 300 * pl.col("index"))
    assert len(opened(tmp_path, after_a_saccade).targets) == 100


@pytest.mark.parametrize(
    "index",
    [pl.col("index") + 1, pl.int_range(pl.len()), pl.int_range(pl.len()).over("subject") + 1],
    ids=["from one", "through the file", "through each viewer"],
)
def test_fixations_are_numbered_from_zero_however_the_file_counts(tmp_path, index):
    study = opened(tmp_path, gaze().with_columns(index=index))
    assert study.fixations.equals(opened(tmp_path, gaze()).fixations)
    assert len(study.from_index(1).targets) == 80


def test_a_viewing_that_lacks_its_first_fixation_keeps_its_numbers(tmp_path):
    assert opened(tmp_path, gaze()[2:]).scanpaths("p0.png")[0].index.tolist() == [2, 3, 4]


@pytest.mark.parametrize(("mark", "decimal"), [".,", ",."])
def test_thousands_that_may_be_decimals_need_the_decimal_mark(tmp_path, mark, decimal):
    rows = gaze().select("stimulus", "subject", (pl.col("x", "y") * 4).cast(int)).rows()
    table = "stimulus;subject;x;y\n" + "".join(f"{p};{s};{x:,};{y:,}\n" for p, s, x, y in rows)
    table, size = table.replace(",", mark), (1600, 1200)
    with pytest.raises(fv.FoveateError, match=r"line \d+.*thousands.*decimal_mark"):
        opened(tmp_path, table, size=size)
    study = opened(tmp_path, table, f'decimal_mark = "{decimal}"\n{SCALE}', size)
    assert study.targets.select("x", "y").rows() == [row[2:] for row in rows]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start_ms": 9e5 + 300 * pl.col("index")}, "do not count from each stimulus's onset"),
        ({"duration_ms": 250_000}, "too long for a fixation"),
        ({"start_ms": 300 * (pl.col("index") // 2), "duration_ms": 250}, "overlap"),
        ({"subject": pl.col("subject").replace("s1", "S0")}, "only in case"),
    ],
)
def test_times_and_ids_that_cannot_be_right_are_refused(tmp_path, change, message):
    with pytest.raises(fv.FoveateError, match=message):
        opened(tmp_path, gaze().with_columns(**change))


AREA = "stimulus,area,left,top,width,height\n"
BOX = "stimulus,left_px,top_px,width_px,height_px\n"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"stimuli": "stimulus,kind\np0,a\np1x.png,b"}, "'p1x.png'.*Did you mean p1.png"),
        ({"stimuli": "stimulus,kind\np0,a\n,b"}, "line 3.*is empty"),
        ({"stimuli": "stimulus,kind\np0,a\nP0.png,b"}, "two rows"),
        ({"stimuli": f"{BOX}p0,0,,400,300"}, "top_px is empty"),
        ({"stimuli": "stimulus,width_px,height_px\np0,200,150"}, "needs all of"),
        ({"stimuli": "stimulus,task\np0,search"}, "the task 'free', and this file does not"),
        ({"areas": f"{AREA}p1x.png,logo,0,0,9,9"}, "Did you mean p1.png"),
        ({"areas": f"{AREA}p0,logo,0.1,0.1,0.5,0.5"}, "'logo' of p0.png looks like fractions"),
        ({"areas": f"{AREA}p0,logo,900,500,200,200"}, "'logo' lies wholly off p0.png"),
        ({"areas": f"{AREA}*,logo,400,0,200,200"}, "'logo' lies wholly off"),
    ],
)
def test_rows_that_match_nothing_are_refused(tmp_path, files, message):
    with pytest.raises(fv.FoveateError, match=message):
        opened(tmp_path, gaze().with_columns(task=pl.lit("free")), **files)


@pytest.mark.parametrize("detected", [{}, {"coordinates": pl.lit("stimulus_px")}])
@pytest.mark.parametrize(
    ("rule", "message"),
    [('subjects = ["S1"]', "Did you mean s1"), ("max_precision_rms_deg = 0.1", "needs recordings")],
)
def test_rules_that_cannot_act_are_refused(tmp_path, detected, rule, message):
    with pytest.raises(fv.FoveateError, match=message):
        opened(tmp_path, gaze().with_columns(**detected), f"{SCALE}[exclude]\n{rule}")


def test_a_table_may_have_met_its_rules_already(tmp_path):
    table = gaze().with_columns(coordinates=pl.lit("stimulus_px"))
    quality = "subject,left_out,data_loss\ns0,,0.1\npilot,excluded,0\ns1,lost,0.6\n"
    rules = f'{SCALE}[exclude]\nsubjects = "pilot"\nmax_data_loss = '
    assert opened(tmp_path, table, f"{rules}0.25", quality=quality).names
    with pytest.raises(fv.FoveateError, match="max_data_loss needs recordings"):
        opened(tmp_path, table, f"{rules}0.05", quality=quality)


def test_settings_for_recordings_are_refused_beside_a_table(tmp_path):
    with pytest.raises(fv.FoveateError, match="drift_correction needs recordings"):
        opened(tmp_path, gaze(), f"{SCALE}[recordings]\ndrift_correction = true")


def test_a_missing_picture_is_not_replaced_by_its_namesake(tmp_path):
    table = gaze(2).with_columns(
        pl.col("stimulus").replace({"p0.png": "indoor/1.png", "p1.png": "outdoor/1.png"})
    )
    (tmp_path / "stimuli/indoor").mkdir(parents=True)
    write_study(tmp_path, {"indoor/1.png": np.zeros((300, 400), np.uint8)}, table.write_csv())
    (tmp_path / "stimuli.csv").write_text("stimulus,kind\nindoor/1.png,in\noutdoor/1.png,out")
    study = fv.Study.open(tmp_path)
    assert study.fixations["dropped"].to_list() == [None] * 20 + [NO_STIMULUS] * 20
    assert "outdoor" in str(*study.failures)


@pytest.mark.parametrize(
    "name",
    ["osie-train", "osie-test", "eyecrowd", "scenes", "pages", "adverts-train", "adverts-test"],
)
def test_real_studies_and_small_parts_of_them_meet_no_check(data, name):
    study, rng = fv.Study.open(data / name), np.random.default_rng(0)
    assert len(study.targets) == len(study.fixations)
    for count in (1, 2, 3, 5, 10, 30) * 5:
        names = rng.choice(study.names, count, replace=False)
        part = study.subset(names).fixations
        shown = {name: study.shown[name] for name in names}
        assert checked(part, shown, study.settings, data, "").equals(part)
