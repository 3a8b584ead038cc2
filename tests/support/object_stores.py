"""A web server with ranges and faults, and MinIO, both on loopback."""

import os
import re
import shutil
import subprocess
import threading
import time
import zlib
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import httpx
from botocore.session import Session

from harness.servers import free_port
from tests.support.service import eventually

MINIO = shutil.which("minio")
ACCESS_KEY, SECRET_KEY = "test-access-key", "test-secret-key"


class WebServer(ThreadingHTTPServer):
    """Serves `objects` by path. `faults` are the next replies: each a status, a status with headers, or "cut"."""

    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.waiting, self.most_at_once = set(), 0
        self.objects, self.redirects, self.faults, self.requests, self.sent = {}, {}, [], [], []
        self.has_ranges, self.etag_form, self.delay, self.query = True, '"{}"', 0, None

    def put(self, files, folder="data"):
        self.objects |= {f"/{folder}/{name}": content for name, content in files.items()}
        return [f"{self.url}/{folder}/{name}" for name in files]

    def handle_error(self, *_):
        """Clients hang up on replies that they do not want."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        server.waiting.add(self)
        server.most_at_once = max(server.most_at_once, len(server.waiting))
        time.sleep(server.delay)
        server.waiting.remove(self)
        path, _, query = self.path.partition("?")
        fault = server.faults.pop(0) if server.faults else None
        if fault not in (None, "cut"):
            return self.reply(*fault) if isinstance(fault, tuple) else self.reply(fault)
        if path in server.redirects:
            return self.reply(302, {"location": server.redirects[path]})
        if server.query not in (None, query):
            return self.reply(403)
        if (content := server.objects.get(unquote(path))) is None:
            return self.reply(404)
        headers = {"etag": server.etag_form.format(zlib.crc32(content[-4096:]))}
        if self.headers.get("if-match") not in (None, headers["etag"]):
            return self.reply(412)
        if not server.has_ranges:
            return self.reply(200, headers, content)
        first, last = map(int, re.findall(r"\d+", self.headers["range"]))
        if not (part := content[first : last + 1]):
            return self.reply(416)
        server.sent.append(range(first, first + len(part)))
        headers["content-range"] = f"bytes {first}-{first + len(part) - 1}/{len(content)}"
        return self.reply(206, headers, part, is_cut=bool(fault))

    do_PUT = do_GET  # which is how the AWS libraries first ask a metadata service

    def reply(self, status, headers=None, body=b"", is_cut=False):
        self.send_response(status)
        for header in {"content-length": str(len(body)), **(headers or {})}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if is_cut else body)
        self.close_connection = is_cut

    def log_message(self, *_):
        pass


@contextmanager
def web_server(tls=None):
    with WebServer(tls) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def minio(folder):
    """An S3 client, whose `environment` holds the AWS settings that lead to the same server."""
    address = f"127.0.0.1:{free_port()}"
    settings = {"ROOT_USER": ACCESS_KEY, "ROOT_PASSWORD": SECRET_KEY}
    settings |= dict.fromkeys(["UPDATE", "BROWSER", "CALLHOME_ENABLE"], "off")
    environment = {f"MINIO_{name}": value for name, value in settings.items()} | {"HOME": str(folder)}
    command = [MINIO, "server", "--quiet", "--address", address, str(folder / "objects")]

    def is_ready():
        with suppress(httpx.HTTPError):
            return httpx.get(f"http://{address}/minio/health/cluster", trust_env=False).is_success

    with subprocess.Popen(command, env=environment | {"PATH": os.defpath}, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(is_ready)
            keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
            with closing(Session().create_client("s3", "us-east-1", endpoint_url=f"http://{address}", **keys)) as s3:
                s3.environment = {name.upper(): value for name, value in keys.items()}
                s3.environment["AWS_ENDPOINT_URL"] = f"http://{address}"
                yield s3
        finally:
            process.kill()
