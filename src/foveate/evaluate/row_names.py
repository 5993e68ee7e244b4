"""What the references and the metrics are called in tables."""

CENTRE = "centre bias"
VIEWERS = "other viewers"
VIEWERS_NEXT = "other viewers × saccade prior"
REFERENCES = (CENTRE, VIEWERS, VIEWERS_NEXT)

FIXATION_METRICS = (
    "nss", "auc", "shuffled_auc", "log_likelihood", "information_gain", "chance_adjusted",
    "normalised_chance_adjusted",
)  # fmt: skip


def static_name(model: str) -> str:
    """The name of a gaze-dependent model's map of the whole viewing."""
    return f"{model} (static)"
