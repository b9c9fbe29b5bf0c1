import json
import os
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from relgaze.errors import InputError, InputWarning
from relgaze.models.baselines import LayoutBaseline, LinearDiscriminant, Majority
from relgaze.models.evaluation import resampling
from relgaze.models.evaluation.cross_validation import cross_validate
from relgaze.models.evaluation.splits import HELD_OUT, inner_folds
from relgaze.models.quota import apply_quota, estimate_rates
from tests.invented import as_batch, invented_visits

QUOTA = {"I": 5, "R": 4, "C": 1}


@pytest.fixture(autouse=True)
def _short_bootstrap(monkeypatch):
    monkeypatch.setattr(resampling, "N_BOOTSTRAP", 200)


@pytest.fixture
def visits():
    return invented_visits()


def evaluate(visits, models, n_jobs=1, **options):
    """The evaluation, and the text of its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        evaluation = cross_validate(as_batch(visits), models, n_jobs=n_jobs, **options)
    json.dumps(evaluation.to_dict(), allow_nan=False)
    return evaluation, "\n".join(str(warning.message) for warning in caught)


def spy_on(visits, **options):
    """The index of each fold's training and test batch, as a model sees them."""
    seen = []

    class Spy(Majority):
        def fit(self, batch):
            assert not hasattr(self, "trained_on"), "each fold must have a new model"
            self.trained_on = batch.index
            return super().fit(batch)

        def predict_proba(self, batch):
            seen.append((self.trained_on, batch.index))
            return super().predict_proba(batch)

    return seen, *evaluate(visits, {"spy": Spy}, **options)


@pytest.mark.parametrize("split", HELD_OUT)
def test_no_label_or_held_out_group_of_a_test_fold_reaches_the_model(visits, split):
    seen, evaluation, _ = spy_on(visits, split=split)
    for train, test in seen:
        assert test["label"].isna().all()
        for column in (*HELD_OUT[split], "trial"):
            assert not set(train[column]) & set(test[column])
    tested = pd.concat([test for _, test in seen])
    assert len(tested) == len(tested.drop_duplicates()) == evaluation.n_sentences == 400


def test_layout_exposes_a_split_that_shares_questions(visits):
    leaky, told = evaluate(visits, {"layout": LayoutBaseline}, split="participants")
    assert leaky.models["layout"].scores["accuracy"].value > 0.9
    assert "shares questions between training and test, for 400 of 400" in told
    sound, told = evaluate(visits, {"layout": LayoutBaseline})
    assert sound.models["layout"].scores["accuracy"].value < 0.55
    assert not told


def test_sharing_is_measured_and_not_read_off_the_name_of_the_split(visits):
    own_items = visits.assign(item=visits["trial"])
    evaluation, told = evaluate(own_items, {"majority": Majority}, split="participants")
    assert evaluation.overlap["item"].shared == 0
    assert "questions" not in told
    _, told = evaluate(visits.assign(item=None), {"majority": Majority}, split="participants")
    assert "may share questions" in told


@pytest.mark.parametrize(("split", "column"), [("items", "item"), ("both", "participant")])
def test_a_trial_of_an_unknown_group_is_on_neither_side(visits, split, column):
    visits.loc[visits["trial"] == "3", column] = None
    seen, evaluation, told = spy_on(visits, split=split)
    assert not any("3" in set(side["trial"]) for fold in seen for side in fold)
    assert evaluation.n_sentences == 390
    assert "Left out 10 of 400" in told


def test_unlabelled_sentences_are_context_but_neither_trained_on_nor_scored(visits):
    visits.loc[visits["sentence"] == 2, "label"] = None
    seen, evaluation, told = spy_on(visits)
    for train, test in seen:
        assert 2 not in set(train["sentence"])
        assert (test.groupby("trial").size() == 10).all()
    assert np.sum(evaluation.models["spy"].confusion) == 360
    assert len(evaluation.predictions()) == 400
    assert "No label on 40 of 400" in told


def test_a_class_that_a_fold_never_saw_keeps_its_column_and_a_small_probability(visits):
    visits.loc[(visits["label"] == "C") & (visits["item"] != "1"), "label"] = "R"
    evaluation, told = evaluate(visits, {"majority": Majority})
    row = evaluation.predictions().query("item == '1'").iloc[0]
    assert [row.p_I, row.p_R, row.p_C] == pytest.approx([161 / 323, 161 / 323, 1 / 323])
    assert "'C' is absent from training in 1 of 5 folds" in told


