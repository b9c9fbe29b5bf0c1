from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from relgaze.errors import InputError
from relgaze.models.retrieval.dirichlet import DirichletMixture
from relgaze.workflows.recommend.evidence import Evidence, gather
from relgaze.workflows.recommend.gaze import GazeJudge
from relgaze.workflows.recommend.held_out import HeldOut
from relgaze.workflows.recommend.ranking import _unhelpful, as_sources, rank
from relgaze.workflows.recommend.sources import SOURCES

pytestmark = pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")

NAMES = ["gaze", "ratings", "query"]


@pytest.fixture(scope="module")
def evidence(_browsed):
    with pytest.warns(match="simulated"):
        return gather(_browsed, "S01", n_jobs=1)


def held_out(evidence):
    return HeldOut(evidence, GazeJudge(evidence), ["S01", "S02"], [])


def flipped(evidence, rows):
    liked = evidence.history["liked"]
    return replace(evidence, history=evidence.history.assign(liked=liked.mask(rows, 1 - liked)))


def raters(tastes, n_titles=40):
    """Each likes the even titles, about owls, or the odd ones, about bread."""
    rows = [
        (user, str(at), f"{('owls', 'bread')[at % 2]} {at}", at // 4, float(at % 2 == taste), -1)
        for user, taste in tastes.items()
        for at in range(n_titles - 10 * (user == "me"))
    ]
    history = pd.DataFrame(rows, columns=["user", "item", "text", "screen", "liked", "sequence"])
    return Evidence(history[["item", "text"]].drop_duplicates(), history, None, 0.5)


@pytest.mark.parametrize(("signals", "n_kept"), [((2, 1, 0), 2), ((0, 0, 0), 0), ((2, None, 0), 1)])
def test_sources_that_know_nothing_or_repeat_another_did_not_help(signals, n_kept):
    rng = np.random.default_rng(0)
    taught = pd.DataFrame({"liked": np.arange(300) % 2.0})
    for name, signal in zip(NAMES, signals, strict=True):
        own = expit((signal or 0) * (taught["liked"] - 0.5) + rng.normal(size=300))
        taught[name] = taught["gaze"] if signal is None else own
    mixture = DirichletMixture().fit(as_sources(taught, NAMES), taught["liked"])
    unhelpful = _unhelpful(mixture, taught, NAMES)
    assert ("query" in unhelpful, len(unhelpful)) == (True, 3 - n_kept)


@pytest.mark.parametrize("unlabelled_from", [14, 13])
def test_a_screen_s_picks_reach_no_source_that_predicts_it(evidence, unlabelled_from):
    history = evidence.history
    own = history["user"] == "S01"
    evidence = evidence.without_picks(own & (history["screen"] >= unlabelled_from))
    changed = flipped(evidence, own & (history["screen"] == 2))
    before, after = (held_out(each).seen("S01") for each in (evidence, changed))
    on_screen = before["screen"] == 2
    assert before.loc[on_screen, NAMES].notna().any().all()
    pd.testing.assert_frame_equal(before.loc[on_screen, NAMES], after.loc[on_screen, NAMES])
    assert ((before[NAMES] - after[NAMES]).abs().max() > 1e-4).all()


def test_a_stand_in_for_a_reader_without_picks_is_judged_without_theirs(evidence):
    evidence = evidence.without_picks(evidence.history["user"] == "S01")
    changed = flipped(evidence, evidence.history["user"] == "S02")
    before, after = (held_out(each).seen("S02") for each in (evidence, changed))
    pd.testing.assert_frame_equal(before[NAMES], after[NAMES])
    assert before["query"].notna().all()


def test_gaze_reaches_other_sources_only_from_other_screens_that_have_no_picks(evidence):
    history = evidence.history
    evidence = evidence.without_picks((history["user"] == "S01") & (history["screen"] >= 10))
    feedback = held_out(evidence).feedback("S01", fold=1)
    screens = history["screen"][feedback.index]
    assert set(screens) == set(range(14)) - {1, 6, 11}
    assert (feedback["liked"].isin([0, 1]) == (screens < 10)).all()


def test_contributions_sum_to_the_prediction_and_unseen_titles_have_no_gaze(evidence):
    ranking = rank(evidence, "S01")
    table = ranking.table
    added = table[[f"from_{name}" for name in NAMES]].sum(axis=1)
    np.testing.assert_allclose(logit(ranking.prior) + added, logit(table["p_liked"]), atol=1e-6)
    assert (len(table), table["seen"].sum(), ranking.gaze_models) == (120, 84, ["study"])
    assert table["p_liked"].is_monotonic_decreasing
    assert table["from_gaze"][~table["seen"]].isna().all()
    by_pick = table.groupby("picked")["p_gaze"].mean()
    assert by_pick[1] > by_pick[0] + 0.1


def test_one_reader_s_two_screens_without_picks_fall_back_on_everything(evidence):
    own = evidence.of("S01")
    few = replace(evidence, history=own[own["screen"] < 2].assign(liked=np.nan).reset_index())
    ranking = rank(few, "S01")
    assert (ranking.sources, ranking.gaze_models) == (["gaze", "query"], ["builtin"])
    assert ranking.fitted_on.empty
    assert ranking.table["p_liked"].between(0, 1, inclusive="neither").all()


@pytest.mark.parametrize("taste", [0, 1])
@pytest.mark.parametrize("source", ["ratings", "query"])
def test_each_source_alone_finds_a_rater_s_taste(source, taste):
    evidence = raters({"me": taste} | {f"r{at}": at % 2 for at in range(12)})
    own, new = evidence.of("me"), evidence.titles.tail(10)
    chances = SOURCES[source](evidence, ["me"], []).chances("me", own, new)
    assert ((chances > 0.5) == (new["item"].astype(int) % 2 == taste)).all()


def test_another_source_joins_by_being_listed(monkeypatch):
    class Even:
        def __init__(self, evidence, users, texts): ...

        def chances(self, user, feedback, targets):
            return np.where(targets["item"].astype(int) % 2, 0.2, 0.8)

    monkeypatch.setitem(SOURCES, "even", Even)
    ranking = rank(raters({"me": 0}), "me")
    assert ranking.sources == ["query", "even"]
    assert ((ranking.table["from_even"] > 0) == (ranking.table["p_even"] == 0.8)).all()


def test_a_rater_whose_picks_are_ignored_is_refused():
    evidence = raters({"me": 0, "other": 1})
    with pytest.raises(InputError, match="Nothing tells what me likes"):
        rank(evidence.without_picks(evidence.history["user"] == "me"), "me")
