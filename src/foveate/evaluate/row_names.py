"""What the references and the models' maps are called in tables."""

CENTRE = "centre bias"
VIEWERS = "other viewers"
VIEWERS_NEXT = "other viewers × saccade prior"
REFERENCES = (CENTRE, VIEWERS, VIEWERS_NEXT)
VISIBILITY = "visibility"


def static_name(model: str) -> str:
    """The name of a gaze-dependent model's map of the whole viewing."""
    return f"{model} (static)"
