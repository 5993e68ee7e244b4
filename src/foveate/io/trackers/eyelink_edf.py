"""EyeLink EDF, through the vendor's library that eyelinkio ships."""

import subprocess
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from foveate.core.errors import InputError
from foveate.io.text import Blocks
from foveate.io.trackers import edf_unpack
from foveate.io.trackers.eyelink_asc import read_asc, without_lost_gaze
from foveate.io.trackers.raw_recording import CUT_SHORT, RawRecording

MAGIC = b"SR_RESEARCH"
_OTHERWISE = "convert it to ASC with SR Research's edf2asc."
_ABSENT = -32768
# Each pair is the left eye and the right.
_SAMPLE = np.dtype([("time", "u4"), ("raw", "8f4"), ("pupil", "2f4"), ("x", "2f4"), ("y", "2f4")])


def read_edf(path: Path, content: Iterable[bytes]) -> RawRecording:
    package = find_spec("eyelinkio")
    if package is None or package.origin is None:
        raise InputError(
            path, f"EDF needs foveate's edf extra: pip install 'eyelinkio<0.4', or {_OTHERWISE}"
        )
    bindings = Path(package.origin).with_name("edf") / "_edf2py.py"
    with TemporaryDirectory() as folder:
        with Path(folder, "in.edf").open("wb") as copy:
            copy.writelines(content)
        # The library prints, and can crash on a damaged file, so it has a process of its own.
        command = [sys.executable, "-I", "-S", edf_unpack.__file__, str(bindings), folder]
        is_cut = subprocess.run(command, capture_output=True).returncode
        if not (events := Path(folder, "events.asc")).exists():
            raise InputError(
                path,
                "the EDF library could not read it: the file is damaged, or the library does not "
                f"run on this computer. Copy it again from the tracker, or {_OTHERWISE}",
            )
        samples = _as_frame(np.fromfile(Path(folder, "samples.bin"), _SAMPLE))
        parts = read_asc(path, Blocks(events), [samples])
    parts.format = "EyeLink EDF"
    parts.notices += [CUT_SHORT] if is_cut else []
    return parts


def _as_frame(samples: np.ndarray) -> pl.DataFrame:
    frame = pl.DataFrame({"time_ms": samples["time"].astype(float)})
    for side, eye in enumerate(("left_", "right_")):
        x, y, pupil = (samples[value][:, side] for value in ("x", "y", "pupil"))
        if (np.abs(x) < -_ABSENT).any():
            columns = {"x": x.astype(float).round(1), "y": y.astype(float).round(1), "pupil": pupil}
            frame = frame.with_columns(
                pl.Series(eye + name, values).replace(_ABSENT, None)
                for name, values in columns.items()
            )
            frame = without_lost_gaze(frame, eye)
    return frame
