"""The charts of a study's scores."""

import math
from collections.abc import Mapping

import polars as pl
from matplotlib.figure import Figure

from foveate.evaluate.breakdown import TIME_BIN_MS
from foveate.evaluate.row_names import REFERENCES, VISIBILITY
from foveate.evaluate.scores import Scores
from foveate.metrics.registry import METRICS
from foveate.report import charts
from foveate.report.verdict import ranking_metric

_MAX_LEVELS_DRAWN, _MAX_CONDITIONS_DRAWN = 40, 6
# A late fixation number that few viewings reach says little and has a vast interval.
_LEAST_SHARE_DRAWN = 0.1


def key_metrics(scores: Scores) -> list[str]:
    usual: list[str] = [
        name for name in ("nss", "auc", "information_gain") if name in scores.metrics
    ]
    return usual or scores.metrics[:3]


def stimulus_chart(scores: Scores, names: list[str]) -> charts.Chart:
    style, metric = _styles(scores), scores.metrics[0]

    def draw(figure: Figure) -> None:
        (axes,) = charts.panels(figure, 1)
        for model in scores.names:
            found = dict(scores.stimuli.filter(model=model).select("stimulus", metric).rows())
            axes.plot(
                [found.get(n, math.nan) for n in names],
                "o",
                color=style[model]["color"],
                label=model,
            )
        axes.set(ylabel=METRICS[metric].title)
        charts.level_ticks(axes, names)
        charts.legend(figure, scores.names)

    return charts.chart("by-stimulus", "For each mesh.", (11, 4.2), draw)


def overview_chart(scores: Scores) -> charts.Chart:
    style = _styles(scores)
    measures = [name for name in key_metrics(scores) if scores.summary[name].count()]

    def draw(figure: Figure) -> None:
        places, colours = range(len(style)), [one["color"] for one in style.values()]
        panels = charts.panels(figure, len(measures), sharey=True)
        for axes, measure in zip(panels, measures, strict=True):
            middle, low, high = charts.numbers(scores.summary, measure)
            if (chance := METRICS[measure].chance) is not None:
                axes.axvline(chance, color="#999999", linewidth=1)
            axes.hlines(places, low, high, colors=colours, linewidth=2)
            axes.scatter(middle, places, c=colours, zorder=3)
            axes.set(xlabel=METRICS[measure].title, ylim=(len(style) - 0.5, -0.5))
        panels[0].set_yticks(places, list(map(charts.short, style)))

    means = "Means with 95% intervals" if scores.has_intervals else "Means"
    caption = f"{means}. A vertical line is chance or, for the gain, the centre bias."
    return charts.chart("scores", caption, (11, 1 + 0.36 * len(style)), draw)


def breakdown_charts(
    scores: Scores, by: Mapping[str, pl.DataFrame], conditions: Mapping[str, pl.DataFrame]
) -> list[charts.Chart]:
    style = _styles(scores)
    measure = ranking_metric(scores, list(scores.models))

    def over_time(figure: Figure) -> None:
        labels = {
            "index": "Fixation number",
            "time_ms": f"Viewing time (ms; bins of {TIME_BIN_MS})",
        }
        known = [column for column in labels if len(by[column])]
        panels = charts.panels(figure, len(known), sharey=True)
        for axes, column in zip(panels, known, strict=True):
            enough = pl.col("fixations") >= _LEAST_SHARE_DRAWN * pl.col("fixations").max().over(
                "model"
            )
            charts.curves(axes, by[column].filter(enough), column, measure, style)
            axes.set_xlabel(labels[column])
        panels[0].set_ylabel(METRICS[measure].title)
        charts.legend(figure, scores.names)

    def by_levels(
        name: str, caption: str, tables: Mapping[str, pl.DataFrame]
    ) -> list[charts.Chart]:
        drawn = [
            (label, table)
            for label, table in tables.items()
            if 1 < table.to_series(1).n_unique() <= _MAX_LEVELS_DRAWN
        ][:_MAX_CONDITIONS_DRAWN]

        def draw(figure: Figure) -> None:
            panels = charts.panels(figure, len(drawn), 1)
            for axes, (label, table) in zip(panels, drawn, strict=True):
                charts.dots(axes, table, table.columns[1], measure, style)
                axes.set(xlabel=charts.short(label), ylabel=METRICS[measure].title)
            charts.legend(figure, scores.names)

        return [charts.chart(name, caption, (11, 3.2 * len(drawn)), draw)] if drawn else []

    return [
        charts.chart("over-time", "As the viewing goes on.", (11, 3.6), over_time),
        *by_levels("by-subject", "For each viewer.", {"Viewer": by["subject"]}),
        *by_levels("by-condition", "In each condition.", conditions),
    ]


def _styles(scores: Scores) -> dict[str, charts.Style]:
    return charts.styles(scores.names, REFERENCES if len(scores.fixations) else [VISIBILITY])
