"""Less of the work that no example's settings reach. Each command still takes all its steps."""

import sys

import pytest

from relgaze.models import adaptation, partial  # noqa: F401 (they tune on inner folds too)
from relgaze.models.evaluation.splits import inner_folds
from relgaze.models.named import MODELS, model_class
from relgaze.models.samplers.chains import _Chain

_CONSTANTS = {
    "models.evaluation.resampling.N_BOOTSTRAP": 50,
    "models.exploration.importance._MOST_SHUFFLES": 1,
    "models.exploration.learning_metric._ITERATIONS": 5,
    "models.exploration.som._EPOCHS": 2,
    "models.states.chains._RANDOM_STARTS": 2,
    "models.states.chains._ROUNDS": ((3, 1),),
}


@pytest.fixture
def shortened(monkeypatch):
    """For a test of a command's steps, and not of how well its models are tuned."""
    shorten(monkeypatch)


def shorten(monkeypatch):
    for name, value in _CONSTANTS.items():
        monkeypatch.setattr(f"relgaze.{name}", value)
    warm_up, draw = _Chain.warm_up, _Chain.draw
    monkeypatch.setattr(_Chain, "warm_up", lambda chain, _, thin: warm_up(chain, 0, thin))
    monkeypatch.setattr(_Chain, "draw", lambda chain, _, thin: draw(chain, 8, thin))
    _tune_nothing(monkeypatch)


def _tune_nothing(monkeypatch):
    """Models take their untuned settings, as they do when all trials are of one item."""
    for name in MODELS:
        model_class(name)
    for name, module in list(sys.modules.items()):
        # Its own module keeps it, or one that is imported meanwhile would keep the stand-in.
        is_user = name.startswith("relgaze.") and name != inner_folds.__module__
        if is_user and vars(module).get("inner_folds") is inner_folds:
            monkeypatch.setattr(module, "inner_folds", lambda *given, **named: [])
