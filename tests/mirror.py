"""A download server on loopback that misbehaves on request."""

import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from dasuite.data import download


class Mirror(BaseHTTPRequestHandler):
    """The first part of the path says how to behave."""

    def do_GET(self):
        _, behaviour, name = self.path.split("/")
        self.server.requests.append((behaviour, name))
        with suppress(ConnectionError):
            self.serve(behaviour, self.server.content)

    def serve(self, behaviour, content):
        is_busy = behaviour == "down" or (behaviour == "busy" and len(self.server.requests) < 3)
        if is_busy or behaviour == "absent":
            self.send_error(503 if is_busy else 404)
            return
        length = "" if behaviour == "endless" else f"Content-Length: {len(content)}\r\n"
        head = f"HTTP/1.0 200 OK\r\n{length}\r\n".encode()
        body = {"corrupt": content[::-1], "cut": content[:99]}.get(behaviour, content)
        # The slow ones do serve the right bytes in the end, so only giving up on them is a fault.
        time.sleep(2 if behaviour == "stalls" else 0)
        self.wfile.write(head)
        if behaviour == "pauses":
            time.sleep(2)
        self.wfile.write(body)
        for _ in range(1000 if behaviour == "endless" else 0):
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(content, monkeypatch, timeout=0.5):
    """The server, with its `url` and `requests`. Downloads are allowed, and give up sooner."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    server.content, server.requests = content, []
    server.url = f"http://127.0.0.1:{server.server_port}"
    Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    if timeout:
        monkeypatch.setattr(download, "TIMEOUT_SECONDS", timeout)
    monkeypatch.setattr(download, "BACKOFF_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("DASUITE_OFFLINE")
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
