import numpy as np
import pytest

from foveate.core.errors import InputError
from foveate.models import model_file
from foveate.runtime import cache
from foveate.runtime.atomic_write import atomic


@pytest.fixture
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("FOVEATE_CACHE", str(tmp_path))
    return lambda: sorted((tmp_path / "arrays").iterdir())


def through_cache(value, key):
    with cache.caching():
        return cache.cached(lambda: np.full(100, value), lambda: key)[0]


def test_results_are_reused_by_key(entries):
    assert [through_cache(1, "a"), through_cache(2, "a"), through_cache(3, "b")] == [1, 1, 3]
    assert cache.cached(lambda: np.array([4]), lambda: "a")[0] == 4


@pytest.mark.parametrize("kept_bytes", [0, 20, 200])
def test_a_damaged_entry_is_computed_again(entries, kept_bytes):
    through_cache(1, "a")
    entries()[0].write_bytes(entries()[0].read_bytes()[:kept_bytes])
    assert through_cache(2, "a") == 2


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("FOVEATE_CACHE", str(tmp_path / "file"))
    assert through_cache(5, "a") == 5


def test_the_cache_keeps_to_its_cap(entries, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 2000)
    for key in range(5):
        through_cache(key, key)
    assert len(entries()) == 2


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_model_files_name_what_is_wrong_with_them(tmp_path, monkeypatch):
    path = tmp_path / "model"
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 99)
        model_file.ModelFile("kubota", {}, {"a": np.ones(3)}, ()).save(path)
    with pytest.raises(InputError, match="newer foveate"):
        model_file.ModelFile.load(path)
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(InputError, match="not a whole"):
        model_file.ModelFile.load(path)
