"""Learning a model from a study, and testing it on data held out."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from foveate.core.errors import UsageError
from foveate.core.phrases import joined
from foveate.core.result import Result
from foveate.evaluate import model_sources
from foveate.evaluate.cross_validation import PROTOCOLS, CrossValidation
from foveate.models.base import SaliencyModel
from foveate.report import fit as report
from foveate.runtime.jobs import batch
from foveate.runtime.output_folder import PAGE, output_folder, require_replaceable
from foveate.study.study import Study


@dataclass(frozen=True, repr=False)
class Fit(Result):
    """What `fit` gives: the fitted `model`, and its scores on data that were `held_out`.

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> study = fv.simulate_study([SAMPLES / "cat.jpg"], "centre", "simulated")
    >>> page = fv.fit(study, "kubota", rings=2, halves=0).save("fitted")
    >>> fv.model("fitted/kubota-fitted.safetensors").name
    'kubota'
    """

    TABLES = "held_out", "weights"

    model: SaliencyModel
    study: Study
    validation: CrossValidation

    @property
    def held_out(self) -> pl.DataFrame:
        """Scores before and after a fit or, for kubota, the NSS of each half; empty if untested."""
        scores, rings = self.validation.scores, self.validation.rings
        return scores.summary if scores else rings.nss if rings else pl.DataFrame()

    @property
    def weights(self) -> pl.DataFrame:
        """For kubota, a row per region and feature."""
        return self.validation.weights

    def save(self, folder: str | PathLike[str], name: str | None = None) -> Path:
        """Write the model to a folder, or to a .safetensors file, and return its report's page."""
        file = Path(folder, name or "").expanduser()
        if not name and file.suffix != ".safetensors":
            file /= default_name(self.model)
        with output_folder(file.parent, "fit", file.name) as results:
            self.model.save(results.draft / file.name)
            pages = results.draft / page_beside(file).parent.name
            report.write_report(self.study, self.model.name, self._findings, pages)
            results.replace_all()
        return page_beside(file)

    @cached_property
    def _findings(self) -> report.Findings:
        return report.findings(self.validation)

    def __str__(self) -> str:
        return "\n".join(self._findings.sentences)


def fit(
    study: Study | str | PathLike[str],
    model: model_sources.ModelSource,
    *,
    halves: int = 10,
    rng: int = 0,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    **options: object,
) -> Fit:
    """Learn a model from a study, and test it on data held out. This is `foveate fit`.

    Parameters
    ----------
    study
        A Study or its folder. Given a folder, the same call resumes after a stop.
    model
        "deep", "kubota", or a fitted model to go on from.
    halves
        How many random halves kubota is tested on. With 0, no model is tested.
    rng
        The seed of everything random.
    out
        The model's file. Its report goes in a folder beside it.
    workers, cluster
        How many stimuli to work on at once, or the address of a Dask scheduler.
    options
        For kubota: `rings`, `sectors` and `first_saccades` as in its `fit`, and `split`, which is
        "image" or "scanpath".

    Returns
    -------
    Fit

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> study = fv.simulate_study([SAMPLES / "cat.jpg"], "centre", "simulated")
    >>> fv.fit(study, "kubota", rings=2, halves=0).weights["ring"].max()
    2
    """
    key = None if isinstance(study, Study) else model_sources.resume_key(model)
    call = "fit", study, key, halves, rng, options
    with batch(None if key is None else call, workers, cluster):
        start = model_sources.model(model)
        if unknown := [name for name in options if name not in start.fit_options]:
            takes = (
                f"It takes {joined(start.fit_options)}." if start.fit_options else "Leave it out."
            )
            raise UsageError(f"Fitting {start.name} takes no {unknown[0]}. {takes}")
        if out is not None:
            out = Path(out).expanduser()
            if isinstance(model, str | PathLike) and Path(model).resolve() == out.resolve():
                raise UsageError(f"{out} is the model being fitted. Give --out a new file's name.")
            names = out.name or ".", _page_name(out)
            require_replaceable(out.parent, "fit", names, out.name)
        if not isinstance(study, Study):
            study = Study.open(study)
        plan: dict[str, Any] = {name: each for name, each in options.items() if name != "split"}
        fitted = start.fit(study, rng=rng, **plan)
        protocol = PROTOCOLS[start.cross_validation]
        result = Fit(fitted, study, protocol(study, start, fitted, halves, rng, **options))
        if out is not None:
            result.save(out.parent, out.name)
    return result


def default_name(model: SaliencyModel) -> str:
    return f"{model.name}-fitted.safetensors"


def page_beside(file: Path) -> Path:
    return file.parent / _page_name(file)


def _page_name(file: Path) -> str:
    return f"{file.stem}-report/{PAGE}"