def test_the_scores_are_those_of_the_predictions(visits):
    evaluation, _ = evaluate(visits, {"majority": Majority, "lda": LinearDiscriminant})
    lda = evaluation.models["lda"]
    table = lda.predictions
    assert (table["fold"] == table["item"].astype(int) % 5 + 1).all()
    assert table["label"].tolist() == as_batch(visits).index["label"].tolist()
    accuracy = metrics.accuracy_score(table["label"], table["predicted"])
    loss = metrics.log_loss(table["label"], table[["p_C", "p_I", "p_R"]])
    confusion = metrics.confusion_matrix(table["label"], table["predicted"], labels=list("IRC"))
    assert lda.scores["accuracy"].value == pytest.approx(accuracy)
    assert lda.scores["perplexity"].value == pytest.approx(np.exp(loss))
    assert lda.confusion == confusion.tolist()
    for estimate in lda.scores.values():
        assert estimate.interval[0] < estimate.value < estimate.interval[1]

    (comparison,) = evaluation.comparisons
    assert (comparison.model, comparison.against) == ("lda", "majority")
    assert comparison.accuracy.difference == pytest.approx(accuracy - 0.5)
    # The majority gets 20 of each item's 40 sentences right.
    gains = (table["label"] == table["predicted"]).groupby(table["item"]).sum() - 20
    peer = stats.permutation_test((gains.to_numpy(),), np.sum, permutation_type="samples")
    assert comparison.accuracy.p == pytest.approx(peer.pvalue)
    assert comparison.log_loss.interval[1] < 0 < comparison.accuracy.interval[0]


def test_a_model_does_not_differ_from_itself(visits):
    evaluation, _ = evaluate(visits, {"a": LinearDiscriminant, "b": LinearDiscriminant})
    loss = evaluation.comparisons[0].log_loss
    assert (loss.difference, loss.interval, loss.p_holm) == (0, (0, 0), 1)


def test_two_processes_give_the_result_of_one_and_each_warning_once(visits):
    class Grumbler(LayoutBaseline):
        def fit(self, batch):
            for _ in range(2):
                warnings.warn("too few sentences", InputWarning, stacklevel=1)
            return super().fit(batch)

    models = {"lda": LinearDiscriminant, "grumbler": Grumbler}
    (one, told_by_one), (two, told_by_two) = (evaluate(visits, models, n) for n in (1, 2))
    assert one.to_dict() == two.to_dict()
    assert one.predictions().equals(two.predictions())
    assert told_by_one == told_by_two == "grumbler, in 5 of 5 folds: too few sentences"


@pytest.mark.long
def test_a_worker_that_dies_is_reported(visits):
    class Dying(Majority):
        def fit(self, batch):
            os._exit(1)

    with pytest.raises(ChildProcessError, match="fewer --jobs"):
        evaluate(visits, {"dying": Dying}, n_jobs=2)


def answering(row):
    class Fixed(Majority):
        def predict_proba(self, batch):
            return np.tile(row, (len(batch), 1))

    return {"fixed": Fixed}


def test_a_model_that_answers_nan_is_not_scored(visits):
    with pytest.raises(InputError, match=r"'fixed'.*no probabilities for sentence 1 of trial 5"):
        evaluate(visits, answering([np.nan] * 3))


def test_a_probability_of_zero_for_the_truth_is_pointed_out(visits):
    _, told = evaluate(visits, answering([0, 0.5, 0.5]))
    assert "for 40 of 400 sentences" in told


def test_one_class_is_refused(visits):
    with pytest.raises(InputError, match="at least two classes"):
        evaluate(visits.assign(label="I"), {"majority": Majority})


@pytest.mark.parametrize("split", HELD_OUT)
def test_trials_reach_a_model_whole_and_in_their_recorded_order(visits, split):
    recorded = list(np.random.default_rng(0).permutation(visits["trial"].unique()))
    visits = visits.sort_values("trial", key=lambda names: names.map(recorded.index), kind="stable")
    for fold in spy_on(visits, split=split, seed=1)[0]:
        for side in fold:
            assert side["trial"].map(recorded.index).is_monotonic_increasing
            assert (side.groupby("trial").size() == 10).all()


def test_a_model_that_takes_unlabelled_sentences_is_given_those_of_its_trials(visits):
    class Inclusive(Majority):
        takes_unlabelled = True

        def fit(self, batch):
            self.sizes = {"sentences": len(batch), "items": batch.index["item"].nunique()}
            return super().fit(batch.take(batch.index["label"].notna()))

        def training_summary(self):
            return self.sizes

    visits.loc[visits["sentence"] == 2, "label"] = None
    evaluation, _ = evaluate(visits, {"inclusive": Inclusive})
    assert evaluation.models["inclusive"].training == [{"sentences": 320, "items": 8}] * 5


def test_a_quota_takes_its_rates_from_the_training_fold(visits):
    skipped = np.where(visits["item"].isin(["5", "10"]), "R", "I")
    visits = visits[(visits["label"] != skipped) | (visits["sentence"] > 5)]
    evaluation, _ = evaluate(visits, {"lda": LinearDiscriminant}, quota=QUOTA)
    assert evaluation.to_dict()["quota"] == QUOTA

    batch, classes = as_batch(visits), ["C", "I", "R"]
    tested = batch.index["item"].isin(["5", "10"]).to_numpy()
    train, test = batch.take(~tested), batch.take(tested)
    alone = LinearDiscriminant().fit(train).predict_proba(test)
    rates = estimate_rates(train, classes, QUOTA)._asdict()
    expected = apply_quota(alone, classes, test.trial_numbers, QUOTA, **rates)
    np.testing.assert_allclose(evaluation.predictions()[["p_C", "p_I", "p_R"]][tested], expected)


