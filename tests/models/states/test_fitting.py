from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from relgaze.data.moves import MOVE_COLUMNS
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError, InputWarning
from relgaze.models.states.description import occupancy, state_statistics
from relgaze.models.states.fitting import fit_states
from relgaze.models.states.folds import partition
from relgaze.models.states.selection import close_rivals, selection_table
from relgaze.models.states.state_names import state_name
from relgaze.models.states.tables import state_tables


def drawn(switching, contrast=1.0, length=40):
    """Trials of 5 readers and 12 items, whose two states swap at each condition's rate."""
    rng, parts = np.random.default_rng(0), []
    for trial in range(60):
        condition = list(switching)[trial // 5 % len(switching)]
        state = np.append(0, rng.random(length - 1) < switching[condition]).cumsum() % 2
        log_ms = 5 + 0.15 * (trial % 5) + 0.7 * contrast * state + rng.normal(0, 0.2, length)
        moves = {
            "fixation_ms": np.exp(log_ms),
            "saccade_words": rng.lognormal(0, 0.4, length),
            "forward": 1.0 * (rng.random(length) > 0.1 + 0.6 * contrast * state),
            "lines_down": 1.0 * (rng.random(length) < 0.1),
            "seen_before": 1.0 * (rng.random(length) < 0.2),
        }
        ids = {"participant": f"P{trial % 5}", "item": f"i{trial // 5}", "trial": str(trial)}
        parts.append(pd.DataFrame(moves).assign(**ids, label=condition, state=state))
    table = pd.concat(parts).assign(sentence=1, line=1)
    return SequenceBatch.from_table(table, MOVE_COLUMNS, True), table["state"].to_numpy()


@pytest.fixture(scope="module")
def two_conditions():
    trials, states = drawn({"calm": 0.1, "restless": 0.5})
    return fit_states(trials, range(1, 4), n_jobs=1), states


def test_states_mean_the_same_in_every_condition(two_conditions):
    fit, states = two_conditions
    assert fit.posteriors.shape[1] == 2
    agrees = fit.posteriors.argmax(axis=1) == states
    assert min(pd.Series(agrees).groupby(fit.condition_numbers.repeat(40)).mean()) > 0.93


def test_transitions_count_the_data_s_own(two_conditions):
    fit, _ = two_conditions
    moves = state_tables(fit)["transitions"]
    assert moves["count"][moves["condition"].isna()].sum() == pytest.approx(60 * 41)
    swaps = moves[(moves["from"] == "1") & (moves["to"] == "2")].dropna()
    assert swaps["probability"].tolist() == pytest.approx([0.1, 0.5], abs=0.05)


def test_the_hmm_tells_conditions_apart_whose_averages_are_alike(two_conditions):
    scores = two_conditions[0].prediction.scores
    assert scores["dhmm"]["accuracy"].value > 0.9
    assert scores["logistic"]["accuracy"].value < 0.8


def test_a_fold_s_predictions_do_not_depend_on_its_other_test_trials(two_conditions):
    fit, _ = two_conditions
    changed, *others = fit.partition.folds[0].test
    values = fit.trials.values.copy()
    values[40 * changed : 40 * changed + 40, 0] *= 2
    again = fit_states(replace(fit.trials, values=values), range(1, 4), n_jobs=1)
    for model in ("dhmm", "logistic"):
        before, after = (each.prediction.probabilities[model] for each in (fit, again))
        np.testing.assert_allclose(after[others], before[others], rtol=1e-9)
        assert not np.allclose(after, before, rtol=1e-9)


def test_readers_who_differ_only_in_pace_have_one_state():
    fit = fit_states(drawn({None: 0.1}, contrast=0)[0], [1, 2], n_jobs=1)
    assert (fit.posteriors.shape[1], fit.prediction) == (1, None)


def test_statistics_with_certain_states_are_those_of_the_groups():
    trials, states = drawn({None: 0.2}, length=15)
    found = state_statistics(trials, np.eye(2)[states])
    groups = pd.DataFrame(trials.values, columns=MOVE_COLUMNS).groupby(states)
    np.testing.assert_allclose(found["fixation_ms"], groups["fixation_ms"].mean())
    np.testing.assert_allclose(found["fixation_sd_ms"], groups["fixation_ms"].std(ddof=0))
    np.testing.assert_allclose(found["saccade_words"], groups["saccade_words"].median(), 0.01)
    by_step = states.reshape(60, 15).mean(axis=0)
    first_tenth = occupancy(trials, np.eye(2)[states])["share"][1]
    assert first_tenth == pytest.approx((by_step[0] + by_step[1] / 2) / 1.5)


def test_a_state_must_pay_its_price_even_after_one_that_does_not():
    log_joint = np.outer([0, 0.01, 0.12, 0.145, 0.15], np.full(8, 10))
    table = selection_table(range(1, 6), log_joint, np.full(8, 10), np.arange(8))
    assert (table["n_states"][table["chosen"]].item(), close_rivals(table)) == (3, [4])


READING = {"saccade_words": 1.2, "forward": 0.7, "backward": 0.1, "next_line": 0.15}
READING |= {"seen_before": 0.1, "relative_duration": 0.95, "ends": 0.1}


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({}, "reading"),
        ({"saccade_words": 5, "forward": 0.2}, "scanning"),
        ({"saccade_words": 5, "forward": 0.2, "relative_duration": 1.2}, None),
        ({"saccade_words": 9, "forward": 0, "next_line": 0.9}, None),
        ({"seen_before": 0.9, "ends": 0.9}, "deciding"),
        ({"seen_before": 0.9}, None),
        ({"saccade_words": np.nan}, None),
    ],
)
def test_a_name_needs_the_whole_of_its_rule(changes, name):
    assert state_name(READING | changes) == name


@pytest.mark.parametrize("held_out", ["item", "participant"])
def test_folds_hold_out_what_would_give_the_condition_away(held_out):
    index = drawn({None: 0.1}, length=2)[0].index
    split = partition(index, pd.factorize(index[held_out])[0] % 2, 0)
    assert sorted(np.concatenate([fold.test for fold in split.folds])) == list(range(60))
    for fold in split.folds:
        assert not set(index[held_out][fold.train]) & set(index[held_out][fold.test])


def test_a_condition_with_one_item_cannot_have_items_held_out():
    index = drawn({None: 0.1}, length=2)[0].index
    with pytest.warns(InputWarning, match="folds hold out participants"):
        partition(index, (index["item"] == "i0").to_numpy(int), 0)


def test_too_little_is_refused_and_a_constant_feature_is_named():
    trials, _ = drawn({"a": 0.1, "b": 0.1})
    with pytest.raises(InputError, match="Too few trials to find states in: 4,"):
        fit_states(trials.take(range(4)))
    with pytest.raises(InputError, match="Too few trials have the condition 'b': 2"):
        fit_states(trials.take(range(7)))
    with pytest.raises(InputError, match="Every feature is constant"):
        fit_states(replace(trials, values=np.ones_like(trials.values)))
    trials.values[:, 0] = 200
    with pytest.warns(InputWarning, match="Constant .*: fixation duration"):
        fit_states(trials, [2], n_jobs=1)
