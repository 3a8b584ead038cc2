"""Posts files to a running server."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any
from urllib.parse import quote

import httpx

from feedhorn.errors import Refusal, ServerError
from feedhorn.formats.files import LocalFile


class Client:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        self._http = httpx.Client(timeout=httpx.Timeout(None, connect=10))

    def task_of(self, model: str) -> str:
        return str(self._request("GET", f"/v1/models/{quote(model, safe='')}").json()["task"])

    def post(self, route: str, files: Sequence[LocalFile], options: Mapping[str, str]) -> httpx.Response:
        with ExitStack() as stack:
            parts = [("file", (file.name, stack.enter_context(file.path.open("rb")))) for file in files]
            return self._request("POST", route, params=options, files=parts)

    def close(self) -> None:
        self._http.close()

    def _request(self, method: str, route: str, **arguments: Any) -> httpx.Response:
        try:
            response = self._http.request(method, self._url + route, **arguments)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ServerError(f"No answer from {self._url}: {error}") from error
        if response.headers.get("content-type") == "application/problem+json":
            raise (Refusal if response.is_client_error else ServerError)(response.json()["detail"])
        if not response.is_success:
            raise ServerError(f"{self._url} answered {response.status_code} {response.reason_phrase}.")
        return response
