"""The report on a fitted model: what it gained, and Kubota's figures where they apply."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from foveate.core.phrases import count
from foveate.evaluate.cross_validation import AFTER, BEFORE, CrossValidation
from foveate.evaluate.kubota2012 import COMPARED_MODELS, RingExperiment
from foveate.evaluate.row_names import static_name
from foveate.evaluate.scores import Scores
from foveate.io.csv_writer import write_frame
from foveate.report import charts
from foveate.report.formatting import Cell, labelled, number, size
from foveate.report.kubota2012 import figure_3, figure_4
from foveate.report.page import write_page
from foveate.report.ranking import Margin
from foveate.report.score import summary_table
from foveate.report.verdict import ranking_metric
from foveate.study.study import Study


@dataclass
class Findings:
    sentences: list[str] = field(default_factory=list)
    tables: list[tuple[list[str], list[list[Cell]]]] = field(default_factory=list)
    figures: list[charts.Chart] = field(default_factory=list)
    files: dict[str, pl.DataFrame] = field(default_factory=dict)


def write_report(study: Study, model_name: str, found: Findings, out: Path) -> None:
    for name, table in found.files.items():
        write_frame(out / name, labelled(table, study.settings.viewers))
    for figure in found.figures:
        figure.save(out)
    write_page(
        out, "fit", study=study, model=model_name, size=size(study, study.targets), found=found
    )


def findings(validation: CrossValidation) -> Findings:
    if validation.scores:
        found = _held_out_findings(validation.scores)
    elif validation.rings:
        found = _ring_findings(validation.rings)
    elif validation.why_not:
        found = Findings([f"The held-out gain is not estimable. {validation.why_not}"])
    else:
        found = Findings(["The model was saved untested."])
    if len(validation.weights):
        found.files["weights.csv"] = validation.weights
    return found


def _held_out_findings(scores: Scores) -> Findings:
    metric = ranking_metric(scores, [AFTER, BEFORE])
    stimuli = count(len(scores.study.names), "held-out stimulus", "held-out stimuli")
    sentences = []
    for what, name in ("the whole viewing", static_name), ("the next fixation", str):
        margin = Margin.between(scores.differences, name(AFTER), name(BEFORE), metric)
        change = {"ahead": "improves", "behind": "worsens", None: "is not shown to change"}
        sentences.append(
            f"On {stimuli}, fitting {change[margin.side]} the prediction of {what}: the difference "
            f"is {margin}."
        )
    if BEFORE in scores.overlap.unranked:
        sentences.append(
            "The model that the fit started from may have been trained on those stimuli, so both "
            "scores may be too high."
        )
    sentences.append("The saved model was then fitted on all the stimuli.")
    table = summary_table(scores, ("nss", "auc", "log_likelihood", "information_gain", "explained"))
    return Findings(sentences, [table], [], {"held-out.csv": scores.summary})


def _ring_findings(experiment: RingExperiment) -> Findings:
    nss = pl.col("nss")
    means = experiment.nss.group_by("model", "k", maintain_order=True).agg(
        nss.mean(), sd=nss.std(), nss_low=nss.mean() - nss.std(), nss_high=nss.mean() + nss.std()
    )
    last_k = int(means["k"].to_numpy().max())
    at = dict(means.filter(k=last_k).select("model", "nss").rows())
    halves = experiment.nss["half"].n_unique()
    sentences = [
        f"On held-out halves, over the first {count(last_k, 'saccade')}, NSS is "
        + ", ".join(f"{number(at[name])} for {name}" for name in COMPARED_MODELS)
        + ".",
        f"Distance from the gaze alone, with no picture, reaches {number(at['distance only'])}. "
        f"The features change that by {number(at['proposed'] - at['distance only'])}.",
        f"The data were halved {count(halves, 'time')} at random, by {experiment.split}"
        + (", so a picture can be in both halves." if experiment.split == "scanpath" else "."),
        "The saved model was fitted on all the stimuli.",
    ]
    rows: list[list[Cell]] = [
        [
            str(k),
            *(
                (number(mean), "" if sd is None else f"SD {number(sd)}")
                for mean, sd in one.select("nss", "sd").rows()
            ),
        ]
        for (k,), one in means.group_by("k", maintain_order=True)
    ]
    figures = [figure_3(means), figure_4(experiment.weights)]
    files = {"figure-3.csv": experiment.nss, "figure-4.csv": experiment.weights}
    return Findings(sentences, [(["K", *COMPARED_MODELS], rows)], figures, files)
