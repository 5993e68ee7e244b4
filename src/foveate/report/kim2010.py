"""The tables and figures of Kim et al. (2010), for the report on a study of mesh views."""

from dataclasses import dataclass

import polars as pl
from matplotlib.figure import Figure

from foveate.evaluate.kim2010 import MeshExperiment
from foveate.evaluate.scores import Scores
from foveate.report import charts, gallery
from foveate.report.formatting import NOT_ESTIMABLE, Cell, number, p_value

_MAX_MESHES_SHOWN = 12


@dataclass(frozen=True)
class MeshSection:
    by_mesh: list[list[Cell]]
    anova: list[list[Cell]]
    strips: list[gallery.Strip]
    chart: charts.Chart


def section(scores: Scores, experiment: MeshExperiment) -> MeshSection:
    by_mesh: list[list[Cell]] = [
        [
            model,
            mesh,
            str(trials),
            number(mean),
            number(sd),
            number(own_t),
            p_value(own_p),
            number(t),
            p_value(p),
        ]
        for model, mesh, trials, mean, sd, t, p, own_t, own_p in experiment.by_mesh.rows()
    ]
    anova: list[list[Cell]] = [
        [
            model,
            analysis,
            effect,
            *_by_viewers(df, *own),
            _f_statistic(df, residual_df, f),
            p_value(p),
        ]
        for model, analysis, effect, df, residual_df, f, p, *own in experiment.anova.rows()
    ]
    turn = pl.col("turn_deg").cast(pl.Float64, strict=False).abs()
    first_views = (
        experiment.trials.sort(
            pl.col("orientation") != "upright", turn, "mesh", maintain_order=True
        )
        .unique("mesh", keep="first", maintain_order=True)["stimulus"]
        .head(_MAX_MESHES_SHOWN)
    )
    strips = gallery.strips(scores, first_views.to_list(), all_fixations=True)
    return MeshSection(by_mesh, anova, strips, _figure_8(experiment))


def _by_viewers(df: int, residual_df: int, f: float | None, p: float | None) -> list[Cell]:
    if df and f is None:
        return [(NOT_ESTIMABLE, "viewers must each see most views"), ""]
    return [_f_statistic(df, residual_df, f), p_value(p)]


def _f_statistic(df: int, residual_df: int, f: float | None) -> Cell:
    if f is not None:
        return f"F({df}, {residual_df}) = {f:.2f}"
    if not df:
        return NOT_ESTIMABLE, "each factor needs two levels"
    return NOT_ESTIMABLE, "the trials do not vary" if residual_df else "a cell needs two trials"


def _figure_8(experiment: MeshExperiment) -> charts.Chart:
    models = experiment.trials["model"].unique(maintain_order=True).to_list()
    meshes = experiment.trials["mesh"].unique(maintain_order=True).to_list()[:_MAX_MESHES_SHOWN]
    views = experiment.by_view["view"].unique(maintain_order=True).to_list()
    style = charts.styles(meshes)

    def draw(figure: Figure) -> None:
        panels = charts.panels(figure, len(models), 2)
        for axes, model in zip(panels, models, strict=True):
            for mesh in meshes:
                one = experiment.by_view.filter(model=model, mesh=mesh)
                places = [views.index(view) for view in one["view"]]
                axes.plot(places, one["mean"], marker="o", markersize=4, label=mesh, **style[mesh])
            axes.axhline(1, color="#222222", linestyle=":")
            axes.set(title=charts.short(model), ylabel="Normalised chance-adjusted", ylim=(0, None))
            charts.level_ticks(axes, views)
        charts.legend(figure, meshes)

    caption = "Their Figure 8: the mean over viewers for each view of each mesh. Chance is 1."
    return charts.chart("kim-figure-8", caption, (11, 3.8 * ((len(models) + 1) // 2)), draw)
