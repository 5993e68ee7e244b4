"""What the scores say, and how they were made, in sentences."""

from collections.abc import Sequence

import polars as pl

from foveate.core.version import __version__
from foveate.core.words import count
from foveate.metrics.bootstrap import RESAMPLES
from foveate.report import recorded
from foveate.report.wording import number, size, span
from foveate.study.map_folder import MapFolder
from foveate.study.scoring.names import CENTRE, VIEWERS, static_name
from foveate.study.scoring.scores import Scores

_DEEP = (
    "a readout of DINOv2 (Oquab et al. 2023) with a model of the next fixation, trained on three "
    "public sets of eye tracking"
)
_MODELS = {
    "deep": _DEEP,
    "deep-fast": f"{_DEEP}, on a coarser input",
    "kubota": "the gaze-dependent model of Kubota et al. (2012), fitted on OSIE",
    "gbvs-face": "graph-based visual saliency (Harel et al. 2006) with a channel for faces",
    "gbvs": "graph-based visual saliency (Harel et al. 2006)",
    "itti": "the centre-surround model of Itti et al. (1998)",
    "lee": "the mesh saliency of Lee et al. (2005)",
    "curvature": "the magnitude of the mesh's mean curvature",
}


def ranking_metric(scores: Scores) -> str:
    """Information gain, unless some model lacks it."""
    gains = scores.summary.filter(pl.col("model").is_in(list(scores.models)))["information_gain"]
    return "nss" if gains.has_nulls() else "information_gain"


def verdict(scores: Scores) -> list[str]:
    summary = {row["model"]: row for row in scores.summary.iter_rows(named=True)}
    metric = ranking_metric(scores)

    def ranked(names: Sequence[str]) -> list[str]:
        return sorted(
            (name for name in names if name in summary), key=lambda n: -summary[n][metric]
        )

    best, *rest = ranked(list(scores.models))
    row, viewers = summary[best], f"{scores.study.label.noun}s"
    sentences = []
    if rest:
        is_clear, margin = compare(scores, best, rest[0], metric)
        sentences.append(
            f"{best} predicts these {viewers} best. It is ahead of {rest[0]} by {margin}."
            if is_clear
            else f"This study cannot tell {best} from {rest[0]}: they differ by {margin}."
        )
    beside = {"chance": 0.0} | {
        f"the {name}": summary[name]["nss"]
        for name in (CENTRE, scores.ceiling(best))
        if name in summary
    }
    interval = span(row["nss_low"], row["nss_high"])
    sentences.append(
        f"{best} has an NSS of {number(row['nss'])}{f' ({interval})' * bool(interval)}, against "
        + ", ".join(f"{number(value) if value else 0} for {name}" for name, value in beside.items())
        + "."
    )
    if row["information_gain"] is not None:
        is_clear, margin = compare(scores, best, CENTRE, "information_gain")
        if not is_clear:
            sentences.append(f"Its lead over a centre bias is not certain: {margin}.")
        elif row["explained"] is not None:
            sentences.append(
                f"{'Mixed with a centre bias, it' if best in scores.calibrated else 'It'} "
                f"gains {number(row['explained'], 'explained')} as much over a centre bias as "
                f"the other {viewers} do, when they are used as a model."
            )
    informed = [name for name in scores.models if scores.uses_gaze(name)]
    if informed and len(informed) < 1 + len(rest):
        first, second, *_ = ranked([static_name(n) if n in informed else n for n in scores.models])
        is_clear, margin = compare(scores, first, second, metric)
        sentences.append(
            f"Only {' and '.join(informed)} {'is' if len(informed) == 1 else 'are'} told where the "
            f"eye is now. Without that, {first} is {'' if is_clear else 'not clearly '}ahead of "
            f"{second}, by {margin}."
        )
    if len({summary[name]["stimuli"] for name in (best, *rest)}) > 1:
        sentences.append(
            "The models were not all scored on the same stimuli; see what was left out."
        )
    return sentences


