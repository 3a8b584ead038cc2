"""Stores scenes on the service, and runs requests as jobs, with progress, until they are done or cancelled."""

from __future__ import annotations

import json
import shutil
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

CHUNK_BYTES = 2**20
UPLOAD_PERCENT = 20
PATIENCE_SECONDS, SILENCE_SECONDS = 120, 1800  # storing a large scene takes minutes

Part = tuple[str, str, Path]  # its name in the form, its file's name, and the file


class Failure(Exception):
    pass


class Missing(Failure):
    pass


class Full(Failure):
    """What the service already holds is in the way."""


class Cancelled(Exception):
    pass


FAILURES = {404: Missing, 409: Full, 507: Full}


class Service:
    """`feedback` is Processing's."""

    def __init__(self, url: str, key: str, feedback: Any) -> None:
        self._url, self.feedback = urlsplit(url if "://" in url else f"http://{url}"), feedback
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._patience = 0  # a wrong address shows at once

    @property
    def url(self) -> str:
        return self._url.geturl()

    def scene_models(self) -> list[str]:
        return [model["name"] for model in self._document("GET", "/v1/models")["models"] if model["task"] == "polsar"]

    def model(self, name: str) -> Any:
        return self._document("GET", f"/v1/models/{quote(name, '') or '-'}")

    def scene(self, scene_id: str) -> Any:
        return self._document("GET", f"/v1/scenes/{quote(scene_id, '')}")

    def scenes(self) -> Any:
        return self._document("GET", "/v1/scenes")["scenes"]

    def delete_scene(self, scene_id: str) -> None:
        self._request("DELETE", f"/v1/scenes/{scene_id}")

    def store(self, parts: Sequence[Part], options: Mapping[str, str]) -> Any:
        self._document("GET", "/v1/jobs?limit=1")  # a wrong key shows before the upload
        form = _Form(parts, self.feedback)
        return self._document("POST", f"/v1/scenes?{urlencode(options)}", form, form.headers)

    def run(self, verb: str, parts: Sequence[Part], options: Mapping[str, str], target: Path) -> None:
        self._patience = PATIENCE_SECONDS
        form = _Form(parts, self.feedback)
        headers = {**form.headers, "Prefer": "respond-async", "Idempotency-Key": uuid.uuid4().hex}
        job = self._document("POST", f"/v1/polsar/{verb}?{urlencode(options)}", form, headers)
        address = f"/v1/jobs/{job['id']}"
        try:
            while not job["finished"]:
                self.feedback.setProgress(UPLOAD_PERCENT + job["progress"] * (100 - UPLOAD_PERCENT) / 100)
                self._wait(0.2)
                job = self._document("GET", address)
            self._request("GET", f"{address}/result", target=target)
        finally:
            self._patience = 0
            with suppress(Failure):
                self._request("DELETE", address)

    def _document(self, method: str, route: str, *arguments: Any) -> Any:
        return json.loads(self._request(method, route, *arguments))

    def _request(
        self,
        method: str,
        route: str,
        form: _Form | None = None,
        headers: Mapping[str, str] | None = None,
        target: Path | None = None,
    ) -> bytes:
        deadline = time.monotonic() + self._patience
        kind = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        while True:
            try:
                with closing(kind(self._url.netloc, timeout=SILENCE_SECONDS)) as connection:
                    connection.request(
                        method, self._url.path.rstrip("/") + route, form, {**self._headers, **(headers or {})}
                    )
                    response = connection.getresponse()
                    if response.status < 300 and target:
                        with target.open("wb") as file:
                            shutil.copyfileobj(response, file, CHUNK_BYTES)
                        if response.length:
                            raise ConnectionError("the reply was cut short")
                    content = response.read()
                if response.status < 300:
                    return content
                problem = _detail(response.status, content)
                if response.status != 503:
                    raise FAILURES.get(response.status, Failure)(problem)
            except (OSError, HTTPException) as error:
                problem = f"No answer from {self._url.geturl()}: {error}. Is `feedhorn serve` running?"
            if time.monotonic() >= deadline:
                raise Failure(problem)
            self._wait(2)

    def _wait(self, seconds: float) -> None:
        for _ in range(round(seconds / 0.05)):
            if self.feedback.isCanceled():
                raise Cancelled
            time.sleep(0.05)


class _Form:
    """A multipart body, streamed from its files."""

    def __init__(self, parts: Sequence[Part], feedback: Any) -> None:
        boundary, self._feedback = uuid.uuid4().hex, feedback
        head = '--{}\r\nContent-Disposition: form-data; name="{}"; filename="{}"\r\n\r\n'
        self._files = [
            (head.format(boundary, part, quote(name, " /+(),")).encode(), path) for part, name, path in parts
        ]
        self._end = f"--{boundary}--\r\n".encode() if parts else b""
        self._size = sum(len(start) + path.stat().st_size + 2 for start, path in self._files) + len(self._end)
        self.headers = {"Content-Length": str(self._size)}
        if parts:
            self.headers["Content-Type"] = f"multipart/form-data; boundary={boundary}"

    def __iter__(self) -> Iterator[bytes]:
        sent = 0
        for start, path in self._files:
            yield start
            with path.open("rb") as file:
                while chunk := file.read(CHUNK_BYTES):
                    if self._feedback.isCanceled():
                        raise Cancelled
                    sent += len(chunk)
                    self._feedback.setProgress(UPLOAD_PERCENT * sent / self._size)
                    yield chunk
            yield b"\r\n"
        yield self._end


def _detail(status: int, content: bytes) -> str:
    if status == 401:
        return 'The service needs a valid key. Set it with "Connect to a service".'
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(content)["detail"])
    return f"The service answered {status}."
