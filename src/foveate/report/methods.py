"""How a study's scores were made, as a paragraph for a paper. It says only what was done."""

import polars as pl

from foveate.core.phrases import count, joined
from foveate.core.version import __version__
from foveate.core.view_sets import STANDARD_VIEWS, standard_name
from foveate.evaluate.row_names import CENTRE, VIEWERS, VIEWERS_NEXT
from foveate.evaluate.scores import Scores
from foveate.io.vertex_gaze import SMOOTHING
from foveate.metrics.registry import METRICS
from foveate.report import recordings
from foveate.report.formatting import size
from foveate.report.ranking import overlap_remarks, overlap_warnings
from foveate.study.study import Study
from foveate.study.vertex_gaze_study import VertexGazeStudy


def methods(scores: Scores) -> str:
    study, models = scores.study, [name for name in scores.models if name in scores.names]
    stimuli = scores.maps["stimulus"].unique()
    scored = study.targets.filter(pl.col("stimulus").is_in(stimuli.implode()))
    meshes = f"{count(len(stimuli), 'mesh', 'meshes')} with gaze per vertex"
    sentences = [
        f"We scored {', '.join(models)} with foveate {__version__} on "
        f"{size(study, scored) if len(scored) else meshes}.",
        f"That is the part of the study with {joined(study.selection)}."
        if study.selection
        else None,
        *(f"{name} is {scores.models[name].description.rstrip('.')}." for name in models),
        *overlap_warnings(scores.overlap),
        *overlap_remarks(scores.overlap),
        recordings.methods(study.recorded) if study.recorded else _table(study),
        *(
            _surfaces(scores, study.up)
            if isinstance(study, VertexGazeStudy)
            else [*_data(scores), *_metrics(scores), *_references(scores)]
        ),
        _intervals(scores),
    ]
    return " ".join(filter(None, sentences))


def _surfaces(scores: Scores, up: str) -> list[str | None]:
    standard = standard_name(scores.options.views or "turntable")
    views = f"{len(STANDARD_VIEWS[standard])} rendered views ({standard})" if standard else "views"
    return [
        f"With {up.upper()} up, any model of pictures was shown {views}, and its maps were lifted "
        "onto the surface"
        + (", with four constants that were fitted on the meshes of SAL3D." if standard else "."),
        "The gaze at each vertex was divided by the vertex's area. That and each prediction were "
        f"smoothed by an area-weighted Gaussian of {SMOOTHING:.0%} of the bounding box's diagonal, "
        "cut at two sigma; gaze given as density was used as it stood. The metrics were weighted "
        "by area over the measured vertices, and are means over meshes. Visibility spreads "
        "attention evenly over the mesh's pixels in each view.",
    ]


def _table(study: Study) -> str | None:
    if "coordinates" not in study.fixations:
        return None
    return (
        "The fixations came from a table that `foveate fixations` wrote; its page says how they "
        "were found, and what was left out."
    )


def _data(scores: Scores) -> list[str | None]:
    study, stated = scores.study, scores.study.settings.stimuli
    dropped = scores.dropped.group_by("reason", maintain_order=True).agg(pl.sum("fixations"))
    reasons = " or ".join(f"{reason} ({number:,})" for reason, number in dropped.rows())
    informed = [name for name in scores.models if scores.uses_gaze(name)]
    start = f"({stated.start[0]:g}, {stated.start[1]:g})" if stated.start else "the centre"
    return [
        f"Visual angles were taken from {study.settings.display}"
        + (f", with stimuli {study.placement}." if isinstance(study.placement, str) else "."),
        f"{count(int(dropped['fixations'].sum()), 'further fixation')} went unscored, each "
        f"because {reasons}."
        if reasons
        else None,
        f"For {', '.join(informed)}, each fixation was also predicted from the real earlier ones, "
        f"starting at {start}."
        if informed
        else None,
    ]


def _metrics(scores: Scores) -> list[str | None]:
    options, summary = scores.options, scores.summary
    explained = {
        "auc": "AUC (all pixels as negatives)",
        "shuffled_auc": "shuffled AUC (other stimuli's fixations as negatives)",
        "log_likelihood": "log-likelihood (bits over a uniform map)",
    }
    of_fixations, of_maps = (
        [
            explained.get(name, METRICS[name].title.partition(" (")[0])
            for name in options.metrics.of_kind(kind)
            if summary[name].count()
        ]
        for kind in ("fixation", "map")
    )
    calibrated = [
        name for name in scores.calibrated if summary.filter(model=name)["log_likelihood"].count()
    ]
    return [
        f"These are means over fixations: {joined(of_fixations)}." if of_fixations else None,
        f"These compare each map with the fixations blurred by a Gaussian of σ = "  # noqa: RUF001
        f"{options.sigma_deg:g}°, and are means over stimuli: {joined(of_maps)}."
        if of_maps
        else None,
        f"Normalised chance-adjusted saliency allowed an error of {options.accuracy_deg:g}°"
        + (", with the mesh's pixels as chance." if scores.study.views.by_name else ".")
        if "normalised_chance_adjusted" in options.metrics
        else None,
        "Scanpaths simulated from each model were compared with the viewers' by ScanMatch "
        "(Cristino et al. 2010), edit distance and MultiMatch (Dewhurst et al. 2012)."
        if "scanmatch" in scores.scanpaths.columns
        else None,
        f"Before the likelihood was taken, the maps of {', '.join(calibrated)} were made densities "
        "by a rising function and a centre bias, cross-validated over stimuli."
        if calibrated
        else None,
    ]


def _references(scores: Scores) -> list[str | None]:
    sigma_deg, share = scores.viewers_setting or (0, 0)
    groups = [name for name in scores.conditions if scores.has_own_references(name)]
    has_gain = "information_gain" in scores.metrics
    has_centre, has_viewers = CENTRE in scores.names, VIEWERS in scores.names
    return [
        ("Information gain is over a centre bias," if has_gain else "The centre bias is")
        + " a kernel density estimate of the fixations on all other stimuli."
        if has_centre
        else None,
        "The upper reference predicted each viewer from all others on the same stimulus, with a "
        f"blur (mostly {sigma_deg:g}°) and a share of {'centre bias' if has_centre else 'chance'} "
        f"(mostly {share:.0%})"
        + (" chosen on the other stimuli" if len(scores.study.names) > 1 else "")
        + (
            ", times a saccade-length prior for the next fixation."
            if VIEWERS_NEXT in scores.names
            else "."
        )
        if has_viewers
        else None,
        "For metrics of whole maps, each half of the viewers predicted the other."
        if has_viewers and scores.options.metrics.of_kind("map")
        else None,
        f"Where scores are split by {' or '.join(groups)}, each group's references were made from "
        "that group alone."
        if groups and (has_centre or has_viewers)
        else None,
    ]


def _intervals(scores: Scores) -> str | None:
    if not scores.has_intervals:
        return None
    units = {
        "both": "a two-way jackknife over stimuli and viewers, with Satterthwaite's "
        "degrees of freedom",
        "stimuli": f"a jackknife over {'meshes' if scores.fixations.is_empty() else 'stimuli'}, so "
        "they hold for these viewers only",
    }
    return (
        f"Intervals are 95% t intervals from {units[scores.resampled]}. They are not corrected for "
        "multiple comparisons."
    )
