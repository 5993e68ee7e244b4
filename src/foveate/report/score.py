"""The report on a study's scores: a page, with tables and figures beside it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from foveate.core.phrases import listed
from foveate.evaluate.area_scores import unused_areas
from foveate.evaluate.kim2010 import run as kims_analysis
from foveate.evaluate.row_names import CENTRE, REFERENCES, VIEWERS
from foveate.evaluate.scores import Scores
from foveate.io.csv_writer import write_frame
from foveate.metrics.registry import METRICS
from foveate.report import areas, gallery, kim2010, recordings
from foveate.report.formatting import Cell, cell, labelled, model_cell, number, size, span
from foveate.report.heat_maps import write_heat_maps
from foveate.report.methods import methods
from foveate.report.page import write_page
from foveate.report.score_charts import (
    breakdown_charts,
    key_metrics,
    overview_chart,
    stimulus_chart,
)
from foveate.report.verdict import ranking_metric, verdict
from foveate.study.study import Study

_MAX_LEVELS_COMPARED = 8
_MAX_MESHES_DRAWN = 60


def write_report(scores: Scores, out: Path, with_heat_maps: bool = False) -> None:
    if with_heat_maps:
        write_heat_maps(scores, out)
    factors = ["subject", "index", "time_ms"] if scores.options.metrics.of_kind("fixation") else []
    by = {name: scores.by(name) for name in factors}
    conditions = {name: scores.by(name) for name in scores.conditions}
    compared = [
        name
        for name, table in conditions.items()
        if 1 < table.to_series(1).drop_nulls().n_unique() <= _MAX_LEVELS_COMPARED
    ]
    contrasts = _stacked({name: scores.differences_by(name) for name in compared})
    experiment = kims_analysis(scores)
    meshes = kim2010.section(scores, experiment) if experiment else None
    tables = {
        "summary": scores.summary,
        "differences": scores.differences,
        "by-fixation": scores.fixations,
        "by-stimulus": scores.stimuli,
        **{f"by-{name.removesuffix('_ms')}": table for name, table in by.items()},
        "by-condition": _stacked(conditions),
        "condition-differences": contrasts,
        "by-scanpath": scores.scanpaths,
        "by-area": scores.areas,
        "by-area-viewing": scores.area_viewings,
        "quality": scores.study.recorded.trials if scores.study.recorded else pl.DataFrame(),
        "dropped": scores.dropped,
        "failures": scores.failures,
    }
    if experiment:
        names = "kim-trials", "kim-tables", "kim-views", "kim-anova"
        tables |= dict(
            zip(names, map(scores.overlap.marked, vars(experiment).values()), strict=True)
        )
    tables = {f"{name}.csv": table for name, table in tables.items() if len(table)}
    overview, has_fixations = overview_chart(scores), not scores.fixations.is_empty()
    breakdowns = breakdown_charts(scores, by, conditions) if by else []
    if not has_fixations:
        breakdowns = [stimulus_chart(scores, gallery.spread_of_stimuli(scores, _MAX_MESHES_DRAWN))]
    strips = gallery.strips(scores, gallery.spread_of_stimuli(scores))

    lifted = None
    if scores.study.views.by_name:
        from foveate.report.mesh_gaze import write_section

        lifted = write_section(scores, out)
    for name, table in tables.items():
        write_frame(out / name, labelled(table, scores.study.settings.viewers))
    for figure in overview, *breakdowns, *([meshes.chart] if meshes else []):
        figure.save(out)
    alike = [name for name in scores.scanpaths.columns if name in METRICS]
    shown = scores.options.metrics.of_kind("fixation", "share", "map")
    parts = ([name for name in shown if METRICS[name].is_main == first] for first in (True, False))
    write_page(
        out,
        "score",
        study=scores.study,
        size=has_fixations and size(scores.study, scores.fixations.filter(model=scores.names[0])),
        verdict=verdict(scores),
        overview=overview,
        has_intervals=scores.has_intervals,
        has_viewers=VIEWERS in scores.names,
        measured=alike,
        tables=[summary_table(scores, part) for part in parts if part],
        similarity=summary_table(scores, alike) if alike else None,
        differences=_differences(scores),
        breakdowns=breakdowns,
        contrasts=_contrasts(scores, contrasts) if len(contrasts) else None,
        has_next=any(map(scores.uses_gaze, scores.names)),
        strips=strips,
        areas=areas.panels(scores),
        meshes=meshes,
        lifted=lifted,
        left_out=left_out(scores),
        not_estimable=scores.not_estimable,
        methods=methods(scores),
        files=list(tables),
    )


def notices(scores: Scores) -> list[str]:
    """What the terminal says beside the verdict."""
    reasons = (f"Not estimable. {reason}" for reason in scores.not_estimable)
    about = study_notices(scores.study) if len(scores.fixations) else []
    return [*about, *left_out(scores), *reasons]


def study_notices(study: Study) -> list[str]:
    found, settings = [], study.settings
    if not study.recorded and (study.folder / "recordings").is_dir():
        found.append(f"The fixations come from {settings.fixations.file}, not from recordings/.")
    if settings.display.is_assumed:
        found.append(f"No display in study.toml, so angles come from {settings.display}.")
    return [*found, study.label.warning] if study.label.warning else found


def left_out(scores: Scores) -> list[str]:
    dropped = scores.dropped.group_by("reason", maintain_order=True).agg(pl.col("fixations").sum())
    lines = [f"Not scored because {reason}: {n:,}." for reason, n in dropped.rows()]
    if source := scores.study.recorded:
        lines += [*recordings.left_out(source), *recordings.notices(source)]
    if unused := unused_areas(scores.study):
        lines.append(f"Areas not measured, for want of fixations: {listed(unused)}.")
    if scores.off_mesh:
        lines.append(
            f"Left out of Kim's measure alone, being over {scores.options.accuracy_deg:g}° from "
            f"the mesh: {scores.off_mesh:,}."
        )
    # The page may be sent on, so it names no folder of the user's.
    folders = [str(model.folder) for model in scores.models.values() if hasattr(model, "folder")]
    cause = pl.when(pl.col("model").is_null()).then("reason")
    for (model, _), failed in scores.failures.group_by("model", cause, maintain_order=True):
        _, stimulus, reason = failed.row(0)
        for folder in [*folders, str(scores.study.folder)]:
            reason = reason.removeprefix(folder).lstrip("/\\: ")
        more = f" and {len(failed) - 1} more" if len(failed) > 1 else ""
        lines.append(
            f"{f'{model} failed on' if model else 'Could not use'} {stimulus}{more}: {reason}"
        )
    return lines


def summary_table(scores: Scores, measures: Sequence[str]) -> tuple[list[str], list[list[Cell]]]:
    def task(model: str) -> list[str]:
        if not any(map(scores.uses_gaze, scores.names)):
            return []
        return ["next fixation" if scores.uses_gaze(model) else "whole viewing"]

    rows = [
        [model_cell(row, *task(row["model"])), *(cell(row, measure) for measure in measures)]
        for row in scores.summary.iter_rows(named=True)
        if any(row[measure] is not None for measure in measures)
    ]
    return ["Model", *(METRICS[measure].title for measure in measures)], rows


def _differences(scores: Scores) -> tuple[list[str], list[list[Cell]]]:
    measures = key_metrics(scores)
    pairs = scores.differences.filter(
        pl.col("metric").is_in(measures), ~pl.col("model").is_in(REFERENCES)
    )
    rows = [
        [
            model_cell(found.row(0, named=True) | {"model": f"{model} less {other}"}),
            *_margins(found),
        ]
        for (model, other), found in pairs.group_by("model", "other", maintain_order=True)
    ]
    return ["Pair", *(METRICS[measure].title for measure in measures)], rows


def _contrasts(scores: Scores, contrasts: pl.DataFrame) -> tuple[list[str], list[list[Cell]]]:
    measures = list(dict.fromkeys([scores.metrics[0], ranking_metric(scores, list(scores.models))]))
    shown = contrasts.filter(pl.col("metric").is_in(measures), pl.col("model") != CENTRE)
    pairs = shown.group_by("condition", "level", "other", "model", maintain_order=True)
    rows = [
        [
            f"{condition}: {level} less {other}",
            model_cell(found.row(0, named=True)),
            *_margins(found),
        ]
        for (condition, level, other, _), found in pairs
    ]
    return ["Levels", "Model", *(METRICS[measure].title for measure in measures)], rows


def _margins(differences: pl.DataFrame) -> list[Cell]:
    rows = differences.select("metric", "difference", "low", "high").rows()
    return [(number(value, metric), span(low, high, metric)) for metric, value, low, high in rows]


def _stacked(conditions: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    tables = [
        table.rename({table.columns[1]: "level"}).insert_column(1, pl.lit(name).alias("condition"))
        for name, table in conditions.items()
    ]
    return pl.concat(tables) if tables else pl.DataFrame()
