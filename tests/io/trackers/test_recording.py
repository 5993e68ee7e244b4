"""Small files written here, for what the real ones do not show."""

import gzip
import json

import pytest

from foveate.core.errors import InputError
from foveate.io import text
from foveate.io.recording import GazeColumns, NotARecordingError, read_recording

ASC = """\
** DATE: Mon Jan  1 10:00:00 2024
MSG 900 GAZE_COORDS 0.00 0.00 1920.00 1080.00
MSG 950 TRIALID first
MSG 960 !V IMGLOAD CENTER my pictures/café 2.png 960 540
START 1000 LEFT SAMPLES EVENTS
SAMPLES GAZE LEFT RATE 100.00
1000 10.0 20.0 900.0 ...
MSG 1015 5 stimulus_onset
1010 11.0 21.0 900.0 ...
1020 11.0 90.0 300.0 ...
1030 . . 0.0 ...
EBLINK L 1030 1030 10
1040 11.0 70.0 400.0 ...
ESACC L 1020 1040 30 11.0 90.0 11.0 70.0 0.5 900
1050 100000000.0 100000000.0 900.0 ...
1060 12.0 22.0 900.0 ...
EFIX L 1060 1060 10 12.0 22.0 900
END 1070 SAMPLES EVENTS RES 40.00 40.00
MSG 1080 TRIAL_RESULT 0
MSG 1081 !V TRIAL_VAR task free viewing
MSG 1990 TRIALID second
START 2000 RIGHT SAMPLES EVENTS
2000 30.0 40.0 800.0 ...
MSG 2004 go
2010 31.0 41.0 800.0 ...
END 2020 SAMPLES EVENTS
MSG 2030 !V TRIAL_VAR picture b.jpg
"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="recording.txt", **options):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_recording(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("block_bytes", [64, 2**20])
@pytest.mark.parametrize("content", [ASC, ASC.replace(" ", "\t").replace(".0", ",0")])
def test_asc_blinks_sweeps_and_a_change_of_eye(read, monkeypatch, content, block_bytes):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    recording = read(content)
    assert recording.samples["y"].to_list() == [20, 21, None, None, None, None, 22, 40, 41]
    assert recording.samples["right_x"].count() == 2
    assert recording.samples["trial"].to_list() == [0] * 7 + [1] * 2
    assert recording.fixations.rows() == [(0, "left", 1060, 1060, 10, 12, 22)]
    assert (recording.screen.size_px, recording.screen.px_per_deg) == ((1920, 1080), 40)
    assert recording.notices == ()


def test_asc_stimuli_onsets_and_variables(read):
    recording = read(ASC)
    assert recording.trials.select("label", "stimulus", "onset_ms").rows() == [
        ("first", "my pictures/café 2.png", 1010),
        ("second", "b.jpg", 2000),
    ]
    first, second = recording.showings.iter_rows(named=True)
    assert recording.placement(first, (400, 300)) == (760, 390, 400, 300)
    assert recording.placement(second, (400, 300)) is second["onset_from"] is None
    assert recording.variables.row(0) == (0, "task", "free viewing")
    cued = read(ASC, onset_message="go")
    assert cued.trials["onset_ms"].to_list() == [1000, 2004]
    assert cued.notices == ("1 of 2 trials have no message 'go'.",)


def test_pictures_in_one_block_follow_each_other(read):
    lines = "".join(f"MSG {t} !V IMGLOAD FILL {t}.png\n{t} 1.0 1.0 9.0\n" for t in (100, 600))
    recording = read(f"START 50 LEFT\n{lines}MSG 900 image_offset\nEND 990 \n")
    assert recording.showings.select("onset_ms", "offset_ms").rows() == [(100, 600), (600, 900)]


def test_losing_one_eye_does_not_move_the_gaze(read):
    rows = "1 100.0 5.0 9.0 120.0 5.0 9.0\n2 . . 0.0 120.0 5.0 9.0\n3 100.0 5.0 9.0 . . 0.0\n"
    assert read(f"START 1 LEFT RIGHT\n{rows}END 4 \n").samples["x"].to_list() == [110] * 3


def test_href_is_not_scored(read):
    with pytest.raises(InputError, match="relative to the head"):
        read(ASC.replace("SAMPLES GAZE", "SAMPLES HREF")).require_scorable()


def test_pro_lab_with_two_viewers_and_no_units(read):
    rows = [
        "Recording timestamp;Participant name;Gaze point X;Gaze point Y;Presented Media name;"
        "Presented Media position X;Presented Media position Y;Presented Media width;"
        "Presented Media height;Eye movement type;Eye movement type index",
        *(
            f"{t};{s};{t // 4000},5;7;a.png;10;20;300;200;Fixation;1"
            for s in "pq"
            for t in (0, 4000)
        ),
    ]
    recording = read("\n".join(rows))
    assert recording.rate_hz == 250
    assert recording.trials["subject"].to_list() == ["p", "q"]
    assert recording.fixations.select("trial", "duration_ms", "x").rows() == [(0, 8, 1), (1, 8, 1)]
    assert recording.placement(recording.showings.row(0, named=True), (1, 1)) == (10, 20, 300, 200)


def test_gazepoint_stale_and_blinking_rows_are_lost(read):
    rows = "TIME,BPOGX,BPOGY,BPOGV,BKID\n0,.5,.25,1,0\n0.02,.5,.25,0,0\n0.04,.5,.9,1,3\n"
    assert read(rows).frame == "screen_fraction"
    recording = read(rows, screen_px=(1000, 800))
    assert recording.samples.select("x", "y").rows() == [(500, 200), (None, None), (None, None)]
    assert recording.blinks.rows() == [(0, "both", 40, 40)]


def test_pupil_core_surface_has_its_origin_moved_to_the_top(read):
    rows = "gaze_timestamp,x_norm,y_norm,confidence\n1,0.5,0.75,0.9\n1.01,0.5,0.75,0.2\n"
    recording = read(rows)
    assert (recording.frame, recording.samples["y"].to_list()) == (
        "stimulus_fraction",
        [0.25, None],
    )


def test_psychopy_units(read):
    log = (
        "Recording resolution\t800 x 600\n\nSession Start\n"
        "TimeStamp\tGazePointXLeft\tGazePointYLeft\tGazePointXRight\tGazePointYRight\n"
        "0.0\t0.5\t0.25\t0.5\t0.25\nTimeStamp\tEvent\n0.0\tgo\nSession End\n"
    )
    with pytest.raises(InputError, match="window_units"):
        read(log).require_scorable()
    assert read(log, window_units="norm").samples.select("x", "y").row(0) == (600, 225)
    assert read(log, window_units="height").samples.select("x", "y").row(0) == (700, 150)


def test_data_viewer_reports(read):
    fixations = read(
        "RECORDING_SESSION_LABEL\tTRIAL_INDEX\tCURRENT_FIX_X\tCURRENT_FIX_Y\tCURRENT_FIX_DURATION"
        "\timage\n01\t1\t5,5\t6\t200\ta.jpg\n01\t1\t.\t.\t90\ta.jpg\n01\t2\t7\t8\t100\tb.jpg\n"
    )
    assert fixations.trials.select("subject", "stimulus").rows() == [
        ("01", "a.jpg"),
        ("01", "b.jpg"),
    ]
    assert fixations.fixations["x"].to_list() == [5.5, None, 7]
    samples = read(
        "TRIAL_INDEX\tTIMESTAMP\tRIGHT_GAZE_X\tRIGHT_GAZE_Y\tRIGHT_IN_BLINK\n1\t2\t3\t4\t0\n1\t4\t3\t9\t1\n"
    )
    assert samples.samples["y"].to_list() == [4, None]


def test_jspsych_csv(read):
    recording = read(
        '"trial_index","stimulus","webgazer_data"\n"0","Hello",""\n'
        '"1","<img src=\'img/a.png\'>","[{""x"":1,""y"":2.5,""t"":0},{""x"":3,""y"":4,""t"":40}]"\n'
    )
    assert recording.samples.rows() == [(0, 0, 1, 2.5), (0, 40, 3, 4)]
    assert recording.trials["stimulus"].to_list() == ["img/a.png"]


def test_bids_with_two_eyes_and_inherited_sidecars(tmp_path):
    folder = tmp_path / "sub-01" / "beh"
    folder.mkdir(parents=True)
    columns = {"Columns": ["timestamp", "x_coordinate", "y_coordinate"], "StartTime": -1}
    screen = {"ScreenResolution": [800, 600], "ScreenOrigin": ["bottom", "left"]}
    (tmp_path / "task-a_physio.json").write_text(
        json.dumps(columns | {"timestamp": {"Units": "ms"}})
    )
    (tmp_path / "task-a_events.json").write_text(json.dumps({"StimulusPresentation": screen}))
    (folder / "sub-01_task-a_events.tsv").write_text("onset\tduration\tstim_file\n0\t2\ta.png\n")
    for n, eye in enumerate(("left", "right"), 1):
        stem = folder / f"sub-01_task-a_recording-eye{n}_physio"
        stem.with_suffix(".json").write_text(json.dumps({"RecordedEye": eye}))
        rows = f"5000\tn/a\tn/a\n6000\t{n}\t100\n"
        stem.with_suffix(".tsv.gz").write_bytes(gzip.compress(rows.encode()))
    recording = read_recording(stem.with_suffix(".tsv.gz"))
    assert recording.samples[:, :4].rows() == [(None, 5000, None, None), (0, 6000, 1.5, 500)]
    assert recording.trials.select("subject", "stimulus", "onset_ms").row(0) == (
        "01",
        "a.png",
        6000,
    )


def test_any_table(read):
    table = "My study\nZeit;gx;gy;ok\n0,00;10;20;1\n0,01;0;0;1\n0,02;10;20;no\n"
    with pytest.raises(NotARecordingError, match="name its time, x and y"):
        read(table)
    recording = read(table, columns=GazeColumns("Zeit", "gx", "gy", valid="ok"))
    assert recording.samples.rows() == [(0, 0, 10, 20), (0, 10, None, None), (0, 20, None, None)]
    assert "taken to be in s" in recording.notices[0]
    with pytest.raises(InputError, match="no column for y"):
        read(table, columns=GazeColumns("Zeit", "gx", "y"))
    assert read("time_ms,x,y\n0,.1,.2\n4,.1,.2\n").frame == "screen_fraction"


def test_a_damaged_edf_is_explained(read):
    with pytest.raises(InputError, match="edf2asc"):
        read("SR_RESEARCH_nonsense")
