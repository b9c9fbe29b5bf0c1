import pytest

from relgaze.data.store import Store
from tests.browser import PHONE, chromium, open_page  # noqa: F401
from tests.rating_server import serving, titles_study

# ruff: noqa: F811

MARKUP = "<img src=x onerror=alert(1)> {{{{7*7}}}} &amp; " + "long" * 15 + " {}"
NAME = '<b>"Zoë"</b>'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    study = titles_study(tmp_path_factory.mktemp("study"), MARKUP)
    with serving(study, "--rater", NAME, "--anonymous", "4") as process:
        process.study = study
        yield process
    assert "/rate/" not in process.err


def picked(server, name):
    ratings = Store(server.study).form.ratings()
    return list(ratings["text"][(ratings["user"] == name) & (ratings["rating"] == 1)])


def titles(page):
    return [text.strip() for text in page.locator("label").all_inner_texts()]


def answer(page, *lines):
    for line in lines:
        page.get_by_role("checkbox").nth(line).check()
    with page.expect_navigation():
        page.get_by_role("button").click()


def test_the_whole_task_by_keyboard_without_javascript(server, open_page):
    page = open_page(server.links["rater-001"], java_script_enabled=False)
    chosen = []
    for number in 1, 2, 3:
        assert page.inner_text("h1") == f"List {number} of 3"
        chosen += titles(page)[1:3]
        for key in "Tab", "Tab", "Space", "Tab", "Space":
            page.keyboard.press(key)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    assert "Thank you" in page.inner_text("main")
    assert picked(server, "rater-001") == chosen
    for request in page.requests:
        assert request.url.startswith(server.printed["url"])
        assert "/rate/" not in request.headers.get("referer", "")


def test_markup_stays_text_and_fits_a_phone(server, open_page):
    page = open_page(server.links[NAME], **PHONE)
    assert page.inner_text("bdi") == NAME
    assert len(set(titles(page)) & {MARKUP.format(number) for number in range(30)}) == 6
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    page.locator("label").last.tap()
    assert page.get_by_role("checkbox").last.is_checked()


def test_honest_mistakes(server, open_page):
    page, other_tab = (open_page(server.links["rater-002"]) for _ in range(2))
    first = titles(page)
    answer(page, 0)
    assert page.get_by_role("alert").inner_text() == "You chose 1. Please choose exactly 2."
    answer(page, 3)
    page.go_back()
    assert page.inner_text("h1") == "List 2 of 3"
    assert not page.locator(":checked, [role=alert]").count()
    answer(other_tab, 1, 2)
    assert "saved already" in other_tab.get_by_role("alert").inner_text()
    assert titles(other_tab) == titles(page)
    assert picked(server, "rater-002") == [first[0], first[3]]


def test_a_double_click_stores_one_answer(server, open_page):
    page = open_page(server.links["rater-004"])
    first = titles(page)
    for line in 4, 5:
        page.get_by_role("checkbox").nth(line).check()
    page.get_by_role("button").dblclick()
    page.get_by_text("List 2 of 3").wait_for()
    assert picked(server, "rater-004") == first[4:]


def test_a_page_of_another_origin_cannot_post(server, open_page):
    link = server.links["rater-003"]
    # To a browser, the same server under its other name is another site.
    page = open_page(link.replace("127.0.0.1", "localhost"), bypass_csp=True)
    page.evaluate("link => { document.forms[0].action = link }", link)
    answer(page, 0, 1)
    assert "was not saved" in page.inner_text("main")
    assert not picked(server, "rater-003")
