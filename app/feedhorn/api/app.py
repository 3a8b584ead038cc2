"""Builds the application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from fastapi_offline import FastAPIOffline

from feedhorn.api import health_routes, model_routes, problems
from feedhorn.api.small_requests import SmallRequests
from feedhorn.api.task_routes import task_router
from feedhorn.api.worker import Worker
from feedhorn.runtime.devices import select_devices
from feedhorn.settings import Settings


def create_app(settings: Settings, device: str | None = None) -> FastAPI:
    """`device` is one that is known to work; without it, `settings.device` is tried."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Worker]]:
        worker = Worker(settings, device or select_devices(settings.device)[0])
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
    app.add_middleware(SmallRequests, settings.max_upload_bytes)
    app.include_router(task_router(), responses=problems.RESPONSES)
    app.include_router(model_routes.router, responses=problems.RESPONSES)
    app.include_router(health_routes.router)
    app.get("/", include_in_schema=False)(_front_page)
    return app


async def _front_page() -> RedirectResponse:
    return RedirectResponse("docs")
