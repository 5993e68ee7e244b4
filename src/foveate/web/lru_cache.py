"""The latest results, within a budget of memory."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from threading import Lock
from typing import Any, TypeVar

Value = TypeVar("Value")


class LRUCache:
    """The `least` latest entries stay even over the budget, since they are on the screen."""

    def __init__(self, budget_bytes: int, least: int) -> None:
        self._budget_bytes, self._least = budget_bytes, least
        self._entries: OrderedDict[Hashable, Future[Any]] = OrderedDict()
        self._sizes: dict[Hashable, int] = {}
        self._lock = Lock()

    def get(self, key: Hashable, make: Callable[[], Value], size: Callable[[Value], int]) -> Value:
        """Callers that ask at once share one `make()`. Failures are not kept."""
        with self._lock:
            is_new = key not in self._entries
            entry: Future[Value] = self._entries.setdefault(key, Future())
            self._entries.move_to_end(key)
        if is_new:
            try:
                value = make()
            except Exception as error:
                with self._lock:
                    del self._entries[key]
                entry.set_exception(error)
            else:
                self._admit(key, size(value))
                entry.set_result(value)
        return entry.result()

    def _admit(self, key: Hashable, size_bytes: int) -> None:
        with self._lock:
            self._sizes[key] = size_bytes
            for old in list(self._entries)[: -self._least]:
                if old in self._sizes and sum(self._sizes.values()) > self._budget_bytes:
                    del self._entries[old], self._sizes[old]
