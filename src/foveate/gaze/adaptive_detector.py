"""The default fixation detector: a velocity rule that adapts to the rate and the noise.

Speed is the distance between the mean positions before and after each instant, over a window
just long enough to quieten the recording's noise. A saccade is a peak of speed that stands out
from the local noise, and lasts until the eye is calm, so it includes its post-saccadic
oscillation. Where the window is too coarse to show that, the saccade's size predicts it.
What remains, away from blinks, is fixation.
"""

import math
from typing import NamedTuple

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints
from foveate.runtime.compiled import kernel

_kernel = kernel(error_model="numpy")

LONGEST_WINDOW_MS = 100.0
NOISE_BLOCK_MS = 500.0
NOISE_SAMPLES = 48
SPIKE_DEG = 0.5
LONGEST_DROPOUT_MS = 75.0
"""A longer loss may be a blink. A shorter one is bridged if the eye stayed where it was."""


class DetectorSettings(NamedTuple):
    """The detector's constants, chosen on the image-viewing trials of Andersson et al. (2017)."""

    window_ms: float = 8.0
    quiet_deg_s: float = 9.0
    """The window grows until the median speed is about this."""
    peak_deg_s: float = 35.0
    peak_over_noise: float = 2.25
    moving_deg_s: float = 17.0
    calm_ms: float = 7.0
    settle_ms: float = 12.5
    """From mid-saccade to a still eye takes this, times 1 + the root of the degrees moved."""
    coarse_ms: float = 16.0
    """A window this long hides the oscillation wholly."""
    shortest_ms: float = 35.0
    same_place_deg: float = 0.25
    lid_closing_ms: float = 10.0
    lid_opening_ms: float = 60.0


