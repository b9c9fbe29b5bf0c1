"""A Flask application with the guards, the error pages and the style that every page shares."""

import logging
import mimetypes
import traceback
from collections.abc import Mapping

from flask import Flask, Response, abort, make_response, render_template, request
from jinja2 import ChoiceLoader, PackageLoader, StrictUndefined
from werkzeug.exceptions import HTTPException, InternalServerError, ServiceUnavailable

from relgaze.errors import InputError
from relgaze.report.html import render
from relgaze.web.guards import HEADERS, OWN_SCRIPTS, has_token, is_from_own_page, is_own_host
from relgaze.web.server import Site

_log = logging.getLogger(__name__)

# Windows' registry may call it text/plain, which browsers refuse to run.
mimetypes.add_type("text/javascript", ".js")


def make_application(
    site: Site,
    *,
    title: str,
    language: str = "en",
    token: str | None = None,
    scripts: bool = False,
    max_post_bytes: int = 16_384,
    explanations: Mapping[int, str] | None = None,
) -> Flask:
    """Return a guarded application without pages. Its templates extend `served.html`.

    Args:
        token: what every path must begin with, those of the static files too. Other sites may
            then not even link to it.
        scripts: whether pages may run the static scripts, and those may ask this server.
        explanations: what the error page says for each HTTP status, if not Werkzeug's words.
    """
    app = Flask(__package__, static_url_path=f"/{token}/static" if token else "/static")
    app.config["MAX_CONTENT_LENGTH"] = max_post_bytes
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_loader = ChoiceLoader([PackageLoader("relgaze.web"), PackageLoader("relgaze.report")])
    app.jinja_env.globals.update(title=title, language=language)

    @app.get(f"{app.static_url_path}/base.css")
    def base_style() -> Response:
        return Response(render("base.css"), mimetype="text/css")

    def is_admitted() -> bool:
        return is_own_host(request, site) and (
            not token or (has_token(request, token) and is_from_own_page(request, site))
        )

    @app.context_processor
    def locate_static_files() -> dict[str, str | None]:
        # A refusal goes without them, since their address holds the token.
        return {"static": app.static_url_path if not token or is_admitted() else None}

    @app.before_request
    def refuse_other_sites() -> None:
        if not is_own_host(request, site):
            abort(400)
        if not is_admitted():
            abort(403)
        if request.method not in ("GET", "HEAD") and not is_from_own_page(request, site):
            abort(403)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        if scripts:
            response.headers["Content-Security-Policy"] += OWN_SCRIPTS
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        status = error.code or 500
        text = (explanations or {}).get(status, error.description)
        page = render_template("error.html", status=status, name=error.name, text=text)
        return make_response(page, status, error.get_headers())

    @app.errorhandler(Exception)
    def report(error: Exception) -> Response:
        """Log an error without the token, which Flask's own log would show in the path."""
        is_input = isinstance(error, InputError)
        account = f"Error: {error}" if is_input else "".join(traceback.format_exception(error))
        if secret := token or (request.view_args or {}).get("token"):
            account = account.replace(secret, "TOKEN")
        _log.error("%s", account)
        return explain(ServiceUnavailable() if is_input else InternalServerError())

    return app
