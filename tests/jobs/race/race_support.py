"""A stub service, and ways to watch processes, for the tests of races."""

import json
import random
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

OCCAMKIT = [sys.executable, "-m", "occamkit"]
ERRORS = {"a": 0.1, "b": 0.13, "c": 0.3, "d": 0.5}
LONG = 60  # Seconds that only a failing test waits.


def mark(error, row):
    return random.Random(f"{error} {row}").random() > error


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            status, headers, body = self.server.answer(asked)
            self.server.statuses.append(status)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body, ensure_ascii=False).encode())

    def log_message(self, *_):
        pass


class Service(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.lock, self.statuses, self.answer = threading.Lock(), [], None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)


def eventually(condition):
    deadline = time.monotonic() + LONG
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return bool(condition())


def lines_of(name):
    return Path(name).read_text().splitlines() if Path(name).exists() else []


def is_alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def all_end(name):
    """Whether the processes end whose numbers this file lists."""
    assert lines_of(name)
    return eventually(lambda: not any(map(is_alive, lines_of(name))))


@contextmanager
def started(*command, **keywords):
    """A program in a process group of its own, like a job of a shell."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **keywords}
    streams.setdefault("preexec_fn", _heed_signals)
    with subprocess.Popen(command, start_new_session=True, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def _heed_signals():
    """Under nohup, or in the background, the tests would pass on that these are ignored."""
    for number in signal.SIGHUP, signal.SIGINT:
        signal.signal(number, signal.SIG_DFL)
