"""Real files, against counts and values that were made without foveate."""

import csv
import gzip
from collections import Counter

import numpy as np
import polars as pl
import pytest

from foveate.core.errors import InputError
from foveate.io.recording import NotARecordingError, read_recording


@pytest.fixture
def exports(data):
    return data / "exports"


@pytest.mark.parametrize("is_edf", [False, True])
def test_every_file_has_the_manifests_counts(exports, is_edf):
    if is_edf:
        pytest.importorskip("eyelinkio")
    for row in csv.DictReader((exports / "manifest.csv").read_text().splitlines()):
        if row["file"].endswith(".edf") != is_edf:
            continue
        if not row["samples"]:
            with pytest.raises(NotARecordingError):
                read_recording(exports / row["file"])
            continue
        recording = read_recording(exports / row["file"])
        counts = len(recording.samples), len(recording.fixations)
        assert counts == (int(row["samples"]), int(row["vendor_fixations"])), row["file"]
        if row["rate_hz"].isdigit():
            assert (
                recording.rate_hz == pytest.approx(int(row["rate_hz"]), rel=0.03) or not counts[0]
            )
        if size := recording.screen.size_px:
            assert row["screen_px"].startswith(f"{size[0]}x{size[1]}") or not row["screen_px"]


def test_the_asc_and_edf_of_one_recording_agree(exports):
    pytest.importorskip("eyelinkio")
    asc, edf = (read_recording(exports / f"eyelink/freeview/freeview.{s}") for s in ("asc", "edf"))
    other = read_recording(exports / "eyelink/example.edf")
    assert asc.identity == edf.identity != other.identity
    assert asc.showings.equals(edf.showings)
    assert [path[7:] for path in asc.trials["stimulus"]] == ["woods.jpg", "quebec.jpg"]
    assert (asc.trials["onset_ms"] - asc.trials["start_ms"]).to_list() == [159, 158]
    assert asc.placement(asc.showings.row(0, named=True), (1024, 768)) == "stretched"
    np.testing.assert_allclose(asc.fixations.drop("eye"), edf.fixations.drop("eye"), atol=0.11)


@pytest.mark.parametrize(
    "name", ["eyelink/mono2000.asc", "eyelink/freeview/freeview.edf", "tobii/prolab_300hz.tsv"]
)
def test_samples_lie_where_the_trackers_fixations_do(exports, name):
    if name.endswith("edf"):
        pytest.importorskip("eyelinkio")
    recording = read_recording(exports / name)
    assert recording.samples["time_ms"].diff().min() > 0
    for fixation in recording.fixations.iter_rows(named=True):
        during = pl.col("time_ms").is_between(fixation["start_ms"], fixation["end_ms"])
        mean = recording.samples.filter(during).select(pl.mean("x", "y")).row(0)
        assert mean == pytest.approx((fixation["x"], fixation["y"]), abs=3)


@pytest.mark.parametrize(
    "name",
    [
        "eyelink/bino250.asc",
        "eyelink/binoRemote500.asc.gz",
        "eyelink/example.edf",
        "gazepoint/screen_all_gaze.csv",
        "smi/video1_Samples.txt",
        "tobii/studio3_web.tsv",
        "webgazer/jspsych_visual_world.json",
    ],
)
def test_a_truncated_file_gives_what_it_holds_and_says_so(exports, tmp_path, name):
    if name.endswith("edf"):
        pytest.importorskip("eyelinkio")
    content = (exports / name).read_bytes()
    (tmp_path / "cut").write_bytes(content[: len(content) * 3 // 5])
    whole, cut = read_recording(exports / name), read_recording(tmp_path / "cut")
    assert "ends early" in cut.notices[0]
    assert 0.3 < len(cut.samples) / len(whole.samples) < 0.7
    assert cut.samples["time_ms"].equals(whole.samples["time_ms"][: len(cut.samples)])


@pytest.mark.parametrize(
    "name", ["eyelink/bino250.asc", "smi/begaze35_Events.txt", "psychopy/tobii_controller.tsv"]
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_resaving_changes_nothing(exports, tmp_path, name, encoding):
    text = (exports / name).read_text().replace("\n", "\r\n")
    (tmp_path / "saved").write_bytes(gzip.compress(text.encode(encoding)))
    original, saved = read_recording(exports / name), read_recording(tmp_path / "saved")
    for frame in ("samples", "fixations", "showings", "messages"):
        assert getattr(saved, frame).equals(getattr(original, frame))


def test_head_cameras_are_read_but_not_scored(exports):
    for name in ("pupil_labs/core/gaze_positions.csv", "smi/begaze37_raw_glasses.txt"):
        with pytest.raises(InputError, match="head-worn camera"):
            read_recording(exports / name).require_scorable()
    read_recording(exports / "pupil_labs/neon_marker_mapper/gaze.csv").require_scorable()


def test_companion_exports_are_one_recording(exports):
    names = ["gazepoint/*.csv", "smi/video1*", "pupil_labs/*/gaze*", "pupil_labs/*/fixations.csv"]
    recordings = [read_recording(path) for name in names for path in exports.glob(name)]
    assert list(Counter(one.identity for one in recordings).values()) == [2] * 6
    assert len({one.identity for one in recordings if len(one.samples)}) == 6


def test_smi_zeros_are_lost_even_when_marked_valid(exports):
    assert read_recording(exports / "smi/video1_Samples.txt").samples["left_x"].null_count() == 204
