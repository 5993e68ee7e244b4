"""The report on models' scores on meshes with gaze per vertex."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from foveate.core.cache import caching
from foveate.core.prediction import Prediction
from foveate.core.sampling import evenly
from foveate.core.threads import in_threads
from foveate.core.tours import TOURS, tour_name
from foveate.core.version import __version__
from foveate.core.view import Camera
from foveate.core.words import count
from foveate.io.csv_writer import write_frame
from foveate.io.vertex_gaze import SMOOTHING
from foveate.metrics.bootstrap import MIN_UNITS, RESAMPLES
from foveate.metrics.on_surface import MEASURES
from foveate.report import charts
from foveate.report.gallery import Strip
from foveate.report.mesh_result import BACKGROUND, paint, surface_scale
from foveate.report.page import Picture, write_page
from foveate.report.score import claim_folder, clear_folder
from foveate.report.wording import TITLES, cell, number, span
from foveate.study.meshes.mesh_scores import VISIBILITY, MeshScores
from foveate.surface.render import Renderer
from foveate.surface.viewpoint import best_viewpoint

_MAX_MESHES_SHOWN, _MAX_MESHES_DRAWN = 6, 60
_PICTURE_PX = 280


def write_report(scores: MeshScores, out: Path) -> Path:
    claim_folder(out)
    tables = {
        "summary.csv": scores.summary,
        "differences.csv": scores.differences,
        "by-stimulus.csv": scores.stimuli,
        "failures.csv": scores.failures,
    }
    tables = {name: table for name, table in tables.items() if len(table)}
    chart = _chart(scores)
    with caching():
        strips = list(in_threads(lambda name: _strip(scores, name), _spread(scores)))
    clear_folder(out)
    for name, table in tables.items():
        write_frame(out / name, table)
    chart.save(out)
    rows = [
        [row["model"], str(row["stimuli"]), *(cell(row, measure) for measure in MEASURES)]
        for row in scores.summary.iter_rows(named=True)
    ]
    return write_page(
        out,
        "score",
        template="mesh_scores",
        title=scores.trial.meshes.title,
        verdict=verdict(scores),
        chart=chart,
        table=(["Model", "Meshes", *(TITLES[measure] for measure in MEASURES)], rows),
        strips=strips,
        left_out=left_out(scores),
        methods=_methods(scores),
        files=list(tables),
    )


def verdict(scores: MeshScores) -> list[str]:
    ranked = scores.summary.drop_nulls("cc").sort("cc", descending=True, maintain_order=True)
    models = ranked.filter(pl.col("model") != VISIBILITY)
    if models.is_empty():
        return ["No correlation is estimable: the maps, or the gaze, are the same everywhere."]
    row = models.row(0, named=True)
    best, interval = row["model"], span(row["cc_low"], row["cc_high"])
    sentences = [
        f"{best} correlates {number(row['cc'])} with the gaze on "
        f"{count(row['stimuli'], 'mesh', 'meshes')}"
        + (f" (95% interval {interval})." if interval else f". Intervals need {MIN_UNITS} meshes.")
    ]
    for other, cc in ranked.filter(pl.col("model") != best).select("model", "cc").rows():
        pair = scores.differences.filter(
            pl.col("model").is_in([best, other]), pl.col("other").is_in([best, other]), metric="cc"
        )
        for first, _, _, difference, low, high in pair.drop_nulls("difference").rows():
            sign, name = 1 if first == best else -1, other + " alone" * (other == VISIBILITY)
            relation, interval = "not shown to differ from", ""
            if low is not None:
                low, high = sorted([sign * low, sign * high])
                relation = "ahead of" if low > 0 else "behind" if high < 0 else relation
                interval = f" ({span(low, high)})"
            sentences.append(
                f"It is {relation} {name}, which has {number(cc)}: the paired difference is "
                f"{number(sign * difference)}{interval}."
            )
    if models["stimuli"].n_unique() > 1:
        sentences.append(
            "The models were not all scored on the same meshes; see what was left out."
        )
    return sentences


def left_out(scores: MeshScores) -> list[str]:
    return [
        f"{f'{model} failed on' if model else 'Could not use'} {name}: {reason}"
        for model, name, reason in scores.failures.rows()
    ]


def _methods(scores: MeshScores) -> str:
    trial = scores.trial
    tour = tour_name(trial.views or "turntable")
    shown = f"{len(TOURS[tour])} rendered views ({tour})" if tour else "the given cameras' views"
    return (
        f"We scored {', '.join(trial.models)} with foveate {__version__} on "
        f"{count(scores.stimuli['stimulus'].n_unique(), 'mesh', 'meshes')} with gaze per vertex, "
        f"{trial.meshes.up.upper()} up. "
        f"{'Every model' if trial.views else 'Any model of pictures'} was shown {shown}, and its "
        "maps were lifted onto the surface. The gaze at each vertex was divided by the vertex's "
        "area. That and each prediction were smoothed by an area-weighted Gaussian of "
        f"{SMOOTHING:.0%} of the bounding box's diagonal, cut at two sigma; gaze given as density "
        "was used as it stood. CC (Pearson's correlation), similarity and KL were weighted "
        "by area over the measured vertices, and are means over meshes. Visibility spreads "
        "attention evenly over the mesh's pixels in each view. Intervals are 95% expanded "
        f"percentile intervals from {RESAMPLES:,} bootstrap resamples of the meshes (seed "
        f"{scores.seed}), not corrected for multiple comparisons."
        + " Four constants of the tour were fitted on 19 meshes of SAL3D, so scores on those "
        "meshes are not held out." * bool(tour)
    )


def _by_score(scores: MeshScores) -> list[str]:
    first = scores.stimuli.filter(model=scores.summary["model"][0])
    ranked = first.sort("cc", descending=True, nulls_last=True, maintain_order=True)
    return ranked["stimulus"].to_list()


def _spread(scores: MeshScores, most: int = _MAX_MESHES_SHOWN) -> list[str]:
    """From the first model's best mesh to its worst."""
    names = _by_score(scores)
    return [names[n] for n in evenly(len(names), most)]


