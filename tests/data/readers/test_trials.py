import pandas as pd
import pytest

from relgaze.data.readers.trials import TrialMessages, find_trials, label_trials
from relgaze.errors import InputError


def trials_of(*texts, **settings):
    """One message every 10 ms."""
    messages = pd.DataFrame({"time_ms": range(0, 10 * len(texts), 10), "text": texts})
    return find_trials(messages, TrialMessages(**settings), (0, 1000))


def test_repeated_names_are_made_distinct_and_the_word_may_stand_anywhere():
    trials = trials_of("TRIALID 007", "TRIAL_RESULT 0", "block 2 TRIALID 007", "TRIALID")
    assert trials.to_numpy().tolist() == [["007", 0, 10], ["007 (2)", 20, 30], ["3", 30, 1000]]
    assert label_trials([25, 5, 10, 30], trials).codes.tolist() == [1, 0, -1, 2]


def test_configured_messages_bound_the_reading():
    trials = trials_of("go a", "ENDTEXT", "TEXT", "gone", start="go", onset="text", offset="gone")
    assert trials.to_numpy().tolist() == [["a", 20, 30]]


@pytest.mark.parametrize("place", [0, 1, 2], ids=["ahead", "within", "after"])
def test_variables_reach_their_own_trial(place):
    texts = []
    for story in "ab":
        trial = ["TRIALID 1", "TRIAL_RESULT 0"]
        trial.insert(place, f"!V TRIAL_VAR story {story}")
        texts += trial
    assert trials_of(*texts, item="story")["item"].tolist() == ["a", "b"]


def test_a_variable_neither_marks_a_trial_nor_replaces_its_name():
    trials = trials_of("TRIALID a", "!V TRIAL_VAR trialid 5", "!V TRIAL_VAR trial 6")
    assert trials[["trial", "var_trial"]].to_numpy().tolist() == [["a", "6"]]


@pytest.mark.parametrize("setting", ["start", "end", "onset", "offset", "item"])
def test_a_setting_that_matches_nothing_is_refused(setting):
    with pytest.raises(InputError, match=f"readers.trials.{setting}"):
        trials_of("TRIALID 1", **{setting: "absent"})


def test_a_word_of_the_stimulus_marks_nothing():
    trials = trials_of("go a", "!V IAREA RECTANGLE 1 0 0 9 9 go", start="go")
    assert trials["trial"].tolist() == ["a"]
