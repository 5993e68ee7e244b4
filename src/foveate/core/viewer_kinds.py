"""Whose gaze a study holds. Whatever is not people's eyes is labelled wherever it appears."""

from typing import Literal, NamedTuple

ViewerKind = Literal["people", "simulated", "mouse"]


class ViewerLabel(NamedTuple):
    noun: str
    warning: str = ""
    meaning: str = ""


LABELS: dict[ViewerKind, ViewerLabel] = {
    "people": ViewerLabel("viewer"),
    "simulated": ViewerLabel(
        "simulated viewer", "These viewers are simulated.", "The numbers say nothing about people."
    ),
    "mouse": ViewerLabel(
        "mouse viewer",
        "This is mouse data, not eye tracking.",
        "Its fixations are where a pointer rested.",
    ),
}
