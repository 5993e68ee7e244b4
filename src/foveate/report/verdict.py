"""What a study's scores say, in sentences."""

from collections.abc import Sequence

import polars as pl

from foveate.core.phrases import count
from foveate.evaluate.row_names import CENTRE, VISIBILITY, static_name
from foveate.evaluate.scores import Scores
from foveate.metrics.jackknife import MIN_UNITS
from foveate.metrics.registry import METRICS
from foveate.report.formatting import cell, number
from foveate.report.ranking import Margin, closest_rival, overlap_remarks, overlap_warnings, ranked
from foveate.study.placement import OFF_STIMULUS

_USUAL_SHARE_OFF = 0.1
_CALIBRATED = "log_likelihood", "information_gain"
_UNRANKED = (
    "Likelihood alone cannot rank these models, since only some were calibrated. Add a metric such "
    "as auc."
)


def ranking_metric(scores: Scores, models: Sequence[str]) -> str:
    """Information gain, or AUC where that would not treat these models alike.

    Calibration lends a map the study's own centre bias, with which noise can beat a density.
    """
    fair = _fair_metrics(scores, models) or scores.metrics
    if "information_gain" in fair:
        gains = scores.summary.filter(pl.col("model").is_in(list(models)))["information_gain"]
        if not gains.has_nulls():
            return "information_gain"
    return "auc" if "auc" in fair else fair[0]


def _fair_metrics(scores: Scores, models: Sequence[str]) -> list[str]:
    is_mixed = len({name in scores.calibrated for name in models}) > 1
    return [name for name in scores.metrics if not (is_mixed and name in _CALIBRATED)]


def verdict(scores: Scores) -> list[str]:
    """First on the maps of the whole viewing, which every model has; then on the next fixation."""
    if scores.fixations.is_empty():
        return _on_surfaces(scores)
    scored = [name for name in scores.models if name in scores.names]
    fair = [name for name in scored if name not in scores.overlap.unranked]
    sentences = overlap_warnings(scores.overlap)
    maps = {static_name(name) if scores.uses_gaze(name) else name: name for name in scored}
    best, *rest = _ranked(
        scores, [row for row, name in maps.items() if name in fair] or [next(iter(maps))]
    )
    if rest and not _fair_metrics(scores, [best, *rest]):
        sentences.append(_UNRANKED)
    elif rest:
        rival, margin = _rival(scores, best, rest)
        sentences.append(
            f"{maps[best]} predicts these {scores.study.label.noun}s best. Its map of the whole "
            f"viewing is ahead of that of {maps[rival]} by {margin}."
            if margin.side == "ahead"
            else f"This study cannot tell the map of {maps[best]} from that of {maps[rival]}: they "
            f"differ by {margin}."
        )
    sentences.append(
        f"The map of the whole viewing from {maps[best]} has {_headline(scores, best)}."
    )
    sentences += _against_centre_bias(scores, best)
    informed = [name for name in fair or scored[:1] if scores.uses_gaze(name)]
    if informed and scores.options.metrics.of_kind("fixation"):
        sentences += _next_fixation(scores, informed)
    if scores.summary.filter(pl.col("model").is_in(scored))["stimuli"].n_unique() > 1:
        sentences.append(
            "The models were not all scored on the same stimuli; see what was left out."
        )
    if scores.resampled == "stimuli" and scores.has_intervals:
        sentences.append(
            "With so few viewers, the intervals hold for these viewers and not for others."
        )
    off = int(scores.dropped.filter(reason=OFF_STIMULUS)["fixations"].sum())
    if (share := off / (off + len(scores.study.targets))) > _USUAL_SHARE_OFF:
        sentences.append(
            f"{share:.0%} of the fixations lie off the stimuli, and are not scored. If people did "
            "not look there, correct the placement in study.toml."
        )
    return sentences + overlap_remarks(scores.overlap)


def _ranked(scores: Scores, models: Sequence[str]) -> list[str]:
    if not _fair_metrics(scores, models):
        return list(models)
    return ranked(scores.differences, models, ranking_metric(scores, models))


