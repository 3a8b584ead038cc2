"""Addresses of objects, read strictly, so that the one which is checked is the one which is requested."""

import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote

from feedhorn.errors import BadInput

PORTS = {"https": 443, "http": 80, "s3": 0}
SCHEME = re.compile(r"(https?|s3)://", re.IGNORECASE)
FORM = re.compile(
    r"(?P<scheme>https?|s3)://(?P<host>[\w.-]+|\[[0-9a-f:.]+\])(:(?P<port>\d{1,5}))?"
    r"(?P<path>/[^?#\0-\x1f\x7f]*)?(\?(?P<query>[^#\0-\x1f\x7f]*))?",
    re.IGNORECASE | re.ASCII,
)
WAY_OUT = re.compile(r"/\.\.?\s*(/|[;?#]|$)|[\\\0]")  # some servers end a segment at `;`, or take `\` for `/`
MAX_LENGTH = 8192


@dataclass(frozen=True)
class Url:
    """Its query may hold a signature, so neither `str` nor `repr` shows that."""

    scheme: str
    host: str  # or bucket
    port: int
    path: str  # percent-encoded, except in S3, where it is the key as it stands
    query: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        if len(text) > MAX_LENGTH or not (match := FORM.fullmatch(text)) or int(match["port"] or 0) > 65535:
            raise BadInput("Write a URL as https://HOST/PATH or s3://BUCKET/KEY, with no user name and no fragment.")
        scheme, path = match["scheme"].lower(), match["path"] or "/"
        if scheme == "s3" and (match["port"] or match["query"] is not None):
            raise BadInput("An s3:// URL has no port and no query. AWS_ENDPOINT_URL names the store's server.")
        if _may_lead_out(path):
            raise BadInput("A URL's path may hold no `..`, `.` or backslash, even encoded. Give the plain address.")
        host = match["host"] if scheme == "s3" else match["host"].lower()
        return cls(scheme, host, int(match["port"] or PORTS[scheme]), path, match["query"] or "")

    def __str__(self) -> str:
        port = "" if self.port == PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{self.host}{port}{self.path}"

    def with_query(self) -> str:
        return f"{self}?{self.query}" if self.query else str(self)

    @property
    def segments(self) -> list[str]:
        segments = self.path.removesuffix("/").split("/")[1:]
        return segments if self.scheme == "s3" else [unquote(segment) for segment in segments]

    def is_under(self, prefix: Url) -> bool:
        """Whole segments count, so `/data-old/a.tif` is not under `/data`."""
        is_same_server = (self.scheme, self.host, self.port) == (prefix.scheme, prefix.host, prefix.port)
        return is_same_server and self.segments[: len(prefix.segments)] == prefix.segments


def is_url(given: object) -> bool:
    return isinstance(given, str) and bool(SCHEME.match(given))


def _may_lead_out(path: str) -> bool:
    """However often a server decodes it."""
    try:
        while not WAY_OUT.search(path):
            if (decoded := unquote(path, errors="strict")) == path:
                return False
            path = decoded
    except UnicodeDecodeError:  # such as an overlong dot
        pass
    return True
