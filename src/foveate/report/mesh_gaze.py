"""For a study of mesh views: gaze on each surface, and whether it stays there as the mesh moves."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from foveate.core.errors import explain
from foveate.core.phrases import count
from foveate.evaluate import gaze_across_views
from foveate.evaluate.lifted_gaze import REACH_SIGMAS, gaze_on_views, lift, mesh_names
from foveate.evaluate.scores import Scores
from foveate.io.csv_writer import write_frame
from foveate.metrics.jackknife import MIN_UNITS
from foveate.report.formatting import Cell, Row, cell, gaze_word, labelled, number, span
from foveate.report.mesh_result import GAZE_FOLDER, write_mesh_result
from foveate.report.prediction_card import Card

_MAX_MESHES_SHOWN = 12
_WHEN = {"turned": "as the mesh turns", "inverted": "when the mesh is inverted"}
_COLUMNS = {
    "same_view": "Same view",
    "surface": "Other view, same spots",
    "screen": "Other view, same screen places",
    "surface_less_screen": "Spots less screen",
}


@dataclass(frozen=True)
class GazeSection:
    answers: list[str]
    table: tuple[list[str], list[list[Cell]]]
    methods: str
    cards: dict[str, Card]
    notes: list[str]


def write_section(scores: Scores, out: Path) -> GazeSection:
    """Write each mesh's gaze as a prediction's files, and the table of agreement between views."""
    study, options = scores.study, scores.options
    names = mesh_names(study)
    viewer = study.label.noun
    pairs: list[gaze_across_views.Pair] = []
    cards: dict[str, Card] = {}
    notes = []
    for name, stimuli in names.items():
        try:
            views = gaze_on_views(study, stimuli)
            gaze = lift(views, options.accuracy_deg)
        except Exception as error:
            reason = explain(error).replace(f"{study.folder}{os.sep}", "")
            notes.append(f"The gaze on {name} was not lifted: {reason}")
            continue
        pairs += gaze_across_views.compare(study, name, views, options.sigma_deg)
        if not gaze:
            notes.append(f"No fixation fell on {name}.")
            continue
        seen = (
            f"{count(gaze.fixations, 'fixation')} of {viewer}s on {count(len(views), 'view')}"
            + (f"; {gaze.off_mesh:,} more fell on the background" if gaze.off_mesh else "")
            + ". Surface that no view shows is at 0."
        )
        path_for = partial(_path_for, out / GAZE_FOLDER / f"{name}.{gaze_word(study)}")
        result = write_mesh_result(views[0].view.mesh, gaze, path_for, seen)
        if len(cards) < _MAX_MESHES_SHOWN:
            cards[name] = result.card()

    table = gaze_across_views.summarise(pairs)
    if len(table):
        write_frame(out / "same-spots.csv", labelled(table, study.settings.viewers))
    overall = table.filter(pl.col("turn_deg").is_null(), pl.col("mesh").is_null())
    found = {row["change"]: row for row in overall.iter_rows(named=True)}
    rows: list[list[Cell]] = [
        [_label(row), *(cell(row, measure) for measure in _COLUMNS)]
        for row in table.iter_rows(named=True)
    ]
    methods = (
        f"Each fixation was shared, by a Gaussian of {options.accuracy_deg:g}°, among the surface "
        f"that its view shows; those over {REACH_SIGMAS * options.accuracy_deg:g}° from the mesh "
        f"were left out. To compare two views up to {gaze_across_views.MAX_TURN_DEG}° apart, each "
        f"viewer's fixations were blurred by {options.sigma_deg:g}°, and the maps of every two "
        "different viewers were correlated over the surface that both views show. Those intervals "
        "are from a jackknife over viewers, so they hold for these meshes and not for others. "
        "A turn foreshortens the tracker's error, so even viewers who follow the surface exactly "
        "keep a little under 100%."
    )
    return GazeSection(
        [answer(change, found.get(change), viewer) for change in gaze_across_views.CHANGES],
        (["Views", *_COLUMNS.values()], rows),
        methods,
        cards,
        notes,
    )


def answer(change: str, row: Row | None, viewer: str = "viewer") -> str:
    """Whether gaze follows the surface, in plain words."""
    question = f"Do {viewer}s look at the same spots {_WHEN[change]}?"
    if row is None:
        needs = {
            "turned": f"two views of a mesh up to {gaze_across_views.MAX_TURN_DEG}° apart",
            "inverted": "the same view upright and inverted",
        }
        return f"{question} Not estimable: it needs fixations on {needs[change]}."
    if row["surface"] is None:
        return f"{question} Not estimable: it needs two views that different viewers saw."

    def figure(measure: str, style: str = "") -> str:
        interval = span(row[f"{measure}_low"], row[f"{measure}_high"], style)
        return number(row[measure], style) + (f" ({interval})" if interval else "")

    low, high = row["surface_less_screen_low"], row["surface_less_screen_high"]
    if low is None:
        verdict = f"Not estimable: an interval needs {MIN_UNITS} viewers who saw such views."
    elif low > 0 and row["surface_low"] > 0:
        partly = row["kept_high"] is not None and row["kept_high"] < 0.5
        verdict = f"{'Partly' if partly else 'Yes'}: their gaze moves with the surface."
    elif high < 0 and row["screen_low"] > 0:
        verdict = "No: their gaze keeps more to places on the screen than to the surface."
    elif row["same_view_low"] is not None and row["same_view_low"] <= 0:
        verdict = "This study cannot tell: they are not shown to agree even on the same view."
    elif row["kept_high"] is not None and row["kept_high"] < 0.5:
        verdict = "No: they agree within a view, but most of that is lost in the other view."
    else:
        verdict = "This study cannot tell spots on the surface from places on the screen."
    reference = "No two of them saw the same view, so there is no reference."
    if row["same_view"] is not None:
        reference = f"On the same view they correlate {figure('same_view')}"
        kept = row["kept"] is not None
        reference += f", so {figure('kept', 'explained')} of that is kept." if kept else "."
    return (
        f"{question} {verdict} Across the two views, two viewers' maps correlate "
        f"{figure('surface')} at the same spots, and {figure('screen')} at the same places on the "
        f"screen. {reference}"
    )


def _path_for(stem: Path, ending: str) -> Path:
    return Path(f"{stem}.{ending}")


def _label(row: Row) -> str:
    turn = "" if row["turn_deg"] is None else f" {row['turn_deg']:g}°"
    return f"{row['change'].capitalize()}{turn}" + (f": {row['mesh']}" if row["mesh"] else "")
