"""Debian's Firefox, driven over WebDriver BiDi. Playwright drives only its own builds."""

import json
import os
import re
import shutil
import subprocess
import time
from itertools import count

import pytest

from tests.conftest import skip_unless_in_ci

RIGHT, TAB = "\ue014", "\ue004"
"""WebDriver's codes for these keys."""

_PATIENCE_S = 60
_PREFERENCES = {
    # The browser's own traffic finds no host.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


class Firefox:
    """One tab. `faults` has its scripts' uncaught errors, and `downloads` is a folder."""

    def __init__(self, socket, downloads):
        self._socket, self._ids, self.downloads, self.faults = socket, count(), downloads, []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(_PATIENCE_S))).get("id") != number:
            if message["params"]["level"] == "error":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def until(self, expression):
        """Return the result of a JavaScript expression, once it is true."""

        def result():
            target = {"context": self.tab}
            try:
                found = self.send(
                    "script.evaluate", expression=expression, target=target, awaitPromise=False
                ).get("result", {})
            except AssertionError:
                # The page is being replaced.
                return None
            return found.get("value") and found

        return _once(result, expression)

    def find(self, selector, text=""):
        """Wait for an element that is shown and holds the text."""
        return self.until(
            f"[...document.querySelectorAll({json.dumps(selector)})].find((each) =>"
            f" each.checkVisibility() && each.textContent.includes({json.dumps(text)}) &&"
            " !each.scrollIntoView({ block: 'center' }))"
        )

    def click(self, selector, text=""):
        element = {"sharedId": self.find(selector, text)["sharedId"]}
        origin = {"type": "element", "element": element}
        presses = [{"type": f"pointer{way}", "button": 0} for way in ("Down", "Up")]
        self._act("pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *presses])

    def press(self, keys):
        ways = "Down", "Up"
        self._act("key", [{"type": f"key{way}", "value": key} for key in keys for way in ways])

    def saved(self, name):
        """Wait for a download, and return its bytes."""
        path = self.downloads / name
        return _once(lambda: path.exists() and path.read_bytes(), name)

    def _act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.send("input.performActions", context=self.tab, actions=[source])


def _once(look, sought):
    deadline = time.monotonic() + _PATIENCE_S
    while not (found := look()):
        assert time.monotonic() < deadline, f"Waited in vain for {sought}"
        time.sleep(0.05)
    return found


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    """The Firefox on PATH, with a fresh profile. It fails if a page's script raised."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        skip_unless_in_ci("needs firefox-esr on PATH")
    try:
        from websockets.sync.client import connect
    except ImportError:
        skip_unless_in_ci("needs websockets")
    home, downloads = map(tmp_path_factory.mktemp, ["firefox", "downloads"])
    preferences = _PREFERENCES | {"browser.download.dir": str(downloads)}
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items())
    (home / "user.js").write_text("".join(lines), encoding="utf-8")
    options = ["--headless", "--no-remote", "--profile", home, "--remote-debugging-port", "0"]
    with (
        (log := home / "log.txt").open("wb") as output,
        subprocess.Popen(
            [program, *options], stdout=output, stderr=output, env=os.environ | {"HOME": str(home)}
        ) as process,
    ):
        try:
            url = _once(lambda: re.search(r"(ws://\S+)\n", log.read_text("utf-8")), program)[1]
            with connect(f"{url}/session", proxy=None, max_size=None) as socket:
                yield (browser := Firefox(socket, downloads))
        finally:
            process.terminate()
    assert not browser.faults
