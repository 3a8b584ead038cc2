"""Decides who may use the service, before any of a request's body is read."""

import hashlib
import hmac
import ipaddress
import socket
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Receive, Scope, Send

from feedhorn.api.middleware.root_path import route_path
from feedhorn.core.caller import caller
from feedhorn.errors import Forbidden, Unauthorized
from feedhorn.settings import Settings

ANYONE = "anonymous"
OPEN_PATHS = {"/", "/docs", "/openapi.json", "/healthz", "/readyz", "/v2/health/live", "/v2/health/ready"}
OPEN_FOLDERS = ("/static/", "/static-offline-docs/")


class AccessControl:
    """Checks a request's key or, where the service has no keys, its origin, and sets `owner` in its scope.

    A request that fails the check gets only the web page, the API reference and the probes.
    """

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._digests = [_digest(key.get_secret_value().encode()) for key in settings.api_keys]
        self._names = {name.lower() for name in ("localhost", settings.host, socket.gethostname())}
        self._names.update(_host_name(name) for name in settings.allowed_hosts)
        self._origins = {origin.encode() for origin in settings.cors_origins}
        self._is_own = lru_cache(64)(self._is_own_host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            try:
                headers = scope["header_map"]
                scope["owner"] = self._check_key(headers) if self._digests else self._check_origin(headers)
                caller.set(scope["owner"] if self._digests else None)
            except Forbidden, Unauthorized:
                path = route_path(scope)
                is_open = path in OPEN_PATHS or path.startswith(OPEN_FOLDERS)
                if not (is_open and scope["method"] in ("GET", "HEAD")):
                    raise
        await self._app(scope, receive, send)

    def _check_key(self, headers: dict[bytes, bytes]) -> str:
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        digest = _digest(key.strip())
        # Every key is compared, in constant time.
        matches = [hmac.compare_digest(digest, known) for known in self._digests]
        if any(matches) and scheme.lower() == b"bearer":
            return digest
        problem = "The key is not one of this service's." if key else "This service needs a key."
        raise Unauthorized(f"{problem} Send one in the header `Authorization: Bearer KEY`.")

    def _check_origin(self, headers: dict[bytes, bytes]) -> str:
        """Refuse requests that another site makes a browser send, whether cross-site or by DNS rebinding."""
        host, origin = headers.get(b"host", b"localhost"), headers.get(b"origin")
        if not self._is_own(host):
            raise Forbidden(
                "Without keys, the service answers only to its own host names. "
                "Add this one to FEEDHORN_ALLOWED_HOSTS, or set FEEDHORN_API_KEYS."
            )
        site = headers.get(b"sec-fetch-site")  # the browser sets this itself, so it is right behind a proxy too
        if site:
            is_foreign = site not in (b"same-origin", b"none")
        else:
            is_foreign = bool(origin and origin.partition(b"://")[2] != host)
        if is_foreign and origin not in self._origins:
            raise Forbidden(
                "Without keys, a web page of another origin may not use the service, unless FEEDHORN_CORS_ORIGINS "
                "lists it."
            )
        return ANYONE

    def _is_own_host(self, host: bytes) -> bool:
        name = _host_name(host.decode("latin-1"))
        with suppress(ValueError):
            return bool(ipaddress.ip_address(name))  # DNS rebinding needs a name, so an IP address is safe
        return name in self._names or name.endswith(".localhost")


def _digest(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()


def _host_name(host: str) -> str:
    with suppress(ValueError):
        return (urlsplit(f"//{host}").hostname or "").rstrip(".")
    return ""
