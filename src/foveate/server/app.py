"""A guarded application whose every error is a sentence."""

from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from foveate.core.errors import FoveateError, explain
from foveate.server.guard import Guard, refusal


def local_app(body_limits: Mapping[str, int] | None = None) -> FastAPI:
    """Add routes to it. Its pages may run no inline script or style, and reach no other site."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.add_middleware(Guard, body_limits=body_limits or {})
    for kind in HTTPException, RequestValidationError, FoveateError, OSError, Exception:
        app.add_exception_handler(kind, _as_sentence)
    return app


class PageFiles(StaticFiles):
    """A page's own files."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Windows may register another type for .js, and browsers then refuse the module.
        if path.endswith(".js"):
            response.headers["content-type"] = "text/javascript; charset=utf-8"
        return response


async def _as_sentence(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return refusal(422, f"{first['msg']}: {'.'.join(map(str, first['loc'][1:]))}.")
    sentence = explain(error)
    if isinstance(error, FoveateError):
        return refusal(400, sentence)
    return refusal(500, sentence[0].upper() + sentence[1:])