def test_a_quota_holds_in_a_fold_that_never_saw_a_class(visits):
    visits = visits[(visits["label"] != "C") | (visits["item"] == "1")]
    table = evaluate(visits, {"majority": Majority}, quota=QUOTA)[0].predictions()
    np.testing.assert_allclose(table.query("item == '1'").groupby("trial")["p_C"].sum(), 1)


def test_a_constant_has_an_auc_of_a_half_however_the_folds_differ(visits):
    visits.loc[
        (visits["label"] == "I") & (visits["sentence"] < visits["item"].astype(int)), "label"
    ] = "R"
    result = evaluate(visits, {"majority": Majority})[0].models["majority"]
    two = result.predictions.query("label != 'C'")
    assert metrics.roc_auc_score(two["label"] == "R", two["p_R"] / two["p_I"]) < 0.45
    assert (result.scores["auc"].value, *result.scores["auc"].interval) == (0.5, 0.5, 0.5)


def test_groups_are_held_out_whole_inside_and_out_and_named(visits):
    class Tuned(Majority):
        def fit(self, batch):
            for fold in inner_folds(batch):
                assert not set(batch.groups[fold.train]) & set(batch.groups[fold.test])
            return super().fit(batch)

    batch = as_batch(visits)
    batch.index["group"] = "p" + ((batch.index["item"].astype(int) - 1) // 2).astype(str)
    with pytest.warns(InputWarning, match="only 5 paragraphs to resample"):
        evaluation = cross_validate(batch, {"tuned": Tuned}, group="paragraph", n_jobs=1)
    assert evaluation.held_out == {"paragraph": 5}
    assert evaluation.overlap["paragraph"].shared == evaluation.overlap["item"].shared == 0
    assert set(evaluation.predictions().groupby(batch.groups)["fold"].nunique()) == {1}


def test_an_unread_answer_is_a_miss_and_chance_counts_every_sentence(visits):
    is_unread = (visits["label"] == "C") & (visits["participant"] == visits["participant"][0])
    unread = as_batch(visits[is_unread]).index
    evaluation, _ = evaluate(visits[~is_unread], {"majority": Majority}, unread=unread)
    assert evaluation.models["majority"].scores["ranked_first"].value == pytest.approx(0.75 / 10)
    assert evaluation.chance["ranked_first_by_item"] == pytest.approx(0.1)
    assert evaluation.chance["choice_perplexity"] == pytest.approx(10)


def test_baselines_give_a_verdict_and_change_no_other_comparison(visits):
    models = {"majority": Majority, "lda": LinearDiscriminant}
    alone, _ = evaluate(visits, models)
    beside, _ = evaluate(
        visits, models, baselines={"dwell": LinearDiscriminant, "no-gaze": Majority}
    )
    assert beside.comparisons[:1] == alone.comparisons
    assert beside.predictions().equals(alone.predictions())
    assert beside.verdicts["lda"].sentence.startswith(
        "By log loss, lda is better than no-gaze, and no better than dwell."
    )
    assert beside.verdicts["majority"].against == {"dwell": "worse", "no-gaze": "no better"}
    assert "has not shown that gaze adds anything" in beside.verdicts["majority"].sentence


def test_a_lead_that_four_items_cannot_prove_is_within_chance():
    few = invented_visits(n_participants=20, n_items=4)
    evaluation, _ = evaluate(few, {"lda": LinearDiscriminant}, baselines={"no-gaze": Majority})
    assert evaluation.verdicts["lda"].against == {"no-gaze": "within chance"}


def test_no_label_of_a_test_fold_reaches_its_pool():
    visits = invented_visits(n_items=15)
    is_tested = visits["item"].isin(["5", "10", "15"])
    swapped = visits.assign(
        label=visits["label"].mask(is_tested, visits["label"].map({"I": "R", "R": "I", "C": "C"}))
    )
    first, second = (
        evaluate(each, {"lda": LinearDiscriminant}, consensus=True)[0].consensus
        for each in (visits, swapped)
    )
    assert all(first.fitted)
    is_same = np.isclose(first.table["p_R"], second.table["p_R"], rtol=1e-9, atol=0)
    assert (is_same == first.table["item"].isin(["5", "10", "15"])).all()

    table = first.table
    loss = metrics.log_loss(table["label"], table[["p_C", "p_I", "p_R"]])
    assert first.scores["perplexity"].value == pytest.approx(np.exp(loss))
    assert list(first.by_readers) == [1, 2, 3, 4]
    assert first.by_readers[1]["accuracy"].value < first.scores["accuracy"].value


def test_a_consensus_needs_items_that_are_held_out_whole(visits):
    with pytest.raises(InputError, match="Use --split items"):
        evaluate(visits, {"majority": Majority}, split="participants", consensus=True)
