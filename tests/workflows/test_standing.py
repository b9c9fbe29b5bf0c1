"""The verdict at a session's end and on its monitor, beside that of `analyze`."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from relgaze.analysis.exclusions import PARTICIPANT_RULES, ExclusionSettings
from relgaze.cli.app import app
from relgaze.experiment.trackers.simulated import SimulatedTracker
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.config import load_config
from relgaze.workflows.monitoring.alerts import alerts
from relgaze.workflows.monitoring.standing import Check, Judge, Standing
from tests.lab import make_study

RULES = {rule.name: rule for rule in PARTICIPANT_RULES}


def run(study, *options):
    fast = ["--tracker", "simulated", "--headless", "--speed", "max"]
    return CliRunner().invoke(app, ["run", "--study", str(study), *fast, *options])


@pytest.fixture(scope="module")
def lossy(tmp_path_factory):
    """Two visits, in which trial 1 is whole, 2 has one eye, and 3 and 4 have no gaze."""
    study = make_study(tmp_path_factory.mktemp("study"), trials=4)
    start, show, poll = SimulatedTracker.start, SimulatedTracker.show, SimulatedTracker.poll
    now = {}

    def losing(tracker):
        samples = poll(tracker).copy()
        if now.get("kind") == "reading":
            for eye in {"1": [], "2": ["left"]}.get(now["trial"], ["left", "right"]):
                samples[f"{eye}_x"] = samples[f"{eye}_y"] = np.nan
        return samples

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SimulatedTracker, "poll", losing)
        patch.setattr(SimulatedTracker, "start", lambda x, at: now.update(trial=at) or start(x, at))
        patch.setattr(
            SimulatedTracker, "show", lambda x, v, ms: now.update(kind=v.kind) or show(x, v, ms)
        )
        first = run(study, "--participant", "P1")
        second = run(study, "--participant", "P1", "--visit", "2", "--json")
    return study, first.stdout, json.loads(second.stdout)["exclusion"]


def test_a_session_ends_with_the_verdict_that_analyze_gives(lossy):
    study, in_words, said = lossy
    assert "P1 is excluded: data loss 5" in in_words
    assert "Passed: validation error" in in_words
    assert "Not judged, for want of data: drift over time" in in_words
    with analyzed(study, n_jobs=1) as analysis:
        (person,) = analysis.participants.to_dict("records")
    assert (said["verdict"], said["reasons"]) == ("excluded", person["reasons"])
    assert said["trials"] == person["trials"] == 8
    assert list(said["excluded_trials"]) == ["3", "4", "3@2", "4@2"]
    assert said["rules"]["data_loss"] == {
        "value": pytest.approx(0.5, abs=0.05),
        "limit": 0.3,
        "broken": True,
    }
    values = [said["rules"][name]["value"] for name in RULES]
    expected = [person[rule.column] for rule in RULES.values()]
    np.testing.assert_array_equal(np.array(values, float), expected)


def test_the_monitor_reaches_the_same_verdict_trial_by_trial(lossy):
    study, _, said = lossy
    standing = Judge(study, "P1", 2, load_config(study)).standing(trial_by_trial=True)
    assert standing.to_dict() == said
    assert standing.measures["trial"].tolist() == ["1", "2", "3", "4"]


def test_the_monitors_options_need_it(tmp_path):
    result = run(tmp_path, "--participant", "P1", "--port", "8100")
    assert "--port is for the monitor" in f"{result.exception}{result.output}"


def warnings_of(losses, validation_deg=0.3, **values):
    checks = [
        Check(RULES[name], value, RULES[name].limit(ExclusionSettings().participants), False)
        for name, value in values.items()
    ]
    rows = {"trial": "9", "status": "complete", "rms_s2s_deg": 0.1, "reasons": ""}
    measures = pd.DataFrame({"data_loss": losses, **rows})
    standing = Standing("included", "", checks, len(losses), {}, measures)
    return [text for _, text in alerts(standing, validation_deg, ExclusionSettings())]


def test_a_sound_participant_raises_no_warning():
    assert not warnings_of([0.05, 0.4, 0.05, 0.05], data_loss=0.14, answers=0.7, drift=None)


def test_recent_losses_warn_while_the_mean_is_still_low():
    (text,) = warnings_of([0] * 20 + [0.4] * 3, data_loss=0.05)
    assert "The last 3 trials have data loss 40%, over 30%" in text


def test_a_measure_near_its_floor_or_ceiling_warns():
    answers, drift = warnings_of([0], answers=0.55, drift=0.9)
    assert "correct answers 55% (at least 50%)" in answers
    assert "drift over time 0.90° (at most 1°)" in drift


def test_a_poor_validation_warns_before_any_trial():
    ((_, text),) = alerts(None, 1.2, ExclusionSettings())
    assert "validation error 1.20°, over 1°" in text
    assert not list(alerts(None, math.nan, ExclusionSettings()))
