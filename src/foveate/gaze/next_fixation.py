"""Where the eye goes next: the static map, reweighted by the path so far.

Kubota et al. 2012 weight saliency by eccentricity. Here a small network does so from
eccentricity and direction, the earlier fixations, and how like each place is to what was seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.grid import cell_centres, cells_at
from foveate.core.scanpath import Scanpath
from foveate.gaze.conditional_logit import Choices, draw_cells
from foveate.gaze.static_density import SceneFeatures

CUES = 28
READING_CUES = 7
"""These follow the others, and bypass the network."""
MEMORY = 12
"""How many fixations count, the current one included."""
FARTHEST_DEG = 35
"""The network has seen no longer saccades. Beyond this the odds fall as a power of the length."""
SAMPLED_PLACES = 45
TYPICAL = {
    **{0: 1.0, 1: 1.0, 2: 1.5},  # Keep to what attracts most,
    **{21: -1.0, 23: -1.0},  # and to the middle;
    **{12: -2.5, 13: -1.5, 14: -0.5},  # return less to one's own earlier fixations;
    **{3: 0.65, 4: -0.7},  # restore the lengths of saccades;
    **{-7: 1.5, -6: -4.0, -5: 3.0, -4: 2.0},  # and read each line onwards from its start.
}
"""Changes to the weights of cues, by number, chosen by ScanMatch on held-out training pictures.

Those for reading were set on made-up documents and the pages that set the other constants.
"""
_NEARBY_DEG = 2.0
_ROWS_AT_ONCE = 32


@dataclass(frozen=True)
class SaccadeWeights:
    first: Floats
    """(hidden, CUES + 1): the last column is the bias."""
    second: Floats
    """(hidden, hidden + 1)."""
    last: Floats
    """(CUES + hidden + READING_CUES,): the weights of `terms`. Fitting changes only these."""

    def terms(self, cues: Floats) -> Floats:
        """(sets, cues, places) to the same with the network's hidden units after the first CUES."""
        hidden = cues[:, :CUES]
        for layer in (self.first, self.second):
            hidden = np.ascontiguousarray(layer[:, :-1]) @ hidden
            hidden += layer[:, -1:]
            # Against an array, this is six times as fast as against a single 0.
            np.maximum(hidden, np.zeros_like(hidden[:1]), out=hidden)
        return np.concatenate([cues[:, :CUES], hidden, cues[:, CUES:]], axis=1)

    def typical(self) -> "SaccadeWeights":
        """A viewer with fewer whims.

        A calibrated map also spreads over the model's own doubt, so paths drawn from it wander
        more than people's do.
        """
        last = self.last.copy()
        last[list(TYPICAL)] += list(TYPICAL.values())
        return replace(self, last=last)

    def choices(self, cues: Floats, offset: Floats) -> Choices:
        """`SimulatedObserver.alternatives`, as a problem in the `last` weights."""
        terms = self.terms(cues)
        return Choices(terms, offset, terms[..., 0].sum(axis=0, dtype=float), 1)


