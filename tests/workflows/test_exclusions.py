"""Each rule, on studies with a planted fault, and the models' respect for the verdicts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml

from relgaze.analysis.exclusions import trial_measures
from relgaze.data.screen import Screen
from relgaze.errors import InputError, InputWarning
from relgaze.report.methods import as_text
from relgaze.workflows.analyzing import analyze_recording, analyzed
from relgaze.workflows.config import load_config
from relgaze.workflows.corrections import Corrections
from relgaze.workflows.init import init_study
from relgaze.workflows.ratings.collected import study_ratings
from relgaze.workflows.reporting.methods import methods_paragraph
from relgaze.workflows.sources import load_source
from tests.invented_readings import SCREEN, add_session, reading, result

pytestmark = pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")
TRIALS = list("abcdef")


def session(error=0.4, checks=(0.3,) * 6, correct=(1,) * 6, lost=(), noise=0, sink=0):
    """Six trials. Noise, and the last two trials' sinking, are in pixels: 38 to a degree."""
    recording = reading(0, TRIALS, correct=list(correct))
    samples = recording.samples.copy()
    starts = samples.groupby("trial", observed=True)["time_ms"].min().to_numpy()
    samples["x"] += np.random.default_rng(0).normal(0, noise, len(samples))
    samples["y"] += sink * samples["trial"].isin(TRIALS[4:])
    samples.loc[samples["trial"].isin(list(lost)) & (samples.index % 200 < 120), ["x", "y"]] = None
    events = [(-9000, "calibration", None), (-5000, "validation", error)]
    events += [(at - 1, "drift check", e) for at, e in zip(starts, checks, strict=False)]
    events = pd.DataFrame(events, columns=["time_ms", "kind", "mean_error_deg"]).assign(eye="left")
    trials = recording.trials.assign(start_ms=starts)
    return replace(recording, samples=samples, trials=trials, calibrations=events)


def analyze(study, **exclusions):
    (study / "config.yaml").write_text(yaml.safe_dump({"exclusions": exclusions}), "utf-8")
    with analyzed(study, n_jobs=1) as analysis:
        return analysis


def test_a_participant_s_fault_breaks_its_rule_alone(tmp_path):
    per_degree = SCREEN.scale()
    faults = {
        "001": ({"error": 1.2}, "validation", 1.2),
        "002": ({"noise": 20}, "precision", 20 * 2**0.5 / per_degree[0]),
        "003": ({"checks": [0.2, 0.2, 0.8, 0.8, 1.4, 1.4]}, "drift", 1.2),
        "004": ({"checks": [], "sink": 42}, "drift", 42 / per_degree[1]),
        "005": ({"correct": [1, 0, 0, 0, 1, 0]}, "answers", 1 / 3),
    }
    for name, (fault, _, _) in faults.items():
        add_session(tmp_path, name, session(**fault))
    found = analyze(tmp_path).exclusions[["level", "participant", "rule", "value"]]
    assert found.to_numpy().tolist() == [
        ["participant", name, rule, pytest.approx(value, rel=0.1)]
        for name, (_, rule, value) in faults.items()
    ]
    assert result(tmp_path, "trials")["excluded"].tolist() == [True] * 6 * len(faults)

    off = {}
    for setting, left in [
        ("max_validation_error_deg", ["002", "003", "004", "005"]),
        ("max_rms_s2s_deg", ["003", "004", "005"]),
        ("max_drift_deg", ["005"]),
        ("min_correct_share", []),
    ]:
        off[setting] = None
        assert analyze(tmp_path, participants=off).exclusions["participant"].tolist() == left
        excluded = result(tmp_path, "trials").query("excluded")
        assert excluded["participant"].tolist() == sorted(left * 6)


def test_a_trial_s_fault_breaks_its_rule(tmp_path):
    faults = [
        ({"lost": "b"}, "data_loss", "b", []),
        ({"lost": "abcd"}, "data_loss", "abcd", ["data_loss", "failed_trials"]),
        ({"checks": [0.3, 0.3, 2.1, 0.3, 2, 0.3]}, "drift", "c", []),
        ({"correct": ["yes"] * 5 + ["No"]}, "answers", "f", []),
        ({"error": 1.6}, "validation", "abcdef", ["validation", "failed_trials"]),
        ({"noise": 40}, "precision", "abcdef", ["precision", "failed_trials"]),
    ]
    for at, (fault, *_) in enumerate(faults):
        add_session(tmp_path, f"P{at}", session(**fault))
    exclusions = analyze(tmp_path, trials={"require_correct": True}).exclusions
    for at, (_, rule, trials, of_participant) in enumerate(faults):
        found = exclusions[exclusions["participant"] == f"P{at}"]
        own = found[found["level"] == "trial"]
        assert ("".join(own["trial"]), set(own["rule"])) == (trials, {rule})
        assert found["rule"][found["level"] == "participant"].tolist() == of_participant


def test_what_is_unknown_is_not_judged(tmp_path):
    keys = reading(0, TRIALS, correct=[0, 0, 0, 0, 2, 3])  # the right key, and no verdict
    add_session(tmp_path, "P1", replace(keys, screen=Screen()))
    (row,) = analyze(tmp_path).participants.itertuples()
    assert (row.verdict, row.not_judged) == ("included", "validation, precision, drift, answers")
    assert np.isnan([row.validation_error_deg, row.rms_s2s_deg, row.correct_share]).all()


