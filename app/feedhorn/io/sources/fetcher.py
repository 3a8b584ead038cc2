"""Ranged HTTP requests that stay within the allowed URL prefixes, and are retried after transient faults."""

import os
import random
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING
from urllib.parse import urljoin
from urllib.request import getproxies, proxy_bypass

import httpx

from feedhorn.errors import BadInput, Conflict, FeedhornError, Forbidden, NotFound, SourceFailed
from feedhorn.settings import Settings
from feedhorn.urls import Url

if TYPE_CHECKING:
    from feedhorn.io.sources.s3 import Signer

CONNECTIONS = 32
PAUSES = (0.2, 0.5, 1, 2, 4)  # seconds before each retry
MAX_REDIRECTS = 5
TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
TIMEOUT = httpx.Timeout(30, connect=10).as_dict()
CONTENT_RANGE = re.compile(r"bytes (\d{1,15})-(\d{1,15})/(\d{1,15})")


@dataclass(frozen=True)
class Version:
    """Identifies one version of a remote object, so that a change during reading is noticed."""

    size: int
    tag: str  # its ETag, or else the time of its last change, or else empty


class _TransientFault(Exception):
    pass


class Fetcher:
    """An HTTP client that requests only URLs under `prefixes`, or any URL if that is None."""

    def __init__(self, prefixes: Sequence[Url] | None, cloud_metadata: bool) -> None:
        self._prefixes, self._cloud_metadata = prefixes, cloud_metadata
        self._transports: dict[str | None, httpx.HTTPTransport] = {}
        self.pool = ThreadPoolExecutor(CONNECTIONS, "feedhorn-fetch")

    def check(self, url: Url) -> None:
        if not self._allows(url):
            raise Forbidden(f"{url} is outside the prefixes that FEEDHORN_INPUT_URLS allows. Upload the scene.")

    def read(
        self, url: Url, span: range, version: Version | None, check_stopped: Callable[[], None]
    ) -> tuple[bytes, Version]:
        """Return the bytes of `span`, cut at the object's end, and its version, which must match `version` if given."""
        self.check(url)
        headers = {"range": f"bytes={span.start}-{span.stop - 1}", "accept-encoding": "identity"}
        if version and version.tag.startswith('"') and version.tag.isascii():  # a weak ETag never matches
            headers["if-match"] = version.tag
        for pause in (0, *PAUSES):
            time.sleep(pause * random.uniform(1, 1.5))
            check_stopped()
            try:
                with closing(self._follow(url, headers)) as response:
                    found = _version_of(response, url, span, version)
                    return _body(response, min(span.stop, found.size) - span.start, check_stopped), found
            except _TransientFault as error:
                fault = str(error)
            except httpx.HTTPError as error:  # its text may quote a signed URL, so only its type is reported
                if "CERTIFICATE_VERIFY_FAILED" in str(error):
                    raise SourceFailed(f"The certificate of {url} is not trusted. Set SSL_CERT_FILE.") from None
                fault = type(error).__name__
        raise SourceFailed(f"Cannot read {url} in {len(PAUSES) + 1} attempts ({fault}). Try again later.")

    def close(self) -> None:
        self.pool.shutdown(cancel_futures=True)
        for transport in self._transports.values():
            transport.close()

    def _allows(self, url: Url) -> bool:
        return self._prefixes is None or any(map(url.is_under, self._prefixes))

    def _follow(self, url: Url, headers: dict[str, str]) -> httpx.Response:
        """Follow redirects, and return the final response."""
        target = url
        for _ in range(MAX_REDIRECTS + 1):
            address = self._signer.sign(target) if target.scheme == "s3" else target.with_query()
            response = self._send(address, headers)
            region = response.headers.get("x-amz-bucket-region") if target.scheme == "s3" else None
            if region and response.status_code in (301, 307, 400):
                response.close()
                self._signer.note_region(target, region)
            elif response.has_redirect_location:
                response.close()
                target = self._redirected(url, address, response.headers["location"])
            else:
                return response
        raise SourceFailed(f"{url} redirects more than {MAX_REDIRECTS} times. Give the object's own address.")

    def _redirected(self, url: Url, address: str, location: str) -> Url:
        try:
            target = Url.parse(urljoin(address, location))
        except BadInput, ValueError:
            raise Forbidden(f"{url} redirects to an unsupported address. Give the object's own address.") from None
        if target.scheme == "s3" or not self._allows(target):
            raise Forbidden(f"{url} redirects outside the prefixes that FEEDHORN_INPUT_URLS allows.")
        return target

    def _send(self, address: str, headers: dict[str, str]) -> httpx.Response:
        """Send a GET through a bare transport, since httpx's client logs signed URLs and shares cookies."""
        try:
            request = httpx.Request("GET", address, headers=headers, extensions={"timeout": TIMEOUT})
            proxy = None if proxy_bypass(request.url.host) else getproxies().get(request.url.scheme)
            if proxy not in self._transports:
                self._transports.setdefault(proxy, _transport(proxy))
            return self._transports[proxy].handle_request(request)
        except httpx.InvalidURL, UnicodeError:
            raise BadInput("A URL has a malformed host or path. Check its spelling.") from None

    @cached_property
    def _signer(self) -> Signer:
        from feedhorn.io.sources.s3 import Signer  # botocore is slow to import

        return Signer(self._cloud_metadata)


