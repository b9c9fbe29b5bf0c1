from concurrent.futures import ThreadPoolExecutor

import pytest

from relgaze.data.store import Store
from relgaze.errors import InputError

SCREENS = [list("abc"), list("def")]


@pytest.fixture
def form(tmp_path):
    return Store(tmp_path, create=True).form


def test_a_rater_is_found_by_token_and_added_once(form):
    ada, bo = (form.add_rater(name, SCREENS, 2) for name in ("Ada", "Bo"))
    assert form.add_rater(" ada", [], 1) == ada == form.rater(ada.token)
    assert form.raters() == [ada, bo]
    assert form.rater(ada.token[:-1]) is None


@pytest.mark.parametrize(
    ("position", "picks"), [(1, [1]), (1, [1, 1]), (1, [0, 1]), (1, [1, 2, 2]), (2**70, [1, 2])]
)
def test_picks_that_the_screen_does_not_allow(form, position, picks):
    with pytest.raises(InputError):
        form.answer(form.add_rater("Ada", SCREENS, 2), position, picks)
    assert form.ratings().empty


def test_fifty_threads_store_each_screen_once(form):
    raters = [form.add_rater(f"R{n}", SCREENS, 2) for n in range(25)]
    posts = [(each, at, picks) for each in raters for at in (1, 2) for picks in ((1, 2), (2, 3))]
    with ThreadPoolExecutor(50) as threads:
        stored = list(threads.map(lambda post: form.answer(*post), posts))
    accepted = [post for post, is_stored in zip(posts, stored, strict=True) if is_stored]
    assert accepted == [
        (rater, screen.position, screen.picks) for rater in raters for screen in form.screens(rater)
    ]
    assert form.ratings()["rating"].value_counts().to_dict() == {1: 100, 0: 50}
