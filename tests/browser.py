"""Drives headless Chromium over the DevTools protocol, with real mouse and key events."""

import base64
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-extensions --disable-dev-shm-usage
    --remote-debugging-pipe""".split()
PATIENCE = 240  # seconds, on a loaded machine
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "ArrowDown": 40}
NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def find_chromium():
    names = (os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


class Browser:
    """One tab. `problems` collects exceptions, console errors, dialogs and network requests."""

    def __init__(self, *more_flags):
        self.directory = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = [*FLAGS, *more_flags, f"--user-data-dir={self.directory.name}"]
        flags += ["--host-resolver-rules=MAP * ~NOTFOUND"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        self.process = subprocess.Popen(
            # The protocol runs over descriptors 3 and 4.
            [
                "sh",
                "-c",
                'exec "$@" 3<&0 4>&1 </dev/null >/dev/null',
                "sh",
                find_chromium(),
                *flags,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"HOME": self.directory.name},
            start_new_session=True,
        )
        self.unread, self.calls, self.session, self.problems = b"", 0, None, []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)[
            "sessionId"
        ]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1366, 768)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        self.directory.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "Chromium hangs"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def notice(self, method, details):
        url = details.get("request", {}).get("url", "file:")
        if (
            method in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening")
            or (method == "Log.entryAdded" and details["entry"]["level"] == "error")
            or not url.startswith(("file:", "data:", "blob:"))
        ):
            self.problems.append((method, details))

    def call(self, method, **parameters):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": parameters}
        message |= {"sessionId": self.session} if self.session else {}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self.receive()).get("id") != self.calls:
            self.notice(reply.get("method"), reply.get("params", {}))
        assert "error" not in reply, (method, reply)
        return reply["result"]

    def evaluate(self, code):
        reply = self.call(
            "Runtime.evaluate", expression=code, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in reply, (code, reply)
        return reply["result"].get("value")

    def wait_for(self, code):
        deadline = time.monotonic() + PATIENCE
        while not (value := self.evaluate(code)):
            assert time.monotonic() < deadline and not self.problems, (code, self.problems)
            time.sleep(0.01)
        return value

    def settle(self):
        self.evaluate(NEXT_FRAME)

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def prefer(self, scheme):
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[feature])

    def go(self, url):
        """Loads it anew, also if only the fragment differs."""
        self.call("Page.navigate", url="about:blank")
        self.call("Page.navigate", url=url)

    def open(self, path, fragment=""):
        self.go(f"{path.resolve().as_uri()}#{fragment}")
        state = self.wait_for("document.body?.dataset.state")
        self.settle()
        return state

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def hover(self, x, y):
        self.mouse("mouseMoved", x, y)

    def click_at(self, x, y, button="left", **more):
        for kind in ("mousePressed", "mouseReleased"):
            self.mouse(kind, x, y, button=button, clickCount=1, **more)
        self.settle()

    def drag(self, start, end, y):
        self.mouse("mousePressed", start, y, button="left", clickCount=1)
        for x in ((start + end) / 2, end):
            self.mouse("mouseMoved", x, y, button="left", buttons=1)
        self.mouse("mouseReleased", end, y, button="left", clickCount=1)
        self.settle()

    def press(self, *keys):
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            typed = "\r" if key == "Enter" else key
            text = {"text": typed} if len(typed) == 1 else {}
            self.call("Input.dispatchKeyEvent", type="keyDown", **event, **text)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)
        self.settle()

    def type(self, text):
        self.call("Input.insertText", text=text)

    def each(self, selector, function):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.filter(e => e.checkVisibility()).map({function})")

    def texts(self, selector):
        """Of the visible elements."""
        return self.each(selector, "e => e.innerText")

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def rows(self, selector):
        return self.each(f"{selector} tbody tr", "row => [...row.cells].map(c => c.textContent)")

    def rectangle(self, selector, text=""):
        """Of the first visible element that holds the text, scrolled into sight."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        test = f"e => e.checkVisibility() && e.textContent.includes({json.dumps(text)})"
        return self.evaluate(
            f"{{ const e = {found}.find({test}); e.scrollIntoView({{block: 'nearest'}});"
            "e.getBoundingClientRect().toJSON() }"
        )

    def click(self, selector, text="", **more):
        box = self.rectangle(selector, text)
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, **more)

    def colours(self, selector, y):
        """How many pixels of each colour one row of a canvas has."""
        row = self.evaluate(
            f"{{ const c = document.querySelector({json.dumps(selector)});"
            f"[...c.getContext('2d').getImageData(0, {y}, c.width, 1).data] }}"
        )
        pixels = (row[i : i + 4] for i in range(0, len(row), 4))
        return Counter("#" + bytes(pixel[:3]).hex() for pixel in pixels if pixel[3])

    def theme_colour(self, name):
        return self.evaluate(f"getComputedStyle(document.body).getPropertyValue('--{name}')")

    def screenshot(self, path):
        self.settle()
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
