"""foveate fit"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

from foveate.cli.console import say, show
from foveate.cli.options import Cluster, Count, Seed, Workers, numbers
from foveate.cli.score import open_study
from foveate.core.errors import UsageError
from foveate.runtime.output_folder import PAGE, output_folder

if TYPE_CHECKING:
    from foveate.models.kubota.fitting import FitPlan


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
    from foveate.models.kubota.model import Kubota
    from foveate.report import fit as report
    from foveate.runtime.jobs import batch

    plan = _plan(rings, sectors, first_saccades)
    with batch(("fit", study, model, plan, split, halves, seed), workers, cluster):
        start = foveate.model(model)
        if not isinstance(start, Kubota) and (
            rings or sectors or first_saccades or split != "image"
        ):
            raise UsageError("--rings, --sectors, --first-saccades and --split are for kubota.")
        out = out or Path(f"{start.name}-fitted.safetensors")
        if out.exists() and Path(model).exists() and out.samefile(model):
            raise UsageError(f"{out} is the model being fitted. Give --out a new file's name.")
        folder = f"{out.stem}-report"
        with output_folder(out.parent, "fit", out.name) as results:
            results.require_replaceable([out.name or ".", f"{folder}/{PAGE}"])
            opened = open_study(study, cluster)
            for failure in opened.failures:
                say(str(failure))
            fitted = (
                start.fit(
                    opened,
                    rings=plan.rings,
                    sectors=plan.sectors,
                    first_saccades=first_saccades,
                    rng=seed,
                )
                if isinstance(start, Kubota)
                else start.fit(opened, rng=seed)
            )
            fitted.save(results.draft / out.name)
            findings = report.examine(opened, start, fitted, plan, split, halves, seed)
            report.write_report(opened, start.name, findings, results.draft / folder)
            results.replace_all()
    show(f"Saved {out}. Use it with --model {out}")
    show("\n".join([*findings.sentences, f"Open {out.parent / folder / PAGE}"]))
    return 1 if opened.failures else 0


def _plan(rings: str | None, sectors: int | None, first_saccades: int | None) -> "FitPlan":
    from foveate.models.kubota.fitting import FitPlan

    typed = (rings or "6").strip().lower()
    if typed.isdecimal():
        return FitPlan(int(typed), sectors or 1, first_saccades)
    radii = typed if typed == "published" else numbers(typed, "--rings", "6, or 2,5,10")
    return FitPlan(radii, sectors or 1, first_saccades)
