"""Amounts and lists in sentences."""

from collections.abc import Iterable
from difflib import get_close_matches


def count(amount: int, one: str, many: str | None = None) -> str:
    return f"{amount:,} {one if amount == 1 else many or one + 's'}"


def listed(names: Iterable[object], most: int = 4) -> str:
    """The first few distinct names, and how many more there are."""
    every = list(dict.fromkeys(map(str, names)))
    first = ", ".join(every[:most])
    return f"{first} and {len(every) - most:,} more" if len(every) > most else first


def joined(parts: Iterable[object]) -> str:
    """a, b and c."""
    every = list(map(str, parts))
    return " and ".join(filter(None, [", ".join(every[:-1]), *every[-1:]]))


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence on what a name that matches nothing may have been meant as."""
    spelt = {name.casefold(): name for name in known}
    if nearest := get_close_matches(typed.casefold(), spelt, n=1, cutoff=0.5):
        return f"Did you mean {spelt[nearest[0]]}?"
    return (
        f"Choose from {listed(spelt.values(), 20)}." if spelt else "There is none to choose from."
    )
