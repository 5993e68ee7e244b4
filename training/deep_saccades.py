"""Training the network that reweights the static map by the path so far."""

from collections.abc import Sequence

import numpy as np
import torch
from deep_readout import warm_then_cool
from torch import nn

from foveate.gaze.next_fixation import CUES, READING_CUES, SaccadeWeights

HIDDEN = 32
STEPS = 6000
BATCH = 256


def trained_saccades(
    studies: Sequence[tuple[np.ndarray, np.ndarray]], shares: Sequence[float]
) -> SaccadeWeights:
    """From each study's `SimulatedObserver.alternatives`.

    Each study has its own change to the last layer, so that the hidden units come to span the ways
    in which labs differ. The result has the mean change, weighted by `shares`.
    """
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    first, second = nn.Linear(CUES, HIDDEN), nn.Linear(HIDDEN, HIDDEN)
    last = nn.Parameter(torch.zeros(CUES + HIDDEN + READING_CUES))
    changes = nn.Parameter(torch.zeros(len(studies), len(last)))
    weights = [*first.parameters(), *second.parameters(), last, changes]
    optimiser = torch.optim.AdamW(weights, weight_decay=0.02, fused=True)
    schedule = warm_then_cool(optimiser, 1e-2, STEPS)
    chances = np.divide(shares, sum(shares))
    for study in rng.choice(len(studies), STEPS, p=chances):
        batch = rng.integers(len(studies[study][0]), size=BATCH)
        cues, offset = (torch.from_numpy(part[batch]).float() for part in studies[study])
        cues, reading = (part.mT.contiguous() for part in cues.split([CUES, READING_CUES], 1))
        own = (last + changes[study] / 4).split([CUES, HIDDEN, READING_CUES])
        terms = cues, second(first(cues).relu()).relu(), reading
        logits = offset + sum(part @ weight for part, weight in zip(terms, own, strict=True))
        optimiser.zero_grad()
        (-logits.log_softmax(1)[:, 0].mean()).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        layers = [torch.column_stack([each.weight, each.bias]).numpy() for each in (first, second)]
        return SaccadeWeights(*layers, (last + torch.tensor(chances).float() @ changes / 4).numpy())
