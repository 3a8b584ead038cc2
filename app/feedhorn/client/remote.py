"""Sends the client's work to a server."""

import random
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote

import httpx
from tqdm.auto import tqdm

from feedhorn import errors
from feedhorn.client.backend import RawReply
from feedhorn.client.inputs import Sendable
from feedhorn.client.upload import Upload
from feedhorn.io.labels.regions import LoadedRegions, Regions
from feedhorn.jobs.status import Job
from feedhorn.store.description import SceneDescription, SceneList
from feedhorn.tasks.base import ModelDescription, Task
from feedhorn.urls import Url

JOB_BYTES = 2**26  # a scene of this size becomes a job
RETRY_SECONDS = 300  # how long to retry a server that is overloaded, or unreachable during a job
MEMORY_BYTES = 2**26  # a larger reply goes to a temporary file
ERRORS = {status: kind for kind, status in errors.STATUSES.items()} | {404: errors.UnknownModel}


class Remote:
    def __init__(self, url: str, key: str | None, progress: bool) -> None:
        self._url, self._progress = (url if "://" in url else f"http://{url}").rstrip("/"), progress
        headers = {"authorization": f"Bearer {key.strip()}".encode()} if key else {}
        limits = httpx.Limits(keepalive_expiry=3)  # before the server closes an idle connection
        self._http = httpx.Client(headers=headers, limits=limits, timeout=httpx.Timeout(None, connect=10))  # type: ignore[arg-type]

    def models(self) -> list[ModelDescription]:
        return [_description(entry) for entry in self._request("GET", "/v1/models").json()["models"]]

    def model(self, name: str) -> ModelDescription:
        return _description(self._request("GET", _model_route(name)).json())

    def sample(self, name: str) -> bytes:
        return self._request("GET", f"{_model_route(name)}/sample").content

    def delete_model(self, name: str) -> None:
        self._request("DELETE", _model_route(name))

    def export_model(self, name: str) -> bytes:
        return self._request("GET", f"{_model_route(name)}/bundle").content

    def import_model(self, file: Sendable, name: str, overwrite: bool) -> ModelDescription:
        upload = Upload([file], self._progress)
        request: dict[str, Any] = {"params": {"overwrite": overwrite}, "content": upload, "headers": upload.headers}
        return _description(self._request("PUT", _model_route(name), **request).json())

    def store_scene(self, files: Sequence[Sendable | Url], options: Mapping[str, str]) -> SceneDescription:
        return SceneDescription.model_validate(
            self._request("POST", "/v1/scenes", **self._upload(files, options)).json()
        )

    def scenes(self) -> list[SceneDescription]:
        return SceneList.model_validate(self._request("GET", "/v1/scenes").json()).scenes

    def scene(self, scene_id: str) -> SceneDescription:
        return SceneDescription.model_validate(self._request("GET", _scene_route(scene_id)).json())

    def delete_scene(self, scene_id: str) -> None:
        self._request("DELETE", _scene_route(scene_id))

    def regions(self, scene_id: str) -> Regions:
        return Regions.model_validate_json(self._request("GET", f"{_scene_route(scene_id)}/regions").content)

    def save_regions(self, scene_id: str, regions: Regions) -> str:
        request: dict[str, Any] = {"content": regions.content(), "headers": {"if-match": f'"{regions.revision}"'}}
        return str(self._request("PUT", f"{_scene_route(scene_id)}/regions", **request).json()["revision"])

    def read_regions(self, scene_id: str, files: Sequence[Sendable], options: Mapping[str, str]) -> LoadedRegions:
        response = self._request("POST", f"{_scene_route(scene_id)}/regions/read", **self._upload(files, options))
        return LoadedRegions.model_validate_json(response.content)

    def export_regions(self, scene_id: str, format_: str) -> bytes:
        return self._request("GET", f"{_scene_route(scene_id)}/regions", params={"format": format_}).content

    @contextmanager
    def send(
        self, task: Task, verb: str, files: Sequence[Sendable | Url], options: Mapping[str, str]
    ) -> Iterator[RawReply]:
        route, request = task.route(task.operation(verb)), self._upload(files, options)
        is_named = not {"path", "url", "scene"}.isdisjoint(request["params"])
        with tempfile.SpooledTemporaryFile(MEMORY_BYTES) as content:

            def download(response: httpx.Response) -> None:
                content.seek(0)
                content.truncate()
                for chunk in response.iter_bytes():
                    content.write(chunk)
                content.seek(0)

            if task.takes_scenes and (is_named or request["content"].size >= JOB_BYTES):
                response = self._as_job(route, request, download)
            else:
                response = self._request("POST", route, download, **request)
            yield RawReply(content, response.headers)

    def close(self) -> None:
        self._http.close()

    def _upload(self, files: Sequence[Sendable | Url], options: Mapping[str, str]) -> dict[str, Any]:
        """Return the arguments of a request that sends the files, and names the URLs among them."""
        urls = [file.with_query() for file in files if isinstance(file, Url)]
        upload = Upload([file for file in files if not isinstance(file, Url)], self._progress)
        return {"params": {**options, "url": urls} if urls else options, "content": upload, "headers": upload.headers}

    def _as_job(
        self, route: str, request: dict[str, Any], download: Callable[[httpx.Response], None]
    ) -> httpx.Response:
        self._request("GET", "/v1/jobs?limit=1")  # finds a wrong address or key before the long upload
        request["headers"] |= {"prefer": "respond-async", "idempotency-key": uuid.uuid4().hex}
        job = Job.model_validate(self._request("POST", route, may_repeat=True, **request).json())
        address, start = f"/v1/jobs/{job.id}", time.monotonic()
        try:
            with tqdm(total=100, desc="Job", unit="%", delay=1, disable=not self._progress) as progress:
                while not job.finished:
                    time.sleep(min(0.05 + 0.03 * (time.monotonic() - start), 1))
                    job = Job.model_validate(self._request("GET", address, may_repeat=True, timeout=60).json())
                    progress.update(job.progress - progress.n)
            response = self._request("GET", f"{address}/result", download, may_repeat=True, timeout=60)
        except KeyboardInterrupt:
            self._dismiss(address)
            raise
        except errors.ServerError as error:
            raise errors.ServerError(f"{error} The job is kept, at {self._url}{address}.") from error
        self._dismiss(address)
        return response

    def _dismiss(self, address: str) -> None:
        with suppress(httpx.HTTPError):  # a job that is not dismissed expires in time
            self._http.delete(self._url + address, timeout=10)

    def _request(
        self,
        method: str,
        route: str,
        read: Callable[[httpx.Response], object] = httpx.Response.read,
        may_repeat: bool = False,
        **arguments: Any,
    ) -> httpx.Response:
        """Send a request, and retry after a 503.

        `may_repeat` marks it as idempotent: it is then also retried when it may have reached the server.
        """
        deadline, pause = time.monotonic() + RETRY_SECONDS, 0.25
        while True:
            failure: errors.FeedhornError
            try:
                with self._http.stream(method, self._url + route, **arguments) as response:
                    if response.is_success:
                        read(response)
                        return response
                    response.read()
                failure = self._error_of(response)
                should_retry = response.status_code == 503 or (may_repeat and response.status_code in (502, 504))
                if (retry_after := response.headers.get("retry-after", "")).isdecimal():
                    pause = max(pause, int(retry_after))
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                failure, should_retry = errors.ServerError(f"No answer from {self._url}: {error}."), may_repeat
            if not should_retry or time.monotonic() + pause > deadline:
                raise failure
            time.sleep(pause * random.uniform(1, 1.5))  # so that clients do not come back together
            pause = min(2 * pause, 8)

    def _error_of(self, response: httpx.Response) -> errors.FeedhornError:
        """Return the exception that the same work would raise if it ran in this process."""
        if response.headers.get("content-type") != "application/problem+json":
            return errors.ServerError(f"{self._url} answered {response.status_code} {response.reason_phrase}.")
        detail = response.json()["detail"]
        if response.status_code == 401:
            detail = f"{detail.partition('. ')[0]}. Set FEEDHORN_API_KEY, or give the client its key."
        return ERRORS.get(response.status_code, errors.ServerError)(detail)


def _model_route(name: str) -> str:
    return f"/v1/models/{_segment(name)}"


def _scene_route(scene_id: str) -> str:
    return f"/v1/scenes/{_segment(scene_id)}"


def _segment(text: str) -> str:
    return quote(text, safe="").replace(".", "%2E")


def _description(entry: object) -> ModelDescription:
    return ModelDescription.model_validate(entry, strict=False, extra="ignore")  # a newer server may add fields
