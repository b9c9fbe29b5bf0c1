"""The review's JSON and its guards, through Flask's test client."""

import shutil
import threading
import time
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.stats import entropy

from relgaze.data.store import Store
from relgaze.data.store.screens import screen_path, write_screen
from relgaze.errors import InputError
from relgaze.report.colours import class_styles
from relgaze.web.review import review_page
from relgaze.web.server import Site
from relgaze.workflows import relevance
from relgaze.workflows.corrections import Corrections
from relgaze.workflows.model_file import save_model
from relgaze.workflows.relevance.held_out import study_predictions
from relgaze.workflows.reviewing import Review
from relgaze.workflows.reviewing import review as sitting
from relgaze.workflows.sources import load_source
from tests.invented_readings import add_session, reading

pytestmark = pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")

TOKEN = "s3cret-token"
ROOT = f"/{TOKEN}/"
SHIFT = {"kind": "shift", "dx": 0, "dy": 5}


def client_of(study, predict=True, **options):
    review = Review(study, who="AB", **options)
    review.prepare(n_jobs=1, predict=predict)
    return review_page(review, Site("http://localhost"), TOKEN).test_client()


def unlabelled(seed=0, **columns):
    recording = reading(seed, **columns)
    return replace(recording, words=recording.words.drop(columns="label"))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Trials 0 and 1 have images, 2 and 3 none, and 4 and 5 no words either."""
    study = tmp_path_factory.mktemp("study")
    digest = write_screen(Store(study, create=True).files, Image.new("L", (1280, 1024), 255))
    add_session(study, "007", unlabelled(0, screen=digest))
    add_session(study, "008", unlabelled(1, screen="../../config.yaml"))
    add_session(study, "009", replace(reading(2), words=reading().words[:0]))
    client_of(study)
    return study


@pytest.fixture
def study(original, tmp_path):
    return shutil.copytree(original, tmp_path / "study")


@pytest.fixture(scope="module")
def client(original):
    return client_of(original)


def stored(study):
    return [each for session in Store(study).sessions() for each in session.corrections]


def test_the_least_certain_come_first_and_the_unpredicted_last(client, original):
    table = study_predictions(original, n_jobs=1).table
    table["entropy"] = entropy(table[["p_I", "p_R", "p_C"]], base=3, axis=1)
    expected = table.groupby(["participant", "trial"])["entropy"].mean().sort_values()[::-1]
    trials = client.get(ROOT + "trials").json["trials"]
    assert [(each["participant"], each["trial"]) for each in trials[:4]] == list(expected.index)
    assert [each["uncertainty"] for each in trials[:4]] == pytest.approx(list(expected))
    assert [each["uncertainty"] for each in trials[4:]] == [None, None]


def answers(folder, relevant_line, numbers=(1, 2, 3)):
    """All that the page can fetch of one trial, whose item and response follow its label."""
    recording = reading(trials=["1"], item=f"rel{relevant_line}", response=relevant_line)
    line = recording.words["line"]
    words = recording.words.assign(
        sentence=np.take(numbers, line - 1), label=np.where(line == relevant_line, "R", "I")
    )
    add_session(folder / "study", "007", replace(recording, words=words))
    client = client_of(folder / "study")
    paths = "trials", "trials/0", "trials/0/course", "trials/0/labels"
    return [client.get(ROOT + path).json for path in paths]


def test_only_the_labels_tell_two_studies_with_other_labels_apart(tmp_path):
    *first, labels = answers(tmp_path / "a", relevant_line=1)
    *second, other_labels = answers(tmp_path / "b", relevant_line=2)
    assert first == second
    assert len(first[2]["times"]) == len(first[1]["fixations"]) == 12
    assert (labels["sentences"], other_labels["sentences"]) == (list("RII"), list("IRI"))
    assert other_labels["trial"]["response"] == "2"


def test_sentences_go_by_their_place_and_not_by_a_number_that_follows_the_label(tmp_path):
    _, trial, _, labels = answers(tmp_path, relevant_line=2, numbers=(3, 1, 2))
    assert [each["line"] for each in trial["sentences"]] == [1, 2, 3]
    assert [each["sentence"] for each in trial["words"]] == [0] * 4 + [1] * 4 + [2] * 4
    assert labels["sentences"] == list("IRI")
    table = study_predictions(tmp_path / "study", n_jobs=1).table.set_index("sentence")
    assert [each["R"] for each in trial["predictions"]] == table["p_R"][[3, 1, 2]].tolist()


def test_a_trial_without_words_is_shown_and_can_be_excluded(study):
    client = client_of(study)
    trial = client.get(ROOT + "trials/4").json
    assert (trial["words"], trial["lines"], len(trial["fixations"])) == ([], [], 12)
    assert "no word boxes" in client.get(ROOT + "trials/4/course").json["note"]
    assert client.get(ROOT + "trials/4/labels").json["sentences"] == []
    client.post(ROOT + "trials/4/corrections", json={"kind": "exclude", "why": "No boxes"})
    assert client.get(ROOT + "trials/4").json["excluded_by_reviewer"] == "No boxes"


def test_an_estimate_from_a_model_that_learnt_the_trial_says_so(tmp_path):
    add_session(tmp_path, "007", reading(0, trials=list("123")))
    save_model(relevance.train(load_source(tmp_path, n_jobs=1), "lda"), tmp_path / "own.json")
    add_session(tmp_path, "008", unlabelled(1))
    client = client_of(tmp_path, predict=False, using=str(tmp_path / "own.json"))
    notes = [client.get(f"{ROOT}trials/{at}/course").json["note"] for at in (0, 3)]
    assert notes == ["own.json, which was trained on this trial", "own.json"]


def test_the_page_s_style_holds_the_colours_of_the_figures(client):
    assert f'href="{ROOT}static/base.css"' in client.get(ROOT).text
    style = client.get(ROOT + "static/base.css")
    assert style.mimetype == "text/css"
    for name, own in class_styles("IRC").items():
        assert f"--class-{name}: {own.colour};" in style.text


@pytest.mark.parametrize(
    "path",
    ["/", "/trials", "/static/base.css", "/static/review/main.js", "/s3cret/trials", "/é/trials"],
)
def test_nothing_is_served_without_the_token_and_no_refusal_tells_it(client, path):
    response = client.get(path)
    assert response.status_code == 403
    assert TOKEN not in response.text + str(response.headers)


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "https://other.test"}, {"Sec-Fetch-Site": "same-site"}, {"Host": "other.test"}],
)
def test_other_sites_are_refused_even_with_the_token(client, original, headers):
    read = client.get(ROOT + "trials", headers=headers)
    posted = client.post(ROOT + "trials/0/corrections", json=SHIFT, headers=headers)
    assert {read.status_code, posted.status_code} <= {400, 403}
    assert TOKEN not in read.text
    assert not stored(original)


@pytest.mark.parametrize(
    "path", ["static/../review.py", "static/%2e%2e/review.py", "trials/2/screen.png", "trials/6"]
)
def test_no_other_file_is_served(client, path):
    assert client.get(ROOT + path).status_code == 404


def test_a_screen_that_links_out_of_the_study_is_not_served(study, tmp_path):
    client = client_of(study)
    with client.get(ROOT + "trials/0/screen.png") as response:
        assert response.data.startswith(b"\x89PNG")
    (name,) = (path.stem for path in (study / "data" / "screens").iterdir())
    path = screen_path(Store(study).files, name)
    try:
        path.symlink_to(path.rename(tmp_path / "outside.png"))
    except OSError:
        pytest.skip("needs symbolic links")
    assert client.get(ROOT + "trials/0/screen.png").status_code == 404
    assert not client.get(ROOT + "trials/0").json["has_image"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ([], "not understood"),
        ({"kind": "erase"}, "not understood"),
        (SHIFT | {"dx": "5"}, "shift.dx"),
        (SHIFT | {"who": "Someone else"}, "shift.who"),
        (SHIFT | {"dy": float("nan")}, "Cannot shift"),
        ({"kind": "exclude", "why": " "}, "exclude.why"),
        ({"kind": "discard", "fixations": [1e9]}, "no fixation that starts"),
        ({"kind": "move", "fixations": [0], "line": 9}, "no line 9"),
        ({"kind": "undo", "id": 1}, "no correction 1"),
        ({"kind": "redo"}, "nothing to redo"),
        (SHIFT | {"version": -1}, "shift.version"),
    ],
)
def test_a_bad_change_is_explained_and_not_stored(client, original, change, words):
    response = client.post(ROOT + "trials/0/corrections", json=change)
    assert (response.status_code, words in response.json["error"]) == (422, True)
    assert not stored(original)


def test_undo_reaches_only_the_trials_own_corrections(study):
    client = client_of(study)
    client.post(ROOT + "trials/0/corrections", json=SHIFT)
    undo = {"kind": "undo", "id": 1}
    assert client.post(ROOT + "trials/1/corrections", json=undo).status_code == 422
    assert client.post(ROOT + "trials/0/corrections", json=undo).status_code == 200
    assert [each.undone.who for each in stored(study)] == ["AB"]


def test_an_outdated_change_and_an_unconfirmed_undo_of_another_s_are_refused(study):
    client, path = client_of(study), ROOT + "trials/0/corrections"
    theirs = Corrections(study).shift("007", "1", 0, 5, who="Bo")
    undo = {"kind": "undo", "id": theirs.id, "version": 1}
    for change, conflict in (SHIFT | {"version": 0}, "outdated"), (undo, "another's"):
        response = client.post(path, json=change)
        assert (response.status_code, response.json["conflict"]) == (409, conflict)
        assert "Bo" in response.json["error"]
    assert stored(study) == [theirs]
    done = client.post(path, json=undo | {"of": "Bo"}).json
    assert done == {"saved": "undo of Bo's “shift by 0, 5 px”", "version": 2}


def test_the_list_knows_of_new_settings_and_of_others_corrections(study):
    def marked(client):
        trials = sorted(client.get(ROOT + "trials").json["trials"], key=lambda each: each["id"])
        return [[x["id"] for x in trials if x[mark]] for mark in ("applied", "stale", "excluded")]

    client = client_of(study)
    first = client.get(ROOT + "trials/0").json["fixations"][4]["id"]
    client.post(ROOT + "trials/0/corrections", json={"kind": "discard", "fixations": [first]})
    assert marked(client) == [[0], [], []]
    (study / "config.yaml").write_text("fixations: {min_duration_ms: 250}")
    Corrections(study).exclude("008", "2", who="Bo")
    assert marked(client) == marked(client_of(study)) == [[3], [0], [3]]


def test_the_page_answers_before_the_predictions_which_follow_or_say_why_not(study, monkeypatch):
    may_go_on = threading.Event()

    def held_back(*arguments, **options):
        assert may_go_on.wait(60)
        if stored(study):
            raise InputError("The disk is full.")
        return study_predictions(*arguments, **options)

    def settled():
        while (overview := client.get(ROOT + "trials").json)["predicting"]:
            time.sleep(0.1)
        return overview

    monkeypatch.setattr(sitting, "study_predictions", held_back)
    monkeypatch.setattr("relgaze.workflows.reviewing.background._QUIET_S", 0)
    review = Review(study, who="AB")
    review.prepare(n_jobs=1, predict=False)
    client = review_page(review, Site("http://localhost"), TOKEN).test_client()
    with review.following(n_jobs=1):
        trial = client.get(ROOT + "trials/0").json
        may_go_on.set()
        assert (trial["predicting"], trial["predictions"]) == (True, [None] * 3)
        assert settled()["trials"][0]["uncertainty"] > 0
        assert all(client.get(ROOT + "trials/0").json["predictions"])
        client.post(ROOT + "trials/0/corrections", json=SHIFT)
        assert settled()["notes"] == ["The predictions could not be made. The disk is full."]
        assert not any(client.get(ROOT + "trials/0").json["predictions"])
        # New rules reach the list though no prediction can be made.
        (study / "config.yaml").write_text("exclusions: {trials: {min_fixation_count: 99}}")
        assert all(each["excluded"] for each in settled()["trials"])


def test_a_task_without_labels_or_prompts_gets_no_estimate_unless_asked(tmp_path):
    add_session(tmp_path, "007", unlabelled(trials=["1"]), task="reading")
    for using, is_shown in (None, False), ("builtin", True):
        client = client_of(tmp_path, using=using)
        trial, course = (client.get(f"{ROOT}trials/0{part}").json for part in ("", "/course"))
        assert trial["shows_relevance"] == any(trial["predictions"]) == is_shown
        assert bool(course["times"]) == is_shown


def test_a_study_whose_sessions_all_fail_says_why(study):
    shutil.rmtree(study / "data" / "samples")
    with pytest.raises(InputError, match=r"no trial to review\. 007, session 1 cannot be shown"):
        client_of(study)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"task": "titles"}, "question"), ({"who": " "}, "who made it"), ({"using": "no"}, "no")],
)
def test_a_bad_request_is_refused_before_any_work(original, options, words):
    with pytest.raises(InputError, match=words):
        Review(original, **options)
