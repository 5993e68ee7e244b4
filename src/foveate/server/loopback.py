"""Running an application on this computer's loopback address."""

import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn
from starlette.types import ASGIApp

from foveate.core.errors import UsageError
from foveate.server.access import TokenAccess

_HOST = "127.0.0.1"
_GRACE_S = 1


@contextmanager
def serving(app: ASGIApp, port: int | None = None, *, usual_port: int = 0) -> Iterator[str]:
    """Serve in the background until the block ends, and yield the page's secret address.

    Ctrl-C anywhere in the block ends it quietly, since that is how a page is stopped.
    Without a `port`, it takes `usual_port` or, if that is busy, any free one.
    """
    level = "error" if os.environ.get("FOVEATE_DEBUG") else "critical"
    access = TokenAccess(app)
    config = uvicorn.Config(
        access,
        log_config=None,
        log_level=level,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=_GRACE_S,
    )
    server = uvicorn.Server(config)
    with _listening(port, usual_port) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with suppress(KeyboardInterrupt):
                yield f"http://{_HOST}:{listener.getsockname()[1]}/{access.token}/"
        finally:
            server.should_exit = True
            thread.join(2 * _GRACE_S)


def wait_for(finished: threading.Event | None = None) -> None:
    """Block until `finished` is set or, without one, until Ctrl-C."""
    finished = finished or threading.Event()
    # Windows delivers Ctrl-C only between waits.
    while not finished.wait(0.25):
        pass


def has_desktop() -> bool:
    """Whether this is a terminal on a desktop. Elsewhere Python would start a text browser."""
    has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    return bool(has_display) and sys.stdout.isatty()


def open_in_browser(address: str) -> None:
    """For an address that is no secret."""
    if has_desktop():
        webbrowser.open(address)


def _listening(port: int | None, usual_port: int) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, usual_port if port is None else port))
    except (OSError, OverflowError):
        if port is not None:
            raise UsageError(
                f"Port {port} is in use or not allowed. Choose another, or leave out --port."
            ) from None
        listener = socket.create_server((_HOST, 0))
    # Otherwise each small answer waits 40 ms for the last one to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
