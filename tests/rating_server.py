"""A small study of titles, and `relgaze ratings serve` on it as a process on loopback."""

import json
import os
import re
import signal
import subprocess
from contextlib import contextmanager
from html import unescape
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from tests import forks
from tests.invented_sheets import write_sheet

# A test run in the background inherits an ignored SIGINT.
_MAIN = (
    "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    "from relgaze.cli import main; main()"
)


def titles_study(folder, pattern="Title number {}", n_titles=30, trials=3, more=""):
    rows = [[pattern.format(number), f"topic {number % 10}"] for number in range(n_titles)]
    write_sheet(folder, rows, "titles", ["text", "topic"])
    settings = f"tasks:\n  titles:\n    trials: {trials}\n{more}"
    (folder / "config.yaml").write_text(settings, encoding="utf-8")
    return folder


class Shown(NamedTuple):
    """A page's form: its screen's number, and each box's title by its value."""

    screen: str
    titles: dict[str, str]

    @classmethod
    def on(cls, html):
        boxes = re.findall(r'name="pick" value="([^"]+)".*\s*<span[^>]*>(.*)</span>', html)
        screen = re.search(r'name="screen" value="(\d+)"', html)[1]
        return cls(screen, {value: unescape(text) for value, text in boxes})

    def picking(self, *lines):
        values = list(self.titles)
        return {"screen": self.screen, "pick": [values[line - 1] for line in lines]}

    def rated(self, user, *lines):
        """The rows that `picking(*lines)` should store."""
        texts = enumerate(self.titles.values(), start=1)
        return [(user, text, float(line in lines)) for line, text in texts]


def fetch(link, fields=None):
    """The status and text of a GET, or of a POST of `fields`. No proxy, and no redirects."""
    parts = urlsplit(link)
    connection = HTTPConnection(parts.netloc, timeout=60)
    try:
        body = fields and urlencode(fields, doseq=True)
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request("POST" if fields else "GET", parts.path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


@contextmanager
def serving(study, *options):
    """Yield the process, with its JSON as `printed`, and `links` by name. Then it has `err`."""
    with running(["ratings", "serve"], study, *options) as process:
        process.links = {each["name"]: each["link"] for each in process.printed["raters"]}
        yield process


@contextmanager
def running(words, study, *options):
    """Any command that serves, on a free port, until the block ends with Ctrl-C."""
    command = ["-c", _MAIN, *words, "--json", "--port", "0"]
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with forks.popen(
        [*command, "--study", study, *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=buffered,
    ) as process:
        try:
            line = process.stdout.readline()
            assert line, process.stderr.read()
            process.printed = json.loads(line)
            yield process
            process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
            _, process.err = process.communicate(timeout=30)
        finally:
            process.kill()
