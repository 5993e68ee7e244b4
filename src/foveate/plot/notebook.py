"""How foveate's objects show themselves in a notebook: small, whatever their own size."""

import base64
from collections.abc import Iterable, Sequence
from contextlib import suppress
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from foveate.core.arrays import Pixels
from foveate.core.errors import FoveateError
from foveate.core.grid import resample, within
from foveate.core.image import Image
from foveate.core.mesh import Mesh
from foveate.core.phrases import count, listed
from foveate.core.prediction import Prediction
from foveate.core.sample_spacing import evenly
from foveate.core.viewer_kinds import LABELS
from foveate.io.image import encode_picture
from foveate.plot.annotations import colour_bar, draw_paths
from foveate.plot.colours import overlay
from foveate.plot.surface import draw_mesh

if TYPE_CHECKING:
    from foveate.core.recording import Recording
    from foveate.study.study import Study

_SIDE_PX, _THUMBNAIL_PX = 420, 200
_THUMBNAILS, _PATHS, _ROWS, _CHARACTERS = 4, 20, 8, 300
# Preparing a larger mesh for drawing takes seconds.
_MOST_FACES = 3_000_000


def png(shown: Image | Mesh | Prediction) -> bytes | None:
    """None for a mesh that is too large to draw at once; the notebook then shows its `repr`."""
    stimulus = shown.stimulus if isinstance(shown, Prediction) else shown
    if isinstance(stimulus, Image):
        pixels, scale = _reduced(stimulus.pixels, _SIDE_PX), None
        if isinstance(shown, Prediction):
            pixels, scale = overlay(pixels, shown.values)
    elif isinstance(shown, Image) or len(stimulus.faces) > _MOST_FACES:
        return None
    else:
        pixels, scale = draw_mesh(shown, None, _SIDE_PX, "diffuse")
        pixels = _reduced(pixels, _SIDE_PX)
    if scale and isinstance(shown, Prediction):
        margin = (0, 0), (0, _SIDE_PX - pixels.shape[1]), (0, 0)
        what = "Attention" if shown.viewers == "people" else f"{shown.viewers.capitalize()} gaze"
        bar = colour_bar(scale, _SIDE_PX, what)
        pixels = np.vstack([np.pad(pixels, margin, constant_values=255), bar])
    return encode_picture(pixels, ".png")


def study_html(study: "Study") -> str:
    dropped = study.fixations["dropped"].drop_nulls().value_counts().sort("dropped").rows()
    facts = {
        "Stimuli": f"{len(study.names):,}: {listed(study.names)}",
        f"{study.label.noun.capitalize()}s": f"{study.targets['subject'].n_unique():,}",
        "Fixations scored": f"{len(study.targets):,}",
        "Not scored": "; ".join(f"{n:,} where {reason}" for reason, n in dropped),
        "Screen": study.settings.display,
        "Conditions": listed(study.condition_names, _ROWS),
        "Areas": listed((name for own in study.areas.values() for name in own), _ROWS),
        "Could not be used": listed(study.failures, 1),
    }
    html = _summary(study.title, facts, [study.label.warning, study.label.meaning])
    for n in evenly(len(study.names), _THUMBNAILS):
        name = study.names[n]
        with suppress(FoveateError):
            image, paths = study.shown[name].read(), study.scanpaths(name)[:_PATHS]
            small = _reduced(image.pixels, _THUMBNAIL_PX)
            jpeg = encode_picture(draw_paths(small, image.width, paths, joined=False), ".jpg", 80)
            html += (
                f'<img src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" '
                f'alt="{_text(name)}" style="display: inline; margin: 0 4px 4px 0">'
            )
    return f"<div>{html}</div>"


def recording_html(recording: "Recording") -> str:
    rate = f" at {recording.rate_hz:.0f} Hz" if recording.rate_hz else ""
    facts = {
        "Format": recording.format,
        "Samples": f"{len(recording.samples):,}{rate}, in {recording.frame}",
        "The tracker's fixations": f"{len(recording.fixations):,}",
        "Trials": f"{len(recording.trials):,}",
        "Screen": recording.screen,
    }
    notes = [LABELS[recording.viewers or "people"].warning, *recording.notices[:_ROWS]]
    trials = recording.trials.head(_ROWS)
    html = _summary(recording.path.name, facts, notes) + _table(trials.rows(), trials.columns)
    if more := len(recording.trials) - len(trials):
        html += f"<p>And {count(more, 'more trial')}.</p>"
    return f"<div>{html}</div>"


def _reduced(pixels: Pixels, side_px: int) -> Pixels:
    return resample(pixels, within((pixels.shape[0], pixels.shape[1]), side_px))


def _summary(title: str, facts: dict[str, object], notes: Iterable[str]) -> str:
    heading = f"<p><strong>{_text(title)}</strong> {' '.join(map(_text, notes))}</p>"
    return heading + _table(row for row in facts.items() if row[1])


def _table(rows: Iterable[Iterable[object]], header: Sequence[str] = ()) -> str:
    def line(cells: Iterable[object], tag: str) -> str:
        filled = (f'<{tag} style="text-align: left">{_text(cell)}</{tag}>' for cell in cells)
        return f"<tr>{''.join(filled)}</tr>"

    lines = [line(header, "th")] if header else []
    return f"<table>{''.join([*lines, *(line(row, 'td') for row in rows)])}</table>"


def _text(value: object) -> str:
    text = "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
    return escape(text if len(text) <= _CHARACTERS else f"{text[:_CHARACTERS]}…")
