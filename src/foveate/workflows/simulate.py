"""A study whose viewers are drawn from a model, and labelled as simulated."""

import json
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import numpy as np

from foveate.evaluate.model_sources import ModelSource, named_models
from foveate.io.csv_writer import write_rows
from foveate.io.image import read_image
from foveate.runtime.atomic_write import write_bytes, write_text
from foveate.runtime.output_folder import output_folder
from foveate.study.study import Study

_COLUMNS = ("stimulus", "subject", "index", "x", "y", "duration_ms")


def simulate_study(
    pictures: Iterable[str | PathLike[str]],
    model: ModelSource,
    out: str | PathLike[str],
    *,
    viewers: int = 10,
    rng: int = 0,
) -> Study:
    """Write a study whose viewers are drawn from a model, and are labelled as simulated.

    Parameters
    ----------
    pictures
        Their files, which are copied.
    model
        Anything that `model` takes.
    out
        The study's folder.
    viewers, rng
        How many viewers make eight fixations on each picture, and the seed.

    Returns
    -------
    Study

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> len(fv.simulate_study([SAMPLES / "cat.jpg"], "centre", "simulated", viewers=3).fixations)
    24
    """
    ((name, source),) = named_models([model]).items()
    generator, rows = np.random.default_rng(rng), []
    with output_folder(Path(out), "simulate") as results:
        for path in map(Path, pictures):
            write_bytes(results.draft / "stimuli" / path.name, path.read_bytes())
            for scanpath in source.predict(read_image(path)).sample(viewers, rng=generator):
                numbers = np.column_stack([scanpath.points, scanpath.duration_ms]).round(1).tolist()
                cells = ((path.name, scanpath.subject, n, *row) for n, row in enumerate(numbers))
                rows += [dict(zip(_COLUMNS, row, strict=True)) for row in cells]
        write_rows(results.draft / "fixations.csv", _COLUMNS, rows)
        title = json.dumps(f"viewers simulated by {name}")
        write_text(results.draft / "study.toml", f'title = {title}\nviewers = "simulated"\n')
        results.replace_all()
    return Study.open(Path(out).expanduser())
