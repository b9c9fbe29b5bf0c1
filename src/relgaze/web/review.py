"""The review page, and the JSON that its scripts in static/review/ read and post."""

from typing import Annotated, Any, Literal

from flask import Blueprint, Flask, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from relgaze.data.corrections import Step
from relgaze.data.store.corrections import require_version
from relgaze.errors import InputError
from relgaze.web.application import make_application
from relgaze.web.server import Site
from relgaze.workflows.corrections import OutdatedError, redoable
from relgaze.workflows.reviewing import Review

# Enough to name every fixation of a trial that lasts for hours.
_MAX_POST_BYTES = 1 << 20
_NO_TOKEN = (
    "Open the whole address that 'relgaze review' printed, by pasting it into the address bar. "
    "It is new each time that the command starts."
)


class _NotYoursError(InputError):
    """An undo would take another reviewer's correction out of force, and does not say so."""


class _Request(BaseModel):
    """A change, with the `version` of the trial that was shown. Without one it is not checked."""

    model_config = ConfigDict(extra="forbid", strict=True)

    why: str = ""
    version: int | None = Field(None, ge=0)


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
    of: str | None = None


class _Redo(_Request):
    kind: Literal["redo"]
    id: int | None = None


_Change = _Move | _Shift | _Discard | _Exclude | _Undo | _Redo
_CHANGE = TypeAdapter[_Change](Annotated[_Change, Field(discriminator="kind")])
_CONFLICTS: dict[type[InputError], str] = {OutdatedError: "outdated", _NotYoursError: "another's"}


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
        trial = review.trials[at].key
        # The store checks again as it writes. This comes before any other fault that it may cause.
        require_version(history := review.corrections.history(*trial), change.version)
        return {"saved": _store(review, trial, change, history), "version": len(history) + 1}

    @routes.errorhandler(InputError)
    def refuse(error: InputError) -> ResponseReturnValue:
        if conflict := _CONFLICTS.get(type(error)):
            return {"error": str(error), "conflict": conflict}, 409
        return {"error": str(error)}, 422

    app.register_blueprint(routes)
    # Classes keep the order in which they are shown.
    app.json.sort_keys = False  # type: ignore[attr-defined]
    return app


def _page() -> str:
    return render_template("review.html")


def _store(review: Review, trial: tuple[str, str], change: _Change, history: list[Step]) -> str:
    """Store a change to a participant's trial, and return what was done, in words."""
    corrections = review.corrections
    signed: dict[str, Any] = {"who": review.who, "why": change.why, "version": change.version}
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
            made = next((x.correction for x in history if x.correction.id == change.id), None)
            whose = f"{made.who}'s " if made and made.who != review.who else ""
            if made and whose and change.version is not None and change.of != made.who:
                raise _NotYoursError(
                    f"“{made.description}” is {whose}correction. Confirm that you mean to undo it."
                )
            return (
                f"undo of {whose}“{corrections.undo(*trial, id=change.id, **signed).description}”"
            )
        case _Redo():
            if (offered := redoable(history, review.who)) and change.id not in (None, offered.id):
                raise InputError(f"Only correction {offered.id} can be redone now.")
            return f"redo of “{corrections.redo(*trial, **signed).description}”"
