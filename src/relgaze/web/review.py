"""The review page, and the JSON that its scripts in static/review/ read and post."""

from typing import Annotated, Literal

from flask import Blueprint, Flask, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from relgaze.errors import InputError
from relgaze.web.application import make_application
from relgaze.web.server import Site
from relgaze.workflows.reviewing import Review

# Enough to name every fixation of a trial that lasts for hours.
_MAX_POST_BYTES = 1 << 20
_NO_TOKEN = (
    "Open the whole address that 'relgaze review' printed, by pasting it into the address bar. "
    "It is new each time that the command starts."
)


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    why: str = ""


class _Move(_Request):
    kind: Literal["move"]
    fixations: list[float]
    line: int


class _Shift(_Request):
    kind: Literal["shift"]
    dx: float
    dy: float


class _Discard(_Request):
    kind: Literal["discard"]
    fixations: list[float]


class _Exclude(_Request):
    kind: Literal["exclude"]
    why: str = Field(pattern=r"\S")


class _Undo(_Request):
    """By id, so that a page never undoes a newer correction that it has not shown."""

    kind: Literal["undo"]
    id: int


_Change = _Move | _Shift | _Discard | _Exclude | _Undo
_CHANGE = TypeAdapter[_Change](Annotated[_Change, Field(discriminator="kind")])


def address(site: Site, token: str) -> str:
    """Return the URL of the review page, which holds its token."""
    return f"{site.url}/{token}/"


def review_page(review: Review, site: Site, token: str) -> Flask:
    """Return the application of a prepared review. It answers only under `token`."""
    app = make_application(
        site,
        title="relgaze review",
        token=token,
        scripts=True,
        max_post_bytes=_MAX_POST_BYTES,
        explanations={403: _NO_TOKEN},
    )
    routes = Blueprint("review", __name__, url_prefix=f"/{token}")
    trial = f"/trials/<int(max={len(review.trials) - 1}):at>"
    routes.get("/")(_page)
    routes.get("/trials")(review.overview)
    routes.get(trial)(review.trial)
    routes.get(f"{trial}/course")(review.course)
    routes.get(f"{trial}/labels")(review.labels)

    @routes.get(f"{trial}/screen.png")
    def screen(at: int) -> ResponseReturnValue:
        return send_file(review.screen(at) or abort(404), "image/png")

    @routes.post(f"{trial}/corrections")
    def correct(at: int) -> ResponseReturnValue:
        if not request.is_json:
            abort(415)
        try:
            change = _CHANGE.validate_json(request.get_data())
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "request"
            raise InputError(f"The change is not understood ({place}: {first['msg']}).") from error
        return {"saved": _store(review, at, change)}

    @routes.errorhandler(InputError)
    def refuse(error: InputError) -> ResponseReturnValue:
        return {"error": str(error)}, 422

    app.register_blueprint(routes)
    # Classes keep the order in which they are shown.
    app.json.sort_keys = False  # type: ignore[attr-defined]
    return app


def _page() -> str:
    return render_template("review.html")


def _store(review: Review, at: int, change: _Change) -> str:
    """Store a change to the trial at position `at`, and return what was done, in words."""
    corrections, trial = review.corrections, review.trials[at].key
    signed = {"who": review.who, "why": change.why}
    match change:
        case _Move():
            return corrections.move(*trial, change.fixations, change.line, **signed).description
        case _Shift():
            return corrections.shift(*trial, change.dx, change.dy, **signed).description
        case _Discard():
            return corrections.discard(*trial, change.fixations, **signed).description
        case _Exclude():
            return corrections.exclude(*trial, **signed).description
        case _Undo():
            if all(each.id != change.id for each in corrections.of_trial(*trial)):
                raise InputError(
                    f"This trial has no correction {change.id} in force. Someone may have undone "
                    "it already."
                )
            return f"undo of “{corrections.revoke(change.id, **signed).description}”"
