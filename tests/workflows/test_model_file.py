import hashlib
import json
from dataclasses import replace
from functools import reduce
from operator import getitem

import numpy as np
import pytest

from relgaze.errors import InputError
from relgaze.models.named import MODELS
from relgaze.workflows.model_file import load_model, save_model
from relgaze.workflows.relevance import train
from relgaze.workflows.sources import load_source
from tests.invented import invented_visits, with_texts, write_pascal
from tests.models.conftest import few_trees, short_chains  # noqa: F401


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    visits = invented_visits(n_participants=3, n_items=2)
    source = load_source(write_pascal(visits, tmp_path_factory.mktemp("data") / "gaze.csv"))
    return replace(source, batch=with_texts(source.batch))


@pytest.fixture(scope="module")
def lda(source):
    return train(source, "lda")


@pytest.fixture
def path(lda, tmp_path):
    save_model(lda, tmp_path / "model.json")
    return tmp_path / "model.json"


def test_the_file_names_its_training_data_but_not_the_machines_folders(source, path):
    text = path.read_text("ascii")
    data = json.loads(text)["training_data"]
    assert data["source"] == "gaze.csv"
    assert data["sha256"] == hashlib.sha256(source.path.read_bytes()).hexdigest()
    assert (data["trials"], data["sentences"]) == (6, 60)
    assert data["class_counts"] == {"I": 30, "R": 24, "C": 6}
    assert source.path.parent.name not in text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_that_an_editor_saved_again_predicts_the_same(source, path, encoding):
    text = json.dumps(json.loads(path.read_bytes()), indent=4, sort_keys=True)
    path.write_text(text, encoding, newline="\r\n")
    np.testing.assert_array_equal(
        load_model(path).model.predict_proba(source.batch),
        train(source, "lda").model.predict_proba(source.batch),
    )


def test_a_file_of_format_version_1_opens(source, tmp_path):
    (tmp_path / "first.json").write_text(
        f"""{{"format_version": 1, "relgaze_version": "0.1.0", "model": "majority",
        "features": [], "classes": ["I", "R"], "training_summary": {{}},
        "training_data": {{"source": "a.csv", "sha256": "{"0" * 64}", "trials": 1, "sentences": 4,
                          "class_counts": {{"I": 3, "R": 1}}, "trial_digests": ["0123456789ab"]}},
        "parameters": {{"classes": ["I", "R"], "frequencies": [0.75, 0.25]}}}}""",
        "utf-8",
    )
    model = load_model(tmp_path / "first.json").model
    assert model.predict_proba(source.batch)[0].tolist() == [0.75, 0.25]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 2', '"format_version": 3, "more": 0', "version 3.*Upgrade"),
        ('"format_version": 2', '"format_version": "2"', "at format_version"),
        ('"format_version": 2,', "", "no format_version"),
        ('"lda"', '"oracle"', "'oracle', which relgaze .* does not know"),
        ('"lda"', '"lda", "model": "lda"', "gives 'model' twice"),
        ('"lda"', '"majority"', "at parameters.frequencies"),
        ('"means": [', '"means": [NaN, ', "NaN"),
        ('"means": [', '"means": [1e999, ', "not a finite number"),
        ('"means": [', '"means": [1.0, ', "means must hold 22 numbers"),
        ('"weights": [[', '"weights": [[1.0, ', "weights must hold 3 by 22 numbers"),
        ('"scales": [', '"scales": [0.0, ', "at parameters.scales.0"),
        ('["C", "I", "R"]', '["I", "R", "C"]', "sorted"),
        ('["C", "I", "R"],\n', '["a", "b", "c"],\n', "its classes"),
        ('"visit_ms"', '"visit_s"', "its features"),
    ],
)
def test_an_altered_file_is_explained(path, old, new, message):
    path.write_text(path.read_text("ascii").replace(old, new), "ascii")
    with pytest.raises(InputError, match=f"model.json.*{message}"):
        load_model(path)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "empty"),
        (b'{"format_version": 1,\n "model": "l', "line 2, column 11"),
        (b"trial,label\n1,I\n", "line 1, column 1"),
        (b"\x80\x04\x95\x10\x01", "not text"),
        (b"[" * 200_000, "nested too deeply"),
        (b"[1, 2]", "no format_version"),
        (b"9" * 5000, "digits"),
    ],
    ids=["empty", "cut off", "table", "pickle", "nested", "list", "long number"],
)
def test_what_is_no_model_file_is_explained(tmp_path, contents, message):
    (tmp_path / "model.json").write_bytes(contents)
    with pytest.raises(InputError, match=f"model.json.*{message}"):
        load_model(tmp_path / "model.json")


def places(node, place=()):
    """The keys that lead to each value in a document, with only the first of each list."""
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(min(len(node), 1)):
            yield (*place, key)
            yield from places(node[key], (*place, key))


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.long
@pytest.mark.usefixtures("few_trees")
def test_any_wrong_value_is_refused_or_harmless(source, tmp_path, name):
    # A kernel model's file grows with the square of its sentences.
    few = source.batch.index.groupby(["trial", "label"]).cumcount() == 0
    source = replace(source, batch=source.batch.take(few.to_numpy()))
    path = tmp_path / "model.json"
    save_model(train(source, name), path)
    # Only the parameters are altered, and the rest would be read again for each wrong value.
    document = json.loads(path.read_bytes()) | {"partial": None}
    path.write_text(json.dumps(document), "ascii")
    assert load_model(path).name == name
    if name == "layout":
        del document["parameters"]["trees"][1:]
    if name == "trees":
        for of_class in document["parameters"]["classifier"]["trees"]:
            del of_class[1:]
    for *parents, key in places(document["parameters"]):
        node = reduce(getitem, parents, document["parameters"])
        right = node[key]
        for wrong in [None, "x", -1, 10**400, [], [[]], {}]:
            node[key] = wrong
            path.write_text(json.dumps(document), "ascii")
            node[key] = right
            try:
                model = load_model(path).model
            except InputError:
                continue
            np.testing.assert_allclose(model.predict_proba(source.batch).sum(axis=1), 1)
