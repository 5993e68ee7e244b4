"""The facts that Tobii, SMI and PsychoPy write above their tables."""

import re

from foveate.core.recording import RecordedScreen

_NUMBER = r"(\d+(?:[.,]\d+)?)"
_PAIR = rf"{_NUMBER}[ \t,;x]+{_NUMBER}"


def _stated(preamble: str, key: str, value: str) -> re.Match[str] | None:
    return re.search(rf"^[# \"]*(?:{key})[:\t,;][ \t,;\"]*{value}", preamble, re.I | re.M)


def _numbers(preamble: str, key: str, value: str = _NUMBER) -> list[float]:
    found = _stated(preamble, key, value)
    numbers = [float(number.replace(",", ".")) for number in found.groups()] if found else []
    return numbers if all(numbers) else []


def screen_in(preamble: str) -> RecordedScreen:
    size = r"(\d+)[ \t,;x]+(\d+)"
    px = _numbers(preamble, "(?:recording|screen) resolution|calibration area", size)
    if not px and (listed := re.search(r"Calibration Area \[px\].*\n.*?\t(\d+)x(\d+)", preamble)):
        px = [float(side) for side in listed.groups()]
    mm = _numbers(preamble, r"stimulus dimension \[mm\]", _PAIR)
    distance_mm = _numbers(preamble, r"head distance \[mm\]")
    return RecordedScreen(
        (int(px[0]), int(px[1])) if px else None,
        (mm[0] / 10, mm[1] / 10) if mm else None,
        distance_mm[0] / 10 if distance_mm else None,
    )


def rate_hz_in(preamble: str) -> float | None:
    return next(iter(_numbers(preamble, "sample rate")), None)


def subject_in(preamble: str) -> str | None:
    found = _stated(preamble, "(?:subject|participant)(?=:)", r"([^\t\n,;\"]*)")
    subject = found[1].strip() if found else ""
    return None if subject in ("", "NA") else subject
