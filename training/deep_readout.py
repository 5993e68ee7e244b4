"""Training one member of the readout. `foveate.image.readout` is its twin for prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from deep_views import STEPS_PER_UNIT, TrainingViews
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm, pixel_shuffle

from foveate.image.patches import CELLS_PER_PATCH
from foveate.image.readout import BLOCKS
from foveate.image.vit import TAPS, WIDTH

BLURS_DEG = (0.25, 0.5, 1, 2)


@dataclass(frozen=True)
class Recipe:
    width: int = 96
    fine_width: int = 24
    steps: int = 2600
    batch: int = 4
    learning_rate: float = 3e-3
    weight_decay: float = 1.0
    channel_dropout: float = 0.15
    dropout: float = 0.3


class Readout(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        width, fine, blocks = recipe.width, recipe.fine_width, range(BLOCKS)
        self.project = nn.Linear(len(TAPS) * WIDTH, width)
        self.near = nn.ModuleList(nn.Conv2d(width, width, 3, 1, 1, groups=width) for _ in blocks)
        self.whole = nn.ModuleList(nn.Linear(width, width) for _ in blocks)
        self.widen = nn.ModuleList(nn.Linear(width, 2 * width) for _ in blocks)
        self.narrow = nn.ModuleList(nn.Linear(2 * width, width) for _ in blocks)
        self.split = nn.Linear(width, 4 * fine)
        self.refine = nn.Conv2d(fine, fine, 3, padding=1)
        self.finish = nn.Conv2d(fine, 4, 3, padding=1)

    def forward(self, tokens: Tensor) -> Tensor:
        x = gelu(self.project(tokens))
        blocks = zip(self.near, self.whole, self.widen, self.narrow, strict=True)
        for near, whole, widen, narrow in blocks:
            context = near(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1) + whole(x.mean((1, 2), True))
            x = x + narrow(gelu(widen(layer_norm(context, x.shape[-1:], eps=1e-6))))
        x = gelu(pixel_shuffle(self.split(x).permute(0, 3, 1, 2), 2))
        x = x + gelu(self.refine(x))
        return pixel_shuffle(self.finish(x), 2)[:, 0]

    @torch.no_grad()
    def logits(self, stored: np.ndarray) -> np.ndarray:
        """For one picture's stored tokens."""
        return self(torch.tensor(stored[None]) / STEPS_PER_UNIT)[0].numpy()


class Lab(nn.Module):
    """One study's contrast, centre bias and blur, which the readout then need not learn."""

    def __init__(self) -> None:
        super().__init__()
        self.contrast = nn.Parameter(torch.zeros(1))
        self.centre = nn.Parameter(torch.tensor([-0.2, -0.2, 0, 0, 0]))
        self.blur = nn.Parameter(torch.zeros(len(BLURS_DEG)))

    def forward(self, logits: Tensor, boxes: Tensor, size_deg: np.ndarray) -> Tensor:
        """A density with a mean of 1."""
        _, rows, columns = logits.shape
        left, top, right, bottom = (2 * boxes.T - 1)[..., None, None]
        x = left + (right - left) * (torch.arange(columns) + 0.5) / columns
        y = top + (bottom - top) * (torch.arange(rows)[:, None] + 0.5) / rows
        # The factors let these few weights move faster than the network's.
        k = 5 * self.centre
        bias = (k[0] * x**2 + k[1] * y**2) + (k[2] * y + k[3] * x**8 + k[4] * y**8)
        sharp = (logits * (3 * self.contrast).exp() + bias).flatten(1).softmax(1).view_as(logits)
        shown_deg = (size_deg * float((bottom - top).mean() / 2)).round()
        blurred = _blurs(rows, shown_deg[0]) @ sharp[:, None] @ _blurs(columns, shown_deg[1]).mT
        return (blurred * (10 * self.blur).softmax(0)[:, None, None]).sum(1) * rows * columns + 1e-4


