import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from relgaze.errors import InputError
from relgaze.models.features.summaries import Summaries
from relgaze.models.named import DEFAULT_MODEL
from relgaze.models.partial.visits import recorded_trials
from relgaze.workflows.builtin import BUILTIN_PATH, load_builtin
from relgaze.workflows.relevance import adapt, predict, train
from relgaze.workflows.relevance.provenance import PASCAL_CREDIT
from relgaze.workflows.sources import Source, load_source
from tests.invented import as_batch, invented_visits


@pytest.fixture(scope="module")
def pascal(pascal_csv):
    return load_source(pascal_csv)


def nodes(node):
    yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from nodes(child)


def test_it_is_the_default_model():
    assert load_builtin().name == DEFAULT_MODEL


def test_it_credits_its_data_and_names_no_folder():
    data = load_builtin().training_data
    assert (data.source, data.credit) == ("pascal", PASCAL_CREDIT)
    assert [data.credit.split()[0] for data in load_builtin().other_data] == ["Ribeiro,", "Barz,"]
    texts = [node for node in nodes(json.loads(BUILTIN_PATH.read_bytes())) if isinstance(node, str)]
    assert not [text for text in texts if "/" in text or "\\" in text]


def test_it_holds_no_training_rows(pascal):
    """Neither visits nor sentences' summaries, as a kernel model's centres might be."""
    rows = [pascal.batch.values, Summaries.fit(pascal.batch).transform(pascal.batch)]
    for table in rows:
        # A row is known by its values that no other has, in whatever columns they are kept.
        values, counts = np.unique(table.round(6), return_counts=True)
        telling = values[(counts == 1) & (values != values.round(2))]
        for node in nodes(json.loads(BUILTIN_PATH.read_bytes())):
            if isinstance(node, list) and node and all(isinstance(x, float) for x in node):
                assert np.isin(np.round(node, 6), telling).sum() < max(4, len(node) / 5)


def test_another_screen_and_a_tracker_without_pupils_change_nothing(pascal):
    batch, model = pascal.batch.without_labels(), load_builtin().model
    factors = [
        2.5 if name.endswith("_px") else np.nan if name.startswith("pupil") else 1
        for name in batch.feature_names
    ]
    elsewhere = replace(batch, values=batch.values * factors)
    np.testing.assert_allclose(
        model.predict_proba(elsewhere), model.predict_proba(batch), atol=1e-6
    )


@pytest.mark.long
def test_it_is_what_its_command_makes(pascal):
    """Predictions are compared, since the last digits of a fit differ between processors."""
    remedy = "Make the built-in model again, as docs/contributing.md says."
    stored = load_builtin()
    fresh = train(pascal, stored.name, n_threads=1)
    assert fresh.training_data.trial_digests == stored.training_data.trial_digests, remedy
    assert fresh.training_data.credit == PASCAL_CREDIT
    for name, usual in fresh.gaze_profile.items():
        assert dict(stored.gaze_profile[name]) == pytest.approx(dict(usual)), remedy
    batch = pascal.batch.without_labels()
    gaps = fresh.model.predict_proba(batch) - stored.model.predict_proba(batch)
    assert np.abs(gaps).mean() < 0.003, remedy
    for visits, lengths, _ in recorded_trials(batch)[:20]:
        expected = fresh.partial.predict_proba(visits, lengths)
        # NumPy may draw other cuts from the same seed in a later release.
        assert np.abs(stored.partial.predict_proba(visits, lengths) - expected).mean() < 0.02, (
            remedy
        )


def test_whole_trials_go_to_its_model_of_screens():
    visits = invented_visits(1, 4).assign(sentence=1, line=1)
    visits["label"] = np.where(visits["item"] < "3", "I", "R")
    batch = replace(as_batch(visits), whole_trials=True)
    source, builtin = Source("texts", Path("texts"), "0" * 64, batch, True), load_builtin()
    expected = builtin.model.members["screen"].predict_proba(batch)[:, 0]
    np.testing.assert_allclose(predict(source, builtin)["p_I"], expected)
    assert adapt(source, builtin).model.classes_.tolist() == ["I", "R"]
    with pytest.raises(InputError, match="Leave out --quota"):
        predict(source, builtin, {"I": 1, "R": 1})
