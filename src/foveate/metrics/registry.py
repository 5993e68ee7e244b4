"""Every metric. One that is added here is computed, summarised and reported with the rest."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.errors import UsageError
from foveate.core.phrases import suggestion
from foveate.metrics import distribution, fixation

Kind = Literal["fixation", "share", "map", "scanpath"]
"""What a metric has a value for: each fixation, a whole study, each stimulus or each viewing."""


@dataclass(frozen=True)
class FixatedMap:
    """What a metric of fixations is given. Cells are flat indices into `density`."""

    density: Floats
    cells: Ints
    negatives: Callable[[], Ints]
    """The cells that were fixated on other stimuli."""
    within_accuracy: Callable[[], Floats]
    """Normalised chance-adjusted saliency, which also needs the accuracy and the foreground."""


@dataclass(frozen=True)
class Metric:
    title: str
    kind: Kind
    at_fixations: Callable[[FixatedMap], Floats] | None = None
    between_maps: Callable[[Floats, Floats, Floats | None], Floats] | None = None
    """Of the prediction, the gaze and the cells' areas, each flattened along its last axis."""
    needs: str | None = None
    """The metric that it is derived from."""
    chance: float | None = None
    digits: int = 2
    is_lower_better: bool = False
    is_main: bool = False
    """Whether it is in a report's first table."""


METRICS = {
    "nss": Metric(
        "NSS", "fixation", lambda at: fixation.nss(at.density, at.cells), chance=0, is_main=True
    ),
    "auc": Metric(
        "AUC",
        "fixation",
        lambda at: fixation.auc(at.density, at.cells),
        chance=0.5,
        digits=3,
        is_main=True,
    ),
    "shuffled_auc": Metric(
        "Shuffled AUC",
        "fixation",
        lambda at: fixation.auc(at.density, at.cells, at.negatives()),
        chance=0.5,
        digits=3,
        is_main=True,
    ),
    "log_likelihood": Metric(
        "Log-likelihood (bits)",
        "fixation",
        lambda at: fixation.log_likelihood(at.density, at.cells),
        is_main=True,
    ),
    "information_gain": Metric(
        "Information gain (bits)", "fixation", needs="log_likelihood", chance=0, is_main=True
    ),
    "chance_adjusted": Metric(
        "Chance-adjusted", "fixation", lambda at: fixation.chance_adjusted(at.density, at.cells)
    ),
    "normalised_chance_adjusted": Metric(
        "Normalised chance-adjusted", "fixation", lambda at: at.within_accuracy()
    ),
    "explained": Metric("Share explained", "share", needs="information_gain", is_main=True),
    "cc": Metric("CC", "map", between_maps=distribution.cc, chance=0),
    "similarity": Metric("Similarity", "map", between_maps=distribution.similarity),
    "kl": Metric("KL (lower is better)", "map", between_maps=distribution.kl, is_lower_better=True),
    "scanmatch": Metric("ScanMatch", "scanpath"),
    "edit_similarity": Metric("Edit similarity", "scanpath"),
    **{
        f"multimatch_{part}": Metric(f"MultiMatch {part}", "scanpath")
        for part in ("shape", "direction", "length", "position", "duration")
    },
    "position_agreement": Metric("Agreement in position", "scanpath"),
}


class Metrics(tuple[str, ...]):
    """Names of metrics, in the table's order."""

    @classmethod
    def of(cls, typed: str | Iterable[str] | None = None, *kinds: Kind) -> "Metrics":
        """These and what they are derived from; by default all, or all of these kinds."""
        known = [name for name, one in METRICS.items() if not kinds or one.kind in kinds]
        chosen = set(known) if typed is None else set()
        for name in [typed] if isinstance(typed, str) else typed or ():
            if (key := name.strip().lower().replace(" ", "_").replace("-", "_")) not in known:
                raise UsageError(f"There is no metric {name!r} here. {suggestion(name, known)}")
            while key:
                chosen.add(key)
                key = METRICS[key].needs or ""
        if all(METRICS[name].kind == "scanpath" for name in chosen):
            raise UsageError("Name at least one metric of maps, such as nss or cc.")
        return cls(name for name in METRICS if name in chosen)

    def of_kind(self, *kinds: Kind) -> list[str]:
        return [name for name in self if METRICS[name].kind in kinds]

    def at_fixations(self, fixated: FixatedMap) -> dict[str, Floats]:
        return {name: find(fixated) for name in self if (find := METRICS[name].at_fixations)}

    def between_maps(self, predicted: Floats, human: Floats, areas: Floats | None = None) -> Floats:
        """Along a new last axis. The last two axes are the map's, and the others broadcast."""
        flat = [maps.reshape(*maps.shape[:-2], -1) for maps in (predicted, human)]
        found = [
            find(flat[0], flat[1], areas) for name in self if (find := METRICS[name].between_maps)
        ]
        return np.stack(found, axis=-1, dtype=float)