def trained(
    sources: Sequence[tuple[TrainingViews, Sequence[int], float]], recipe: Recipe, seed: int
) -> Readout:
    """Each source is some views, which of their pictures to use, and how often to draw on them."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    readout = Readout(recipe)
    labs = {views.study.folder: Lab() for views, _, _ in sources}
    weights = [*readout.parameters(), *(each for lab in labs.values() for each in lab.parameters())]
    optimisers = _optimisers(weights, recipe.weight_decay)
    schedules = [warm_then_cool(each, recipe.learning_rate, recipe.steps) for each in optimisers]
    batches = [_batches(pictures, recipe.batch, rng) for _, pictures, _ in sources]
    shares = np.array([share for _, _, share in sources])
    for source in rng.choice(len(sources), recipe.steps, p=shares / shares.sum()):
        views, batch = sources[source][0], next(batches[source])
        with torch.autocast("cpu", torch.bfloat16):
            logits = readout(_thinned(views.tokens[batch], recipe, rng))
        name = views.study.names[0]
        size_deg = np.divide(views.study.shape(name), views.study.viewing(name).px_per_deg)
        boxes = torch.tensor(views.boxes[batch], dtype=torch.float32)
        density = labs[views.study.folder](logits.float(), boxes, size_deg)
        counts = torch.tensor(np.stack([_counts(views, n) for n in batch]))
        (-(counts * density.log()).sum() / counts.sum().clamp(min=1)).backward()
        nn.utils.clip_grad_norm_(weights, 1)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    return readout


def _optimisers(weights: Sequence[Tensor], decay: float) -> list[torch.optim.Optimizer]:
    """Muon on the matrices generalises better here than Adam does."""
    vectors, matrices, kernels = ([w for w in weights if w.dim() == dim] for dim in (1, 2, 4))
    groups = [{"params": kernels}, {"params": vectors, "weight_decay": 0}]
    return [
        torch.optim.Muon(matrices, weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(groups, weight_decay=decay, fused=True),
    ]


def warm_then_cool(
    optimiser: torch.optim.Optimizer, peak: float, steps: int
) -> torch.optim.lr_scheduler.LRScheduler:
    return torch.optim.lr_scheduler.OneCycleLR(
        optimiser, peak, steps, pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )


def later_targets(views: TrainingViews, picture: int) -> np.ndarray:
    """The first fixation says more about the start point than about the picture."""
    paths = views.study.scanpaths(views.study.names[picture])
    return np.vstack([path.points[path.is_target & (path.index > 0)] for path in paths])


def _counts(views: TrainingViews, picture: int) -> np.ndarray:
    points = later_targets(views, picture) / views.study.shape(views.study.names[picture])[::-1]
    box = views.boxes[picture]
    x, y = ((points - box[:2]) / (box[2:] - box[:2])).T
    rows, columns = np.multiply(views.tokens.shape[1:3], CELLS_PER_PATCH)
    inside = (x >= 0) & (x < 1) & (y >= 0) & (y < 1)
    cells = (y * rows).astype(int) * columns + (x * columns).astype(int)
    counts = np.bincount(cells[inside], minlength=rows * columns)
    return counts.reshape(rows, columns).astype(np.float32)


def _batches(pictures: Sequence[int], size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from rng.permutation(pictures)[: len(pictures) // size * size].reshape(-1, size)


def _thinned(stored: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> Tensor:
    """Tokens with dropout, of whole channels and of single values."""
    tokens = torch.from_numpy(stored).bfloat16()
    kept = 1 - recipe.channel_dropout
    channels = (torch.rand(len(tokens), 1, 1, tokens.shape[3]) < kept) / kept / STEPS_PER_UNIT
    mask = _dropout_mask(recipe.dropout)
    first = rng.integers(len(mask) - tokens.numel())
    return tokens.mul_(channels.bfloat16()).mul_(mask[first:][: tokens.numel()].view_as(tokens))


@cache
def _dropout_mask(dropout: float) -> Tensor:
    """Steps take slices of this, since drawing a new mask would cost more than the step."""
    draws = torch.rand(12_000_000, generator=torch.Generator().manual_seed(0))
    return ((draws > dropout) / (1 - dropout)).bfloat16()


@cache
def _blurs(cells: int, length_deg: float) -> Tensor:
    at_deg = torch.arange(cells) * length_deg / cells
    kernels = (
        -(((at_deg[:, None] - at_deg) / torch.tensor(BLURS_DEG)[:, None, None]) ** 2) / 2
    ).exp()
    kernels[kernels < 1e-6] = 0
    return kernels / kernels.sum(1, keepdim=True)