def find_spans(
    time_ms: Floats, gaze_deg: Floats, period_ms: float, settings: DetectorSettings
) -> Ints:
    """The first and last sample of each fixation, (fixations, 2). Overwrites `gaze_deg`."""
    kept, time, stretches = _drop_lost(time_ms, gaze_deg, period_ms)
    count = len(kept)
    if count < 2:
        return np.empty((0, 2), np.int32)
    blocks = max(count // max(round(NOISE_BLOCK_MS / period_ms), 2 * NOISE_SAMPLES), 1)
    edges = np.arange(blocks + 1) * count // blocks
    speed, still = np.empty(count, np.float32), np.ones(count, np.bool_)
    windows, noise_deg_s = _adapt(gaze_deg, stretches, edges, period_ms, settings, speed)
    series, blocked = (time, gaze_deg, speed, still), (edges, windows, noise_deg_s)
    _mark_movement(*series, stretches, *blocked, period_ms, settings)
    _mark_eyelids(time, still, stretches, kept, len(time_ms), settings)
    return kept.take(_join(time, gaze_deg, still, stretches, period_ms, settings))


@_kernel
def _mark_movement(
    time: Floats,
    gaze: Floats,
    speed: Floats,
    still: Bools,
    stretches: Ints,
    edges: Ints,
    windows: Ints,
    noise_deg_s: Floats,
    period_ms: float,
    settings: DetectorSettings,
) -> None:
    for n in range(len(stretches) - 1):
        a, b = stretches[n], stretches[n + 1]
        series = time[a:b], gaze[a:b], speed[a:b], still[a:b]
        done = -1
        for block in range(_part_at(edges, a), _part_at(edges, b - 1) + 1):
            part = max(edges[block] - a, done + 1), min(edges[block + 1], b - 1) - a
            local = windows[block], noise_deg_s[block]
            done = _mark_saccades(*series, *part, *local, period_ms, settings)


@_kernel
def _mark_eyelids(
    time: Floats,
    still: Bools,
    stretches: Ints,
    kept: Ints,
    samples: int,
    settings: DetectorSettings,
) -> None:
    """Clear `still` on either side of lost samples."""
    for stretch in range(len(stretches) - 1):
        a, b = stretches[stretch], stretches[stretch + 1]
        reopens = kept[a] > (kept[a - 1] + 1 if a else 0)
        closes = kept[b - 1] + 1 < (kept[b] if b < len(kept) else samples)
        n = a
        while reopens and n < b and time[n] < time[a] + settings.lid_opening_ms:
            still[n], n = False, n + 1
        n = b - 1
        while closes and n >= a and time[n] >= time[b - 1] - settings.lid_closing_ms:
            still[n], n = False, n - 1


@_kernel
def _part_at(bounds: Ints, n: int) -> int:
    """The part that holds sample n. numba takes over a second to compile `searchsorted`."""
    low, high = 0, len(bounds) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if bounds[middle] <= n else (low, middle)
    return low


@_kernel
def _drop_lost(time_ms: Floats, gaze: Floats, period_ms: float) -> tuple[Ints, Floats, Ints]:
    """Move good samples to the front. Gives their numbers, times and unbroken stretches."""
    kept, time = np.empty(len(time_ms), np.int32), np.empty(len(time_ms))
    bounds, stretches = np.empty(len(time_ms) + 1, np.int64), 0
    longest_step = max(LONGEST_DROPOUT_MS, 2 * period_ms) + period_ms
    count, previous = 0, -np.inf
    for n in range(len(time_ms)):
        if math.isfinite(time_ms[n] + gaze[n, 0] + gaze[n, 1]):
            if not -period_ms <= time_ms[n] - previous <= longest_step:
                bounds[stretches], stretches = count, stretches + 1
            elif count - bounds[stretches - 1] > 1 and _is_spike(gaze, count - 2, count - 1, n):
                for axis in range(3):
                    gaze[count - 1, axis] = (gaze[count - 2, axis] + gaze[n, axis]) / 2
            gaze[count, 0], gaze[count, 1], gaze[count, 2] = gaze[n, 0], gaze[n, 1], gaze[n, 2]
            kept[count] = n
            time[count] = previous = time_ms[n]
            count += 1
    bounds[stretches] = count
    return kept[:count], time[:count], bounds[: stretches + 1]


@_kernel
def _is_spike(gaze: Floats, before: int, n: int, after: int) -> bool:
    """No eye leaves a place and is back within one sample (Stampe 1993)."""
    away = _squared_distance(gaze, before, n)
    return away > SPIKE_DEG**2 and away > 9 * _squared_distance(gaze, before, after)


@_kernel
def _adapt(
    gaze: Floats,
    stretches: Ints,
    edges: Ints,
    period_ms: float,
    settings: DetectorSettings,
    speed: Floats,
) -> tuple[Ints, Floats]:
    """Fill in `speed`. Gives each block's window, in samples, and its median speed."""
    shortest = max(1, round(settings.window_ms / period_ms))
    windows, noise_deg_s = np.empty(len(edges) - 1, np.int64), np.empty(len(edges) - 1)
    for block in range(len(windows)):
        a, b = edges[block], edges[block + 1]
        some = speed[a : b : (b - a) // NOISE_SAMPLES + 1]
        _measure_speed(gaze, stretches, a, b, shortest, period_ms, speed)
        windows[block], noise_deg_s[block] = shortest, _median(some)
        # Averaging w times as many samples over w times the interval cuts white noise by w ** 1.5.
        wider = shortest * float(noise_deg_s[block] / settings.quiet_deg_s) ** (2 / 3)
        window = round(min(wider, LONGEST_WINDOW_MS / period_ms))
        if window > shortest:
            _measure_speed(gaze, stretches, a, b, window, period_ms, speed)
            windows[block], noise_deg_s[block] = window, _median(some)
    return windows, noise_deg_s


@_kernel
def _median(few: Floats) -> float:
    """By counting, which has no branches to mispredict and so beats sorting so few values."""
    values = few.copy()
    middle = np.inf
    for value in values:
        above = np.int32(0)
        for n in range(len(values)):
            above += np.int32(values[n] > value)
        if 2 * above < len(values):
            middle = min(middle, value)
    return middle


@_kernel
def _measure_speed(
    gaze: Floats, stretches: Ints, a: int, b: int, window: int, period_ms: float, speed: Floats
) -> None:
    """From `a` to `b`, `speed[n]` becomes that between samples n and n + 1.

    Samples count as evenly spaced: jitter in their stamps would add noise, and a dropout would
    hide the saccade inside it.
    """
    scale = 1000 / (window * window * period_ms)
    for stretch in range(_part_at(stretches, a), _part_at(stretches, b - 1) + 1):
        begin, last = max(stretches[stretch], a), stretches[stretch + 1] - 1
        # The running sums start a window early, as if the eye had been still until then.
        first = max(stretches[stretch], begin - window)
        du = dv = dw = 0.0
        for n in range(first - window, min(last + 1, b)):
            before, now, after = max(n - window, first), max(n, first), min(n + window, last)
            du += gaze[after, 0] - 2 * gaze[now, 0] + gaze[before, 0]
            dv += gaze[after, 1] - 2 * gaze[now, 1] + gaze[before, 1]
            dw += gaze[after, 2] - 2 * gaze[now, 2] + gaze[before, 2]
            speed[max(n, begin)] = scale * math.sqrt(du * du + dv * dv + dw * dw)


@_kernel
def _mark_saccades(
    time: Floats,
    gaze: Floats,
    speed: Floats,
    still: Bools,
    begin: int,
    end: int,
    window: int,
    noise_deg_s: float,
    period_ms: float,
    settings: DetectorSettings,
) -> int:
    """Clear `still` during saccades that peak from `begin` to `end`. Gives the last step seen."""
    count = len(time)
    settle_ms = settings.settle_ms * min(1, window * period_ms / settings.coarse_ms)
    noise = settings.peak_over_noise * noise_deg_s
    peak_deg_s, onset_deg_s = max(settings.peak_deg_s, noise), max(settings.moving_deg_s, noise)
    offset_deg_s = max(settings.moving_deg_s, 0.8 * noise)
    offset = -1
    for n in range(begin, end):
        if speed[n] <= peak_deg_s or n <= offset or not _is_peak(speed, n, window):
            continue
        onset = n
        while onset > offset + 1 and still[onset - 1] and speed[onset - 1] > onset_deg_s:
            onset -= 1
        offset, later = n, n + 1
        while later < count - 1 and time[later] - time[offset + 1] <= settings.calm_ms:
            if speed[later] > offset_deg_s:
                offset = later
            later += 1
        amplitude_deg = math.sqrt(_squared_distance(gaze, onset, offset + 1))
        middle_ms = _middle_ms(time, speed, onset, offset) + period_ms / 2
        settled_ms = middle_ms + settle_ms * (1 + math.sqrt(amplitude_deg))
        # At least one sample goes, to part the two fixations.
        moving = onset + 1
        while moving < count and (moving <= max(offset, n + 1) or time[moving] < settled_ms):
            still[moving] = False
            moving += 1
    return max(offset, end - 1, begin - 1)


@_kernel
def _is_peak(speed: Floats, n: int, window: int) -> bool:
    for step in range(1, window):
        if speed[min(n + step, len(speed) - 2)] > speed[n] or speed[max(n - step, 0)] > speed[n]:
            return False
    return True


@_kernel
def _middle_ms(time: Floats, speed: Floats, onset: int, offset: int) -> float:
    total = moment = 0.0
    for n in range(onset, offset + 1):
        total += speed[n] ** 2
        moment += speed[n] ** 2 * (time[n] - time[onset])
    return float(time[onset] + moment / total)


@_kernel
def _squared_distance(gaze: Floats, a: int, b: int) -> float:
    du, dv, dw = gaze[a, 0] - gaze[b, 0], gaze[a, 1] - gaze[b, 1], gaze[a, 2] - gaze[b, 2]
    return float(du * du + dv * dv + dw * dw)


@_kernel
def _join(
    time: Floats,
    gaze: Floats,
    still: Bools,
    stretches: Ints,
    period_ms: float,
    settings: DetectorSettings,
) -> Ints:
    """Runs of still samples that are long enough, joined where only a glitch parted them."""
    spans = np.empty((len(time) // 2, 2), np.int32)
    previous_u = previous_v = previous_w = 0.0
    longest_glitch_ms = LONGEST_DROPOUT_MS + period_ms
    count = 0
    for stretch in range(len(stretches) - 1):
        n, end = stretches[stretch], stretches[stretch + 1]
        previous_ms = -np.inf
        while n < end:
            first, u, v, w = n, 0.0, 0.0, 0.0
            while n < end and still[n]:
                u, v, w = u + gaze[n, 0], v + gaze[n, 1], w + gaze[n, 2]
                n += 1
            size = n - first
            if size > 1 and time[n - 1] - time[first] + period_ms >= settings.shortest_ms:
                u, v, w = u / size, v / size, w / size
                moved = (u - previous_u) ** 2 + (v - previous_v) ** 2 + (w - previous_w) ** 2
                if (
                    time[first] - previous_ms > longest_glitch_ms
                    or moved > settings.same_place_deg**2
                ):
                    spans[count, 0] = first
                    count += 1
                spans[count - 1, 1] = n - 1
                previous_u, previous_v, previous_w, previous_ms = u, v, w, time[n - 1]
            n += 1
    return spans[:count]


@_kernel
def mean_positions(x: Floats, y: Floats, spans: Ints) -> Floats:
    """The mean x and y, (2, spans), of the samples in each span that are not lost."""
    means = np.empty((2, len(spans)))
    for span in range(len(spans)):
        sum_x, sum_y, count = 0.0, 0.0, 0
        for n in range(spans[span, 0], spans[span, 1] + 1):
            if math.isfinite(x[n] + y[n]):
                sum_x, sum_y, count = sum_x + x[n], sum_y + y[n], count + 1
        means[0, span], means[1, span] = sum_x / count, sum_y / count
    return means
