"""The experimenter's page, and the process that serves it beside a session."""

import os
import secrets
import sys
import threading
import time
from contextlib import suppress

from flask import Blueprint, Flask, Response, abort, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from relgaze.errors import InputError
from relgaze.web import server
from relgaze.web.application import make_application
from relgaze.workflows import side_process
from relgaze.workflows.monitoring.board import Board
from relgaze.workflows.monitoring.link import LAST_WORD_S
from relgaze.workflows.monitoring.messages import Press

_NO_TOKEN = (
    "Open the whole address that 'relgaze run' printed, by pasting it into the address bar. "
    "It is new for each session."
)
_PRESS = TypeAdapter(Press)
_FLUSH_S = 0.2


def monitor_page(board: Board, site: server.Site, token: str) -> Flask:
    """Return the application that shows a board. It answers only under `token`."""
    app = make_application(
        site, title="relgaze monitor", token=token, scripts=True, explanations={403: _NO_TOKEN}
    )
    pages = Blueprint("monitor", __name__, url_prefix=f"/{token}")

    @pages.get("/")
    def page() -> str:
        return render_template("monitor.html")

    @pages.get("/state")
    def state() -> Response:
        known = request.args.get("known", 0, type=int)
        text = to_json(board.state(known), inf_nan_mode="null", fallback=float)
        return Response(text, mimetype="application/json")

    @pages.get("/screen.png")
    def screen() -> Response:
        picture = board.picture()
        return Response(picture, 200 if picture else 204, mimetype="image/png")

    @pages.post("/keys")
    def press() -> ResponseReturnValue:
        try:
            board.press(_PRESS.validate_json(request.get_data(), strict=True))
        except ValidationError:
            abort(400)
        except InputError as error:
            return {"error": str(error)}, 409
        return {}

    app.register_blueprint(pages)
    return app


def main() -> None:
    """Take a port and then calls of the board's methods. Answer the address, and then presses."""
    tell, calls = side_process.answering(), side_process.received(sys.stdin.buffer)
    board, token = Board(tell), secrets.token_urlsafe(24)
    with suppress(BrokenPipeError, StopIteration):
        try:
            with server.listening(port=next(calls)) as (listener, site):
                app = monitor_page(board, site, token)
                threading.Thread(target=server.serve, args=[app, listener], daemon=True).start()
                tell(f"{site.url}/{token}/")
                for method, *arguments in calls:
                    getattr(board, method)(*arguments)
                board.end(LAST_WORD_S)
                time.sleep(_FLUSH_S)  # the last answer may still be on its way
                os._exit(0)  # unloading the libraries would keep the session waiting
        except InputError as error:
            tell(error)
