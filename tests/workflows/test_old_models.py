"""A model file of any format version must open, and predict what it did when it was written."""

import gzip
import json

import numpy as np
import pytest

from relgaze.models.named import MODELS
from relgaze.workflows.model_file import FORMAT_VERSION
from tests.old_models import ADAPTED, EXPECTED, FIXTURES, GAZE, MODEL, folder_of, opened, results

FILES = sorted(FIXTURES.glob(f"*/*{MODEL}"))


def test_every_format_is_kept_and_todays_has_every_model():
    assert {path.parent for path in FILES} == {folder_of(n + 1) for n in range(FORMAT_VERSION)}
    todays = {path.name.removesuffix(MODEL) for path in folder_of(FORMAT_VERSION).glob(f"*{MODEL}")}
    assert todays == {*MODELS, ADAPTED}, "Run: python -m scripts.model_fixtures"


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_an_old_file_predicts_what_it_did(path, tmp_path):
    version = json.loads(gzip.decompress(path.read_bytes()))["format_version"]
    assert path.parent == folder_of(version)
    expected = json.loads(path.with_name(path.name.replace(MODEL, EXPECTED)).read_bytes())
    found = results(opened(path, tmp_path), path.with_name(GAZE))
    assert list(found) == list(expected)
    for name, numbers in expected.items():
        np.testing.assert_allclose(found[name], numbers, rtol=0, atol=1e-6, err_msg=name)
