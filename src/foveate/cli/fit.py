"""foveate fit"""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from foveate.cli.console import say, show
from foveate.cli.options import Cluster, Count, Seed, Workers, numbers


def fit(
    study: Path,
    /,
    *,
    model: str,
    out: Path | None = None,
    rings: str | None = None,
    sectors: Count | None = None,
    first_saccades: Count | None = None,
    split: Literal["image", "scanpath"] = "image",
    halves: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=1000))] = 10,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
) -> int:
    """Learn a model from a study, and test it on stimuli held out.

    Parameters
    ----------
    study
        A folder with stimuli/, fixations.csv and study.toml.
    model
        deep or kubota.
    out
        The model's file; by default MODEL-fitted.safetensors. The report goes in a folder
        beside it.
    rings
        For kubota: how many rings of equal saccade counts (6 by default), "published", or radii
        in degrees, as in 2,5,10.
    sectors
        For kubota: cut each ring into this many directions.
    first_saccades
        For kubota: use only each viewing's first K saccades.
    split
        For kubota: how the data are halved. The paper halves by scanpath.
    halves
        For kubota: how many random halves to test on. With 0, any model is saved untested.
    """
    import foveate
    from foveate.report.score import study_notices
    from foveate.workflows.fit import default_name, page_beside

    given = {
        "rings": _rings(rings),
        "sectors": sectors,
        "first_saccades": first_saccades,
        "split": None if split == "image" else split,
    }
    options = {name: each for name, each in given.items() if each is not None}
    out = out or Path(default_name(foveate.model(model)))
    found = foveate.fit(
        study, model, halves=halves, rng=seed, out=out, workers=workers, cluster=cluster, **options
    )
    say(*study_notices(found.study), *map(str, found.study.failures))
    show(f"Saved {out}. Use it with --model {out}\n{found}\nOpen {page_beside(out)}")
    return 1 if found.study.failures else 0


def _rings(typed: str | None) -> int | str | list[float] | None:
    if not (typed := (typed or "").strip().lower()) or typed == "published":
        return typed or None
    return int(typed) if typed.isdecimal() else numbers(typed, "--rings", "6, or 2,5,10")
