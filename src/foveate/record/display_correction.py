"""Correcting the centimetres or distance that a recording was made with."""

from datetime import UTC, datetime

import msgspec

from foveate.core.errors import InputError
from foveate.core.recording import RecordedScreen
from foveate.record.recording_log import claimed
from foveate.record.screen_layout import stated_screen
from foveate.record.trial_order import Plan


def correct_display(plan: Plan) -> tuple[RecordedScreen, RecordedScreen]:
    """Give a recording the geometry that study.toml has now. Returns the old and the new."""
    display = plan.settings.display
    if display.is_assumed:
        raise InputError(plan.folder / "study.toml", "put the right geometry under [display].")
    with claimed(plan) as log:
        if not (before := log.history.screen):
            raise InputError(log.path, "no trial has been recorded in it. Check --subject.")
        screen = stated_screen(display, before.size_px)
        if screen.size_px != before.size_px:
            raise InputError(
                log.path,
                f"it was recorded with {before}, and study.toml gives {screen}. The pixels were "
                "measured, so put those in study.toml with that screen's centimetres.",
            )
        if screen != before:
            correction = msgspec.structs.replace(
                log.history.outcomes[-1].sitting,
                time_ms=log.last_ms,
                screen=screen,
                date=datetime.now(UTC).isoformat(),
                is_correction=True,
            )
            log.note(correction)
    return before, screen
