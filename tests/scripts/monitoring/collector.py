"""A mock OTLP collector on a free loopback port, which it writes to NAME.port.

Usage: collector.py NAME ANSWER...   Requests get the answers in turn, and then the last one again. An answer is an HTTP
status, `partial`, `hang`, or `dead` to refuse connections until the file NAME.revive exists. Each request is added to
NAME.headers and NAME.bodies. With NAME.pem it speaks TLS.
"""

import os
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

name, *answers = sys.argv[1:]
# An ExportLogsServiceResponse that rejects one record, with the message "too old".
PARTIAL = b"\x0a\x0b\x08\x01\x12\x07too old"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        with open(f"{name}.headers", "a") as headers, open(f"{name}.bodies", "ab") as bodies:
            headers.write(f"POST {self.path}\n{self.headers}")
            bodies.write(body)
        if answer == "hang":
            threading.Event().wait()
        reply = PARTIAL if answer == "partial" else b""
        self.send_response(200 if reply else int(answer))
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
if os.path.exists(f"{name}.pem"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(f"{name}.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
server.server_bind()
is_dead = answers[0] == "dead"
if not is_dead:
    server.server_activate()
Path(f"{name}.port").write_text(str(server.server_port))
if is_dead:
    answers.pop(0)
    while not os.path.exists(f"{name}.revive"):
        time.sleep(0.02)
    server.server_activate()
server.serve_forever()
