import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from relgaze.analysis.fixations import find_fixations
from relgaze.data.readers import ReaderSettings, read_recordings
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.store import Store
from relgaze.data.store.screens import screen_path, write_screen
from relgaze.errors import InputError, InputWarning
from relgaze.experiment.clock import Clock
from relgaze.experiment.trackers.base import View
from relgaze.experiment.trackers.replay import ReplayTracker, load_replay
from relgaze.experiment.trackers.simulated import SimulatedTracker
from relgaze.stimuli.style import PageStyle
from tests.experiment.trackers.driving import SCREEN, invented_trial, play


def load(store, recording, task=None, screen=None):
    return load_replay(store, str(recording), task, ReaderSettings(), PageStyle(), screen)


def played(replay, frame_ms=200):
    """What `play` gives for each step, by name."""
    tracker = ReplayTracker(Clock(math.inf), replay)
    return {
        step.name: play(tracker, step.name, step.trial, None, frame_ms) for step in replay.steps
    }


def add_session(store, participant, recordings, task="question", source="tobii"):
    parts = [store.files.write(recording) for recording in recordings]
    with store.writing() as writer:
        session_id = writer.begin(participant, source=source, task=task)
        for part in parts:
            writer.append(session_id, part)


def brief_recording(x=5.0):
    samples = pd.DataFrame({"time_ms": [0.0, 10.0], "trial": "1", "left_x": x, "left_y": 7.0})
    return Recording("invented", samples=samples.astype({"trial": "category"}))


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "study", create=True)


@pytest.fixture
def originals(store):
    """A session of P01: each trial's plan, page, row and samples. One more was skipped."""
    tracker = SimulatedTracker(Clock(math.inf), SCREEN, "P01")
    shown = {
        "practice-1": invented_trial(1, practice=True),
        "1": invented_trial(2, condition="word"),
        "1-2": invented_trial(2, condition="word"),
        "2": invented_trial(3, "RRIIII", n_choices=2),
    }
    kept, recordings = {}, []
    for name, (trial, page) in shown.items():
        samples, start_ms, end_ms, chosen = play(tracker, name, trial, page)
        inside = (start_ms <= samples["time_ms"]) & (samples["time_ms"] < end_ms)
        row = {
            **{"trial": name, "item": trial.item, "start_ms": start_ms, "end_ms": end_ms},
            **{"status": "practice" if trial.practice else "complete", "prompt": trial.prompt},
            **{
                "response": " ".join(map(str, chosen)),
                "screen": write_screen(store.files, page.image),
            },
            **({"condition": trial.condition} if trial.condition else {}),
        }
        table = pd.DataFrame(samples).assign(trial=pd.Categorical(np.where(inside, name, None)))
        words, trials = page.words.assign(trial=name), pd.DataFrame([row])
        recordings.append(Recording("invented", table, trials=trials, words=words, screen=SCREEN))
        kept[name] = (trial, page, row, samples[inside])
    skipped = pd.DataFrame([{"trial": "3", "status": "skipped"}])
    add_session(store, "P01", [*recordings, Recording("invented", trials=skipped)])
    return kept


def test_a_session_keeps_its_trials_screens_and_geometry(store, originals):
    replay = load(store, "P01", screen=Screen(size_px=(800, 600), distance_cm=99))
    assert (replay.task, replay.screen) == ("question", SCREEN)
    assert [step.name for step in replay.steps] == list(originals)
    for step in replay.steps:
        trial, page, row, _ = originals[step.name]
        assert (step.trial, step.row) == (trial, row)
        assert step.page.image.tobytes() == page.image.tobytes()
        pd.testing.assert_frame_equal(step.page.words, page.words)


@pytest.mark.parametrize("frame_ms", [7, 100_000])
def test_the_stored_samples_times_and_responses_come_at_any_frame_rate(store, originals, frame_ms):
    for name, (samples, start_ms, end_ms, chosen) in played(load(store, "P01"), frame_ms).items():
        _, _, row, stored = originals[name]
        assert samples.tobytes() == stored.tobytes()
        assert (start_ms, end_ms) == (row["start_ms"], row["end_ms"])
        assert " ".join(map(str, chosen)) == row["response"]


def test_a_trial_that_is_stopped_gives_no_more_and_can_be_shown_again(store, originals):
    replay = load(store, "P01")
    tracker, step = ReplayTracker(Clock(math.inf), replay), replay.steps[1]
    tracker.start(step.name)
    tracker.show(View("reading", None, step.trial), 0)
    tracker.clock.sleep(500)
    tracker.stop({})
    tracker.clock.sleep(500)
    assert len(tracker.poll()) == pytest.approx(60, abs=1)
    samples, *_ = play(tracker, "another name", step.trial, None)
    assert samples.tobytes() == originals[step.name][3].tobytes()


def test_a_missing_screen_is_drawn_from_its_words(store, originals):
    step = load(store, "P01").steps[0]
    screen_path(store.files, step.row["screen"]).unlink()
    with pytest.warns(InputWarning, match="drawn from its word boxes"):
        assert step.page.image.size == SCREEN.size_px


def first_x(replay):
    return replay.steps[0].samples()["left_x"][0]


def test_an_earlier_replay_is_played_only_if_there_is_nothing_else(store):
    add_session(store, "P01", [brief_recording(1)])
    add_session(store, "P01", [brief_recording(2)], source="replay")
    add_session(store, "P02", [brief_recording(3)], source="replay")
    assert [first_x(load(store, name)) for name in ("P01", "P01#2", "P02")] == [1, 2, 3]


