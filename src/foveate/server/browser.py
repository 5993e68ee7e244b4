"""Opening a secret address in a browser, whose command line every account can read."""

import html
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from foveate.server import loopback

# Long enough for a browser to start from cold.
_REDIRECT_S = 60


@contextmanager
def opened_privately(address: str, is_wanted: bool = True) -> Iterator[None]:
    """The browser is given a short-lived file, which only this account can read."""
    with ExitStack() as cleanup:
        if is_wanted and loopback.has_desktop():
            # The address has been printed, so the page can still be opened by hand.
            with suppress(OSError):
                path = _redirect_file(address)
                removal = threading.Timer(_REDIRECT_S, path.unlink, kwargs={"missing_ok": True})
                cleanup.callback(path.unlink, missing_ok=True)
                cleanup.callback(removal.cancel)
                removal.start()
                loopback.open_in_browser(path.as_uri())
        yield


def _redirect_file(address: str) -> Path:
    # A browser installed as a snap can read neither /tmp nor a hidden folder.
    is_home = sys.platform == "linux" and os.access(Path.home(), os.W_OK)
    descriptor, name = tempfile.mkstemp(".html", "foveate-", Path.home() if is_home else None)
    link = html.escape(address)
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(
            f'<!doctype html><meta http-equiv="refresh" content="0;url={link}">'
            f'<title>foveate</title><a href="{link}">Open foveate</a>'
        )
    return Path(name)
