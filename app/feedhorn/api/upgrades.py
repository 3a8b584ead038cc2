"""Answers a request that offers another protocol as if it offered none."""

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class DeclineUpgrades(HttpToolsProtocol):
    """Ignores an offer to upgrade the protocol.

    Java's HttpClient and `curl --http2` send `Upgrade: h2c`, and httptools then skips the request's body. So the head
    of such a request is parsed again without that header. This overrides undocumented methods of uvicorn, so
    pyproject.toml bounds its version.
    """

    def _should_upgrade(self) -> bool:
        """Return whether the request offers an upgrade. While it does, uvicorn does not start to answer it."""
        return any(name == b"upgrade" for name, _ in self.headers)

    def data_received(self, data: bytes | memoryview) -> None:
        self._unset_keepalive_if_required()
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserError:
                self.send_400_response("Invalid HTTP request received.")
                return
            except httptools.HttpParserUpgrade as upgrade:
                if not self._should_upgrade():  # a CONNECT request, which the application refuses
                    return
                data = self._head_without_upgrade() + data[upgrade.args[0] :]
                self.parser = httptools.HttpRequestParser(self)
                self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn does

    def _head_without_upgrade(self) -> bytes:
        start = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        headers = [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        return b"\r\n".join([start, *headers, b"", b""])
