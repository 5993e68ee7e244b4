"""Admitting only whoever has the printed address.

The token is the first part of every path, and the pages' own addresses are relative. A cookie
would not do: browsers send it to every port of 127.0.0.1, and so to other accounts' servers.
"""

import secrets

from starlette.datastructures import Headers
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from foveate.server.guard import HEADERS, refusal

_WRONG_ADDRESS = (
    "This address is incomplete, or is from an earlier run of foveate. Each run prints a new one "
    "in its terminal: open that, with the long code at its end."
)
_WRONG_ADDRESS_PAGE = f"""<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>foveate</title>
<h1>Open the address that foveate printed</h1>
<p>{_WRONG_ADDRESS}</p>
"""


class TokenAccess:
    """ASGI middleware. The application sees its paths without the token."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self.token = app, secrets.token_hex(16)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given, slash, rest = scope["path"].removeprefix("/").partition("/")
        answer: Response
        if not secrets.compare_digest(given.encode(errors="replace"), self.token.encode()):
            is_page = "text/html" in Headers(scope=scope).get("accept", "")
            page = HTMLResponse(_WRONG_ADDRESS_PAGE, 403)
            answer = page if is_page else refusal(403, _WRONG_ADDRESS)
        elif not slash:
            answer = RedirectResponse(f"/{self.token}/")
        else:
            return await self._app({**scope, "path": f"/{rest}"}, receive, send)
        answer.headers.update(HEADERS)
        return await answer(scope, receive, send)
