import errno
import resource

import polars as pl
import pytest

from foveate.io.csv_writer import write_frame


@pytest.mark.parametrize("rows", [0, 4, 5])
def test_a_table_written_in_slices_is_whole(tmp_path, monkeypatch, rows):
    monkeypatch.setattr("foveate.io.csv_writer._ROWS_AT_ONCE", 2)
    frame = pl.DataFrame({"name": list("aébcd"), "x": range(5)}).head(rows)
    write_frame(tmp_path / "a.csv", frame)
    assert (tmp_path / "a.csv").read_text("utf-8") == frame.write_csv()


def test_a_full_disk_gives_its_cause_and_leaves_nothing(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError) as raised:
            write_frame(tmp_path / "a.csv", pl.DataFrame({"x": range(10_000)}))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG and not list(tmp_path.iterdir())
