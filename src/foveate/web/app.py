"""The application behind the page."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import FastAPI, Request
from pydantic import BaseModel
from starlette.responses import FileResponse

from foveate.core.display import PRESETS
from foveate.core.prediction import Model
from foveate.core.version import __version__
from foveate.io.csv_writer import rows_as_csv
from foveate.io.mesh import MESH_SUFFIXES
from foveate.io.stimulus import STIMULUS_SUFFIXES
from foveate.plot.annotations import VIEWER_COLOURS
from foveate.plot.colours import COLOURS
from foveate.report import mesh_viewer
from foveate.server.app import PageFiles, local_app
from foveate.web.areas import area_routes
from foveate.web.meshes import mesh_routes
from foveate.web.pictures import picture_routes
from foveate.web.responses import Binary
from foveate.web.state import AppState
from foveate.web.uploads import MAX_UPLOAD_BYTES, Uploads

if TYPE_CHECKING:
    from foveate.study.study import Study
    from foveate.workflows.default_models import NamedModel

_STATIC = Path(__file__).parent / "static"


class CsvTable(BaseModel):
    columns: list[str]
    rows: list[dict[str, str | int | float | None]]


def create_app(
    scratch: Path,
    defaults: tuple["NamedModel", "NamedModel"],
    others: Mapping[str, Model] | None = None,
    study: "Study | None" = None,
) -> FastAPI:
    """`defaults` are for pictures and for meshes. Dropped files are kept in `scratch`."""
    state = AppState(Uploads(scratch), {**dict(defaults), **(others or {})}, None)
    if study:
        from foveate.web.study import OpenStudy

        state.study = OpenStudy(study)
    app = local_app({"/api/upload": MAX_UPLOAD_BYTES, "/api/table.csv": 2**26})

    @app.get("/")
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/api/start")
    def start() -> dict[str, object]:
        return {
            "version": __version__,
            "samples": list(state.samples),
            "study": state.study and state.study.describe(),
            "models": state.model_names,
            "defaults": {"picture": defaults[0][0], "mesh": defaults[1][0]},
            "screens": list(PRESETS),
            "suffixes": STIMULUS_SUFFIXES,
            "mesh_suffixes": MESH_SUFFIXES,
            "max_upload_bytes": MAX_UPLOAD_BYTES,
            "colours": COLOURS.tolist(),
            "viewer_colours": VIEWER_COLOURS,
        }

    @app.post("/api/upload")
    async def upload(request: Request, name: str, beside: str | None = None) -> dict[str, str]:
        return {"id": await state.uploads.add(name, request.stream(), beside)}

    @app.post("/api/table.csv")
    def table_file(table: CsvTable) -> Binary:
        return Binary(rows_as_csv(table.columns, table.rows))

    for routes in picture_routes, area_routes, mesh_routes:
        app.include_router(routes(state), prefix="/api")
    app.mount("/static/viewer", PageFiles(directory=mesh_viewer.FOLDER))
    app.mount("/static", PageFiles(directory=_STATIC))
    return app
