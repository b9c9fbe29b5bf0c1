import json
import math
import os
import subprocess
import threading
import warnings
from collections import deque
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from relgaze.cli import main
from relgaze.data.store import Store
from relgaze.errors import InputWarning
from relgaze.experiment.trackers.simulated import SimulatedTracker
from relgaze.models.evaluation.predictions import predict_blind, predictions_table
from relgaze.workflows.live import delivery, feed
from relgaze.workflows.session import run_session
from relgaze.workflows.sources import load_source
from tests import forks
from tests.lab import PAUSE, QUIT, SKIP, Lab, make_study
from tests.live_models import faulty, remembering

FAST = {"tracker": "simulated", "headless": True, "speed": math.inf}
RUN = "run --participant P1 --tracker simulated --headless --speed max --live"
KEYS = ["participant", "trial", "sentence"]


@pytest.fixture
def forked_worker(monkeypatch):
    forks.fork_side_processes(monkeypatch.setattr)


@pytest.fixture
def poor_tracking(monkeypatch):
    """Noise, drift and loss of either eye, in every trial. Trial 1 has no right eye or pupil."""
    poll, rng = SimulatedTracker.poll, np.random.default_rng(0)

    def spoilt(self):
        samples = poll(self).copy()
        for eye in ("left", "right") if self._trial else ():
            samples[f"{eye}_x"] += rng.normal(0, 2, len(samples))
            samples[f"{eye}_y"] += 9 * np.sin(samples["time_ms"] / 4000)
            if rng.random() < 0.1 or (eye, self._trial) == ("right", "1"):
                samples[f"{eye}_x"] = np.nan
            if self._trial == "1":
                samples[f"{eye}_pupil"] = np.nan
        return samples

    monkeypatch.setattr(SimulatedTracker, "poll", spoilt)


def command(capfd, words):
    with pytest.raises(SystemExit) as ended:
        main(words.split())
    out, err = capfd.readouterr()
    assert ended.value.code == 0, err
    return [json.loads(line) for line in out.splitlines()] if "--live" in words else out


def assert_finals_equal(lines, predictions):
    rows = [line | each for line in lines if line["final"] for each in line["sentences"]]
    columns = [*KEYS, "item", "predicted", *predictions.filter(like="p_")]
    live, batch = (
        table[columns].astype(object).sort_values(KEYS).to_numpy()
        for table in (pd.DataFrame(rows), predictions)
    )
    assert live[:, :5].tolist() == batch[:, :5].tolist()
    np.testing.assert_allclose(live[:, 5:].astype(float), batch[:, 5:].astype(float), atol=1e-6)


def stored(study):
    return [(each.status, [part.tables for part in each.parts]) for each in Store(study).sessions()]


def test_the_commands_finals_are_predicts_rows(tmp_path, monkeypatch, capfd, poor_tracking):
    monkeypatch.chdir(make_study(tmp_path, trials=5, labels="CRRIII", practice=1))
    lab, stop = Lab(tmp_path, monkeypatch), SimulatedTracker.stop

    def noisily(self, variables):
        print("Python's noise")
        os.write(1, b"A library's noise\n")
        stop(self, variables)

    monkeypatch.setattr(SimulatedTracker, "stop", noisily)
    later = [None] * 8
    cues = [("reading",), ("reading",), ("reading", *later, SKIP), ("reading",)]
    cues += [("reading", *later, QUIT, QUIT)]
    lab.cues, lab.shown = deque(cues), []
    *lines, last = command(capfd, f"{RUN} --json")
    assert last["summary"]["resume_command"].endswith("--live --resume")
    # The first sitting has shown that the worker starts as a new interpreter.
    forks.fork_side_processes(monkeypatch.setattr)
    lines += command(capfd, f"{RUN} --resume")

    finals = [line for line in lines if line["final"]]
    assert [(line["trial"], line["status"], bool(line["sentences"])) for line in finals] == [
        *[("practice-1", "practice", False), ("1", "complete", True), ("2", "skipped", False)],
        *[("3", "complete", True), ("4", "interrupted", False), ("4-2", "complete", True)],
        ("5", "complete", True),
    ]
    for final in finals:
        *partials, end = (line for line in lines if line["trial"] == final["trial"])
        times = [line["time_ms"] for line in partials]
        assert end is final
        assert times == sorted(set(times))
        assert len(times) >= final["time_ms"] // 100 - 2 > 0
        assert {tuple(each["line"] for each in line["sentences"]) for line in partials} == {
            (1, 2, 3, 4, 5, 6)
        }
    command(capfd, "predict . --jobs 1 --out p.csv")
    assert_finals_equal(lines, pd.read_csv("p.csv", dtype={"trial": str}))


@pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")
@pytest.mark.usefixtures("forked_worker")
@pytest.mark.long
def test_finals_know_the_readers_earlier_trials_of_the_task(tmp_path, monkeypatch, poor_tracking):
    lab = Lab(make_study(tmp_path, trials=3, practice=1), monkeypatch)
    updates, model = [], replace(remembering(), partial=None)
    live = {"task": "titles", "on_update": updates.append, "using": model}
    lab.run(task="search")
    lab.run(task="titles", participant="other")
    cues = [("reading",), ("reading",), ("reading", None, PAUSE, PAUSE), ("reading",)]
    lab.run(*cues, ("reading", QUIT, QUIT), **live)
    lab.run(resume=True, **live)
    lab.run(tracker=None, recording="other", **live)
    assert [each.trial for each in updates if each.final][-3:] == ["1@3", "2@3", "3@3"]

    batch = load_source(tmp_path, task="titles", to_learn=False, n_jobs=1).batch
    table = predictions_table(batch.index, ["I", "R"], predict_blind(model.model, batch))
    assert_finals_equal([each.to_dict() for each in updates], table.query("participant == 'P1'"))


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    run_session(study := make_study(tmp_path_factory.mktemp("plain")), "P1", **FAST)
    return stored(study)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("spins", "blocked or too slow.*final update: 1, 2\\."),
        ("model raises", "ZeroDivisionError: no luck"),
        ("model dies", "estimates stopped.*final update: 1, 2\\."),
        ("model hangs", "estimates stopped.*final update: 1, 2\\."),
    ],
)
@pytest.mark.usefixtures("forked_worker")
@pytest.mark.long
def test_no_fault_changes_the_recording(tmp_path, monkeypatch, undisturbed, fault, said):
    monkeypatch.setattr(delivery, "PATIENCE_S", 0.1)
    monkeypatch.setattr(feed, "STALL_S", 0.2 if "hangs" in fault else 20)
    over, updates = threading.Event(), []

    def spin(update):
        while not over.is_set():
            pass

    consumer = spin if fault == "spins" else updates.append
    model = faulty(fault.split()[1]) if "model" in fault else remembering()
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", InputWarning)
            run_session(make_study(tmp_path), "P1", on_update=consumer, using=model, **FAST)
    finally:
        over.set()
    assert stored(tmp_path) == undisturbed
    assert pd.Series([str(each.message) for each in caught]).str.contains(said).any()
    if fault == "model raises":
        assert [(each.final, "no luck" in each.error) for each in updates] == [(True, True)] * 2


@pytest.mark.parametrize("is_closed", [False, True])
@pytest.mark.long
def test_a_full_or_closed_pipe_neither_stops_nor_hangs_the_command(
    tmp_path, undisturbed, is_closed
):
    impatient = (
        "from relgaze.workflows.live import delivery; delivery.PATIENCE_S = 0.1;"
        "from tests import forks; forks.fork_side_processes();"
        "from relgaze.cli import main; main()"
    )
    words = ["-c", impatient, *RUN.split(), "--json"]
    errors = tmp_path / "errors.txt"
    with (
        errors.open("w") as stderr,
        forks.popen(
            words, cwd=make_study(tmp_path), stdout=subprocess.PIPE, stderr=stderr, pipesize=4096
        ) as process,
    ):
        if is_closed:
            process.stdout.close()
        try:
            assert process.wait(120) == 0
        finally:
            process.kill()
    assert stored(tmp_path) == undisturbed
    assert "Trials without their final update" in errors.read_text()
    assert "Traceback" not in errors.read_text()


@pytest.mark.usefixtures("forked_worker")
@pytest.mark.long
def test_gaze_that_cannot_be_queued_costs_no_final(tmp_path, monkeypatch):
    monkeypatch.setattr(feed, "_MOST_BYTES", -1)
    updates = []
    with pytest.warns(InputWarning) as caught:
        run_session(make_study(tmp_path), "P1", on_update=updates.append, **FAST)
    assert any("partial updates were left out" in str(each.message) for each in caught)
    assert [(each.final, bool(each.sentences)) for each in updates] == [(True, True)] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--live --using nothing.json", "Cannot read the model file"),
        ("--live --using config.yaml", "not a model file"),
        ("--using builtin", "Add --live"),
        ("--live-out lines.jsonl", "Add --live"),
        ("--live --live-out config.yaml", "something other than live updates"),
        ("--live --live-out nowhere/lines.jsonl", "Create its folder"),
        ("--live --live-out stimuli", "folder"),
    ],
)
def test_a_mistake_is_refused_before_the_session(tmp_path, monkeypatch, capfd, options, message):
    monkeypatch.chdir(make_study(tmp_path))
    with pytest.raises(SystemExit) as ended:
        main([*RUN.split()[:-1], *options.split()])
    out, err = capfd.readouterr()
    assert (ended.value.code, out) == (2, "")
    assert message in err
    assert not (tmp_path / "data").exists()
