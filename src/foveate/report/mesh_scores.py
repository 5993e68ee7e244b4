"""The report on models' scores on meshes with gaze per vertex."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from foveate.core.prediction import Prediction
from foveate.core.sampling import evenly
from foveate.core.version import __version__
from foveate.core.view import Camera
from foveate.core.view_sets import STANDARD_VIEWS, standard_name
from foveate.core.words import count
from foveate.evaluate.mesh_scores import VISIBILITY, MeshScores
from foveate.io.csv_writer import write_frame
from foveate.io.vertex_gaze import SMOOTHING
from foveate.metrics.distribution import MEASURES
from foveate.metrics.jackknife import MIN_UNITS
from foveate.report import charts
from foveate.report.gallery import Strip
from foveate.report.mesh_result import BACKGROUND, paint, surface_scale
from foveate.report.page import Picture, write_page
from foveate.report.ranking import Margin, overlap_remarks, overlap_warnings, ranked
from foveate.report.wording import TITLES, cell, model_cell, number, span
from foveate.runtime.cache import caching
from foveate.runtime.threads import in_threads
from foveate.surface.render import Renderer
from foveate.surface.viewpoint import best_viewpoint

_MAX_MESHES_SHOWN, _MAX_MESHES_DRAWN = 6, 60
_PICTURE_PX = 280


def write_report(scores: MeshScores, out: Path) -> None:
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
    for name, table in tables.items():
        write_frame(out / name, table)
    chart.save(out)
    rows = [
        [model_cell(row), str(row["stimuli"]), *(cell(row, measure) for measure in MEASURES)]
        for row in scores.summary.iter_rows(named=True)
    ]
    write_page(
        out,
        "score",
        template="mesh_scores",
        title=scores.trial.meshes.title,
        verdict=verdict(scores),
        chart=chart,
        table=(["Model", "Meshes", *(TITLES[measure] for measure in MEASURES)], rows),
        strips=strips,
        left_out=left_out(scores),
        methods=methods(scores),
        files=list(tables),
    )


def verdict(scores: MeshScores) -> list[str]:
    rows = {row["model"]: row for row in scores.summary.iter_rows(named=True)}
    models = [name for name in rows if name != VISIBILITY]
    fair = [name for name in models if name not in scores.overlap.unranked]
    best, *rest = ranked(scores.differences, fair or models[:1], "cc")

    def correlation(name: str) -> str:
        row = rows[name]
        interval = span(row["cc_low"], row["cc_high"])
        return (
            f"{name} correlates {number(row['cc'])} with the gaze on "
            f"{count(row['stimuli'], 'mesh', 'meshes')}"
            + (
                f" (95% interval {interval})."
                if interval
                else f". Intervals need {MIN_UNITS} meshes."
            )
        )

    sentences = overlap_warnings(scores.overlap)
    sentences += map(correlation, [*(name for name in models if name not in (*fair, best)), best])
    for other in (*rest, VISIBILITY) if fair and VISIBILITY in rows else rest:
        margin = Margin.between(scores.differences, best, other, "cc")
        relation = {"ahead": "ahead of", "behind": "behind", None: "not shown to differ from"}
        sentences.append(
            f"It is {relation[margin.side]} {other}{' alone' if other == VISIBILITY else ''}, "
            f"which has {number(rows[other]['cc'])}: the difference is {margin}."
        )
    if len({rows[name]["stimuli"] for name in models}) > 1:
        sentences.append(
            "The models were not all scored on the same meshes; see what was left out."
        )
    return sentences


def left_out(scores: MeshScores) -> list[str]:
    return [
        f"{f'{model} failed on' if model else 'Could not use'} {name}: {reason}"
        for model, name, reason in scores.failures.rows()
    ]


def methods(scores: MeshScores) -> str:
    trial, meshes = scores.trial, scores.stimuli["stimulus"].n_unique()
    models = {
        name: model for name, model in trial.models.items() if name in scores.stimuli["model"]
    }
    tour = standard_name(trial.views or "turntable")
    shown = (
        f"{len(STANDARD_VIEWS[tour])} rendered views ({tour})"
        if tour
        else "the given cameras' views"
    )
    sentences = [
        f"We scored {', '.join(models)} with foveate {__version__} on "
        f"{count(meshes, 'mesh', 'meshes')} with gaze per vertex, {trial.meshes.up.upper()} up.",
        *(f"{name} is {model.description.rstrip('.')}." for name, model in models.items()),
        f"{'Every model' if trial.views else 'Any model of pictures'} was shown {shown}, and its "
        "maps were lifted onto the surface"
        + (", with four constants that were fitted on the meshes of SAL3D." if tour else "."),
        *overlap_warnings(scores.overlap),
        *overlap_remarks(scores.overlap),
        "The gaze at each vertex was divided by the vertex's area. That and each prediction were "
        f"smoothed by an area-weighted Gaussian of {SMOOTHING:.0%} of the bounding box's diagonal, "
        "cut at two sigma; gaze given as density was used as it stood. CC (Pearson's correlation), "
        "similarity and KL were weighted by area over the measured vertices, and are means over "
        "meshes. Visibility spreads attention evenly over the mesh's pixels in each view.",
    ]
    if scores.summary["cc_low"].count():
        sentences.append(
            "Intervals are 95% t intervals from a jackknife over meshes, so they hold for these "
            "viewers only. They are not corrected for multiple comparisons."
        )
    return " ".join(sentences)


def _by_score(scores: MeshScores) -> list[str]:
    first = scores.stimuli.filter(model=scores.summary["model"][0])
    return first.sort("cc", descending=True, maintain_order=True)["stimulus"].to_list()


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
            axes.plot(values, "o", color=style[model]["color"], label=model)
        axes.axhline(0, color="#999999", linewidth=1)
        axes.set(ylabel="Correlation with gaze", ylim=(None, 1))
        charts.level_ticks(axes, names)
        charts.legend(figure, models)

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
