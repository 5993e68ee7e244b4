"""Amounts and lists in sentences."""

from collections.abc import Iterable


def count(amount: int, one: str, many: str | None = None) -> str:
    return f"{amount:,} {one if amount == 1 else many or one + 's'}"


def listed(names: Iterable[object], most: int = 4) -> str:
    """The first few distinct names, and how many more there are."""
    every = list(dict.fromkeys(map(str, names)))
    return ", ".join(every[:most]) + f" and {len(every) - most:,} more" * (len(every) > most)
