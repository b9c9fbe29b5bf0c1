"""The same HMMs in other libraries: one for each of three classes, from the same start."""

import logging
import os
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from hmmlearn.hmm import GaussianHMM
from scipy.special import softmax

from relgaze.data.arrays import Floats
from relgaze.models import HMMClassifier


class Peer(NamedTuple):
    """`fit(n)` runs n iterations of EM, and returns the (classes, states, features) means."""

    fit: Callable[[int], Floats]
    predict_proba: Callable[[], Floats]


def gaussians(model: HMMClassifier, name: str) -> Floats:
    """The means or variances, as (classes, states, features)."""
    return np.stack([each[name] for each in model.emissions_], axis=2)


def with_hmmlearn(sequences: list[Floats], start: HMMClassifier) -> Peer:
    """Sequence i is of class i % 3."""
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)

    def model(c: int, iterations: int) -> GaussianHMM:
        peer = GaussianHMM(
            2, n_iter=iterations, tol=-np.inf, init_params="", implementation="scaling"
        )
        peer.covars_prior = 0
        peer.startprob_ = start.start_probabilities_[c]
        peer.transmat_ = start.transition_probabilities_[c]
        peer.means_, peer.covars_ = gaussians(start, "mean")[c], gaussians(start, "variance")[c]
        return peer

    def fit(iterations: int) -> Floats:
        own = [sequences[c::3] for c in range(3)]
        return np.array(
            [
                model(c, iterations).fit(np.vstack(each), list(map(len, each))).means_
                for c, each in enumerate(own)
            ]
        )

    models = [model(c, 0) for c in range(3)]
    return Peer(fit, lambda: softmax([[m.score(each) for m in models] for each in sequences], 1))


def with_dynamax(sequences: list[Floats], start: HMMClassifier) -> Peer:
    """As `with_hmmlearn`, for sequences of one length. Each call compiles when it is first made.

    It gets its data ready on the device, all classes in one batch, and double precision as ours.
    """
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    import jax
    from dynamax.hidden_markov_model import DiagonalGaussianHMM

    jax.config.update("jax_enable_x64", True)
    means, deviations = gaussians(start, "mean"), np.sqrt(gaussians(start, "variance"))
    flat = {"initial_probs_concentration": 1.0, "transition_matrix_concentration": 1.0}
    hmm = DiagonalGaussianHMM(*means.shape[1:], **flat)
    chains = start.start_probabilities_, start.transition_probabilities_
    names = "initial_probs", "transition_matrix", "emission_means", "emission_scale_diags"
    each = [
        hmm.initialize(**dict(zip(names, own, strict=True)))
        for own in zip(*chains, means, deviations, strict=True)
    ]
    starts = jax.tree.map(lambda *parts: jax.numpy.stack(parts), *(own[0] for own in each))
    together = jax.numpy.array(np.array(sequences))
    by_class = jax.numpy.stack([together[c::3] for c in range(3)])

    @partial(jax.jit, static_argnums=2)
    def fit(starts: Any, by_class: Any, iterations: int) -> Any:
        def of_class(parameters: Any, own: Any) -> Any:
            return hmm.fit_em(parameters, each[0][1], own, num_iters=iterations, verbose=False)[0]

        return jax.vmap(of_class)(starts, by_class).emissions.means

    @jax.jit
    def predict(starts: Any, together: Any) -> Any:
        scores = jax.vmap(jax.vmap(hmm.marginal_log_prob, (0, None)), (None, 0))
        return jax.nn.softmax(scores(starts, together))

    return Peer(
        lambda iterations: np.asarray(fit(starts, by_class, iterations)),
        lambda: np.asarray(predict(starts, together)),
    )
