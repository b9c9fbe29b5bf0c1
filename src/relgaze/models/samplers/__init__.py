"""Markov chain Monte Carlo, on a `Problem`'s posterior or on any log density with a gradient."""

from relgaze.models.samplers.chains import SAMPLERS, Chains, Sampler, sample
from relgaze.models.samplers.diagnostics import Diagnostics, diagnose
from relgaze.models.samplers.metropolis import Metropolis
from relgaze.models.samplers.nuts import NoUTurn
from relgaze.models.samplers.posterior import Posterior

__all__ = [
    "SAMPLERS",
    "Chains",
    "Diagnostics",
    "Metropolis",
    "NoUTurn",
    "Posterior",
    "Sampler",
    "diagnose",
    "sample",
]
