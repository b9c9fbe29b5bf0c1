"""A script's session with the simulated tracker and no window, and what becomes of it."""

import math
import shutil
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

import relgaze
from relgaze.data.store import Store
from relgaze.errors import InputError, InputWarning
from relgaze.kit import Experiment
from relgaze.workflows.session import run_session
from tests import forks
from tests.experiment.displays.xserver import wait_until

FAST = {"tracker": "simulated", "speed": math.inf}
BEES = [
    {"text": "Honeybees dance to tell where the flowers are.", "label": "R", "theme": "007"},
    {"text": "The kettle was left on the stove all night.", "label": "I", "theme": "010"},
]
LONG = [
    f"Sentence {number} tells of the long road to the northern harbour." for number in range(14)
]
SMALL = "screen: {size_px: [800, 400], size_cm: [30, 15], distance_cm: 60}\n"
SMALL += "page: {font_size_px: 24}\n"


@pytest.fixture
def study(tmp_path):
    (tmp_path / "config.yaml").write_text(SMALL, encoding="utf-8")
    return tmp_path


def read(experiment, text, trial):
    while True:
        text.draw()
        experiment.window.flip()
        trial.flipped()
        if "return" in trial.pressed() and not text.turn():
            return


def stored(study):
    store = Store(study)
    session = store.sessions()[-1]
    return session, session.read(store.files)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    study, events, finals = tmp_path_factory.mktemp("kit"), [], {}
    (study / "config.yaml").write_text(SMALL, encoding="utf-8")
    with ExitStack() as stack:
        forks.fork_side_processes(stack.enter_context(pytest.MonkeyPatch.context()).setattr)
        experiment = Experiment(study, "S01", "own", hook=events.append, live=True, **FAST)
        stack.enter_context(experiment)
        assert experiment.calibrate()
        bees = experiment.lay_out(BEES, "bees", "list")
        with experiment.trial(experiment.lay_out("Only a try.", "try"), practice=True) as trial:
            experiment.window.flip()
            trial.flipped()
        with experiment.trial(bees, condition="near", variables={"topic": "01"}) as trial:
            read(experiment, bees, trial)
            partial = wait_until(trial.relevance, "an estimate came")
            assert (partial.trial, partial.item, partial.final) == ("1", "bees", False)
            assert [each.sentence for each in partial.sentences] == [1, 2]
            trial.respond("yes", labels={2: "R"})
            trial.note(mood="calm")
        finals["1"] = trial.final_relevance()
        road = experiment.lay_out(LONG, "road")
        with experiment.trial(road) as trial:
            read(experiment, road, trial)
        finals["2"] = trial.final_relevance()
    return study, events, finals, len(road.screens)


def test_variables_words_and_labels_reach_the_results(recorded):
    study = relgaze.Study(recorded[0])
    row = study.trials.set_index("trial").loc["1"]
    cells = row[["item", "condition", "topic", "mood", "response", "task"]].tolist()
    assert cells == ["bees", "near", "01", "calm", "yes", "own"]
    words = study.words.query("item == 'bees'")
    assert " ".join(words["text"]) == " ".join(each["text"] for each in BEES)
    first = words.groupby("sentence").first()
    assert first[["label", "sheet_label", "label_source", "theme"]].to_numpy().tolist() == [
        ["R", "R", "sheet", "007"],
        ["R", "I", "reader", "010"],
    ]
    session, recording = stored(recorded[0])
    assert (session.status, session.trials) == ("complete", ("practice-1", "1", "2"))
    kinds = recording.calibrations["kind"].value_counts().to_dict()
    assert kinds == {"calibration": 1, "validation": 2, "drift check": 3}


def test_the_hook_is_told_each_stored_onset_and_the_response(recorded):
    study, events, _, n_screens = recorded
    told = [event for event in events if event.view == "reading"]
    assert n_screens > 1
    assert [event.marker for event in told] == [
        "onset reading trial=practice-1 item=try",
        "onset reading trial=1 item=bees",
        "response reading trial=1 item=bees answer=yes",
        "onset reading trial=2 item=road",
        *(f"onset reading trial=2 item=road screen={k}" for k in range(2, n_screens + 1)),
    ]
    assert (told[1].condition, told[1].variables) == ("near", {"topic": "01"})
    recording = stored(study)[1]
    assert recording.trials["start_ms"].tolist() == [told[at].time_ms for at in (0, 1, 3)]
    scrolls = recording.samples.query("trial == '2'").groupby("scroll_y")["time_ms"].min()
    assert scrolls.index.tolist() == [400 * k for k in range(n_screens)]
    assert scrolls.tolist() == pytest.approx([event.time_ms for event in told[3:]], abs=1000 / 120)


def test_final_relevance_is_what_predict_gives(recorded):
    predicted = relgaze.Study(recorded[0]).predict().set_index(["trial", "sentence"])["p_R"]
    live = {
        (name, each.sentence): each.probabilities["R"]
        for name, final in recorded[2].items()
        for each in final.sentences
    }
    assert len(live) > 10
    assert live == pytest.approx(predicted.to_dict())


