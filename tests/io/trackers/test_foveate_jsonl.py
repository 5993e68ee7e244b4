"""Recordings that went through a user's script, as when they are made anonymous."""

import json
from pathlib import Path

import pytest

import foveate as fv

STORED = Path(__file__).parents[2] / "stored/v1/study/recordings/s01.jsonl"


def rewritten(folder, change):
    rows = [json.loads(line) for line in STORED.read_text().splitlines()]
    lines = [json.dumps(change(row) if isinstance(row, dict) else row) for row in rows]
    (folder / "a.jsonl").write_text("\n".join(lines))
    return folder / "a.jsonl"


@pytest.mark.parametrize(
    "change",
    [
        lambda row: dict(reversed(row.items())),
        lambda row: {key: float(v) if type(v) is int else v for key, v in row.items()},
    ],
)
def test_the_order_of_keys_and_the_spelling_of_numbers_do_not_matter(tmp_path, change):
    found, original = fv.read_recording(rewritten(tmp_path, change)), fv.read_recording(STORED)
    assert found.showings.equals(original.showings) and found.samples.equals(original.samples)


@pytest.mark.parametrize("key", ["subject", "level"])
def test_an_event_that_lost_a_key_is_never_skipped(tmp_path, key):
    path = rewritten(tmp_path, lambda row: {k: v for k, v in row.items() if k != key})
    with pytest.raises(fv.FoveateError, match=f"was altered.*{key}"):
        fv.read_recording(path)


def test_an_event_cut_anywhere_by_a_kill_costs_nothing_else(tmp_path):
    whole, samples = STORED.read_text(), len(fv.read_recording(STORED).samples)
    event = next(line for line in whole.splitlines() if '"event":"trial"' in line)
    for length in range(1, len(event)):
        (tmp_path / "a.jsonl").write_text(whole + event[:length])
        found = fv.read_recording(tmp_path / "a.jsonl")
        assert (len(found.trials), len(found.samples)) == (1, samples)