def _chart(scores: MeshScores) -> charts.Chart:
    names = _spread(scores, _MAX_MESHES_DRAWN)
    models = scores.summary["model"].to_list()
    style = charts.styles(models, [VISIBILITY])

    def draw(figure: Figure) -> None:
        (axes,) = charts.panels(figure, 1)
        for model in models:
            found = dict(scores.stimuli.filter(model=model).select("stimulus", "cc").rows())
            values = np.array([found.get(name) for name in names], float)
            axes.plot(values, "o", color=style[model]["color"])
        axes.axhline(0, color="#999999", linewidth=1)
        axes.set(ylabel="Correlation with gaze", ylim=(None, 1))
        charts.level_ticks(axes, names)
        charts.legend(figure, axes, models)

    return charts.chart("scores", "For each mesh. Chance is 0.", (11, 4.2), draw)


def _strip(scores: MeshScores, name: str) -> Strip:
    mesh, gaze = scores.trial.meshes.read(name)
    renderer = Renderer.shared(mesh)
    angles = best_viewpoint(mesh, gaze)
    camera = Camera.framing(mesh, *angles, width=_PICTURE_PX, height=_PICTURE_PX)
    view = renderer.render(camera, background=BACKGROUND)
    maps = {"Recorded gaze": Prediction(np.nan_to_num(gaze), mesh)}
    for model, cc in scores.stimuli.filter(stimulus=name).select("model", "cc").rows():
        maps[f"{model}: CC {number(cc)}"] = scores.trial.predict(model, name, mesh)
    painted = [
        Picture.of(caption, paint(view, each, surface_scale(mesh, each.map)))
        for caption, each in maps.items()
    ]
    return Strip(name, [Picture.of("The mesh", view.pixels), *painted])
