"""A study of every store format that was ever released still opens, whole."""

import json

import pytest

from relgaze.data.store.database import FORMAT_VERSION
from relgaze.workflows.analyzing import analyzed
from tests.invented_readings import result
from tests.old_studies import STUDIES, stored, unpacked


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_an_old_study_holds_what_it_held_and_is_analysed(version, tmp_path):
    expected = STUDIES / f"format-{version}.json"
    assert expected.exists(), "A new format needs its fixture: python -m scripts.study_fixture"
    study = unpacked(version, tmp_path)
    assert stored(study) == json.loads(expected.read_bytes())

    with analyzed(study, n_jobs=1) as analysis:
        assert [each.failure for each in analysis.sessions] == [None, None]
    assert result(study, "trials")["status"].tolist() == ["complete"] * 4
    assert result(study, "corrections")["state"].tolist() == ["applied"]
    fixations = result(study, "fixations").dropna(subset="word")
    assert set(fixations["participant"]) == {"007", "sim01"}
    # The invented reader looks at each word in turn. One fixation was moved two lines down.
    words = fixations.query("participant == '007'")["word"].tolist()
    assert words == [*range(1, 13), 9, *range(2, 13)]
