"""Every model on one stimulus at a time, whatever kind of stimulus it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import FoveateError, UsageError, explain
from foveate.core.prediction import Prediction
from foveate.core.view_sets import ViewSet
from foveate.evaluate.area_scores import Share
from foveate.metrics.map_calibration import Evidence
from foveate.metrics.registry import Metrics
from foveate.models.base import SaliencyModel
from foveate.study.camera_file import CameraFile

Job = TypeVar("Job")


@dataclass(frozen=True)
class ScoringOptions:
    metrics: Metrics = field(default_factory=Metrics.of)
    accuracy_deg: float = 0.5
    sigma_deg: float = 1.0
    seed: int = 0
    views: ViewSet | CameraFile | None = None
    """How meshes with gaze per vertex were shown."""

    def __post_init__(self) -> None:
        if not (0 <= self.accuracy_deg <= 10 and 0 < self.sigma_deg <= 10):
            raise UsageError("accuracy_deg and sigma_deg are visual angles, from 0 to 10.")


@dataclass
class MetricValues:
    """One model's scores on one stimulus."""

    per_viewer: Floats
    """(viewers, metrics of maps): pseudo-values, whose mean is each metric."""
    per_fixation: dict[str, Floats] = field(default_factory=dict)
    evidence: Evidence | None = None
    """What calibration needs, where the maps are not densities."""


@dataclass
class StimulusResult:
    values: dict[str, MetricValues] = field(default_factory=dict)
    failures: dict[str | None, str] = field(default_factory=dict)
    """Why a model has no values; under None, why the stimulus could not be used."""
    fitted: dict[str, bool | None] = field(default_factory=dict)
    """Whether each model was fitted on this stimulus; None if it cannot tell."""
    scanpaths: list[dict[str, str | float | None]] = field(default_factory=list)
    area_shares: list[Share] = field(default_factory=list)
    off_mesh: int = 0
    signatures: dict[str, list[float]] = field(default_factory=dict)


def signature(prediction: Prediction) -> list[float]:
    """A few values by which to know a map again, since the maps themselves are not kept."""
    values = prediction.values.ravel()
    some = values.take(np.linspace(0, len(values) - 1, 31).astype(int))
    return [float(one) for one in some / (values.max() or 1)]


class StimulusScorer(Protocol):
    """One stimulus, with the gaze on it."""

    def score(self, label: str, model: SaliencyModel, result: StimulusResult) -> Prediction:
        """Add the model's values to `result`."""

    def add_references(self, predictions: dict[str, Prediction], result: StimulusResult) -> None:
        """Also whatever takes all the models' predictions at once."""


@dataclass(frozen=True)
class Evaluator(Generic[Job]):
    models: Mapping[str, SaliencyModel]
    open_stimulus: Callable[[Job], StimulusScorer]

    def evaluate(self, job: Job) -> StimulusResult:
        """A failure costs only its own model on this stimulus."""
        try:
            scorer = self.open_stimulus(job)
        except (FoveateError, MemoryError) as error:
            return StimulusResult(failures={None: explain(error)})
        result, predictions = StimulusResult(), {}
        for label, model in self.models.items():
            try:
                predictions[label] = scorer.score(label, model, result)
                result.signatures[label] = signature(predictions[label])
            except (FoveateError, MemoryError) as error:
                result.failures[label] = explain(error)
        if predictions:
            scorer.add_references(predictions, result)
        return result
