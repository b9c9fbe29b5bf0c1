import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from relgaze.data.pascal import fetch, fetch_pascal, read_pascal
from relgaze.errors import InputError

DESCRIPTION = "/api/v1/json/data/1044"
DOWNLOAD = "/data/v1/download/1/eye_movements.arff"


class StandIn(ThreadingHTTPServer):
    """OpenML's two answers, on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        self.requests = []
        self.is_answering = threading.Event()
        self.is_answering.set()

    def offer(self, content, **overrides):
        about = {"url": self.address + DOWNLOAD, "md5_checksum": hashlib.md5(content).hexdigest()}
        self.pages[DESCRIPTION] = json.dumps({"data_set_description": about | overrides}).encode()
        self.pages[DOWNLOAD] = content


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if not self.server.is_answering.is_set():
            self.server.is_answering.wait(10)
        elif self.path in self.server.pages:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(self.server.pages[self.path])
        else:
            self.send_error(503)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def openml(monkeypatch, tmp_path, invented):
    server = StandIn()
    attributes = "".join(f"@attribute {name} numeric\n" for name in invented)
    rows = invented.to_csv(index=False, header=False)
    server.offer(f"@relation eye_movements\n{attributes}@data\n{rows}".encode())
    monkeypatch.setenv("RELGAZE_OPENML_URL", server.address)
    monkeypatch.setenv("RELGAZE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.is_answering.set()
    server.shutdown()
    server.server_close()


def test_the_table_is_downloaded_once(openml, tmp_path):
    path = fetch_pascal()
    assert fetch_pascal() == path
    assert openml.requests == [DESCRIPTION, DOWNLOAD]
    assert list((tmp_path / "cache").iterdir()) == [path]
    assert len(read_pascal(path)) == 480


FAULTS = {
    "Service Unavailable": lambda server: server.pages.clear(),
    "not OpenML's description": lambda server: server.pages.update({DESCRIPTION: b"<p>Log in"}),
    "does not match its checksum": lambda server: server.pages.update({DOWNLOAD: b"@relation"}),
    "not a PASCAL table": lambda server: server.offer(b"a,b\n1,2\n"),
    "not an http or https address": lambda server: server.offer(b"", url="file:///absent.arff"),
    "timed out": lambda server: server.is_answering.clear(),
}


@pytest.mark.parametrize(("cause", "spoil"), FAULTS.items())
def test_a_failure_caches_nothing_and_says_where_the_file_is(
    openml, tmp_path, monkeypatch, cause, spoil
):
    if cause == "timed out":
        monkeypatch.setattr(fetch, "TIMEOUT_S", 0.1)
    spoil(openml)
    with pytest.raises(InputError, match=rf"{cause}.*openml\.org/d/1044"):
        fetch_pascal()
    assert not list(tmp_path.glob("cache/*"))


def test_without_a_server_it_says_where_the_file_is(openml):
    openml.shutdown()
    openml.server_close()
    with pytest.raises(InputError, match=r"Cannot fetch.*openml\.org/d/1044"):
        fetch_pascal()


def test_a_cache_that_cannot_be_made_names_the_setting(tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(InputError, match="Set RELGAZE_CACHE"):
        fetch_pascal()
