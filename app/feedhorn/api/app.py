"""Builds the ASGI application from the routes and the middleware."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from feedhorn.api import problems
from feedhorn.api.middleware.access_control import AccessControl
from feedhorn.api.middleware.content_encoding import RefuseContentEncoding
from feedhorn.api.middleware.monitoring import Monitoring
from feedhorn.api.middleware.root_path import RootPath
from feedhorn.api.middleware.shortcut import Shortcut
from feedhorn.api.middleware.upload_timeout import UploadTimeout
from feedhorn.api.protocol import routes as protocol_routes
from feedhorn.api.routes import bundles, health, jobs, models, regions, scenes
from feedhorn.api.routes.page import add_page
from feedhorn.api.routes.tasks import task_router
from feedhorn.api.worker import Worker
from feedhorn.runtime.devices import select_devices
from feedhorn.settings import Settings
from feedhorn.tasks import all_tasks


def create_app(settings: Settings, device: str | None = None, jobs_ready: Path | None = None) -> ASGIApp:
    """Build one worker's application. `device` must be known to work; without it, `settings.device` is probed."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Worker]]:
        worker = Worker(settings, device or select_devices(settings.device)[0], jobs_ready)
        try:
            await asyncio.to_thread(worker.warm_up)
            yield {"worker": worker}
        finally:
            worker.close()

    app = FastAPIOffline(  # serves the /docs page's scripts itself
        title="Feedhorn",
        summary="Interprets radar data.",
        version=version("feedhorn"),
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"auto_configure": False},
    )
    problems.handle_errors(app)
    # `AccessControl` checks keys. This only lets the /docs page ask for one.
    key = Depends(HTTPBearer(auto_error=False, description="Needed where the operator has set keys."))
    operations = task_router()
    for router in (operations, scenes.router, regions.router, models.router, bundles.router, jobs.router):
        app.include_router(router, responses=problems.RESPONSES, dependencies=[key])
    app.include_router(health.router, responses=problems.RESPONSES)
    for router in (protocol_routes.router, protocol_routes.inference_router):
        app.include_router(router, dependencies=[key])
    add_page(app)
    direct = [*operations.routes, *protocol_routes.inference_router.routes]
    shortcut = Shortcut(app, [route for route in direct if isinstance(route, APIRoute)])
    task_routes = {task.route(operation) for task in all_tasks().values() for operation in task.operations}
    guarded = AccessControl(RefuseContentEncoding(UploadTimeout(shortcut)), settings)
    return _for_deployment(Monitoring(guarded, task_routes, settings.access_log), settings)


def _for_deployment(app: ASGIApp, settings: Settings) -> ASGIApp:
    """Add the layers that only some deployments need. They are outermost, so that they apply to refusals too."""
    if settings.root_path:
        app = RootPath(app, settings.root_path)
    if settings.cors_origins:
        app = CORSMiddleware(app, settings.cors_origins, allow_methods=["*"], allow_headers=["*"], expose_headers=["*"])
    return app
