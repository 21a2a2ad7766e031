"""Answers HTTP with a greeting that it asks the event bus for.

carctl run examples/hello/python/hello.py
"""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import carctl


@carctl.on("hello.greet")
def greet(message: carctl.Message) -> str:
    return f"Hello, {message.body}!\n"


class Page(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        text = carctl.request("hello.greet", self.path.strip("/") or "world").encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)


host, _, port = carctl.verticle().config.get("listen", "127.0.0.1:8080").rpartition(":")
server = ThreadingHTTPServer((host, int(port)), Page)
threading.Thread(target=server.serve_forever).start()
print(f"listening on http://{host}:{server.server_port}/")
