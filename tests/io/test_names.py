from pathlib import Path

import pytest

from foveate.core.errors import InputError
from foveate.io.name_matching import Names

SOURCE = Path("table.csv")
TWO_FOLDERS = ["indoor/001.jpg", "outdoor/001.jpg", "outdoor/002.jpg"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["a.jpg"], {"A": "a.jpg", "C:\\lab\\img\\a.JPEG": "a.jpg", "D:\\img\\a.jpg": "a.jpg"}),
        (["pics/a.jpg"], {"C:\\images\\a.bmp": "pics/a.jpg"}),
        (["a.jpg", "a.png"], {"A.PNG": "a.png", "A.JPG": "a.jpg"}),
        (["a.jpg", "old/a.jpg"], {"A.jpg": "a.jpg", "x/old/a.jpg": "old/a.jpg"}),
        (["a.png.npy", "a.jpg.npy"], {"a.png": "a.png.npy", "a.jpg": "a.jpg.npy"}),
        (TWO_FOLDERS, {"Outdoor\\001": "outdoor/001.jpg", "x/indoor/001.png": "indoor/001.jpg"}),
        (TWO_FOLDERS, {"indoor/002.jpg": None, "002": "outdoor/002.jpg"}),
        (["indoor/1.jpg", "indoor/2.jpg"], {"indoor/1.jpg": "indoor/1.jpg", "outdoor/2.jpg": None}),
        (["x/faces/1.jpg"], {"x/faces/1.jpg": "x/faces/1.jpg", "y/faces/1.jpg": None}),
        (["a.jpg"], {"a.jpg": "a.jpg", "a.png": None, "b": None}),
    ],
)
def test_each_name_finds_its_own_file_or_none(files, expected):
    assert Names(files).match(expected, SOURCE) == expected


@pytest.mark.parametrize(
    ("files", "typed", "message"),
    [
        (TWO_FOLDERS, ["001.jpg"], "could be indoor/001.jpg or outdoor/001.jpg"),
        (["a.jpg", "a.png"], ["a"], "could be"),
        (["001.jpg"], ["indoor/001.jpg", "outdoor/001.jpg"], "both match 001.jpg"),
        (["a.npy"], ["a.jpg", "a.png"], "both match a.npy"),
        (["beach.jpg", "dog.jpg"], ["dog", "beech.jpg"], "'beech.jpg'.*Did you mean beach.jpg"),
    ],
)
def test_what_matches_twice_or_not_at_all_is_refused(files, typed, message):
    with pytest.raises(InputError, match=message):
        Names(files).require(typed, SOURCE)
