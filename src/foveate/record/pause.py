"""The error that pauses the experiment until the experimenter carries on."""

from foveate.core.errors import FoveateError


class Pause(FoveateError):
    """`cause` completes "broken, as ...", and `advice` is whole sentences."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(f"Paused, as {cause}. {advice}")
        self.cause, self.advice = cause, advice


CHECK_THE_EYES = "Check the viewer's seat, the light, and that the tracker is set to this screen."
