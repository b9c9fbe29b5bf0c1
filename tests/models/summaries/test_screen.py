import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from relgaze.data.features import SCREEN_MEASURES
from relgaze.data.sequences import SequenceBatch
from relgaze.models.features.screens import SCREEN_BATCH_FEATURES, screen_summaries
from relgaze.models.summaries.logistic import ScreenModel


def trials(labels, n_visits=2, **measures):
    table = pd.DataFrame(
        {"label": list(labels), "visit_ms": 600.0, "fixation_count": 3, **measures}
    )
    table = table.assign(
        participant="P", item=None, trial=table.index.astype(str), sentence=1, line=1
    )
    visits = table.loc[table.index.repeat(n_visits)]
    return SequenceBatch.from_table(visits, [*SCREEN_BATCH_FEATURES, *measures], whole_trials=True)


def test_a_summary_depends_on_no_other_trial_nor_on_the_number_of_visits():
    measures = dict(zip(SCREEN_MEASURES, np.random.default_rng(0).random((13, 3)), strict=True))
    together = screen_summaries(trials("IRI", **measures))
    alone = screen_summaries(trials("IRI", n_visits=9, **measures).take([2]))
    assert together.drop(columns="pupil").notna().all(axis=None)
    np.testing.assert_allclose(alone.iloc[0], together.iloc[2])


def test_visits_alone_still_give_fixation_time_and_pupil():
    found = screen_summaries(trials("I", pupil_max=-0.2)).iloc[0].dropna().to_dict()
    assert found == pytest.approx({"fixation_time": np.log(201), "pupil": -0.2})


def test_probabilities_are_those_for_equally_common_classes():
    # Unit normals one apart: under equal priors, the log odds are the distance from their middle.
    relevant = np.arange(5000) % 5 == 0
    z = np.random.default_rng(0).normal(relevant - 0.5)
    model = ScreenModel().fit(trials(np.where(relevant, "R", "I"), coverage=0.5 + z / 20))
    new = np.array([-1.5, 0, 1.5])
    found = model.predict_proba(trials("III", coverage=0.5 + new / 20))
    np.testing.assert_allclose(found[:, 1], expit(new), atol=0.03)


def test_without_end_cues_the_ending_is_not_read():
    class WithoutEnding(ScreenModel):
        end_cues = False

    batch = trials("IR" * 50, end_depth=[0.9, 0.1] * 50, coverage=[0.2, 0.2, 0.6, 0.6] * 25)
    assert ScreenModel().fit(batch).predict_proba(batch)[1, 1] > 0.7
    np.testing.assert_allclose(WithoutEnding().fit(batch).predict_proba(batch), 0.5)
