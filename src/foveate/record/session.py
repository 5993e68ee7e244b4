"""One run of the experiment for one viewer. The page shows things; this decides and remembers.

Times that come in are on this computer's clock, and are written on the gaze's.
"""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime

from foveate.core.display import Point
from foveate.core.errors import FoveateError, UsageError
from foveate.core.version import __version__
from foveate.io.trackers import foveate_jsonl
from foveate.record.accuracy import Look, TargetError, target_errors
from foveate.record.clock import now_ms
from foveate.record.data_loss import data_loss, is_tracking, not_tracking, require_movement
from foveate.record.experiment import Experiment
from foveate.record.gaze_stream import SILENT, GazeStream
from foveate.record.pause import Pause
from foveate.record.recording_log import RecordingLog, WriteError, claimed
from foveate.record.screen_layout import ScreenLayout
from foveate.record.trackers import Tracker
from foveate.record.trial_order import Plan

# How long the cross waits for the eyes before the experiment pauses.
PATIENCE_MS = 3000
# A picture that stays this much too long, and a tenth of its duration, breaks its trial.
_OVERRUN_MS = 500
_OUT_OF_STEP = "This page is out of step with the recording."
_log = logging.getLogger(__name__)


class FinishedError(UsageError):
    """The viewer has nothing left to do."""