def test_the_task_or_the_number_picks_a_session(store):
    for x, task in enumerate(["question", "titles", "titles"], 1):
        add_session(store, "P01", [brief_recording(x)], task)
    assert first_x(load(store, "P01", "question")) == 1
    assert first_x(load(store, "P01#2")) == 2
    with pytest.warns(InputWarning, match="the last is replayed.*P01#2"):
        assert first_x(load(store, "P01", "titles")) == 3


@pytest.mark.parametrize(
    ("recording", "task", "message"),
    [
        ("P01", None, "several tasks: question, titles"),
        ("P01", "search", "no session of the task 'search'"),
        ("P01#9", None, "no session '9'"),
        ("P03", None, "no file or participant 'P03'.*P01, P02"),
        ("x" * 5000, None, "no file or participant"),
        ("P02", None, "has no trial to replay"),
    ],
    ids=["no task", "other task", "number", "name", "long name", "empty"],
)
def test_what_cannot_be_found_is_refused(store, recording, task, message):
    add_session(store, "P01", [brief_recording()])
    add_session(store, "P01", [brief_recording()], "titles")
    add_session(store, "P02", [])
    with pytest.raises(InputError, match=message):
        load(store, recording, task)


def test_a_folder_or_a_missing_file_is_refused_without_a_study(tmp_path):
    with pytest.raises(InputError, match="there is no file"):
        load(None, tmp_path / "absent.asc")
    with pytest.raises(InputError, match="is a folder"):
        load(None, tmp_path)


def written(tmp_path, text):
    path = tmp_path / "gaze #1.csv"
    path.write_text(text, encoding="utf-8")
    return path


def test_a_plain_table_whose_clock_starts_again_is_played_on_blank_pages(tmp_path):
    path = written(tmp_path, "trial,time_ms,x,y\na,50,1,2\na,60,,\na,70,3,4\nb,0,5,6\nb,10,7,8\n")
    replay = load(None, path)
    assert (replay.task, replay.screen, replay.size_px) == ("reading", Screen(), (1920, 1080))
    assert [step.trial.n_choices for step in replay.steps] == [0, 0]
    assert len(replay.steps[0].page.image.getcolors()) == 1
    a, b = played(replay).values()
    assert (a[1:], b[1:]) == ((50, 80, []), (0, 20, []))
    np.testing.assert_array_equal(a[0]["left_x"], [1, np.nan, 3])
    np.testing.assert_array_equal(b[0]["right_y"], [6, 8])


def test_an_eye_that_was_not_tracked_is_missing(store):
    add_session(store, "P01", [brief_recording()], source="imported")
    ((samples, *_),) = played(load(store, "P01")).values()
    assert samples["left_y"].tolist() == [7, 7]
    assert np.isnan(samples["right_x"]).all()


def test_an_imported_table_s_own_columns_are_not_taken_for_ours(store):
    trials = pd.DataFrame([{"trial": "1", "response": "yes", "screen": "a.png", "prompt": "?"}])
    add_session(store, "P01", [replace(brief_recording(), trials=trials)], source="imported")
    (step,) = load(store, "P01").steps
    assert (step.choices, step.trial.prompt, step.page.image.size) == ((), "", (1920, 1080))


@pytest.mark.parametrize("response", ["yes", "11", "2 2", 0.5])
def test_a_response_that_cannot_be_typed_is_not(store, response):
    words = invented_trial(1)[1].words.assign(trial="1")
    trials = pd.DataFrame([{"trial": "1", "response": response}])
    add_session(
        store, "P01", [replace(brief_recording(), words=words, trials=trials)], source="replay"
    )
    (step,) = load(store, "P01").steps
    assert (step.trial.n_choices, step.row["response"]) == (0, response)


def test_several_recordings_are_played_in_turn_or_singly(tmp_path):
    rows = "".join(f"{who},{time},{x},9\n" for x, who in enumerate("AB") for time in (0, 10))
    path = written(tmp_path, f"participant,time_ms,x,y\n{rows}")
    with pytest.warns(InputWarning, match="holds 2 recordings"):
        both = played(load(None, path))
    assert {name: trial[0]["left_x"][0] for name, trial in both.items()} == {"A/1": 0, "B/1": 1}
    one = load(None, f"{path}#B")
    assert ([step.name for step in one.steps], first_x(one)) == (["1"], 1)
    with pytest.raises(InputError, match="no recording 'C'"):
        load(None, f"{path}#C")


def test_fixations_become_samples_in_which_they_are_found_again(tmp_path):
    given = np.array([[0, 200, 100, 50], [230, 400, 300, 50], [900, 1200, 200, 150]])
    rows = "".join(f"1,{','.join(map(str, row))}\n" for row in given)
    with pytest.warns(InputWarning, match="samples were made"):
        replay = load(None, written(tmp_path, f"trial,start_ms,end_ms,x,y\n{rows}"))
    samples = pd.DataFrame(played(replay)["1"][0])
    found = find_fixations(Recording("invented", samples), SCREEN)
    np.testing.assert_allclose(found[["start_ms", "end_ms", "x", "y"]], given, atol=6)
    assert samples.query("400 < time_ms < 900")["left_x"].isna().all()


def test_a_real_file_gives_its_own_samples_on_pages_of_its_words(shared_data):
    path = shared_data / "eyelink" / "reading_fix8" / "001.asc"
    (recording,) = read_recordings(path)
    replay = load(None, path)
    (column,) = recording.samples.filter(like="_x")
    for name, (samples, *_) in played(replay, 1000).items():
        own = recording.samples[recording.samples["trial"] == name]
        np.testing.assert_array_equal(samples[column], own[column])
    assert sum(len(step.page.words) for step in replay.steps) == len(recording.words) > 0
    assert len(replay.steps[0].page.image.getcolors()) > 1
