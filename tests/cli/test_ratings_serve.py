import os
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from relgaze.data.store import Store
from relgaze.stimuli.lists import plan_trials
from relgaze.web import server
from relgaze.workflows.config import load_config
from tests.rating_server import Shown, fetch, serving, titles_study


def stored(study):
    return list(Store(study).form.ratings().itertuples(index=False, name=None))


def lists(study):
    form = Store(study).form
    return {each.name: [one.titles for one in form.screens(each)] for each in form.raters()}


@pytest.fixture
def serve(relgaze, monkeypatch, tmp_path):
    """The command in a small study, ending where it would begin to serve."""
    titles_study(tmp_path)
    monkeypatch.setattr(server, "serve", lambda app, listener: None)
    return lambda *options: relgaze("ratings serve --port 0", *options)


def names(ran):
    return [each["name"] for each in ran.json()["raters"]]


def test_progress_is_shown_without_links_and_enrols_nobody(relgaze, serve, tmp_path):
    assert "has no raters" in relgaze("ratings progress").err
    assert re.search(r"again with --port [1-9]", serve("--rater", "Ada", "--rater", "Bo").err)
    form = Store(tmp_path).form
    form.answer(form.raters()[0], 1, [1, 2])
    assert relgaze("ratings progress").out.splitlines() == [
        "Finished: 0 of 2 raters.",
        "  Ada  1 of 3 done",
        "  Bo   0 of 3 done",
    ]
    first, _ = relgaze("ratings progress --json").json()["raters"]
    assert first == {"name": "Ada", "done": 1, "total": 3}


@pytest.mark.long
def test_fifty_people_double_click_at_once_and_nothing_is_lost(tmp_path):
    together = threading.Barrier(50, timeout=60)

    def take_part(number, name, link):
        rows, lines = [], (1 + number % 3, 4 + number // 3 % 3)
        for _ in range(3):
            shown = Shown.on(fetch(link)[1])
            together.wait()
            clicks = mouse.map(fetch, [link] * 2, [shown.picking(*lines)] * 2)
            assert sorted(status for status, _ in clicks) == [303, 409]
            rows += shown.rated(name, *lines)
        return rows

    with (
        serving(titles_study(tmp_path), "--anonymous", "50") as process,
        ThreadPoolExecutor(100) as mouse,
        ThreadPoolExecutor(50) as people,
    ):
        sent = list(people.map(take_part, range(50), process.links, process.links.values()))
    assert stored(tmp_path) == [row for rows in sent for row in rows]
    assert len(stored(tmp_path)) == 50 * 3 * 6
    if os.name == "posix":
        assert (process.returncode, process.err.split(".")[0]) == (0, "Stopped")


def test_a_rater_goes_on_after_a_crash_and_an_edit_of_the_sheet(tmp_path):
    with serving(titles_study(tmp_path), "--rater", "Ada") as process:
        link = process.links["Ada"]
        first = Shown.on(fetch(link)[1])
        fetch(link, first.picking(1, 2))
        second = Shown.on(fetch(link)[1])
        process.kill()
    titles_study(tmp_path, "Edited title {}", n_titles=7)
    with serving(tmp_path, "--replan") as process:
        (ada,) = process.printed["raters"]
        assert (ada["link"].split("/")[-1], ada["done"]) == (link.split("/")[-1], 1)
        assert fetch(ada["link"], second.picking(3, 6))[0] == 303
    assert stored(tmp_path) == first.rated("Ada", 1, 2) + second.rated("Ada", 3, 6)
    assert "They keep those lists" in process.err


def test_lists_are_those_of_the_lab(serve, tmp_path):
    serve("--rater", "P01")
    trials = plan_trials(tmp_path, "titles", load_config(tmp_path).tasks, "P01")
    assert lists(tmp_path) == {"P01": [tuple(line.text for line in each.lines) for each in trials]}


def test_a_second_run_shows_the_same_links_and_adds_only_the_new(serve):
    first = serve("--json").json()["raters"]
    assert [each["name"] for each in first] == [f"rater-00{number}" for number in range(1, 6)]
    assert len(names(serve("--json", "--anonymous", 6, "--rater", "RATER-001"))) == 6
    printed = serve().out
    assert printed.count("0 of 3 done") == 6
    assert all(each["link"].split("/")[-1] in printed for each in first)


def test_only_replan_changes_the_lists_of_those_who_have_not_begun(serve, tmp_path):
    serve("--rater", "Ada")
    before = lists(tmp_path)
    titles_study(tmp_path, "Edited title {}")
    assert "--replan" in serve().err
    assert lists(tmp_path) == before
    assert not serve("--json", "--replan").json()["warnings"]
    assert all(text.startswith("Edited") for screen in lists(tmp_path)["Ada"] for text in screen)
    (tmp_path / "stimuli" / "titles.csv").unlink()
    assert names(serve("--json")) == ["Ada"]


@pytest.mark.parametrize(
    "contents",
    [
        "Rater 1\r\n\r\n Zoë \r\n007\r\nzoë".encode("utf-16"),
        '"Rater 1",\nZoë,\n,\n007,\n'.encode("cp1252"),
        "Name\nRater 1\nZoë\n007\n".encode("utf-8-sig"),
        "Our raters\nage;Participant\n3;Rater 1\n4;Zoë\n5;007\n".encode(),
    ],
    ids=["lines", "exported", "header", "table"],
)
def test_files_of_names(serve, tmp_path, contents):
    (tmp_path / "names.csv").write_bytes(contents)
    assert names(serve("--json", "--raters", "names.csv")) == ["Rater 1", "Zoë", "007"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("\n", "no names"), ("Ada\nBo,31\n", "line 2"), ("Ada\n" + "o" * 101, "line 2")],
)
def test_a_bad_file_of_names_adds_nobody(serve, tmp_path, text, message):
    (tmp_path / "names.txt").write_text(text)
    ran = serve("--raters", "names.txt")
    assert (ran.status, message in ran.err, (tmp_path / "data").exists()) == (2, True, False)


def test_a_busy_port_and_too_few_titles_are_errors_that_leave_nothing(serve, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = serve("--port", taken.getsockname()[1])
    assert (ran.status, "another program is using that port" in ran.err) == (2, True)
    titles_study(tmp_path, n_titles=7)
    ran = serve()
    assert (ran.status, "enough for 1 screens" in ran.err) == (2, True)
    assert not (tmp_path / "data").exists()
