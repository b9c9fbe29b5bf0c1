"""What keeps others out: checks of a request's host, origin and token, and security headers."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from flask import Request

from relgaze.web.server import Site

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    # This leaves out the path and its token. "no-referrer" would blank a post's Origin too.
    "Referrer-Policy": "strict-origin",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "X-Robots-Tag": "noindex, nofollow",
}
OWN_SCRIPTS = "; script-src 'self'; connect-src 'self'"


def has_token(request: Request, token: str) -> bool:
    """Return whether the path begins with the token. The time taken betrays no near miss."""
    first = request.path.removeprefix("/").partition("/")[0]
    return first.isascii() and secrets.compare_digest(first, token)


def is_own_host(request: Request, site: Site) -> bool:
    """Return whether the Host header names this site, and not a name that its owner pointed here.

    Any port will do, since a tunnel changes it.
    """
    try:
        host = urlsplit(f"//{request.host}").hostname if "Host" in request.headers else None
        if host in ("localhost", site.host):
            return True
        return ipaddress.ip_address(host or "").is_loopback or not site.is_local
    except ValueError:
        return False


def is_from_own_page(request: Request, site: Site) -> bool:
    """Return whether no other site made a browser send the request.

    A request with neither Sec-Fetch-Site nor Origin comes from a program that is no browser.
    """
    sender, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    if sender not in (None, "same-origin", "none"):
        return False
    if origin == "null":  # A privacy setting, or a sandboxed frame on any site.
        return sender == "same-origin"
    return origin in (None, site.url, f"{request.scheme}://{request.host}")
