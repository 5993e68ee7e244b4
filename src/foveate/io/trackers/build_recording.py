"""From what a reader found to a Recording that keeps every convention."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from foveate.core import recording as schemas
from foveate.core.recording import Recording
from foveate.io.trackers.presentations import OnsetMessages, find_presentations
from foveate.io.trackers.raw_recording import RawRecording, conform, period_ms

_EXTRA = ("left_x", "left_y", "right_x", "right_y", "pupil", "left_pupil", "right_pupil")


def assemble(
    path: Path, parts: RawRecording, screen_px: tuple[int, int] | None, cues: OnsetMessages
) -> Recording:
    samples = _with_both_eyes(parts.samples)
    samples = conform(samples, schemas.SAMPLES).hstack([samples[c] for c in _EXTRA if c in samples])
    period = 1000 / parts.rate_hz if parts.rate_hz else period_ms(samples["time_ms"])
    fixations = _with_times(conform(parts.fixations, schemas.FIXATIONS), period)

    frame, screen = parts.frame, replace(parts.screen, size_px=parts.screen.size_px or screen_px)
    if frame == "screen_fraction" and screen.size_px:
        frame = "screen_px"
        samples, fixations = (
            transformed(positions, screen.size_px, (0, 0)) for positions in (samples, fixations)
        )

    trials = conform(parts.trials, schemas.TRIALS)
    messages = conform(parts.messages, schemas.MESSAGES)
    variables = conform(parts.variables, schemas.VARIABLES)
    stated = conform(parts.showings, schemas.SHOWINGS)
    showings = find_presentations(trials, stated, messages, variables, cues, parts.notices)
    longest = showings.sort(
        pl.col("offset_ms") - pl.col("onset_ms"),
        descending=True,
        nulls_last=True,
        maintain_order=True,
    ).unique("trial", keep="first")
    longest = longest.select("trial", "stimulus", "onset_ms")
    return Recording(
        path=path,
        format=parts.format,
        frame=frame,
        rate_hz=parts.rate_hz or (round(1000 / period, 1) if period else None),
        screen=screen,
        samples=samples,
        fixations=fixations,
        blinks=conform(parts.blinks, schemas.BLINKS),
        trials=trials.join(longest, "trial", "left", maintain_order="left"),
        showings=showings,
        messages=messages,
        variables=variables,
        checks=conform(parts.checks, schemas.CHECKS),
        identity=parts.identity,
        notices=tuple(parts.notices),
        viewers=parts.viewers,
    )


def transformed(
    frame: pl.DataFrame, scale: tuple[float, float], shift: tuple[float, float]
) -> pl.DataFrame:
    """Every position in a frame, scaled and then shifted."""
    return frame.with_columns(
        pl.col(f"^(left_|right_)?{axis}$") * scale[n] + shift[n] for n, axis in enumerate("xy")
    )


def _with_both_eyes(samples: pl.DataFrame) -> pl.DataFrame:
    eyes = [eye for eye in ("left", "right") if f"{eye}_x" in samples]
    if "x" in samples or not eyes:
        return samples
    for axis in "xy":
        together = samples[f"{eyes[0]}_{axis}"]
        if len(eyes) == 2:
            left, right = together, samples[f"right_{axis}"]
            # One eye alone is moved to where the two meet, or its loss would look like a saccade.
            stride = len(samples) // 10_000 + 1
            apart = (right.gather_every(stride) - left.gather_every(stride)).median()
            half = apart / 2 if isinstance(apart, float) else 0
            together = pl.Series([], dtype=pl.Float64)
            for piece in samples.select(left=left, right=right).iter_slices(2**17):
                mean = pl.mean_horizontal(pl.col("left") + half, pl.col("right") - half)
                together.append(piece.select(mean).to_series())
        samples = samples.with_columns(together.alias(axis))
    return samples


def _with_times(fixations: pl.DataFrame, period: float) -> pl.DataFrame:
    """Whichever of start, end and duration is absent, from the other two."""
    start, end, duration = pl.col("start_ms"), pl.col("end_ms"), pl.col("duration_ms")
    return fixations.with_columns(
        start.fill_null(end - duration + period),
        end.fill_null(start + duration - period),
        duration.fill_null(end - start + period),
        pl.col("eye").fill_null("both"),
    )
