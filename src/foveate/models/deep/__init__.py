"""The default model."""

from foveate.models.deep.backbone import BackboneOffline, BackboneUnavailable
from foveate.models.deep.model import Deep

__all__ = ["BackboneOffline", "BackboneUnavailable", "Deep"]
