import logging
import socket

import pytest

from relgaze.errors import InputError, InputWarning
from relgaze.web import server


@pytest.mark.filterwarnings("error")
def test_it_listens_on_loopback_and_links_may_lead_through_a_proxy():
    with server.listening() as (listener, site):
        host, port = listener.getsockname()
        assert (host, site.url, site.is_local) == ("127.0.0.1", f"http://127.0.0.1:{port}", True)
    with server.listening(public_url="HTTPS://Lab.test:443/") as (_, site):
        assert site.url == "https://lab.test"


@pytest.mark.parametrize(
    ("address", "url"),
    [("0.0.0.0", "http://lab-pc:8060"), ("2001:db8::1", "http://[2001:db8::1]:8060")],
)
def test_any_other_address_warns_of_plain_http(monkeypatch, address, url):
    monkeypatch.setattr(socket, "gethostname", lambda: "Lab-PC")
    with pytest.warns(InputWarning, match="plain HTTP"):
        assert server.site_of(address, address, 8060) == server.Site(url, is_local=False)


@pytest.mark.parametrize(
    "options", [{"host": " "}, {"public_url": "lab.test"}, {"public_url": "https://lab.test/form"}]
)
def test_addresses_that_are_refused(options):
    with pytest.raises(InputError, match=r"--host|--public-url"), server.listening(**options):
        pass


def test_waitress_logs_no_path():
    record = logging.makeLogRecord({"msg": "Exception while serving /rate/secret"})
    assert server._without_path(record)
    assert record.getMessage() == "Exception while serving a page"
