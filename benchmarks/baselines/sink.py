"""`python -m benchmarks.baselines.sink PORT`: reads a request's bytes into one buffer, and answers nothing."""

import re
import sys
from socketserver import StreamRequestHandler, ThreadingTCPServer


class Sink(StreamRequestHandler):
    def handle(self) -> None:
        buffer = memoryview(bytearray(2**20))
        while head := b"".join(iter(lambda: self.rfile.readline().strip(), b"")):
            left = int(found[1]) if (found := re.search(rb"(?i)content-length: (\d+)", head)) else 0
            while left and (count := self.rfile.readinto(buffer[:left])):
                left -= count
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")


if __name__ == "__main__":
    ThreadingTCPServer(("127.0.0.1", int(sys.argv[1])), Sink).serve_forever()
