"""A study whose viewers are drawn from a model, and labelled as simulated."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from foveate.core.prediction import Model
from foveate.io.csv_writer import write_rows
from foveate.io.image import read_image
from foveate.runtime.atomic_write import write_bytes, write_text

_COLUMNS = ("stimulus", "subject", "index", "x", "y", "duration_ms")


def simulate_study(
    pictures: Sequence[Path], model: Model, title: str, out: Path, *, viewers: int, rng: int
) -> None:
    generator = np.random.default_rng(rng)
    rows = []
    for path in pictures:
        write_bytes(out / "stimuli" / path.name, path.read_bytes())
        for scanpath in model.predict(read_image(path)).sample(viewers, rng=generator):
            numbers = np.column_stack([scanpath.points, scanpath.duration_ms]).round(1).tolist()
            rows += [(path.name, scanpath.subject, n, *row) for n, row in enumerate(numbers)]
    write_rows(
        out / "fixations.csv", _COLUMNS, (dict(zip(_COLUMNS, row, strict=True)) for row in rows)
    )
    write_text(out / "study.toml", f'title = {json.dumps(title)}\nviewers = "simulated"\n')
