"""Headless Chromium, driven through the DevTools protocol on a pair of pipes."""

import base64
import json
import os
import select
import subprocess
import time
from itertools import count

_PATIENCE = 60
_FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # it cannot start as root otherwise
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--mute-audio",
    # The browser's own services stay off the network too.
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


class Browser:
    def __init__(self, program, profile):
        # It reads commands from descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", program, *_FLAGS]
        self._process = subprocess.Popen(
            [*command, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._numbers, self._unread, self._session, self._events = count(1), b"", {}, []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Network", "Runtime", "Log"):
            self.send(f"{domain}.enable")
        self.resize(1400, 900)

    def close(self):
        with self._process:  # it ends with its pipe
            pass

    def send(self, method, **params):
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != number:
            self._events.append(answer)
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], _PATIENCE)[0], "the browser is silent"
            piece = os.read(self._process.stdout.fileno(), 2**20)
            assert piece, "the browser has ended"
            self._unread += piece
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def resize(self, width, height):
        self.send(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def open(self, path):
        self._events.clear()
        self.send("Page.navigate", url=path.as_uri())
        self.wait("document.readyState == 'complete' && location.protocol == 'file:'")

    def value(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(node => node.textContent)")

    def wait(self, expression):
        deadline = time.monotonic() + _PATIENCE
        while not (value := self.value(expression)):
            assert time.monotonic() < deadline, expression
            time.sleep(0.05)
        return value

    def click(self, selector, across=0.5):
        """With the mouse, at this share of the element's width."""
        node = f"document.querySelector({selector!r})"
        box = self.value(
            f"{node}.scrollIntoView({{block: 'center'}}), {node}.getBoundingClientRect().toJSON()"
        )
        place = {"x": box["x"] + across * box["width"], "y": box["y"] + box["height"] / 2}
        for step in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=step, button="left", clickCount=1, **place)

    def screenshot(self):
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])

    def requests(self):
        return [event["request"]["url"] for event in self._of("Network.requestWillBeSent")]

    def complaints(self):
        """Exceptions, and what the content security policy refused."""
        return self._of("Runtime.exceptionThrown") + self._of("Log.entryAdded")

    def _of(self, method):
        return [event["params"] for event in self._events if event.get("method") == method]
