"""What has changed in a study since a recording began, as clauses for a message."""

from collections.abc import Mapping
from typing import Any

from foveate.core.phrases import listed
from foveate.io.trackers import foveate_jsonl
from foveate.record.screen_layout import cross_on
from foveate.record.trial_order import Plan

# These change nothing that is scored, so they may differ when a viewer resumes.
_FREE_KEYS = ("tracker", "tolerance_deg", "validation_ms", "instructions", "max_data_loss")


def between_viewers(history: foveate_jsonl.History, plan: Plan) -> list[str]:
    """What `score` takes from the study, and so must hold for every recording in it."""
    before, chosen, changed = history.outcomes[0].sitting, plan.settings.recordings, []
    scored = [trial.stimulus for trial in plan.trials if not trial.is_practice]
    if replaced := _replaced(before.digests, {name: plan.digests[name] for name in scored}):
        changed.append(replaced)
    size_px = before.screen.size_px
    if before.cross and size_px and before.cross != cross_on(size_px, plan.settings):
        changed.append(f"the cross (start) was at {before.cross[0]:g}, {before.cross[1]:g}")
    levels = before.protocol.get("rating_levels"), plan.settings.protocol.rating_levels
    if all(levels) and levels[0] != levels[1]:
        changed.append(f"rating_levels was {levels[0]}")
    words = chosen.calibration_message.lower(), chosen.validation_message.lower()
    if unread := [m.text for m in history.messages if not m.text.lower().startswith(words)]:
        changed.append(f"the calibration or validation message was {unread[0]!r}")
    return changed


def between_sittings(
    history: foveate_jsonl.History, plan: Plan, protocol: Mapping[str, Any]
) -> list[str]:
    """Apart from the screen, which is known only once the page has measured it."""
    before = history.outcomes[0].sitting
    if before.subject != plan.subject:
        return [f"the viewer was {before.subject}"]
    if before.tracker != protocol["tracker"]:
        return [f"the tracker was {before.tracker}"]
    changed = in_protocol(before, protocol)
    if before.plan != [trial.stimulus for trial in plan.trials]:
        changed.append("the stimuli or their order differed")
    return list(dict.fromkeys(changed + between_viewers(history, plan)))


def in_protocol(before: foveate_jsonl.Sitting, protocol: Mapping[str, Any]) -> list[str]:
    fixed = {key: was for key, was in before.protocol.items() if key not in _FREE_KEYS}
    return [f"{key} was {was!r}" for key, was in fixed.items() if protocol.get(key, was) != was]


def in_placement(history: foveate_jsonl.History, boxes: list[foveate_jsonl.Box]) -> list[str]:
    before = history.outcomes[0].sitting
    placed = dict(enumerate(before.boxes))
    placed |= {outcome.trial.number - 1: outcome.trial.box for outcome in history.outcomes}
    moved = [before.plan[n] for n, box in placed.items() if box != boxes[n]]
    return [f"the placement of {listed(moved)} differed"] if moved else []


def _replaced(before: Mapping[str, str], now: Mapping[str, str]) -> str | None:
    names = sorted(name for name, digest in now.items() if before.get(name, digest) != digest)
    return f"{listed(names)} changed after it began" if names else None