@cache
def service_fetcher(settings: Settings) -> Fetcher:
    """Return the fetcher that this process shares, limited to the operator's prefixes."""
    return Fetcher([Url.parse(prefix) for prefix in settings.input_urls], settings.cloud_metadata)


def _transport(proxy: str | None) -> httpx.HTTPTransport:
    context = httpx.create_ssl_context()
    if bundle := os.environ.get("AWS_CA_BUNDLE"):
        context.load_verify_locations(bundle)
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=CONNECTIONS)
    return httpx.HTTPTransport(verify=context, limits=limits, proxy=proxy)


def _version_of(response: httpx.Response, url: Url, span: range, expected: Version | None) -> Version:
    """Return the object's version, after checking that the response holds `span` of the expected version."""
    status, headers = response.status_code, response.headers
    if status in TRANSIENT_STATUSES:
        raise _TransientFault(f"status {status}")
    if status not in (200, 206):
        raise _refusal(status, url, was_there=expected is not None)
    length = headers.get("content-length", "")
    whole = f"bytes 0-{max(int(length) - 1, 0)}/{length}" if length.isdecimal() else ""
    match = CONTENT_RANGE.fullmatch(headers.get("content-range", "") if status == 206 else whole)
    if match:
        first, last, size = map(int, match.groups())
        found = Version(size, headers.get("etag") or headers.get("last-modified", ""))
        if expected and found != expected:
            raise _refusal(412, url, was_there=True)
        if not size:
            raise _refusal(416, url, was_there=False)
        if (first, last + 1) == (span.start, min(span.stop, size)):
            return found
    raise BadInput(f"The server of {url} does not answer range requests. Download the file, and upload it.")


def _refusal(status: int, url: Url, was_there: bool) -> FeedhornError:
    if was_there and status in (404, 410, 412, 416):
        return Conflict(f"{url} changed or was removed while it was being read. Send the request again.")
    if status in (404, 410):
        return NotFound(f"There is no object at {url}. Check the address.")
    if status in (401, 403):
        return Forbidden(
            f"Access to {url} is denied (status {status}). Check the address, and the credentials or the signature, "
            "which may have expired."
        )
    if status == 416:
        return BadInput(f"{url} is empty.")
    return SourceFailed(f"The server of {url} answered with status {status}. Check the address.")


def _body(response: httpx.Response, size: int, check_stopped: Callable[[], None]) -> bytes:
    pieces, missing = [], size
    for piece in response.iter_raw():
        check_stopped()
        pieces.append(piece)
        if (missing := missing - len(piece)) < 0:
            break
    if missing:
        raise _TransientFault("a reply of the wrong length")
    return b"".join(pieces)
