"""The labelling page's server, which answers only on this machine, and only with its link."""

import json
import os
import re
import secrets
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from occamkit.cli.label_desk import BadRequest, Desk
from occamkit.errors import OccamError
from occamkit.report.label_page import label_page
from occamkit.spelling import option

_ADDRESS = "127.0.0.1"
# Another name is that of a site which has pointed itself here. A tunnel may change the port.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_MOST_BYTES = 2**18


class LabelServer(ThreadingTCPServer):
    """Each connection has a thread, so a silent one delays no other. Replies take turns."""

    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # There it would let two programs share the port.
    request_queue_size = 64
    timeout = 0.1  # Seconds for which `handle_request` waits.

    def __init__(self, desk: Desk, port: int | None = None) -> None:
        self.desk = desk
        self.page = label_page(desk.job.session)
        self.secret = secrets.token_urlsafe(24)
        self.turn = threading.Lock()
        self.is_closed = False
        try:
            super().__init__((_ADDRESS, port or 0), _Handler)
        except OSError as error:
            advice = f" Choose another {option('port')}, or leave it out." if port else ""
            raise OccamError(f"Cannot serve the page: {error.strerror}.{advice}") from None

    @property
    def link(self) -> str:
        return f"http://{_ADDRESS}:{self.server_address[1]}/{self.secret}/"

    def server_close(self) -> None:
        """A label that is being saved, or a verdict that is being sent, is waited for."""
        with self.turn:
            self.is_closed = True
        super().server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # A browser may hang up at any time.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: LabelServer
    timeout = 10  # Seconds of silence, after which a connection is dropped.
    error_content_type = "text/plain; charset=utf-8"
    error_message_format = "%(explain)s\n"

    def do_GET(self) -> None:
        if (action := self._action()) == "":
            self._send("text/html", self.server.page.html)
        elif action is not None:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        if (action := self._action()) is None or (body := self._body()) is None:
            return
        try:
            request = json.loads(body)
        except (ValueError, RecursionError):
            self.send_error(HTTPStatus.BAD_REQUEST)
            return
        with self.server.turn:
            if self.server.is_closed:
                return
            try:
                self._send("application/json", json.dumps(self.server.desk.reply(action, request)))
            except BadRequest:
                self.send_error(HTTPStatus.BAD_REQUEST)

    def _action(self) -> str | None:
        """What follows the secret in the path. None if the request has been turned away."""
        secret, _, action = self.path.partition("?")[0].removeprefix("/").partition("/")
        has_secret = secrets.compare_digest(secret.encode(), self.server.secret.encode())
        if has_secret and _OWN_HOST.fullmatch(self.headers.get("Host", "")):
            return action
        advice = "Open the whole link that occamkit label printed. Each run has a new one."
        self.send_error(HTTPStatus.FORBIDDEN, explain=advice)
        return None

    def _body(self) -> bytes | None:
        """None if the request has been turned away. No form on another site can send JSON."""
        length = self.headers.get("Content-Length", "")
        if self.headers.get_content_type() != "application/json":
            self.send_error(HTTPStatus.UNSUPPORTED_MEDIA_TYPE)
        elif not re.fullmatch(r"[0-9]{1,18}", length):
            self.send_error(HTTPStatus.LENGTH_REQUIRED)
        elif int(length) > _MOST_BYTES:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        else:
            return self.rfile.read(int(length))
        return None

    def _send(self, kind: str, text: str) -> None:
        body = text.encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def end_headers(self) -> None:
        self.send_header("Content-Security-Policy", self.server.page.policy)
        self.send_header("Cache-Control", "no-store")
        self.send_header("Referrer-Policy", "no-referrer")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing is logged, since every path holds the secret."""
