"""Add the model files that tests/fixtures/models lacks in today's format. None is ever replaced.

Run it after raising FORMAT_VERSION or naming a new model: python -m scripts.model_fixtures
"""

import gzip
import json
import tempfile
import warnings
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from relgaze.data.features import SCREEN_MEASURES
from relgaze.models.hmm.posterior import JointPosterior
from relgaze.models.kernels.features import KernelFeatures
from relgaze.models.named import DEFAULT_MODEL, MODELS
from relgaze.models.samplers import NoUTurn
from relgaze.workflows.model_file import FORMAT_VERSION, TrainedModel, save_model
from relgaze.workflows.relevance import adapt, train
from tests.invented import invented_visits
from tests.old_models import ADAPTED, EXPECTED, GAZE, MODEL, as_source, folder_of, opened, results

# Fewer draws and centres keep the files small, and leave their form as it is.
SAMPLING = {
    "sampler": NoUTurn(max_depth=3),
    "n_chains": 2,
    "n_warmup": 10,
    "n_draws": 10,
    "n_kept": 5,
    "n_init": 1,
}
N_CENTRES = 12


def invented_gaze(labels: str, seed: int) -> pd.DataFrame:
    """24 trials, with a screen's measures and some missing saccades."""
    visits, random = invented_visits(4, 6, labels, seed), np.random.default_rng(seed)
    for name in SCREEN_MEASURES:
        visits[name] = visits["trial"].map(pd.Series(random.random(24), visits["trial"].unique()))
    visits.loc[random.random(len(visits)) < 0.1, "saccade_in_px"] = np.nan
    return visits.round(4)


def fitted(name: str, visits: pd.DataFrame) -> TrainedModel:
    if name == ADAPTED:
        return adapt(as_source(invented_gaze("IIIRR", seed=1)), fitted(DEFAULT_MODEL, visits))
    with (
        patch.object(JointPosterior, "sampling", SAMPLING),
        patch.object(KernelFeatures, "fit", partial(KernelFeatures.fit, n_centres=N_CENTRES)),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "The chains have not mixed")
        return train(as_source(visits, whole_trials=name == "screen"), name, n_threads=1)


def add_fixtures(folder: Path, scratch: Path) -> None:
    visits = invented_gaze("IIRRC", seed=0)
    trials = visits["trial"].astype(int)
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / GAZE).exists():
        # The first of these three is also trained on, and a model must still recognise it.
        visits[trials >= 22].to_csv(folder / GAZE, index=False, lineterminator="\n")
    for name in (*MODELS, ADAPTED):
        if (packed := folder / f"{name}{MODEL}").exists():
            continue
        save_model(fitted(name, visits[trials <= 22]), plain := scratch / "model.json")
        packed.write_bytes(gzip.compress(plain.read_bytes(), mtime=0))
        expected = results(opened(packed, scratch), folder / GAZE)
        lines = [f' "{key}": {json.dumps(np.round(x, 9).tolist())}' for key, x in expected.items()]
        (folder / f"{name}{EXPECTED}").write_bytes(("{\n" + ",\n".join(lines) + "\n}\n").encode())
        print(f"Added {packed}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        add_fixtures(folder_of(FORMAT_VERSION), Path(temporary))
