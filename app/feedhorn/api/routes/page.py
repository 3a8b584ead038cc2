"""The web page."""

from importlib import resources
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

FOLDER = Path(str(resources.files("feedhorn") / "web"))
POLICY = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
REVALIDATE = {"cache-control": "no-cache"}


class PageFiles(StaticFiles):
    """Browsers check each file before they use it again, so an upgrade never mixes the modules of two releases."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(REVALIDATE)
        return response


def add_page(app: FastAPI) -> None:
    app.mount("/static", PageFiles(directory=FOLDER))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(FOLDER / "index.html", headers={"content-security-policy": POLICY, **REVALIDATE})
