import pytest

from relgaze.data.store import Store
from relgaze.data.store.ratings import FormRatings
from relgaze.errors import InputError
from relgaze.web.rating_form import rating_form
from relgaze.web.server import Site
from relgaze.workflows.config import load_config
from relgaze.workflows.ratings.raters import enrol
from tests.rating_server import Shown, titles_study


class Form:
    """The application in this process, with no socket, as Ada sees it."""

    def __init__(self, study, site=None, replan=False):
        config = load_config(study)
        raters = enrol(study, config.tasks, ["Ada", "Bo"], replan=replan)
        self.path, self.others_path = (f"/rate/{each.rater.token}" for each in raters)
        self.store = Store(study).form
        self.client = rating_form(
            self.store, config, site or Site("http://localhost")
        ).test_client()

    def shown(self, path=None):
        return Shown.on(self.client.get(path or self.path).text)

    def post(self, fields, **headers):
        return self.client.post(self.path, data=fields, headers=headers)

    def stored(self):
        return list(self.store.ratings().itertuples(index=False, name=None))


@pytest.fixture
def form(tmp_path):
    return Form(titles_study(tmp_path))


def test_a_repeated_post_changes_nothing_and_shows_the_next_screen(form):
    shown = form.shown()
    assert form.post(shown.picking(2, 5)).status_code == 303
    for lines in (2, 5), (1, 3):
        again = form.post(shown.picking(*lines))
        assert (again.status_code, Shown.on(again.text).screen) == (409, "2")
    assert form.stored() == shown.rated("Ada", 2, 5)


@pytest.mark.parametrize("lines", [(), (4,), (1, 2, 6)])
def test_a_wrong_number_of_picks_keeps_the_ticks(form, lines):
    response = form.post(form.shown().picking(*lines))
    assert (response.status_code, response.text.count(" checked")) == (422, len(lines))
    assert f"You chose {len(lines)}." in response.text
    assert not form.stored()


def test_posts_that_do_not_fit_the_screen_are_refused(form):
    shown, others = form.shown(), form.shown(form.others_path)
    good = shown.picking(1, 2)
    for fields in (
        {},
        others.picking(1, 2),
        shown.picking(1, 1),
        shown.picking(1, 1, 2),
        good | {"pick": [*good["pick"], "7"]},
        *(good | {"screen": screen} for screen in ("2", "0", "-1", "9" * 5000, "١", ["1", "2"])),
    ):
        assert form.post(fields).status_code == 400, fields
    assert not form.stored()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost", "Sec-Fetch-Site": "same-origin"}, 303),
        ({"Origin": "null", "Sec-Fetch-Site": "same-origin"}, 303),
        ({"Host": "127.0.0.1:9", "Origin": "http://127.0.0.1:9"}, 303),
        ({"Host": "[::1]:9"}, 303),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://localhost:81"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "other.test", "Origin": "http://other.test"}, 400),
        ({"Host": "localhost.other.test"}, 400),
        ({"Host": "192.0.2.1"}, 400),
        ({"Host": "a b"}, 400),
    ],
)
def test_host_and_origin(form, headers, status):
    assert form.post(form.shown().picking(1, 2), **headers).status_code == status
    assert bool(form.stored()) == (status == 303)


def test_a_site_on_a_network_answers_to_its_name_and_to_addresses(tmp_path):
    form = Form(titles_study(tmp_path), Site("https://lab.test", is_local=False))
    for host, status in {"lab.test": 200, "192.0.2.1:8060": 200, "other.test": 400}.items():
        assert form.client.get(form.path, headers={"Host": host}).status_code == status
    assert form.post(form.shown().picking(1, 2), Origin="https://lab.test").status_code == 303


def test_a_bad_token_and_an_oversized_post_are_refused(form):
    fields = form.shown().picking(1, 2)
    for path in form.path[:-1], form.path.swapcase(), "/rate/é", "/rate/' OR 1=1 --", "/rate/":
        assert form.client.post(path, data=fields).status_code == 404
    assert form.post(fields | {"more": "x" * 20_000}).status_code == 413
    assert not form.stored()


def test_every_page_has_the_headers_and_no_other_raters_token(form):
    for path in "/", form.path, "/nothing":
        response = form.client.get(path)
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert response.headers["Cache-Control"] == "no-store"
        assert "/rate/" not in response.text


@pytest.mark.parametrize(("error", "status"), [(InputError, 503), (RuntimeError, 500)])
def test_a_failure_is_logged_without_the_token(form, monkeypatch, caplog, error, status):
    def fail(self, rater, *answer):
        raise error(f"The disk is full for {rater.token}")

    monkeypatch.setattr(FormRatings, "answer", fail)
    response = form.post(form.shown().picking(1, 2))
    assert (response.status_code, "earlier lists are saved" in response.text) == (status, True)
    assert "The disk is full" in caplog.text
    assert form.path.removeprefix("/rate/") not in caplog.text


def test_a_page_from_before_a_replanning_is_not_stored_against_new_titles(form, tmp_path):
    old = form.shown()
    form = Form(titles_study(tmp_path, "Edited title {}"), replan=True)
    assert form.post(old.picking(1, 2)).status_code == 400
    assert not form.stored()


def test_counts_and_texts_come_from_the_settings(tmp_path):
    more = (
        '    per_screen: 4\n    choices: 3\n    instructions: "Lue.\\n\\nPaina Enter."\n'
        "form:\n  language: fi\n  choose: Valitse {choices}.\ntexts:\n  end: Kiitos!\n"
    )
    form = Form(titles_study(tmp_path, trials=1, more=more))
    page = form.client.get(form.path).text
    assert all(text in page for text in ('lang="fi"', "Lue.", "Valitse 3."))
    assert "Paina" not in page
    assert len(Shown.on(page).titles) == 4
    form.post(Shown.on(page).picking(1, 2, 4))
    assert "Kiitos!" in form.client.get(form.path).text
