import numpy as np
import pytest

from relgaze.models.gaze_profile import STATISTICS, departures, gaze_profile
from relgaze.workflows.sources import load_source
from tests.invented import as_batch, invented_batch, invented_visits


@pytest.fixture(scope="module")
def profile():
    return gaze_profile(invented_batch())


def test_statistics_worked_out_by_hand():
    visits = invented_visits(1, 1)[:4].assign(
        sentence=[1, 1, 2, 1],
        sentence_length=[4, 4, 8, 4],
        fixation_count=[1, 2, 1, 2],
        visit_ms=[100, 400, 200, 900],
    )
    medians = {name: usual.median for name, usual in gaze_profile(as_batch(visits)).items()}
    assert medians == pytest.approx(
        dict(zip(STATISTICS, [200, 1.5, 6, 2, 6, 0.5, 4 / 3], strict=True))
    )


@pytest.mark.parametrize("factor", [0, 0.001, 3, 1000])
def test_only_the_reader_who_differs_is_named(profile, factor):
    visits = invented_visits(seed=1)
    visits.loc[visits["participant"] == "3", "visit_ms"] *= factor
    assert [each[:2] for each in departures(profile, as_batch(visits))] == [("3", "fixation_ms")]


def test_unknown_readers_are_one_group_and_missing_values_say_nothing(profile):
    visits = invented_visits(seed=1).assign(participant=None, visit_ms=np.nan, sentence_length=90)
    found = [each[:2] for each in departures(profile, as_batch(visits))]
    assert found == [(None, "sentence_length"), (None, "fixations_per_word")]
    assert "fixation_ms" not in gaze_profile(as_batch(visits))


def test_no_held_out_pascal_reader_raises_an_alarm(pascal_csv):
    batch = load_source(pascal_csv).batch
    for reader in batch.index["participant"].unique():
        theirs = batch.index["participant"].eq(reader).to_numpy()
        assert departures(gaze_profile(batch.take(~theirs)), batch.take(theirs)) == []