def test_a_validation_holds_until_the_next_calibration():
    recording = session(checks=[])
    at = recording.trials["start_ms"] - 10
    events = [
        (-900, "validation", "left", 3.0, "poor"),
        *[(-500, "validation", eye, error, "good") for eye, error in [("left", 1), ("right", 2)]],
        (at[1], "calibration", "left", None, "failed"),
        (at[2], "calibration", "left", None, "good"),
        (at[4], "validation", "left", 0.5, "good"),
    ]
    events = pd.DataFrame(events, columns=["time_ms", "kind", "eye", "mean_error_deg", "result"])
    recording = replace(recording, calibrations=events)
    tables = analyze_recording(recording)
    errors = trial_measures(recording, tables)["validation_error_deg"]
    np.testing.assert_equal(errors.tolist(), [1.5, 1.5, np.nan, np.nan, 0.5, 0.5])
    assert trial_measures(recording, tables, "right")["validation_error_deg"][0] == 2

    blocks = pd.DataFrame({"start_ms": [0, 20_000], "end_ms": [20_000, 30_000]})
    tables["trials"].loc[0, "start_ms"] = at[1] + 20  # after the next one's, by a late message
    late = trial_measures(replace(recording, blocks=blocks), tables)
    assert late["validation_error_deg"][0] == 1.5
    restarted = trial_measures(replace(recording, blocks=blocks[::-1]), tables)
    assert restarted["validation_error_deg"].isna().all()


def test_tasks_are_judged_apart_and_pilots_and_replays_not_at_all(tmp_path):
    for source, task, error in [("simulated", "a", 9), ("tobii", "a", 0.4), ("tobii", "b", 1.2)]:
        add_session(tmp_path, "P1", session(error), source, task)
    add_session(tmp_path, "again", session(9), "replay", "a")
    verdicts = analyze(tmp_path).participants[["task", "verdict"]]
    assert verdicts.to_numpy().tolist() == [["a", "included"], ["b", "excluded"]]


def test_models_learn_from_no_excluded_trial_but_predict_them_all(tmp_path):
    add_session(tmp_path, "007", session(), task="titles")
    add_session(tmp_path, "P2", session(lost="b"), task="titles")
    Corrections(tmp_path).exclude("P2", "c", who="me", why="sneezed")
    (tmp_path / "config.yaml").write_text("exclusions:\n  by_hand:\n    007: asleep\n", "utf-8")
    with pytest.warns(InputWarning, match="8 of 12 trials as excluded: 2 singly, 6 with their"):
        index = load_source(tmp_path, n_jobs=1).batch.index
    assert set(index["participant"] + index["trial"]) == {"P2a", "P2d", "P2e", "P2f"}
    reasons = result(tmp_path, "trials")["exclusion"]
    assert [reasons[0], reasons[8]] == [
        "participant excluded (by hand: asleep)",
        "by hand: sneezed",
    ]
    predicted = load_source(tmp_path, to_learn=False, n_jobs=1).batch.index
    assert len(predicted.groupby(["participant", "trial"])) == 12
    assert study_ratings(tmp_path)["user"].tolist() == ["P2"] * 4 * 3

    analyze(tmp_path, by_hand={"007": "asleep", "P2": "left"})
    with pytest.raises(InputError, match=r"All 12 complete trials .* are excluded"):
        load_source(tmp_path, n_jobs=1)
    with pytest.raises(InputError, match=r"no participant 'p2'\. Did you mean 'P2'"):
        analyze(tmp_path, by_hand={"p2": "left"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("by_hand: [P1]", "give each participant a reason"),
        ("by_hand: {P1: }", "give each participant a reason"),
        ("trials: {max_data_loss: 30}", "0.3 for 30%"),
    ],
)
def test_a_slip_in_the_settings_is_explained(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(f"exclusions:\n  {text}\n", "utf-8")
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        load_config(tmp_path)


def test_trials_that_are_no_readings_go_only_from_a_new_study(tmp_path):
    recording = session()
    samples = recording.samples
    since_ms = samples["time_ms"] - samples.groupby("trial", observed=True)["time_ms"].transform(
        "min"
    )
    samples = samples[(samples["trial"] != "b") | (since_ms < 157)].reset_index(drop=True)
    trials = recording.trials.assign(seen_before=[name == "e" for name in TRIALS])
    add_session(tmp_path, "007", replace(recording, samples=samples, trials=trials))
    with analyzed(tmp_path, n_jobs=1) as without_config:
        assert without_config.exclusions.empty
    assert analyze(tmp_path, trials={"max_data_loss": 0.4}).exclusions.empty

    (tmp_path / "config.yaml").unlink()
    init_study(tmp_path)
    with analyzed(tmp_path, n_jobs=1) as analysis:
        methods = as_text(methods_paragraph(tmp_path, analysis))
    rows = result(tmp_path, "exclusions")
    assert rows[["trial", "rule"]].to_numpy().tolist() == [
        ["b", "duration"],
        ["b", "fixations"],
        ["e", "seen_before"],
    ]
    assert rows["value"].tolist() == [pytest.approx(157, abs=10), 1, 0]
    assert rows["reason"].tolist()[1:] == ["fixation count 1, under 3", "text seen before"]
    assert "duration below 500 ms, fewer than 3 fixations or a text that had appeared" in methods
    assert "2 were excluded (duration: 1; fixation count: 1; text seen before: 1)" in methods
    assert set(load_source(tmp_path).batch.index["trial"]) == set("acdf")
