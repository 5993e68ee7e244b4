"""What a reader finds in a file, and the helpers that readers share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from foveate.core.errors import InputError
from foveate.core.recording import Frame, RecordedScreen, Schema
from foveate.core.sample_spacing import sample_period_ms
from foveate.core.viewer_kinds import ViewerKind

CUT_SHORT = "The file ends early. What came before the cut was read."
MS_PER_UNIT = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}


class NotARecordingError(InputError):
    """The file holds no gaze in a known format. It may be a note, or a recording's companion."""


@dataclass
class RawRecording:
    """The frames of a Recording, with whichever of their columns the file has."""

    format: str
    frame: Frame = "screen_px"
    rate_hz: float | None = None
    screen: RecordedScreen = field(default_factory=RecordedScreen)
    samples: pl.DataFrame = field(default_factory=pl.DataFrame)
    fixations: pl.DataFrame = field(default_factory=pl.DataFrame)
    blinks: pl.DataFrame = field(default_factory=pl.DataFrame)
    trials: pl.DataFrame = field(default_factory=pl.DataFrame)
    showings: pl.DataFrame = field(default_factory=pl.DataFrame)
    messages: pl.DataFrame = field(default_factory=pl.DataFrame)
    variables: pl.DataFrame = field(default_factory=pl.DataFrame)
    checks: pl.DataFrame = field(default_factory=pl.DataFrame)
    identity: str | None = None
    viewers: ViewerKind | None = None
    notices: list[str] = field(default_factory=list)


def conform(frame: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Exactly the schema's columns, null where the frame lacks them."""
    return pl.DataFrame(
        [
            frame[name].cast(kind) if name in frame else pl.Series(name, [], kind).clear(len(frame))
            for name, kind in schema.items()
        ]
    )


def from_rows(rows: Iterable[Sequence[object]], schema: Schema) -> pl.DataFrame:
    return pl.DataFrame(list(rows), schema, orient="row")


def interval_of(time_ms: pl.Series, intervals: pl.DataFrame) -> pl.Series:
    """For each time, the row of the last interval begun by then; null if that one has ended."""
    begun = intervals.select("start_ms", "end_ms").with_row_index("row").drop_nulls("start_ms")
    begun = begun.sort("start_ms", maintain_order=True)
    starts = begun["start_ms"].to_numpy()
    ends = np.r_[-np.inf, begun["end_ms"].fill_null(np.inf).to_numpy()]
    rows = np.r_[-1, begun["row"].cast(pl.Int32).to_numpy()].astype(np.int32)
    found = pl.Series("trial", [], pl.Int32)
    # In pieces, so that a long recording needs no more working memory than a short one.
    for first in range(0, len(time_ms), 2**17):
        times = time_ms.slice(first, 2**17).to_numpy()
        place = np.searchsorted(starts, times, "right")
        piece = pl.Series(rows[place])
        found.append(piece.set(pl.Series(~(times <= ends[place])), None))
    return found


def without_gaze_during(samples: pl.DataFrame, spans: pl.DataFrame, eye: str = "") -> pl.DataFrame:
    """Samples with an eye's position null from each start_ms to its end_ms; `eye` is a prefix."""
    if spans.is_empty() or f"{eye}x" not in samples:
        return samples
    spans = spans.sort("start_ms").with_columns(pl.col("end_ms").cum_max())
    return without_gaze(samples, interval_of(samples["time_ms"], spans).is_not_null(), eye)


def without_gaze(samples: pl.DataFrame, lost: pl.Series, eye: str = "") -> pl.DataFrame:
    names = [name for name in (f"{eye}x", f"{eye}y", f"{eye}pupil") if name in samples]
    return samples.with_columns(samples[name].set(lost, None) for name in names)


def period_ms(time_ms: pl.Series) -> float:
    return sample_period_ms(time_ms.head(2**18).drop_nulls().to_numpy())


def infer_time_unit(time: pl.Series) -> str:
    """The one unit in which these samples come at between 5 and 5000 Hz."""
    step = period_ms(time)
    return next((unit for unit, ms in MS_PER_UNIT.items() if 0.2 <= step * ms < 200), "ms")
