"""A Flask application with the guards, the error pages and the style that every page shares."""

import logging
import traceback
from collections.abc import Mapping

from flask import Flask, Response, abort, make_response, render_template, request
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException, InternalServerError, ServiceUnavailable

from relgaze.errors import InputError
from relgaze.web.guards import HEADERS, is_from_own_page, is_own_host
from relgaze.web.server import Site

_log = logging.getLogger(__name__)


def make_application(
    site: Site,
    *,
    title: str,
    language: str = "en",
    max_post_bytes: int = 16_384,
    explanations: Mapping[int, str] | None = None,
) -> Flask:
    """An application without routes. Its templates extend `base.html`.

    Args:
        explanations: what the error page says for each HTTP status, if not Werkzeug's words.
    """
    app = Flask(__package__)
    app.config["MAX_CONTENT_LENGTH"] = max_post_bytes
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(title=title, language=language)

    @app.before_request
    def refuse_other_sites() -> None:
        if not is_own_host(request, site):
            abort(400)
        if request.method not in ("GET", "HEAD") and not is_from_own_page(request, site):
            abort(403)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        status = error.code or 500
        text = (explanations or {}).get(status, error.description)
        page = render_template("error.html", status=status, name=error.name, text=text)
        return make_response(page, status, error.get_headers())

    @app.errorhandler(Exception)
    def report(error: Exception) -> Response:
        """In place of Flask's own report, which would log the path."""
        is_input = isinstance(error, InputError)
        account = f"Error: {error}" if is_input else "".join(traceback.format_exception(error))
        if token := (request.view_args or {}).get("token"):
            account = account.replace(token, "TOKEN")
        _log.error("%s", account)
        return explain(ServiceUnavailable() if is_input else InternalServerError())

    return app