@dataclass(frozen=True, eq=False)
class SimulatedObserver:
    """Someone looking at one scene."""

    scene: SceneFeatures
    log_density: Floats
    """The static map."""

    def next_fixation(self, weights: SaccadeWeights, path: Floats) -> Floats:
        """A map that sums to 1, after a path that begins with the start point."""
        x, y = cell_centres(self.log_density.shape, self.scene.shape)
        recent, number = _recent(path, np.array([len(path) - 1]))
        logits = np.empty_like(self.log_density)
        # Blocks of rows stay in the processor's cache, and keep memory flat on long pages.
        for top in range(0, len(logits), _ROWS_AT_ONCE):
            rows = slice(top, top + _ROWS_AT_ONCE)
            cues, offset = self._cues(recent, number, x, y[rows], self._maps[rows])
            logits[rows] = weights.last @ weights.terms(cues) + offset
        odds = np.exp(np.maximum(logits - logits.max(), -40))
        return np.asarray(odds / odds.sum())

    def alternatives(
        self, scanpaths: Sequence[Scanpath], most: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Cues and offsets for at most so many targets: where each fell, then at sampled places."""
        start = self.scene.viewing.start
        histories = [
            _recent(np.vstack([start, path.points]), np.flatnonzero(path.is_target))
            for path in scanpaths
        ]
        targets = np.vstack([path.targets for path in scanpaths])
        kept = np.sort(rng.permutation(len(targets))[:most])
        recent, number = (np.concatenate(part)[kept] for part in zip(*histories, strict=True))
        drawn = self._draw_places(recent[:, 0], rng)
        places = np.concatenate([targets[kept, None], drawn], axis=1).astype(np.float32)
        maps = self._maps_at(places).swapaxes(1, 2)
        cues, offset = self._cues(recent, number, places[..., 0], places[..., 1], maps)
        inside = ((places >= 0) & (places <= self.scene.shape[::-1])).all(axis=2)
        chance = self._chance(places - recent[:, :1], maps[:, 0])
        return cues, np.where(inside, offset - np.log(chance), -np.inf).astype(np.float32)

    def _draw_places(self, origins: Floats, rng: np.random.Generator) -> Floats:
        """A third each: by the static map, anywhere, and near the origin."""
        size = (len(origins), SAMPLED_PLACES // 3)
        rows, columns = self.log_density.shape
        extent = np.array(self.scene.shape[::-1])
        row, column = np.divmod(draw_cells(np.exp(self.log_density), rng.random(size)), columns)
        salient = (np.stack([column, row], axis=2) + rng.random((*size, 2))) / (columns, rows)
        radius_deg = _NEARBY_DEG * np.sqrt((1 - rng.random(size)) ** -2 - 1)
        step_deg = radius_deg * np.exp(2j * np.pi * rng.random(size))
        step = np.stack([step_deg.real, step_deg.imag], axis=2) * self.scene.viewing.px_per_deg_xy
        anywhere = rng.random((*size, 2))
        return np.concatenate([salient * extent, anywhere * extent, origins[:, None] + step], 1)

    def _chance(self, step: Floats, log_density: Floats) -> Floats:
        """The density with which `_draw_places` draws, up to a constant."""
        scale = self.scene.viewing.px_per_deg_xy
        area_deg2 = np.prod(np.divide(self.scene.shape[::-1], scale))
        spread = np.square(step / scale).sum(axis=2) + _NEARBY_DEG**2
        nearby = area_deg2 * _NEARBY_DEG / (2 * np.pi) * spread**-1.5
        return np.asarray(np.exp(log_density) + 1 + nearby)

    @cached_property
    def _maps(self) -> Floats:
        """(rows, maps, columns): the static map, two blurrier, three of layout, and the content."""
        content = self.scene.content
        layout = self.scene.text, self.scene.line_starts, self.scene.filled[0]
        direction = content / np.sqrt(np.square(content).sum(axis=0) + 1e-6)
        blurred = np.log(self.scene.blurred[1::2] + 0.05)
        return np.stack([self.log_density, *blurred, *layout, *direction], axis=1)

    def _maps_at(self, points: Floats) -> Floats:
        """The maps under (..., 2) points, along a last axis."""
        extent = self.scene.shape
        cells = cells_at(
            points.reshape(-1, 2).clip(0, extent[::-1]), self.log_density.shape, extent
        )
        row, column = np.divmod(cells.reshape(points.shape[:-1]), self.log_density.shape[1])
        return np.asarray(self._maps[row, :, column])

    def _cues(
        self, recent: Floats, number: Floats, x: Floats, y: Floats, maps: Floats
    ) -> tuple[Floats, Floats]:
        """Cues (sets, cues, places) and offsets (sets, places) at the places x, y.

        `recent` is (sets, MEMORY, 2) and `number` (sets, 1). Either may have one set for all.
        """
        # Fixations that have not happened count for nothing, and the cues name only four.
        recent = recent[:, : max(4, int(number.max(initial=0)) + 1)]
        viewing = self.scene.viewing
        across, down = viewing.px_per_deg_xy
        length_deg = viewing.angle_deg((recent[:, 0, :1], recent[:, 0, 1:]), x, y)
        within_deg = np.minimum(length_deg, FARTHEST_DEG)
        right = (x[:, None] - recent[..., :1]) / across
        below = (y[:, None] - recent[..., 1:]) / down
        squared_deg2 = right * right + below * below
        inverse_length = 1 / np.sqrt(squared_deg2[:, 0] + 0.01)
        cos, sin = right[:, 0] * inverse_length, below[:, 0] * inverse_length

        last = (recent[:, 0] - recent[:, 1]) / np.array([across, down], np.float32)
        last_deg = np.sqrt(np.square(last).sum(axis=1, keepdims=True) + 0.01)
        onward = cos * (last[:, :1] / last_deg) + sin * (last[:, 1:] / last_deg)

        happened = (np.arange(recent.shape[1]) <= number).astype(np.float32)[..., None]
        on = happened * np.square(1.5 / (1.5 + squared_deg2))
        around = happened * np.square(12 / (12 + squared_deg2))
        seen = self._maps_at(recent)
        earlier = (happened * seen)[:, 1:, 6:].sum(axis=1) / np.clip(number, 1, MEMORY - 1)
        likeness = np.stack([seen[:, 0, 6:], seen[:, 1, 6:], earlier], axis=1) @ maps[:, 6:]
        place_x, place_y = (part.clip(-1, 1) for part in self.scene.place(x, y))
        # Whatever leans to one side is mirrored for a script that runs leftward.
        script = self.scene.direction
        # Nobody is reading at the start point, whatever lies under it.
        text_here = seen[:, 0, 3:4] * (number > 0)
        cues: list[Floats] = [
            *(maps[:, n] / 2 for n in range(3)),
            *(np.log(within_deg + 0.3) - 1.5, within_deg / 10 - 1, on[:, 0]),
            *(
                cos * script,
                sin,
                cos * cos,
                np.abs(cos * sin) * 2,
                onward,
                np.square(onward * onward),
            ),
            *(on[:, 1], on[:, 2], on[:, 3:].sum(axis=1)),
            *(around[:, 1], np.log(around[:, 1:].sum(axis=1) + 0.1) / 2),
            *(likeness[:, n] for n in range(3)),
            *(place_x * script, place_x * place_x, place_y, place_y * place_y),
            *(np.log(np.minimum(last_deg, FARTHEST_DEG) + 0.3) - 1, seen[:, 0, :1] / 2),
            *(1 / (1 + number), np.log1p(np.minimum(number, 20)) - 1.5),
            *_reading_cues(right[:, 0] * script, below[:, 0], text_here, maps[:, 3:6]),
        ]
        stacked = np.empty((len(maps), len(cues), maps.shape[2]), np.float32)
        for n, cue in enumerate(cues):
            stacked[:, n] = cue
        return stacked, maps[:, 0] - 4 * np.log(np.maximum(length_deg / FARTHEST_DEG, 1))


def _reading_cues(
    ahead_deg: Floats, below_deg: Floats, text_here: Floats, layout: Floats
) -> list[Floats]:
    """Steps along a line of text, back along it, to the next line, and into text from outside."""
    text, line_starts, filled = layout.swapaxes(0, 1)
    reading = text_here * text
    # A bump that peaks at a step of 3°, within about half a degree of the line.
    along = 6 * ahead_deg / (9 + ahead_deg * ahead_deg) * np.square(1 / (1 + below_deg * below_deg))
    lower = np.maximum(4 * below_deg / (4 + below_deg * below_deg), 0)
    return [
        *(reading * np.maximum(along, 0), reading * np.maximum(-along, 0)),
        *(text_here * line_starts * lower, (1 - text_here) * line_starts),
        *(reading, text, filled / 2),
    ]


def _recent(path: Floats, numbers: np.ndarray) -> tuple[Floats, Floats]:
    """Before each of these fixations, the path's latest points, newest first; and its number."""
    places = np.maximum(numbers[:, None] - np.arange(MEMORY), 0)
    # The clip keeps squares of absurd coordinates within float32.
    return path[places].clip(-1e7, 1e7).astype(np.float32), numbers[:, None].astype(np.float32)
