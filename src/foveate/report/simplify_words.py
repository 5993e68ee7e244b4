"""What a simplification came to, in sentences and a table."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from foveate.core.phrases import joined
from foveate.io.asset import Asset
from foveate.metrics.surface_error import Errors


@dataclass(frozen=True, eq=False)
class Level:
    asset: Asset
    faces_asked: int
    """0 where only a largest error was."""
    is_limited: bool
    errors: Errors

    @property
    def faces(self) -> int:
        return len(self.asset.mesh.faces)


@dataclass(frozen=True, eq=False)
class Summary:
    original: Asset
    levels: list[Level]
    plain: Level
    """The last level, made without attention."""
    weighted_by: str
    limit: float
    is_default_limit: bool
    is_metres: bool

    @property
    def results(self) -> dict[str, Level]:
        names = [f"Level {n + 1}" for n in range(len(self.levels))]
        named = dict(zip(names if len(names) > 1 else ["Weighted"], self.levels, strict=True))
        return named | {"Plain": self.plain}

    def sentences(self) -> list[str]:
        total, found = len(self.original.mesh.faces), []
        for level in self.levels:
            errors, kept = level.errors, f"{level.faces:,} of {total:,} faces"
            if not errors.largest:
                found.append(f"{kept}. The original's surface lies on the result.")
            else:
                found.append(
                    f"{kept}. The largest error is {self._both(errors.largest)}. The mean is "
                    f"{self._length(errors.overall)}, and {self._length(errors.attended)} where "
                    "people look most."
                )
        return [*found, f"Weighted by {self.weighted_by}."]

    def rows(self) -> list[list[object]]:
        return [
            [
                name,
                f"{level.faces:,}",
                *((self._length(e), self._share(e)) for e in astuple(level.errors)),
            ]
            for name, level in self.results.items()
        ]

    def notices(self, losses: dict[str, str]) -> list[str]:
        found = [notice for level in self.levels if (notice := self._shortfall(level))]
        dropped = [f"Dropped, as accepted: {joined(losses.values())}."] if losses else []
        return [*found, *self.original.notices, *dropped]

    def _shortfall(self, level: Level) -> str:
        asked, reached = level.faces_asked, level.faces
        if level.asset is self.original and asked > reached:
            return f"The mesh has only {reached:,} faces, so none was removed."
        if asked in (0, reached):
            return ""
        if level.is_limited:
            limit = "the default limit" if self.is_default_limit else "--max-error"
            return (
                f"It stopped at {reached:,} faces, not {asked:,}: fewer would stray beyond {limit} "
                f"of {self._both(self.limit)}. To go further, give a larger --max-error, and look "
                "at the result."
            )
        if reached > asked:
            return (
                f"{asked:,} faces cannot be reached without losing a part, a hole or a handle, or "
                f"folding a face. It stopped at {reached:,}."
            )
        return (
            f"The result has {reached:,} faces, not {asked:,}: faces go in pairs, or more in a "
            "part that is drawn several times, and repeated ones are dropped."
        )

    def _both(self, distance: float) -> str:
        return f"{self._length(distance)} ({self._share(distance)} of the diagonal)"

    def _length(self, distance: float) -> str:
        if not self.is_metres:
            return f"{_rounded(distance)} units"
        return f"{_rounded(1000 * distance)} mm" if distance < 1 else f"{_rounded(distance)} m"

    def _share(self, distance: float) -> str:
        return f"{_rounded(100 * distance / math.dist(*self.original.mesh.subject))}%"


def _rounded(value: float) -> str:
    return np.format_float_positional(value, 2, fractional=False, trim="-")
