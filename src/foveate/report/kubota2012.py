"""Figures 3 and 4 of Kubota et al. (2012), from a study's own data."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from foveate.evaluate.kubota2012 import COMPARED_MODELS
from foveate.report import charts

_FEATURE_COLOURS = (
    "#222222", "#f4a582", "#d55e00", "#8c3b00", "#c2c2c2", "#969696", "#636363", "#92c5de",
    "#0072b2", "#003f63",
)  # fmt: skip


def figure_3(means: pl.DataFrame) -> charts.Chart:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        charts.curves(axes, means, "k", "nss", charts.styles(COMPARED_MODELS, ["distance only"]))
        axes.set(xlabel="K: the first saccades used for training and testing", ylabel="NSS")
        charts.legend(figure, COMPARED_MODELS)

    caption = "Kubota's Figure 3. Bands are one standard deviation over the halves."
    return charts.chart("figure-3", caption, (8, 4), draw)


def figure_4(weights: pl.DataFrame) -> charts.Chart:
    means = weights.group_by("ring", "direction_deg", "feature", maintain_order=True).agg(
        pl.col("inner_deg", "outer_deg", "weight").mean()
    )
    directions = means["direction_deg"].drop_nulls().unique(maintain_order=True).to_list()

    def draw(figure: Figure) -> None:
        panels = charts.panels(figure, len(directions), 1, sharey=True)
        for axes, direction in zip(panels, directions, strict=True):
            one = means.filter(pl.col("direction_deg").fill_null(direction) == direction)
            for n, (feature, colour) in enumerate(
                zip(weights["feature"].unique(maintain_order=True), _FEATURE_COLOURS, strict=True)
            ):
                bars = one.filter(feature=feature)
                places = np.arange(len(bars)) + 0.085 * (n - 4.5)
                axes.bar(places, bars["weight"], 0.08, color=colour, label=feature)
            charts.level_ticks(
                axes,
                [_ring_label(*edges) for edges in bars.select("inner_deg", "outer_deg").rows()],
            )
            title = (
                f"Towards {direction:g}° (anticlockwise from the right)"
                if len(directions) > 1
                else ""
            )
            axes.set(title=title, ylabel="Weight", xlabel="Distance from the gaze")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper")

    caption = "Kubota's Figure 4: weights learnt from the first saccade, averaged over the halves."
    return charts.chart("figure-4", caption, (11, 3.6 * len(directions)), draw)


def _ring_label(inner_deg: float | None, outer_deg: float | None) -> str:
    if inner_deg is None:
        return "undivided"
    return f"{inner_deg:.1f}°+" if outer_deg is None else f"{inner_deg:.1f}–{outer_deg:.1f}°"