def compare(scores: Scores, model: str, other: str, metric: str) -> tuple[bool, str]:
    """Whether `model` is clearly above `other`, and their paired difference in words."""
    for sign, first, second in (1, model, other), (-1, other, model):
        found = scores.differences.filter(model=first, other=second, metric=metric)
        for difference, *ends in (
            found.select("difference", "low", "high").drop_nulls("difference").rows()
        ):
            unit = "in NSS" if metric == "nss" else "bits per fixation"
            words = f"{number(sign * difference)} {unit}"
            if None in ends:
                return False, f"{words}, with too few stimuli for an interval"
            low, high = sorted(sign * end for end in ends)
            return low > 0, f"{words} (95% interval {span(low, high)})"
    return False, "an amount that is not estimable"


def methods(scores: Scores) -> str:
    study, options = scores.study, scores.options
    scored = study.targets.filter(pl.col("stimulus").is_in(scores.maps["stimulus"].implode()))
    models = [name for name in scores.models if name in scores.names]
    built_in = [name for name in models if not isinstance(scores.models[name], MapFolder)]
    informed = [name for name in models if scores.uses_gaze(name)]
    with_likelihood = scores.summary.drop_nulls("log_likelihood")["model"]
    calibrated = [name for name in scores.calibrated if name in with_likelihood]
    placement = study.settings.stimuli.placement
    start = study.settings.stimuli.start
    sigma_deg, share = scores.viewers_setting
    dropped = int(scores.dropped["fixations"].sum())
    sentences = [
        f"We scored {', '.join(models)} with foveate {__version__} on {size(study, scored)}.",
        *(f"{name} is {_MODELS[name]}." for name in built_in if name in _MODELS),
        study.recorded and recorded.methods(study.recorded),
        f"Visual angles were taken from {study.settings.display}"
        + (f", with stimuli {placement}." if isinstance(placement, str) else "."),
        dropped and f"{count(dropped, 'further fixation')} could not be scored.",
        informed
        and f"For {', '.join(informed)}, each fixation was predicted from the real earlier "
        f"ones, starting at {f'({start[0]:g}, {start[1]:g})' if start else 'the centre'}.",
        "NSS, AUC (all pixels as negatives), shuffled AUC (other stimuli's fixations as negatives) "
        "and log-likelihood (bits over a uniform map) are means over fixations.",
        "CC, similarity and KL compare each map with the fixations blurred by a Gaussian of "
        f"σ = {options.sigma_deg:g}°, and are means over stimuli.",  # noqa: RUF001
        f"Normalised chance-adjusted saliency allowed an error of {options.accuracy_deg:g}°"
        + (", with the mesh's pixels as chance." if study.views.by_name else "."),
        "scanmatch" in scores.scanpaths.columns
        and "Scanpaths simulated from each model were compared with the viewers' by ScanMatch "
        "(Cristino et al. 2010), edit distance and MultiMatch (Dewhurst et al. 2012).",
        calibrated
        and f"Before the likelihood was taken, the maps of {', '.join(calibrated)} were made "
        "densities by a rising function and a centre bias, cross-validated over stimuli.",
        CENTRE in scores.names
        and "Information gain is over a centre bias, a kernel density estimate of the fixations on "
        "all other stimuli.",
        VIEWERS in scores.names
        and "The upper reference predicted each viewer from all others on the same stimulus, "
        f"with a blur (mostly {sigma_deg:g}°) and a share of centre bias (mostly {share:.0%}) "
        "chosen on the other stimuli"
        + ", times a saccade-length prior where the model used the gaze" * bool(informed)
        + ".",
        scores.summary["nss_low"].count()
        and f"Intervals are 95% expanded percentile intervals from {RESAMPLES:,} bootstrap "
        f"resamples of the stimuli (seed {options.seed}), not corrected for multiple comparisons.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))
