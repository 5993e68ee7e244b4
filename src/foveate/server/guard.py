"""Refusing requests from other sites, under other host names, or with too large a body."""

import re
from collections.abc import Mapping

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 4 * 2**20
# Any port, so that the page works through an SSH tunnel.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data: blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    # Another study may be served at the same address tomorrow.
    "cache-control": "no-store",
}


def refusal(status: int, sentence: str) -> JSONResponse:
    """Every error has this form, and the pages show its sentence."""
    return JSONResponse({"error": sentence.encode(errors="replace").decode()}, status)


class Guard:
    """ASGI middleware. `body_limits` gives the paths that take more than `MAX_BODY_BYTES`."""

    def __init__(self, app: ASGIApp, body_limits: Mapping[str, int]) -> None:
        self._app, self._body_limits = app, body_limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        headers = Headers(scope=scope)
        limit = self._body_limits.get(scope["path"], MAX_BODY_BYTES)
        too_large = f"This is over the limit of {limit / 2**20:,.0f} MB. Send something smaller."
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, too_large)
            return message

        async def protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer = self._app
        if not _is_own(scope, headers):
            answer = refusal(403, "Only foveate's own page may ask. Open the address it printed.")
        elif int(headers.get("content-length", 0)) > limit:
            answer = refusal(413, too_large)
        await answer(scope, counted, protected)


def _is_own(scope: Scope, headers: Headers) -> bool:
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host) or headers.get("origin") not in (None, f"http://{host}"):
        return False
    # Pictures and scripts on other sites send no Origin. A link to the page itself is welcome.
    is_link = (scope["method"], scope["path"]) == ("GET", "/")
    return is_link or headers.get("sec-fetch-site") in (None, "none", "same-origin")
