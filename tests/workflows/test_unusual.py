from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks import planted_faults as planted
from relgaze.analysis.descriptions import describe_trials
from relgaze.errors import InputWarning
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.reporting.unusual import rank_trials, unusual_trials
from tests.invented_readings import add_session, reading, screen_words


def described(n=300):
    rng = np.random.default_rng(0)
    letters = rng.uniform(100, 1000, n)
    return pd.DataFrame(
        {
            **{"participant": (np.arange(n) // 30).astype(str), "session": 1, "trial": range(n)},
            **{"task": "reading", "source": "tobii", "condition": "", "text_letters": letters},
            "data_loss": rng.uniform(0, 0.05, n),
            "down_lines": rng.normal(0.1, 0.05, n),
            "duration_ms": 30 * letters * rng.lognormal(0, 0.3, n),
            "fixation_ms": rng.normal(220, 10, n),
            **dict.fromkeys(["noise_px", "right_letters", "stray_share", "coverage"], np.nan),
            **dict.fromkeys(["fixation_count", "choice_fixations", "response_ms"], np.nan),
            "needed_share": np.nan,
        }
    )


def flagged(trials):
    table = rank_trials(trials)
    return table[table["flagged"]].set_index("trial")["oddities"].to_dict()


def test_planted_faults_come_first_with_their_reasons(tmp_path):
    recordings = planted.simulate(tmp_path / "sound", {"007": "question"}, 20)
    trials = planted.complete_trials(recordings["007"])
    kinds = planted.SHIFTS[3], planted.PRESSES[0], planted.LOSSES[2]
    faults = {("007", trial): fault for trial, fault in zip(trials[3:], kinds, strict=False)}
    found = planted.find_planted(tmp_path / "bad", recordings, faults, np.random.default_rng(0))
    assert sorted(found["trial"]) == sorted(trials)
    assert list(found["flagged"]) == list(found["is_told"]) == [True] * 3 + [False] * 17


def test_a_sound_study_has_no_flags():
    assert not flagged(described(3000))


def test_a_cluster_of_like_faults_does_not_hide_itself():
    trials = described()
    trials.loc[::3, "down_lines"] = -1.4
    found = flagged(trials)
    assert sorted(found) == list(range(0, 300, 3))
    assert found[0].startswith("Gaze lies 1.4 lines above the text; usually 0.1 lines below")


def test_the_sound_trials_of_a_bad_session_are_not_flagged():
    trials = described()
    trials.loc[:24, "data_loss"] = 0.5
    found = flagged(trials)
    assert sorted(found) == list(range(25))
    assert found[0] == "50% of samples are lost; usually 3% (as in most of this session)."


def test_a_trial_can_be_odd_for_its_participant_alone():
    trials = described()
    trials["down_lines"] += np.repeat(np.linspace(-1, 1, 10), 30)
    trials.loc[150, "down_lines"] += 0.8
    ((trial, words),) = flagged(trials).items()
    assert trial == 150
    assert words.endswith("for this participant.")


def test_a_condition_has_its_own_norm():
    trials = described()
    trials.loc[::5, "duration_ms"] /= 20
    assert flagged(trials)
    trials.loc[::5, "condition"] = "skim"
    assert not flagged(trials)


@pytest.mark.parametrize("n", [0, 1, 7])
def test_too_few_trials_get_no_score(n):
    table = rank_trials(described(n))
    ids = ["participant", "session", "trial"]
    assert list(table) == [*ids, "score", "flagged", "oddities", "oddest", "deviation"]
    assert table["score"].isna().sum() == n
    assert not table["flagged"].any()


def test_trials_without_words_are_judged_and_replays_are_not(tmp_path):
    recording = replace(reading(trials=list("abcdefghij")), words=pd.DataFrame())
    samples = recording.samples
    samples.loc[samples["trial"] == "c", ["x", "y"]] = np.nan
    add_session(tmp_path, "P1", recording)
    add_session(tmp_path, "again", recording, source="replay")
    with pytest.warns(InputWarning), analyzed(tmp_path, n_jobs=1) as analysis:
        table = unusual_trials(analysis)
    assert list(table["flagged"]) == [True] + [False] * 9
    assert table["oddities"][0].startswith("100% of samples are lost; usually 0%.")


def test_an_offset_of_a_whole_line_shows_though_lines_were_mistaken():
    words = screen_words("1", 0)
    fixations = pd.DataFrame(
        {"trial": "1", "start_ms": 0, "end_ms": 200, "x": words["left"] + 75}
        | {"y": words["top"] + 50 - 120, "line": (words["line"] - 1).replace(0, np.nan)}
    )
    trials = pd.DataFrame({"trial": ["1"], "response_ms": ["slow"]})
    row = describe_trials(trials, pd.concat([fixations] * 2), words).iloc[0]
    assert row[["down_lines", "stray_share", "coverage"]].tolist() == pytest.approx(
        [-1.2, 1 / 3, 2 / 3]
    )
    assert np.isnan(row["response_ms"])
