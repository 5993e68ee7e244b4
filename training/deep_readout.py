"""Training one member of the readout. `foveate.image.readout` is its twin for prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from deep_views import STEPS_PER_UNIT, TAPS, TrainingViews
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, gelu, layer_norm, pixel_shuffle

from foveate import Study
from foveate.image.patches import CELLS_PER_PATCH, PATCH_PX, WIDTH, pass_offsets

BLURS_DEG = (0.25, 0.5, 1, 2)
HEADS = 2
"""One for photographs and one for adverts."""
PAGE_HEADS = (0.75, 0.25)
"""How a page mixes them."""
TEMPERATURE = 1.67
"""Gaze on pages is more spread out, so the teacher's weaker places matter too."""


@dataclass(frozen=True)
class Recipe:
    width: int = 96
    fine_width: int = 24
    blocks: int = 3
    steps: int = 2600
    batch: int = 4
    learning_rate: float = 2.5e-3
    weight_decay: float = 0.7
    channel_dropout: float = 0.1
    dropout: float = 0.2
    consistency: float = 2
    """The weight of the passes' disagreement, beside the log-likelihood."""
    page_consistency: float = 12


@dataclass(frozen=True)
class Source:
    views: TrainingViews
    pictures: Sequence[int]
    share: float
    """How often it is drawn on."""
    head: int


