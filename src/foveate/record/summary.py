"""What a viewer's file holds, in sentences. It is read from the disk, as `score` will read it."""

from dataclasses import dataclass

from foveate.core.phrases import count
from foveate.core.viewer_kinds import LABELS
from foveate.record.recording_log import RecordingLog
from foveate.record.trial_order import Plan

LATE_FRAMES = 2


@dataclass(frozen=True)
class Summary:
    notices: list[str]
    result: str
    is_ready: bool
    """Nothing is left to do, and there is something to score."""
    ends_broken: bool

    @classmethod
    def of(cls, plan: Plan) -> "Summary":
        history, notices = RecordingLog(plan.path).history, []
        for outcome in history.outcomes:
            which = f"Trial {outcome.trial.number} ({outcome.trial.stimulus})"
            if outcome.onset_ms is None or outcome.offset_ms is None:
                notices.append(f"{which} is left out: {outcome.left_out}.")
                continue
            shown_ms = outcome.offset_ms - outcome.onset_ms
            planned_ms = outcome.sitting.protocol["duration_ms"]
            if abs(shown_ms - planned_ms) > LATE_FRAMES * outcome.sitting.frame_ms:
                notices.append(
                    f"{which} lasted {shown_ms:.0f} ms, not {planned_ms:.0f}. Close other programs."
                )
            if outcome.lacks_rating:
                notices.append(f"{which} has no rating.")
        if history.sitting and (warning := LABELS[history.sitting.viewers].warning):
            notices.append(warning)
        scored = [outcome for outcome in history.outcomes if not outcome.trial.practice]
        kept = sum(not outcome.left_out for outcome in scored)
        trials = count(kept, "trial")
        if not history.is_complete:
            step = f"at trial {history.next_number}"
            if history.awaits_rating:
                step = f"with the rating of trial {history.next_number - 1}"
            result = f"{trials} so far. Run the same command to resume {step}."
        elif kept:
            out_of = f" of {len(scored)}" if kept < len(scored) else ""
            result = (
                f"Recorded {trials}{out_of} in {plan.path}. The data are ready. "
                f"Next: foveate score {plan.folder}"
            )
        else:
            result = f"Every trial in {plan.path} is left out, so it holds nothing to score."
        ends_broken = bool(history.outcomes) and history.outcomes[-1].offset_ms is None
        return cls(notices, result, history.is_complete and kept > 0, ends_broken)
