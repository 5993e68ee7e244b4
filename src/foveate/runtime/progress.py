"""Progress of long work. The library is silent unless its caller, such as the CLI, listens."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Listener = Callable[[Iterable[Any], str, int], Iterable[Any]]

_listener: ContextVar[Listener | None] = ContextVar("progress listener", default=None)

before_compiling: list[Callable[[], object]] = []
"""Each is called once, when a kernel first has to be compiled."""


def tracked(items: Iterable[Item], task: str, total: int) -> Iterable[Item]:
    listener = _listener.get()
    return listener(items, task, total) if listener else items


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def announce_compiling() -> None:
    while before_compiling:
        before_compiling.pop(0)()
