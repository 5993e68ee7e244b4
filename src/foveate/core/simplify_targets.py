"""What `simplify` is to reach, as people type it: numbers of faces, and a largest error."""

import re
from collections.abc import Iterable, Sequence
from numbers import Integral, Real

from foveate.core.errors import UsageError
from foveate.core.limits import MAX_FACES

MAX_LEVELS = 16
_METRES = {"mm": 0.001, "cm": 0.01, "m": 1}
_NUMBER = r"\d{0,9}[.,]?\d{1,12}"


def face_targets(given: float | str | Sequence[float]) -> list[float]:
    """For each level, a number of faces as an int, or a share of them as a float."""
    if isinstance(given, str):
        targets = _typed_targets(given)
    else:
        targets = list(given) if isinstance(given, Iterable) else [given]
        for each in targets:
            if not (isinstance(each, Real) and (0 < each <= 1 or (each > 1 and each % 1 == 0))):
                raise UsageError(f"faces is a whole number, or a share up to 1; not {each}.")
        targets = [int(t) if isinstance(t, Integral) or t > 1 else float(t) for t in targets]
    if not 0 < len(targets) <= MAX_LEVELS:
        raise UsageError(f"Ask for 1 to {MAX_LEVELS} levels, not {len(targets)}.")
    return targets


def face_counts(targets: list[float], given: object, total: int) -> list[int]:
    """The levels' faces in a mesh that has `total`, the most first."""
    counts = [t if isinstance(t, int) else max(round(t * total), 1) for t in targets]
    if (
        isinstance(given, str)
        and re.fullmatch(r"\s*\d{3}[, ]\d{3}\s*", given)
        and counts[0] > total
    ):
        first, second = re.findall(r"\d+", given)
        raise UsageError(
            f"--faces {given.strip()} could be one number, which is more than the mesh's {total:,} "
            f"faces, or two levels. Write {first}{second} or {first}/{second}."
        )
    return sorted(set(counts), reverse=True)


def error_limit(given: float | str, diagonal: float, *, is_metres: bool) -> float:
    """A distance in the mesh's unit, from that, a share of the diagonal, or a length in glTF."""
    value, unit = given, ""
    if isinstance(given, str):
        found = re.fullmatch(rf"({_NUMBER}(?:e-?\d\d?)?)\s*(%|mm|cm|m|)", given.strip().lower())
        value, unit = (float(found[1].replace(",", ".")), found[2]) if found else (0, "")
    if not float(value) > 0:
        raise UsageError(
            "--max-error takes a share of the mesh's diagonal, such as 0.5%, or a distance in its "
            f"own unit, such as 0.002; not {given!r}."
        )
    if unit in _METRES and not is_metres:
        raise UsageError(
            f"Only glTF states its unit, so --max-error {given} has no meaning for this file. Give "
            "a number in the mesh's own unit, or a share of its diagonal, such as 0.5%."
        )
    return float(value) * (diagonal / 100 if unit == "%" else _METRES.get(unit, 1))


def _typed_targets(typed: str) -> list[float]:
    text = re.sub(r"\s+(?=[%k])", "", typed.strip().lower())
    # A comma may group thousands or mark decimals, so it parts levels only where it cannot.
    for separators in "^$", r"\s*[;/]\s*|,\s+|(?<=[%k])[,\s]+", r"[;/\s]+", r"[;/,\s]+":
        targets = [_one_target(part) for part in re.split(separators, text) if part]
        if targets and all(targets):
            return targets
    raise UsageError(
        "--faces takes a whole number from 1, such as 5000, or a share up to 100%, such as 2%, or "
        f"several, such as 50%,25%,10%; not {typed!r}."
    )


def _one_target(text: str) -> float:
    """0 if it is none."""
    if re.fullmatch(r"\d{1,12}", text):
        return int(text)
    if re.fullmatch(r"[1-9]\d{0,2}([,_'\s]\d{3}){1,2}", text):
        count = int(re.sub(r"\D", "", text))
        return count if count <= MAX_FACES else 0
    if found := re.fullmatch(rf"({_NUMBER})([k%])", text):
        number = float(found[1].replace(",", "."))
        return round(1000 * number) if found[2] == "k" else number / 100 if number <= 100 else 0
    return 0
