"""A plan with its tracker, checked against what has been recorded already."""

from collections.abc import Callable
from dataclasses import dataclass

from foveate.core.errors import FoveateError, InputError, UsageError
from foveate.core.viewer_kinds import ViewerKind
from foveate.record import study_changes, study_checks
from foveate.record.recording_log import RecordingLog
from foveate.record.screen_layout import ScreenLayout, stated_screen
from foveate.record.tracker_registry import find_tracker
from foveate.record.trackers import Mouse, Tracker
from foveate.record.trial_order import PRACTICE_FOLDER, Plan
from foveate.study.protocol import ProtocolSettings

# The pointer needs no calibration, and only a click can bring it to the cross.
_FOR_THE_MOUSE = {
    "calibration_points": 0,
    "validation_points": 0,
    "tracker_calibration": False,
    "click": True,
}


@dataclass(frozen=True)
class Experiment:
    plan: Plan
    protocol: ProtocolSettings
    viewers: ViewerKind
    make_tracker: Callable[[str | None], Tracker]
    asked_tracker: str | None
    """The one named on the command line, which overrules the study's."""

    @classmethod
    def of(cls, plan: Plan, tracker: str | None = None) -> "Experiment":
        name = (tracker or plan.settings.protocol.tracker).strip().lower()
        make = find_tracker(name)
        viewers: ViewerKind = getattr(make, "viewers", "people")
        if viewers == "people":
            viewers = plan.settings.viewers
            if viewers == "mouse":
                raise UsageError('study.toml says viewers = "mouse". Use --tracker mouse.')
        study_checks.require_scorable(plan)
        overruled = {"tracker": name} | (_FOR_THE_MOUSE if make is Mouse else {})
        protocol = plan.settings.protocol.model_copy(update=overruled)
        return cls(plan, protocol, viewers, make, tracker)

    @property
    def is_mouse(self) -> bool:
        return self.make_tracker is Mouse

    def reread(self) -> "Experiment":
        now = self.of(Plan.of(self.plan.folder, self.plan.subject), self.asked_tracker)
        if (now.protocol.tracker, now.plan.path) != (self.protocol.tracker, self.plan.path):
            raise FoveateError(
                "study.toml now names another tracker or folder of recordings. Put that back, or "
                "stop the command with Ctrl-C and run it again."
            )
        return now

    def check(self, log: RecordingLog) -> None:
        plan, history = self.plan, log.history
        study_checks.require_like_other_viewers(plan, self.viewers)
        if history.outcomes:
            changed = study_changes.between_sittings(history, plan, self.protocol.model_dump())
            if not changed and (before := history.outcomes[0].sitting.viewers) != self.viewers:
                changed = [f'viewers was "{before}"']
            _require_none(changed, log)
        if plan.settings.display.is_assumed and self.viewers != "mouse":
            raise InputError(
                plan.folder / "study.toml",
                "it does not give the screen, so every angle would be a guess. Measure it, and "
                "put width_px, height_px, width_cm and distance_cm under [display].",
            )

    def layout(self, size_px: tuple[int, int], log: RecordingLog) -> ScreenLayout:
        """`size_px` is the screen as the page finds it."""
        layout, before = ScreenLayout(self.plan, size_px), log.history.screen
        if before:
            layout.require_same_size(before.size_px)
            if layout.screen != before:
                raise InputError(
                    log.path,
                    f"it was begun with {before}, and study.toml now gives {layout.screen}. Put "
                    f"that back to resume. {_correction_advice(self.plan.subject)}",
                )
            _require_none(study_changes.in_placement(log.history, layout.boxes), log)
        return layout

    def notices(self) -> list[str]:
        """What is allowed, but may not be meant."""
        plan, display, found = self.plan, self.plan.settings.display, []
        if display.is_assumed:
            found.append(f"No geometry was given, so angles come from {display}.")
        practice = {trial.stimulus for trial in plan.trials if trial.is_practice}
        if any(trial.stimulus in practice for trial in plan.trials if not trial.is_practice):
            found.append(
                "The practice pictures are stimuli, which the viewer will see twice. To avoid "
                f"that, put others in {plan.folder / PRACTICE_FOLDER}."
            )
        if history := study_checks.previous_viewer(plan):
            before, screen = history.outcomes[0].sitting, history.screen
            if changed := study_changes.in_protocol(before, self.protocol.model_dump()):
                found.append(f"For {before.subject}, {' and '.join(changed)}.")
            if screen and screen.px_per_deg and screen != stated_screen(display, screen.size_px):
                found.append(
                    f"{before.subject} was recorded with {screen}, and keeps that. "
                    + _correction_advice(before.subject)
                )
        return found


def _correction_advice(subject: str) -> str:
    return (
        f"If the recorded values were a mistake, run `foveate record` with --subject {subject} "
        "--correct-display."
    )


def _require_none(changed: list[str], log: RecordingLog) -> None:
    if changed:
        raise InputError(
            log.path,
            f"it was begun otherwise: {'; '.join(changed)}. Put that back to resume, or use "
            "another --subject.",
        )
