"""Model files of each format version, kept with some gaze and with what they made of it."""

import gzip
import warnings
from pathlib import Path

import pandas as pd

from relgaze.data.sequences import INDEX_COLUMNS, SequenceBatch
from relgaze.errors import InputWarning
from relgaze.models.partial.visits import recorded_trials
from relgaze.workflows.model_file import load_model
from relgaze.workflows.relevance import judges_whole_trials, predict
from relgaze.workflows.relevance.provenance import count_trained_on
from relgaze.workflows.sources import Source, batch_digest
from tests.invented import with_texts

FIXTURES = Path(__file__).parent / "fixtures" / "models"
GAZE, MODEL, EXPECTED = "visits.csv", ".json.gz", ".expected.json"
ADAPTED = "adapted"


def folder_of(version):
    return FIXTURES / f"format-{version}"


def as_source(visits, whole_trials=False):
    if whole_trials:
        label = visits["item"].map(lambda item: "IR"[int(item) % 2])
        visits = visits.assign(sentence=1, line=1, label=label)
    features = [name for name in visits if name not in INDEX_COLUMNS]
    batch = with_texts(SequenceBatch.from_table(visits, features, whole_trials))
    return Source("invented", Path("invented"), batch_digest(batch), batch, whole_trials)


def opened(packed, scratch):
    """The model in a gzipped file, which is unpacked into the folder `scratch`."""
    path = scratch / packed.stem
    path.write_bytes(gzip.decompress(packed.read_bytes()))
    return load_model(path)


def results(trained, gaze):
    """Lists of numbers by name: all that a model makes of the visits in the file `gaze`."""
    visits = pd.read_csv(gaze, dtype=dict.fromkeys(("participant", "item", "trial"), str))
    source = as_source(visits, judges_whole_trials(trained))
    with warnings.catch_warnings(record=True):
        warnings.simplefilter("always", InputWarning)
        table = predict(source, trained)
    found = table.filter(regex="^(p|low|high)_").to_dict("list")
    found["trials_trained_on"] = list(count_trained_on(source.batch, trained.origins))
    if trained.partial:
        whole, lengths, _ = recorded_trials(source.batch)[0]
        so_far = whole.first_fixations(whole.fixation_count.sum() // 2)
        found["partial"] = trained.partial.predict_proba(so_far, lengths).ravel().tolist()
    return found