@pytest.mark.long
def test_the_report_and_bids_take_it(recorded, tmp_path):
    from relgaze.cli import main

    study = shutil.copytree(recorded[0], tmp_path / "study")
    for words in (["report", "--jobs", "1"], ["export", "bids", "--out", str(tmp_path / "bids")]):
        with pytest.raises(SystemExit) as ended:
            main([*words, "--study", str(study)])
        assert ended.value.code == 0
    assert any("bees" in path.read_text("utf-8") for path in study.glob("report/**/*.html"))
    assert any("bees" in path.read_text("utf-8") for path in tmp_path.glob("bids/**/*events.tsv"))


KILLED = """
import math, os, sys
from relgaze.kit import Experiment
with Experiment(sys.argv[1], "S01", "own", tracker="simulated", speed=math.inf) as experiment:
    for item in "ab":
        with experiment.trial(experiment.lay_out("Bees dance.", item)) as trial:
            for _ in range(10):
                experiment.window.flip()
                trial.flipped()
            if item == "b":
                os._exit(9)
"""


@pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")
def test_a_killed_script_resumes_and_nobody_is_recorded_twice(study):
    assert forks.run(["-c", KILLED, study]).returncode == 9
    with pytest.raises(InputError, match="was interrupted, and is never overwritten"):
        Experiment(study, "S01", "own", **FAST)
    with Experiment(study, "S01", "own", resume=True, **FAST) as experiment:
        assert (experiment.trials[0]["item"], experiment.trials[0]["status"]) == ("a", "complete")
        text = experiment.lay_out("Bees dance.", "a")
        with experiment.trial(text) as trial:
            read(experiment, text, trial)
    session, recording = stored(study)
    assert session.status == "complete"
    assert recording.trials["seen_before"].iloc[[0, -1]].tolist() == [False, True]
    assert (np.diff(recording.samples["time_ms"]) > 0).all()
    with pytest.raises(InputError, match="is complete"):
        Experiment(study, "S01", "own", **FAST)


def test_an_exception_leaves_the_trial_and_the_session_interrupted(study):
    def fail():
        with Experiment(study, "S01", "own", **FAST) as experiment:
            text = experiment.lay_out("Bees dance.", "a")
            with pytest.warns(InputWarning, match="had no onset"), experiment.trial(text):
                pass
            with experiment.trial(text) as trial:
                read(experiment, text, trial)
                raise KeyError("the script's own")

    with pytest.raises(KeyError):
        fail()
    session, recording = stored(study)
    assert session.status == "interrupted"
    assert recording.trials["status"].tolist() == ["skipped", "interrupted"]


def test_a_script_s_own_boxes_are_read_and_the_session_replays(study):
    left = np.arange(4) * 150 + 50
    words = pd.DataFrame({"text": ["Honeybees", "dance", "towards", "flowers"], "left": left})
    words = words.assign(top=150, right=left + 150, bottom=230, line=1, sentence=1)
    with Experiment(study, "S01", "own", **FAST) as experiment:
        with pytest.raises(InputError, match=r"word 1 is not on the screen.*from the centre"):
            experiment.own_text(words.assign(left=left - 400), "a")
        with pytest.raises(InputError, match="lack sentence"):
            experiment.own_text(words.drop(columns="sentence"), "a")
        text = experiment.own_text(words, "a")
        with experiment.trial(text) as trial:
            read(experiment, text, trial)
    measured = relgaze.Study(study).words
    assert measured["left"].tolist() == left.tolist()
    assert (measured["total_time_ms"] > 0).sum() >= 2
    replay = run_session(study, "R01", recording="S01", headless=True, speed=math.inf)
    assert (replay.task, replay.trials) == ("own", {"complete": 1})


def test_mistakes_are_named(study):
    for task, options, message in [
        ("question", FAST, "cannot be called 'question'"),
        ("own", {}, "needs a tracker"),
        ("own", {"tracker": "mouse"}, "Give the script's window"),
        ("own", {**FAST, "using": "lab.json"}, "Add live=True"),
    ]:
        with pytest.raises(InputError, match=message):
            Experiment(study, "S01", task, **options)
    with Experiment(study, "S01", "own", **FAST) as experiment:
        text = experiment.lay_out("Bees dance.", "a")
        with pytest.raises(InputError, match="Sentence 2 has no text"):
            experiment.lay_out(["Bees.", None], "a")
        with pytest.raises(InputError, match="Did you mean 'passage'"):
            experiment.lay_out("Bees.", "a", "pasage")
        with experiment.trial(text) as trial:
            trial.flipped()
            for mistake, message in [
                (lambda: trial.note(status="x"), "cannot be called 'status'"),
                (lambda: trial.respond("x", {0: "R"}), "no sentence 0"),
                (trial.final_relevance, "still under way"),
                (trial.relevance, "live=True"),
                (experiment.calibrate, "still under way"),
            ]:
                with pytest.raises(InputError, match=message):
                    mistake()
        with pytest.raises(InputError, match="has ended"):
            trial.flipped()
    with pytest.raises(InputError, match="is not open"):
        experiment.lay_out("Bees.", "a")
