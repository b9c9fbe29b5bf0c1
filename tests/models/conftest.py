import warnings

import pytest

from relgaze.models.hmm.posterior import JointPosterior
from relgaze.models.samplers import NoUTurn


@pytest.fixture(autouse=True)
def short_chains(monkeypatch):
    """The named posteriors take seconds a fit, however few the sentences."""
    brief = {"n_chains": 2, "n_draws": 10, "n_warmup": 10, "n_init": 1}
    monkeypatch.setattr(JointPosterior, "sampling", {"sampler": NoUTurn(max_depth=2), **brief})
    warnings.filterwarnings("ignore", "The chains have not mixed")


@pytest.fixture
def few_trees(monkeypatch):
    """Tuning grows 200 rounds of trees in each fold, however few the sentences."""
    monkeypatch.setattr("relgaze.models.summaries.boosting._ROUNDS", range(10, 21, 10))
