"""The named model `global`: all of a trial's passes, moves and phases in one hidden chain."""

from relgaze.models.hmm.trial.model import GlobalHMM

__all__ = ["GlobalHMM"]