class Session:
    def __init__(self, experiment: Experiment, log: RecordingLog, tracker: Tracker) -> None:
        self.experiment, self.log, self.tracker = experiment, log, tracker
        self.stream = GazeStream(tracker, log, self.fail)
        self.ended, self.failure = threading.Event(), ""
        self.sitting = 0
        """Counts the starts, so that only the latest page is listened to."""
        self._layout: ScreenLayout | None = None
        self._is_calibrated, self._tries = False, 0
        self._waiting_since_ms: float | None = None
        self._lock = threading.RLock()

    @property
    def history(self) -> foveate_jsonl.History:
        return self.log.history

    @property
    def layout(self) -> ScreenLayout:
        if not self._layout:
            raise FoveateError("The screen has not been measured. Reload the page.")
        return self._layout

    def measure(self, size_px: tuple[int, int]) -> ScreenLayout:
        """Before each sitting. The study is read again, so that corrections to it count."""
        experiment = self.experiment.reread()
        experiment.check(self.log)
        layout = experiment.layout(size_px, self.log)
        with self._lock:
            self.interrupt("the page was opened again")
            self.experiment, self._layout = experiment, layout
        return layout

    def require_same_screen(self, size_px: tuple[int, int]) -> None:
        """Within a sitting, once the page has taken the screen back from the tracker."""
        ScreenLayout(self.experiment.plan, size_px).require_same_size(self.layout.size_px)

    def start_sitting(self, browser: str, frame_ms: float) -> int:
        """The viewer starts or carries on, which always takes a new calibration."""
        with self._lock:
            self.interrupt("the page was opened again")
            plan, protocol, layout = self.experiment.plan, self.experiment.protocol, self.layout
            self._note(foveate_jsonl.Sitting(
                self._at(now_ms()), plan.subject, self.experiment.viewers, protocol.tracker,
                layout.screen, protocol.model_dump(), [trial.stimulus for trial in plan.trials],
                datetime.now(UTC).isoformat(), __version__, browser, round(frame_ms, 3),
                layout.boxes, layout.cross, plan.digests,
            ))  # fmt: skip
            self.stream.is_logged = True
            # Some trackers send nothing until they have been calibrated.
            self.stream.is_expected = self.stream.has_begun and not self.experiment.is_mouse
            self.sitting += 1
            return self.sitting

    def calibrate(self) -> tuple[list[Point], list[Point]]:
        """Run the tracker's calibration, and give the targets of the second and the validation."""
        protocol = self.experiment.protocol
        self._is_calibrated = self.stream.is_expected = False
        if protocol.tracker_calibration:
            self.tracker.calibrate()
        self.stream.is_expected = not self.experiment.is_mouse
        self._tries += 1
        self.stream.collect()
        seed = f"{protocol.seed} {self.experiment.plan.subject} {self.log.last_ms} {self._tries}"
        return (
            self.layout.calibration_targets(protocol.calibration_points, seed),
            self.layout.validation_targets(protocol.validation_points, seed),
        )

    def validate(
        self, calibration: Sequence[Look], validation: Sequence[Look]
    ) -> list[TargetError]:
        """No trial can begin until every point has passed."""
        settings = self.experiment.plan.settings
        chosen = settings.recordings
        if times_ms := [look[0] for look in (*calibration, *validation)]:
            self._await_gaze(max(times_ms) + chosen.target_window_ms[1])
        first, second = (
            [(self._at(time_ms), x, y) for time_ms, x, y in looks]
            for looks in (calibration, validation)
        )
        with self._lock:
            for name, looks in (
                (chosen.calibration_message, first),
                (chosen.validation_message, second),
            ):
                for n, (time_ms, x, y) in enumerate(looks):
                    if not n:
                        self._note(foveate_jsonl.Message(time_ms, name))
                    self._note(foveate_jsonl.Message(time_ms, f"{name} {x:g} {y:g}"))
            found = target_errors(self.stream.samples(), first, second, self.layout, settings)
            self.stream.collect(False)
            self._is_calibrated = all(miss.passed for miss in found)
            return found

    def begin(self, number: int, cross_ms: float) -> bool:
        """From here on the picture counts as seen. False, to be asked again, if no eye is."""
        if not self.experiment.is_mouse:
            self._await_gaze(now_ms())
        with self._lock:
            trials, history = self.experiment.plan.trials, self.history
            is_due = number == history.next_number <= len(trials)
            if not (is_due and self._is_calibrated) or self._is_showing or history.awaits_rating:
                raise FoveateError(_OUT_OF_STEP)
            if not is_tracking(self.stream.samples(), self.experiment.protocol.max_data_loss):
                self._waiting_since_ms = self._waiting_since_ms or now_ms()
                if now_ms() - self._waiting_since_ms > PATIENCE_MS:
                    raise not_tracking(self.experiment.is_mouse)
                return False
            self._waiting_since_ms = None
            self.stream.collect()
            trial, box = trials[number - 1], self.layout.boxes[number - 1]
            time_ms = self._at(cross_ms)
            self._note(foveate_jsonl.Trial(time_ms, number, trial.stimulus, trial.is_practice, box))
            return True

    def onset(self, time_ms: float) -> None:
        with self._lock:
            self._note(foveate_jsonl.Onset(self._at(time_ms)))

    def offset(self, time_ms: float) -> None:
        """The trial is whole only once enough gaze for it is on the disk."""
        self._await_gaze(time_ms)
        with self._lock, self._writing():
            onset_ms = self.history.outcomes[-1].onset_ms if self._is_showing else None
            if onset_ms is None:
                raise FoveateError(_OUT_OF_STEP)
            offset_ms = self._at(time_ms)
            try:
                self._require_usable(onset_ms, offset_ms)
            except Pause as pause:
                self.interrupt(pause.cause)
                raise
            self.stream.collect(False)
            # First the gaze, so that a full disk is found before the trial is called whole.
            self.log.sync()
            self._note(foveate_jsonl.Offset(offset_ms))
            self.log.sync()

    def rate(self, level: int, time_ms: float) -> None:
        with self._lock:
            if not (self.history.awaits_rating and level <= self.experiment.protocol.rating_levels):
                raise FoveateError(_OUT_OF_STEP)
            self._note(foveate_jsonl.Rating(self._at(time_ms), level))

    def finish(self) -> None:
        with self._lock, self._writing():
            if not self.history.is_complete:
                raise FoveateError(_OUT_OF_STEP)
            self.log.sync()
            self.ended.set()

    def interrupt(self, reason: str) -> None:
        """End the sitting, and mark the trial under way, if there is one, as broken."""
        with self._lock:
            self._is_calibrated = self.stream.is_expected = False
            self._waiting_since_ms = None
            self.stream.collect(False)
            if self._is_showing:
                began_ms = self.history.outcomes[-1].trial.time_ms
                self._note(foveate_jsonl.Broken(max(self.stream.clock.latest_ms, began_ms), reason))

    def fail(self, reason: str) -> None:
        with self._lock:
            if not (self.ended.is_set() or self.failure):
                self.failure = reason
                # The disk may be what failed. A trial with no offset is read as broken anyway.
                with suppress(WriteError):
                    self.interrupt(reason)
                self.ended.set()

    @property
    def _is_showing(self) -> bool:
        return bool(self.history.outcomes) and self.history.outcomes[-1].is_open

    def _at(self, computer_ms: float) -> float:
        return self.stream.clock.at(computer_ms)

    def _note(self, event: foveate_jsonl.Event) -> None:
        with self._writing():
            self.log.note(event)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except WriteError as error:
            self.fail(str(error))
            raise

    def _await_gaze(self, computer_ms: float) -> None:
        if not self.stream.wait_until(computer_ms):
            self.fail(SILENT)
            raise FoveateError(f"The recording has ended: {self.failure}.")

    def _require_usable(self, onset_ms: float, offset_ms: float) -> None:
        protocol, samples = self.experiment.protocol, self.stream.samples()
        shown_ms, planned_ms = offset_ms - onset_ms, protocol.duration_ms
        if shown_ms - planned_ms > max(_OVERRUN_MS, planned_ms / 10):
            raise Pause(
                f"the picture stayed for {shown_ms:.0f} ms, not {planned_ms:.0f}",
                "Close other programs.",
            )
        if (lost := data_loss(samples, onset_ms, offset_ms)) > protocol.max_data_loss:
            raise not_tracking(self.experiment.is_mouse, f" for {lost:.0%} of the picture's time")
        if self.experiment.is_mouse:
            require_movement(samples, onset_ms, offset_ms, self.layout)


@contextmanager
def open_session(
    plan: Plan, tracker: str | None = None, address: str | None = None
) -> Iterator[Session]:
    """Everything that can be checked is, before the viewer sits down."""
    experiment = Experiment.of(plan, tracker)
    with claimed(plan) as log:
        if log.history.outcomes and log.history.outcomes[-1].is_open:
            log.note(foveate_jsonl.Broken(log.last_ms, foveate_jsonl.UNFINISHED))
        if log.history.is_complete and log.history.outcomes[-1].sitting.subject == plan.subject:
            raise FinishedError(f"{plan.subject} has been shown every trial.")
        experiment.check(log)
        if screen_px := plan.settings.display.screen_px:
            experiment.layout(screen_px, log)
        for notice in experiment.notices():
            _log.warning(notice)
        with closing(experiment.make_tracker(address)) as opened:
            session = Session(experiment, log, opened)
            session.stream.start()
            try:
                yield session
            finally:
                session.fail("the command was stopped")
                session.stream.stop()