def _rival(scores: Scores, best: str, rest: Sequence[str]) -> tuple[str, Margin]:
    return closest_rival(scores.differences, best, rest, ranking_metric(scores, [best, *rest]))


def _headline(scores: Scores, model: str) -> str:
    rows, metric = {row["model"]: row for row in scores.summary.to_dicts()}, scores.metrics[0]
    own, interval = cell(rows[model], metric)
    references = [name for name in (CENTRE, scores.ceiling(model)) if name in rows]
    beside = ["0 for chance"] if metric == "nss" else []
    beside += [f"{number(rows[name][metric], metric)} for the {name}" for name in references]
    own += f" ({interval})" if interval else ""
    named = f"an NSS of {own}" if metric == "nss" else f"{own} in {METRICS[metric].title}"
    return f"{named}, against {', '.join(beside)}" if beside else named


def _against_centre_bias(scores: Scores, model: str) -> list[str]:
    margin = Margin.between(scores.differences, model, CENTRE, "information_gain")
    if margin.difference is None:
        return []
    it = "Mixed with a centre bias, it" if model in scores.calibrated else "It"
    if margin.side == "behind":
        return [f"{it} is worse than a centre bias alone: the difference is {margin}."]
    if margin.side is None:
        return [
            f"{it} is not shown to differ from a centre bias alone: the difference is {margin}."
        ]
    if (explained := scores.summary.filter(model=model).to_dicts()[0].get("explained")) is None:
        return [f"{it} is ahead of a centre bias alone by {margin}."]
    return [
        f"{it} gains {number(explained, 'explained')} as much over a centre bias as the other "
        f"{scores.study.label.noun}s do, when they are used as a model."
    ]


def _next_fixation(scores: Scores, informed: Sequence[str]) -> list[str]:
    best, *rest = _ranked(scores, informed)
    sentences = [
        "Predicting the next fixation, given the earlier ones, is an easier task with higher "
        f"scores. There {best} has {_headline(scores, best)}."
    ]
    if rest and not _fair_metrics(scores, [best, *rest]):
        sentences.append(_UNRANKED)
    elif rest:
        rival, margin = _rival(scores, best, rest)
        relation = "ahead of" if margin.side == "ahead" else "not shown to differ from"
        sentences.append(f"At that task it is {relation} {rival}: the difference is {margin}.")
    return sentences


def _on_surfaces(scores: Scores) -> list[str]:
    rows, metric = {row["model"]: row for row in scores.summary.to_dicts()}, scores.metrics[0]
    models = [name for name in rows if name != VISIBILITY]
    fair = [name for name in models if name not in scores.overlap.unranked]
    best, *rest = ranked(scores.differences, fair or models[:1], metric)

    def agreement(name: str) -> str:
        own, interval = cell(rows[name], metric)
        has = f"correlates {own}" if metric == "cc" else f"has {own} in {METRICS[metric].title}"
        end = (
            f" (95% interval {interval})." if interval else f". Intervals need {MIN_UNITS} meshes."
        )
        return (
            f"{name} {has} with the gaze on {count(rows[name]['stimuli'], 'mesh', 'meshes')}{end}"
        )

    sentences = overlap_warnings(scores.overlap)
    sentences += map(agreement, [*(name for name in models if name not in (*fair, best)), best])
    for other in (*rest, VISIBILITY) if fair else ():
        margin = Margin.between(scores.differences, best, other, metric)
        relation = {"ahead": "ahead of", "behind": "behind", None: "not shown to differ from"}
        sentences.append(
            f"It is {relation[margin.side]} {other}{' alone' if other == VISIBILITY else ''}, "
            f"which has {number(rows[other][metric])}: the difference is {margin}."
        )
    if len({rows[name]["stimuli"] for name in models}) > 1:
        sentences.append(
            "The models were not all scored on the same meshes; see what was left out."
        )
    return sentences + overlap_remarks(scores.overlap)