class Readout(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        width, fine, blocks = recipe.width, recipe.fine_width, range(recipe.blocks)
        self.project = nn.Linear(len(TAPS) * WIDTH, width)
        self.near = nn.ModuleList(nn.Conv2d(width, width, 3, 1, 1, groups=width) for _ in blocks)
        self.whole = nn.ModuleList(nn.Linear(width, width) for _ in blocks)
        self.widen = nn.ModuleList(nn.Linear(width, 2 * width) for _ in blocks)
        self.narrow = nn.ModuleList(nn.Linear(2 * width, width) for _ in blocks)
        self.split = nn.Linear(width, 4 * fine)
        self.refine = nn.Conv2d(fine, fine, 3, padding=1)
        self.finish = nn.Conv2d(fine, 4 * HEADS, 3, padding=1)

    def forward(self, tokens: Tensor) -> Tensor:
        x = gelu(self.project(tokens))
        blocks = zip(self.near, self.whole, self.widen, self.narrow, strict=True)
        for near, whole, widen, narrow in blocks:
            context = near(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1) + whole(x.mean((1, 2), True))
            x = x + narrow(gelu(widen(layer_norm(context, x.shape[-1:], eps=1e-6))))
        x = gelu(pixel_shuffle(self.split(x).permute(0, 3, 1, 2), 2))
        x = x + gelu(self.refine(x))
        return pixel_shuffle(self.finish(x), 2)

    @torch.no_grad()
    def logits(self, stored: np.ndarray) -> Tensor:
        """(passes, heads, rows, columns), for one picture's stored tokens."""
        return self(torch.tensor(stored) / STEPS_PER_UNIT)


class Lab(nn.Module):
    """One study's contrast, centre bias and blur, which the readout then need not learn."""

    def __init__(self) -> None:
        super().__init__()
        self.contrast = nn.Parameter(torch.zeros(1))
        self.centre = nn.Parameter(torch.tensor([-0.2, -0.2, 0, 0, 0, 0]))
        self.blur = nn.Parameter(torch.zeros(len(BLURS_DEG)))

    def forward(self, logits: Tensor, boxes: Tensor, height_deg: float) -> Tensor:
        """A density with a mean of 1."""
        _, rows, columns = logits.shape
        left, top, right, bottom = (2 * boxes.T - 1)[..., None, None]
        x = left + (right - left) * (torch.arange(columns) + 0.5) / columns
        y = top + (bottom - top) * (torch.arange(rows)[:, None] + 0.5) / rows
        # The factors let these few weights move faster than the network's.
        k = 5 * self.centre
        bias = (k[0] * x**2 + k[3] * x**8 + k[5] * x) + (k[1] * y**2 + k[2] * y + k[4] * y**8)
        sharp = (logits * (3 * self.contrast).exp() + bias).flatten(1).softmax(1).view_as(logits)
        cell_deg = round(height_deg * float((bottom - top).mean() / 2)) / rows
        blurred = _blurs(rows, cell_deg) @ sharp[:, None] @ _blurs(columns, cell_deg).mT
        return (blurred * (10 * self.blur).softmax(0)[:, None, None]).sum(1) * rows * columns + 1e-4


def trained(
    sources: Sequence[Source], pages: Sequence[tuple[np.ndarray, Tensor]], recipe: Recipe, seed: int
) -> Readout:
    """`pages` are tokens with their `taught_maps`, in place of gaze.

    Without a teacher to follow, the passes would agree on pages by ignoring what is on them.
    """
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    readout = Readout(recipe)
    labs = {source.views.study.folder: Lab() for source in sources}
    weights = [*readout.parameters(), *(each for lab in labs.values() for each in lab.parameters())]
    optimisers = _optimisers(weights, recipe.weight_decay)
    schedules = [warm_then_cool(each, recipe.learning_rate, recipe.steps) for each in optimisers]
    batches = [_batches(source.pictures, recipe.batch, rng) for source in sources]
    shares = np.array([source.share for source in sources])
    page_counts = np.array([len(tokens) for tokens, _ in pages])

    def two_passes(tokens: np.ndarray, batch: np.ndarray, head: int) -> Tensor:
        passes = rng.permutation(tokens.shape[1])[:2]
        thinned = _thinned(tokens[batch[None], passes[:, None]], recipe, rng)
        with torch.autocast("cpu", torch.bfloat16):
            logits = readout(thinned.flatten(0, 1))[:, head].unflatten(0, (2, -1))
        return _aligned(logits.float(), np.take(pass_offsets(tokens.shape[1]), passes))

    def on_gaze(source: Source, batch: np.ndarray) -> Tensor:
        views, name = source.views, source.views.study.names[0]
        logits = two_passes(views.tokens, batch, source.head)
        height_deg = views.study.shape(name)[0] / views.study.viewing(name).px_per_deg
        boxes = torch.tensor(views.boxes[batch], dtype=torch.float32)
        density = labs[views.study.folder](logits.mean(0), boxes, height_deg)
        counts = torch.tensor(np.stack([_counts(views, n) for n in batch]))
        surprise = -(counts * density.log()).sum() / counts.sum().clamp(min=1)
        return surprise + recipe.consistency * _disagreement(logits)

    def on_pages(tokens: np.ndarray, taught: Tensor) -> Tensor:
        batch = rng.integers(len(tokens), size=recipe.batch)
        head = rng.choice(HEADS, p=PAGE_HEADS)
        logits = two_passes(tokens, batch, head)
        own, target = (
            each.flatten(1) / TEMPERATURE for each in (logits.mean(0), taught[batch, head])
        )
        surprise = cross_entropy(own, target.softmax(1)) * TEMPERATURE**2
        return surprise + recipe.page_consistency * _disagreement(logits)

    for step, n in enumerate(rng.choice(len(sources), recipe.steps, p=shares / shares.sum())):
        on_gaze(sources[n], next(batches[n])).backward()
        if pages and step % 3 == 0:
            on_pages(*pages[rng.choice(len(pages), p=page_counts / page_counts.sum())]).backward()
        nn.utils.clip_grad_norm_(weights, 1)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    return readout


def taught_maps(teacher: Readout, tokens: np.ndarray) -> Tensor:
    """(pictures, heads, rows, columns): the teacher's logits, as a mean over the passes."""
    offsets = pass_offsets(tokens.shape[1])
    return torch.stack([_aligned(teacher.logits(each), offsets).mean(0) for each in tokens])


def _aligned(logits: Tensor, offsets_px: Sequence[int]) -> Tensor:
    """(passes, pictures, rows, columns), each pass moved back to where it lies on the picture."""
    down, across = (
        torch.stack([_shift(cells, offset * CELLS_PER_PATCH / PATCH_PX) for offset in offsets_px])
        for cells in logits.shape[2:]
    )
    return down[:, None] @ logits @ across[:, None].mT


def _disagreement(logits: Tensor) -> Tensor:
    """The variance between two passes' maps, as a share of that within the maps.

    A flat map would gain nothing. The maps are blurred first, since regions matter, not cells.
    """
    down, across = (_blurs(cells, 0.4)[BLURS_DEG.index(1)] for cells in logits.shape[2:])
    shares = logits.flatten(2).softmax(2).view_as(logits)
    levels = (down @ shares @ across.T * shares[0, 0].numel() + 0.2).log().flatten(2)
    between = (levels[0] - levels[1]).square().mean(1)
    return (between / (levels.mean(0).var(1) + 0.02)).mean()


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


@cache
def later_targets(study: Study, name: str) -> np.ndarray:
    """The first fixation says more about the start point than about the picture."""
    paths = study.scanpaths(name)
    return np.vstack([path.points[path.is_target & (path.index > 0)] for path in paths])


def _counts(views: TrainingViews, picture: int) -> np.ndarray:
    name = views.study.names[picture]
    points = later_targets(views.study, name) / views.study.shape(name)[::-1]
    box = views.boxes[picture]
    x, y = ((points - box[:2]) / (box[2:] - box[:2])).T
    rows, columns = np.multiply(views.tokens.shape[2:4], CELLS_PER_PATCH)
    inside = (x >= 0) & (x < 1) & (y >= 0) & (y < 1)
    cells = (y * rows).astype(int) * columns + (x * columns).astype(int)
    counts = np.bincount(cells[inside], minlength=rows * columns)
    return counts.reshape(rows, columns).astype(np.float32)


def _batches(pictures: Sequence[int], size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from rng.permutation(pictures)[: len(pictures) // size * size].reshape(-1, size)


def _thinned(stored: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> Tensor:
    """Dropout of whole channels and of single values, alike in each pass so that they can agree."""
    tokens = torch.from_numpy(stored).bfloat16()
    kept = 1 - recipe.channel_dropout
    channels = (torch.rand(tokens.shape[1], 1, 1, tokens.shape[4]) < kept) / kept / STEPS_PER_UNIT
    mask, one = _dropout_mask(recipe.dropout), tokens[0]
    first = rng.integers(len(mask) - one.numel())
    return tokens.mul_(mask[first:][: one.numel()].view_as(one) * channels.bfloat16())


@cache
def _dropout_mask(dropout: float) -> Tensor:
    """Steps take slices of this, since drawing a new mask would cost more than the step."""
    draws = torch.rand(12_000_000, generator=torch.Generator().manual_seed(0))
    return ((draws > dropout) / (1 - dropout)).bfloat16()


@cache
def _shift(cells: int, by: float) -> Tensor:
    source = (torch.arange(cells) - by).clamp(0, cells - 1)
    return (1 - (source[:, None] - torch.arange(cells)).abs()).clamp(min=0).float()


@cache
def _blurs(cells: int, cell_deg: float) -> Tensor:
    at_deg = torch.arange(cells) * cell_deg
    kernels = (
        -(((at_deg[:, None] - at_deg) / torch.tensor(BLURS_DEG)[:, None, None]) ** 2) / 2
    ).exp()
    kernels[kernels < 1e-6] = 0
    return kernels / kernels.sum(1, keepdim=True)
