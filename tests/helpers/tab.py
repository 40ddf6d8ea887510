"""Use a page in headless Chromium as a person would, through the DevTools protocol on a pipe."""

import base64
import json
import os
import select
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

_PATIENCE = 60
# Chromium reads commands from descriptor 3, and answers on 4.
_WITH_PIPES = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'


class Tab:
    def __init__(self, process):
        self.process, self.unread, self.number, self.session = process, b"", 0, {}
        self.errors = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Runtime.enable")
        self.call("Page.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def call(self, method, **params):
        self.number += 1
        command = {"id": self.number, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self._read()).get("id") != self.number:
            pass
        assert "error" not in message, message
        return message["result"]

    def _read(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], _PATIENCE)[0], "Chromium is silent"
            chunk = self.process.stdout.read(2**16)
            assert chunk, "Chromium has ended"
            self.unread += chunk
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        if message.get("method") == "Runtime.exceptionThrown":
            self.errors.append(message["params"])
        return message

    def open(self, link):
        self.call("Page.navigate", url=link)
        while self._read().get("method") != "Page.loadEventFired":
            pass

    def value(self, expression):
        found = self.call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in found, found
        return found["result"].get("value")

    def text(self, selector):
        return self.value(f"document.querySelector({json.dumps(selector)}).innerText")

    def settle(self):
        """Wait until nothing in the page says that it is busy."""
        self.value("""new Promise(done => {
            const check = () => document.querySelector('[aria-busy=true]') || done();
            new MutationObserver(check).observe(
                document, {subtree: true, childList: true, attributes: true});
            check();
        })""")
        assert not self.errors

    def press(self, key, held=False):
        text = "\r" if key == "Enter" else key if len(key) == 1 else ""
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text, autoRepeat=held)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def click(self, selector, count=1):
        """``count`` is 2 for the second half of a double click."""
        box = self.value(
            f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()"
        )
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in "mousePressed", "mouseReleased":
            self.call(
                "Input.dispatchMouseEvent", type=kind, button="left", clickCount=count, **place
            )

    def resize(self, width, height=700):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def overflow(self):
        return self.value("(e => e.scrollWidth - e.clientWidth)(document.documentElement)")

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


@contextmanager
def new_tab(profile):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium or sys.platform == "win32":
        pytest.skip("needs Chromium on the PATH, and a POSIX shell")
    flags = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--no-proxy-server",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--remote-debugging-pipe",
        f"--user-data-dir={profile}",
    ]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = ["sh", "-c", _WITH_PIPES, "sh", chromium, *flags]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield Tab(process)
        finally:
            process.terminate()
