"""The requests that the experiment's page makes."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, FastAPI, Header, HTTPException, Request
from pydantic import FiniteFloat
from starlette.responses import FileResponse, JSONResponse, Response, StreamingResponse

from foveate.core.errors import FoveateError
from foveate.core.viewer_kinds import LABELS
from foveate.record.accuracy import TargetError
from foveate.record.clock import now_ms
from foveate.record.pause import Pause
from foveate.record.session import Session
from foveate.record.trackers import Mouse
from foveate.server.app import PageFiles, local_app

# Long enough for a page to be reloaded.
ABSENCE_S = 3
_STATIC = Path(__file__).parent / "static"
_MAX_SIDE_PX = 2**15
_log = logging.getLogger(__name__)

Number = Annotated[FiniteFloat, Body(embed=True)]
Side = Annotated[int, Body(gt=0, le=_MAX_SIDE_PX)]
Text = Annotated[str, Body(embed=True, max_length=500)]
Points = Annotated[list[tuple[FiniteFloat, FiniteFloat, FiniteFloat]], Body(embed=True)]
Samples = Annotated[
    list[tuple[FiniteFloat, FiniteFloat | None, FiniteFloat | None]], Body(embed=True)
]


def create_app(session: Session) -> FastAPI:
    app, pages = local_app(), 0

    @app.exception_handler(Pause)
    def paused(request: Request, pause: Pause) -> Response:
        return JSONResponse({"error": pause.cause, "advice": pause.advice}, 409)

    @app.get("/")
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/api/clock")
    async def clock() -> float:
        return now_ms()

    @app.get("/api/study")
    def study() -> dict[str, Any]:
        experiment, history, plan = session.experiment, session.history, session.experiment.plan
        display = plan.settings.display
        return {
            "title": plan.settings.title or plan.folder.resolve().name,
            "subject": plan.subject,
            "display": None if display.is_assumed else str(display),
            "warning": LABELS[experiment.viewers].warning,
            "is_mouse": experiment.is_mouse,
            "protocol": experiment.protocol.model_dump(),
            "practice": [trial.is_practice for trial in plan.trials],
            "next": history.next_number,
            "broken": sum(outcome.offset_ms is None for outcome in history.outcomes),
            "awaits_rating": history.awaits_rating,
            "is_complete": history.is_complete,
        }

    @app.post("/api/screen")
    def screen(width: Side, height: Side) -> dict[str, Any]:
        layout = session.measure((width, height))
        return {key: getattr(layout, key) for key in ("size_px", "px_per_deg", "cross", "boxes")}

    @app.get("/api/picture/{number}")
    def picture(number: int, blurred: bool = False) -> Response:
        if not 1 <= number <= len(session.layout.boxes):
            raise HTTPException(404, "There is no such trial.")
        return Response(session.layout.picture(number, blurred), media_type="image/png")

    @app.post("/api/sitting")
    def start_sitting(browser: Text, frame_ms: Number) -> int:
        return session.start_sitting(browser, frame_ms)

    @app.post("/api/finish")
    def finish() -> dict[str, Any]:
        session.finish()
        return study()

    def end_if_deserted() -> None:
        if session.sitting and not pages:
            session.fail("the page was closed")

    async def until_ended() -> AsyncIterator[str]:
        nonlocal pages
        pages += 1
        try:
            yield ":\n\n"
            while not session.ended.is_set():
                await asyncio.sleep(0.1)
            yield f"data: {json.dumps(session.failure)}\n\n"
        finally:
            pages -= 1
            asyncio.get_running_loop().call_later(ABSENCE_S, end_if_deserted)

    @app.get("/api/watch")
    def watch() -> StreamingResponse:
        """Held open, so that each side learns at once when the other has gone."""
        return StreamingResponse(until_ended(), media_type="text/event-stream")

    app.include_router(_sitting_routes(session), prefix="/api")
    app.mount("/static", PageFiles(directory=_STATIC))
    return app


def _sitting_routes(session: Session) -> APIRouter:
    async def require_latest(sitting: Annotated[int, Header()]) -> None:
        if session.ended.is_set():
            raise FoveateError(f"The recording has ended: {session.failure or 'it is complete'}.")
        if sitting != session.sitting or not sitting:
            raise FoveateError("The recording has moved to another window. Close this one.")

    routes = APIRouter(dependencies=[Depends(require_latest)])

    @routes.post("/same-screen")
    def same_screen(width: Side, height: Side) -> None:
        session.require_same_screen((width, height))

    @routes.post("/calibrate")
    def calibrate() -> dict[str, Any]:
        return dict(zip(("calibration", "validation"), session.calibrate(), strict=True))

    @routes.post("/validate")
    def validate(calibration: Points, validation: Points) -> list[TargetError]:
        return session.validate(calibration, validation)

    @routes.post("/begin")
    def begin(number: Annotated[int, Body()], cross_ms: Number) -> bool:
        return session.begin(number, cross_ms)

    @routes.post("/onset")
    def onset(time_ms: Number) -> None:
        session.onset(time_ms)

    @routes.post("/offset")
    def offset(time_ms: Number) -> None:
        session.offset(time_ms)

    @routes.post("/rate")
    def rate(level: Annotated[int, Body(ge=1)], time_ms: Number) -> None:
        session.rate(level, time_ms)

    @routes.post("/pointer")
    async def pointer(samples: Samples) -> None:
        if isinstance(session.tracker, Mouse):
            session.tracker.sent.put(samples)

    @routes.post("/interrupt")
    def interrupt(reason: Text) -> None:
        session.interrupt(reason)
        _log.warning("Paused: %s.", reason.rstrip("."))

    return routes
