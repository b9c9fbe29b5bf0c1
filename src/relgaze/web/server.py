"""Listening on an address, loopback by default, and serving an application there until Ctrl-C."""

import errno
import ipaddress
import logging
import re
import socket
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from flask import Flask
from waitress.server import create_server

from relgaze.errors import InputError, InputWarning

LOOPBACK = "127.0.0.1"

# Waitress holds a whole body before the application sees it, so it needs a limit of its own.
_MAX_BODY_BYTES = 1 << 20
# A browser keeps several connections open. Windows can watch 512 sockets.
_MAX_CONNECTIONS = 500
_REMEDIES = {
    errno.EADDRINUSE: "another program is using that port. Stop it, or give another --port "
    "(0 takes any free one)",
    errno.EACCES: "you may not use that port. Give a --port above 1023",
    errno.EADDRNOTAVAIL: "that is not an address of this computer. Check --host",
}
_PUBLIC_URL = re.compile(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?")


@dataclass(frozen=True)
class Site:
    """Where an application is reached.

    Attributes:
        url: what links begin with, such as "http://127.0.0.1:8060".
        is_local: whether only this computer can connect.
    """

    url: str
    is_local: bool = True

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""


@contextmanager
def listening(
    host: str = LOOPBACK, port: int = 0, public_url: str | None = None
) -> Iterator[tuple[socket.socket, Site]]:
    """Take a port, or any free one for 0. From here on, connections wait for `serve`.

    Args:
        public_url: the address of a proxy or tunnel that leads here.
    """
    public_url = public_url and _origin(public_url)
    name = host.strip().strip("[]")
    if not name:  # To a socket, that would mean every network.
        raise InputError("--host is empty. Give an address of this computer, or leave it out.")
    family = socket.AF_INET6 if ":" in name else socket.AF_INET
    try:
        listener = socket.create_server((name, port), family=family, backlog=_MAX_CONNECTIONS)
    except (OSError, TypeError) as error:  # TypeError is for a name that IDNA cannot encode.
        remedy = _REMEDIES.get(
            getattr(error, "errno", 0),
            "the address is not known. Give --host a name or an IP address, without a port",
        )
        raise InputError(f"Cannot listen on {host}, port {port}: {remedy}.") from error
    with listener:
        address, port = listener.getsockname()[:2]
        yield listener, site_of(name, address, port, public_url)


def site_of(name: str, address: str, port: int, public_url: str | None = None) -> Site:
    """Return the site of a socket asked for `name` and bound to `address`. Warn of plain HTTP."""
    bound = ipaddress.ip_address(address)
    if not bound.is_loopback:
        warnings.warn(
            f"Other computers can connect to {name}, over plain HTTP: whoever watches the network "
            "can read the pages and use the links. Unless you trust it, leave out --host, and put "
            "an HTTPS proxy in front with --public-url.",
            InputWarning,
            stacklevel=2,
        )
    host = (socket.gethostname() if bound.is_unspecified else name).lower()
    host = f"[{host}]" if ":" in host else host
    return Site(public_url or f"http://{host}:{port}", bound.is_loopback)


def serve(app: Flask, listener: socket.socket) -> None:
    """Answer requests until Ctrl-C, and then finish those that are under way."""
    # A queue is no fault: the store takes one writer at a time.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    logging.getLogger("waitress").addFilter(_without_path)
    server = create_server(
        app,
        sockets=[listener],
        ident="relgaze",
        connection_limit=_MAX_CONNECTIONS,
        channel_timeout=30,
        max_request_body_size=_MAX_BODY_BYTES,
        max_request_header_size=1 << 16,
    )
    with closing(server), suppress(KeyboardInterrupt):
        server.run()


def _without_path(record: logging.LogRecord) -> bool:
    """Keep a failed request's path, which may hold a token, out of waitress's log."""
    record.msg = re.sub(r"(?s)(while serving) .*", r"\1 a page", record.getMessage())
    record.args = ()
    return True


def _origin(url: str) -> str:
    """Return a URL's origin, as a browser would write it in the Origin header."""
    origin = url.strip().lower().removesuffix("/")
    if not _PUBLIC_URL.fullmatch(origin):
        raise InputError(
            f"--public-url {url} is not understood. Give a scheme and a host with no path, such "
            "as https://ratings.example.org."
        )
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")
