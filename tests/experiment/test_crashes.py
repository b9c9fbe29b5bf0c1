"""Real processes, killed or out of room, judged by what a witness saw: see killed_runs.py."""

import random
import re
import subprocess
import sys

import numpy as np
import pytest

from relgaze.data.store import Store
from relgaze.data.store.screens import read_screen
from relgaze.experiment.recorder import recover
from relgaze.experiment.trackers.base import SAMPLE
from relgaze.workflows import side_process
from tests import forks
from tests.invented_sessions import stored_samples
from tests.killed_runs import resume

pytestmark = pytest.mark.long

# The status that multiprocessing gives a process that it has killed.
KILLED = -15 if sys.platform == "win32" else -9
KILLS, TRIALS = 20, 3
# Enough for the database, and not for a journal.
LARGEST_FILE = 100_000
CONFIG = f"""
screen: {{size_px: [640, 480], size_cm: [32, 24], distance_cm: 60}}
calibration: {{points: 5, sample_ms: 200, max_mean_error_deg: 9, max_error_deg: 9}}
tasks:
  question: {{trials: {TRIALS}, practice_trials: 0}}
"""
SHEET = "item,prompt,text,label\n" + "".join(
    f"q{n},Which is box {n}?,{text},{label}\n"
    for n in range(TRIALS)
    for text, label in [(f"Box {n} is red", "C"), (f"Box {n} is old", "R"), (f"{n} cats", "I")]
)


def make_study(folder):
    (folder / "stimuli").mkdir(parents=True)
    (folder / "stimuli" / "question.csv").write_text(SHEET, encoding="utf-8")
    (folder / "config.yaml").write_text(CONFIG, encoding="utf-8")
    return str(folder)


def watch(runs, *first_study):
    """Yield each run's status and events, while the next is under way."""
    command = ["-m", "tests.killed_runs", *first_study]
    with forks.popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        side_process.send(process.stdin, runs)
        yield from side_process.received(process.stdout)
    assert process.returncode == 0


def seen(events, kind):
    return [value for each, value in events if each == kind]


def assert_completed_without_loss(study, first, second):
    """Of the events of a run that ended badly, and of the run that resumed it."""
    store = Store(study)
    (session,) = store.sessions()
    recording = session.read(store.files)
    trials = recording.trials.set_index("trial")
    assert session.status == "complete"
    assert trials["position"][trials["status"] == "complete"].tolist() == [1, 2, 3]
    assert trials["status"].tolist().count("interrupted") == len(trials) - TRIALS <= 1
    assert not list(store.files.folder.glob("journals/*/*"))

    before, after = (b"".join(seen(events, "gaze")) for events in (first, second))
    gaze = stored_samples(recording)
    kept = gaze.tobytes()[: gaze.nbytes - len(after)]
    assert kept + after == gaze.tobytes()
    assert before.startswith(kept)
    assert (np.diff(gaze["time_ms"]) > 0).all()

    for events in (first, second):
        delivered_ms = np.frombuffer(b"".join(seen(events, "gaze")), SAMPLE)["time_ms"]
        finished = seen(events, "finished")
        for row, text in zip(seen(events, "stop"), seen(events, "reading"), strict=False):
            name = row.pop("trial")
            if int(row["position"]) not in finished:
                continue
            assert {cell: str(trials.at[name, cell]) for cell in row} == row
            assert " ".join(recording.words["text"][recording.words["trial"] == name]) == text
            read = (delivered_ms >= float(row["start_ms"])) & (delivered_ms < float(row["end_ms"]))
            assert read.any()
            own = gaze["time_ms"][recording.samples["trial"] == name]
            assert own.tolist() == delivered_ms[read].tolist()
            assert read_screen(store.files, trials.at[name, "screen"]).size == (640, 480)
        assert len(seen(events, "stop")) >= len(finished)
    assert not set(seen(first, "finished")) & set(seen(second, "finished"))
    for name, row in trials[trials["status"] == "interrupted"].iterrows():
        assert trials.at[f"{name}-2", "seen_before"] == (not np.isnan(row["start_ms"]))


@pytest.mark.posix
def test_a_run_killed_at_20_random_moments_loses_no_finished_trial_and_resumes(
    tmp_path, monkeypatch
):
    chance = random.Random(4)
    # A trial is compacted just after its "stop". The first "start" is a validation's.
    events = ("start", "reading", "stop", "stop", "finished")
    studies = [tmp_path / str(number) for number in range(KILLS)]
    runs = []
    for study in map(make_study, studies):
        event = chance.choice(events)
        # At full speed, a trial is over between two syncs.
        real_time = event in ("start", "reading")
        delay_s = chance.uniform(0, 1.0 if real_time else 0.06)
        moment = (event, chance.randint(1, TRIALS), delay_s)
        runs.append((study, "", moment, real_time))
    watched, numbers_finished = watch(runs, make_study(tmp_path / "first")), set()
    for study, (status, events) in zip(studies, watched, strict=True):
        assert status == KILLED, seen(events, "error")
        assert_completed_without_loss(study, events, resume(study, monkeypatch))
        numbers_finished.add(len(seen(events, "finished")))
    assert len(numbers_finished) >= 3
    assert any(len(Store(study).sessions()[0].trials) > TRIALS for study in studies)


@pytest.mark.skipif(sys.platform != "win32", reason="the 20 kills cover it")
def test_a_run_killed_in_its_second_trial_resumes_on_windows(tmp_path):
    study = make_study(tmp_path / "study")
    runs = [(study, "", ("reading", 2, 0.6), True), (study, "--resume")]
    (killed, first), (resumed, second) = watch(runs)
    assert (killed, resumed) == (KILLED, 0), seen(first + second, "error")
    assert len(seen(first, "stop")) == 1
    assert_completed_without_loss(study, first, second)


@pytest.mark.posix
def test_a_kill_in_real_time_loses_at_most_a_second_of_gaze(tmp_path):
    study = tmp_path / "study"
    ((status, events),) = watch([(make_study(study), "", ("reading", 1, 1.9), True)])
    assert status == KILLED
    (session,) = recover(store := Store(study))
    delivered = np.frombuffer(b"".join(seen(events, "gaze")), SAMPLE)
    recording = session.read(store.files)
    kept = stored_samples(recording)
    assert delivered.tobytes().startswith(kept.tobytes())
    assert delivered["time_ms"][-1] - kept["time_ms"][-1] <= 1000
    assert recording.trials["status"].tolist() == ["interrupted"]
    assert recording.trials["start_ms"][0] < kept["time_ms"][-1]


@pytest.mark.posix
def test_a_run_whose_files_cannot_grow_says_so_and_resumes(tmp_path):
    study = tmp_path / "study"
    runs = [(make_study(study), "", None, False, LARGEST_FILE), (str(study), "--resume")]
    (stopped, first), (resumed, second) = watch(runs)
    assert (stopped, resumed) == (2, 0)
    (message,) = seen(first, "error")
    assert re.search(r"P1, session 1 has stopped.*too large.*--resume", message, re.DOTALL)
    assert_completed_without_loss(study, first, second)
