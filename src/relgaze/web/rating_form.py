"""The titles task as a web form. A rater's link always shows their first unanswered screen."""

import hashlib
import re
from collections.abc import Sequence
from urllib.parse import urlencode

from flask import Flask, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue
from flask.views import MethodView

from relgaze.data.store.ratings import FormRatings, FormScreen, Rater
from relgaze.experiment.texts import fill
from relgaze.web.application import make_application
from relgaze.web.server import Site
from relgaze.workflows.config import Config
from relgaze.workflows.ratings.raters import n_answered

# Each reason's HTTP status. Its words are those of that name in `FormTexts`.
_REFUSALS = {"mismatch": 400, "repeated": 409, "wrong_count": 422}


def rating_form(form: FormRatings, config: Config, site: Site) -> Flask:
    """Return the application that shows raters their screens, and stores their picks in `form`."""
    texts = config.form
    app = make_application(
        site,
        title=texts.title,
        language=texts.language,
        explanations=dict.fromkeys((400, 404, 405), texts.no_link)
        | dict.fromkeys((403, 413), texts.refused)
        | dict.fromkeys((500, 503), texts.unavailable),
    )
    app.add_url_rule(
        "/rate/<token>", view_func=_Link.as_view("rate", form, config), strict_slashes=False
    )

    @app.get("/")
    def front_page() -> str:
        return render_template("rating_form/message.html", paragraphs=[texts.no_link], notice="")

    return app


def link(site: Site, rater: Rater) -> str:
    """Return the personal URL at which a rater fills in the form."""
    return site.url + _path(rater)


def _path(rater: Rater) -> str:
    return f"/rate/{rater.token}"


class _Link(MethodView):
    def __init__(self, form: FormRatings, config: Config) -> None:
        self._form = form
        self._config = config
        self._texts = config.form

    def get(self, token: str) -> ResponseReturnValue:
        rater = self._form.rater(token) or abort(404)
        screens, query = self._form.screens(rater), request.args
        # The back button may bring up the address of a refusal that is long settled.
        if query.get("done", type=int) == n_answered(screens):
            return self._page(rater, screens, query.get("refused", ""), query.getlist("pick"))
        return self._page(rater, screens)

    def post(self, token: str) -> ResponseReturnValue:
        rater = self._form.rater(token) or abort(404)
        positions, ticked = request.form.getlist("screen"), request.form.getlist("pick")
        screens = self._form.screens(rater)
        screen = next((each for each in screens if [str(each.position)] == positions), None)
        if screen and screen.picks is not None:
            return self._refuse(rater, "repeated")
        if screen is None or screen is not _current(screens):
            return self._refuse(rater, "mismatch")
        picks = [line for line, value in enumerate(_values(screen), start=1) if value in ticked]
        if len(picks) != len(ticked):
            return self._refuse(rater, "mismatch")
        if len(picks) != screen.n_choices:
            return self._refuse(rater, "wrong_count", ticked)
        if not self._form.answer(rater, screen.position, picks):  # Its twin came first.
            return self._refuse(rater, "repeated")
        return redirect(_path(rater), 303)

    def _refuse(self, rater: Rater, reason: str, ticked: Sequence[str] = ()) -> ResponseReturnValue:
        """Refuse a post by showing the current screen with the reason, or by redirecting to it.

        Going back to a page that answered a post would end in the browser's own error page.
        """
        screens = self._form.screens(rater)
        if "text/html" not in request.headers.get("Accept", ""):
            return self._page(rater, screens, reason, ticked), _REFUSALS[reason]
        query = {"refused": reason, "done": n_answered(screens), "pick": ticked}
        return redirect(f"{_path(rater)}?{urlencode(query, doseq=True)}", 303)

    def _page(
        self, rater: Rater, screens: list[FormScreen], refused: str = "", ticked: Sequence[str] = ()
    ) -> str:
        notice = getattr(self._texts, refused) if refused in _REFUSALS else ""
        if (screen := _current(screens)) is None:
            paragraphs = [self._config.texts.end, self._texts.saved]
            return render_template("rating_form/message.html", paragraphs=paragraphs, notice=notice)
        return render_template(
            "rating_form/screen.html",
            texts=self._texts,
            name=rater.name,
            heading=fill(self._texts.progress, number=screen.position, total=len(screens)),
            done=screen.position - 1,
            total=len(screens),
            notice=fill(notice, chosen=len(ticked), choices=screen.n_choices),
            instructions=self._instructions(),
            ask=fill(self._texts.choose, choices=screen.n_choices),
            n_choices=screen.n_choices,
            titles=zip(_values(screen), screen.titles, strict=True),
            ticked=ticked,
        )

    def _instructions(self) -> str:
        if self._texts.instructions is not None:
            return self._texts.instructions
        # The lab's go on to tell which keys to press.
        return re.split(r"\n\s*\n", self._config.tasks.titles.instructions.strip())[0]


def _current(screens: Sequence[FormScreen]) -> FormScreen | None:
    return next((screen for screen in screens if screen.picks is None), None)


def _values(screen: FormScreen) -> list[str]:
    """Return the value that each checkbox posts, which fits no screen of other titles."""
    digest = hashlib.sha256("\n".join(screen.titles).encode("utf-8")).hexdigest()[:12]
    return [f"{digest}-{line}" for line in range(1, len(screen.titles) + 1)]
