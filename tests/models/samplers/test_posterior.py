"""Draws through the C kernel, against posteriors that NumPy and SciPy alone compute on a grid."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

from relgaze.models import BayesianHMMClassifier
from relgaze.models.families import GaussianTerm
from relgaze.models.hmm.kernel import Topology
from relgaze.models.hmm.likelihood import TrainingProblem
from relgaze.models.hmm.observations import Columns, Observations
from relgaze.models.hmm.structure import HMMParameters, Structure
from relgaze.models.samplers import SAMPLERS, Posterior, sample
from relgaze.models.samplers.diagnostics import effective_size
from relgaze.models.trainers.problem import ConjugatePrior
from tests.models.hmm.reference import small_case

pytestmark = pytest.mark.long

STRENGTH, FLOOR = 3.0, 0.3
THIN = {"hmc": 1, "metropolis": 4}
CRITERIA = {"joint": "joint", "discriminative": "conditional"}


def midpoints(low, high, n):
    return low + (high - low) * (np.arange(n) + 0.5) / n


def grid(*axes):
    return [axis.ravel() for axis in np.meshgrid(*axes)]


def weigh(log_prior, log_joint, labels, posterior):
    """Each point's share of the posterior, from its (sequences, classes, points) log p(c, x)."""
    own = log_joint[np.arange(len(labels)), labels]
    if posterior == "discriminative":
        own = own - logsumexp(log_joint, axis=1)
    return softmax(log_prior + own.sum(axis=0))


def assert_agree(draws, values, weights):
    """Means and variances of (chains, draws) and (points,) agree within Monte Carlo error."""
    mean = weights @ values
    for drawn, exact in [(draws, mean), ((draws - mean) ** 2, weights @ (values - mean) ** 2)]:
        size = effective_size(drawn)
        assert size > 100
        assert drawn.mean() == pytest.approx(exact, abs=3.5 * drawn.std() / np.sqrt(size))


def forward(sequence, moves, means, variances):
    """log p(sequence) for two equally likely first states. Any parameter may be (points,)."""
    reach = [0.5, 0.5]
    for x in sequence[:, 0]:
        emitted = [reach[i] * stats.norm.pdf(x, means[i], np.sqrt(variances[i])) for i in (0, 1)]
        reach = [emitted[0] * moves[0][j] + emitted[1] * moves[1][j] for j in (0, 1)]
    return np.log(reach[0] + reach[1])


@pytest.mark.parametrize("posterior", CRITERIA)
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_an_hmm_with_hidden_states_matches_the_grid(sampler, posterior):
    """One state's chance of staying, mean and variance are free. The variance nears its floor."""
    random = np.random.default_rng(0)
    labels = np.arange(16) % 2
    sequences = [
        random.choice([-0.7, 1.2], (4, 1)) + random.normal(0.4 * c, 0.4, (4, 1)) for c in labels
    ]

    stay, mean, variance = grid(midpoints(0, 1, 20), midpoints(-4, 4, 50), midpoints(0, 3.5, 40))
    # Cells are even in √(variance - floor), so that they are small where the density is steep.
    cell, variance = variance, FLOOR + variance**2
    log_prior = (
        stats.beta.logpdf(stay, 1 + STRENGTH / 2, 1 + STRENGTH / 2)
        + stats.invgamma.logpdf(variance, (STRENGTH + 3) / 2, scale=STRENGTH / 2)
        + stats.norm.logpdf(mean, 0, np.sqrt(variance / STRENGTH))
        + np.log(cell)
    )
    models = [
        ([[stay, 1 - stay], [0.3, 0.7]], [mean, 1], [variance, 0.5]),
        ([[0.6, 0.4], [0.3, 0.7]], [-0.5, 1.5], [0.6, 0.5]),
    ]
    log_joint = np.array(
        [np.broadcast_arrays(*(forward(x, *m) for m in models)) for x in sequences]
    )
    weights = weigh(log_prior, log_joint, labels, posterior)

    term = GaussianTerm(feature=0, log=False, centre=0.0, scale=1.0)
    structure = Structure(Topology(2, 2, False), [term], FLOOR)

    def parameters(stay, mean, variance):
        moves = np.array([[[stay, 1 - stay], [0.3, 0.7]], models[1][0]])
        means, variances = np.array([[[mean, 1], [-0.5, 1.5]], [[variance, 0.5], [0.6, 0.5]]])
        emissions = np.dstack([means, means**2 + variances])
        halves = np.full((2, 2), 0.5)
        return structure.flatten(HMMParameters(halves[0], halves, moves, [emissions]))

    prior = ConjugatePrior(structure.space, parameters(0.5, 0, 1), STRENGTH)
    data = Columns.encode(Observations.from_sequences(sequences), [term])
    whole = Posterior(TrainingProblem(structure, data, labels, prior), CRITERIA[posterior])
    held = whole.coordinates.position(parameters(0.5, 0, 1))
    free = np.flatnonzero(held != whole.coordinates.position(parameters(0.4, 1, 3)))

    def filled(position):
        full = held.copy()
        full[free] = position
        return full

    def density(position):
        value, gradient = whole(filled(position))
        return value, gradient[free]

    chains = sample(
        density, [held[free]] * 2, SAMPLERS[sampler], n_draws=600, n_warmup=60, thin=THIN[sampler]
    )
    drawn = [
        structure.unflatten(whole.coordinates.means(filled(position)))
        for position in np.concatenate(chains.positions)
    ]
    first, second = np.array([named.emissions[0][0, 0] for named in drawn]).T.reshape(2, 2, -1)
    assert_agree(np.reshape([named.moves[0, 0, 0] for named in drawn], (2, -1)), stay, weights)
    assert_agree(first, mean, weights)
    assert_agree(np.log(second - first**2), np.log(variance), weights)


@pytest.mark.parametrize("posterior", CRITERIA)
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_the_estimators_predictions_match_the_grid(sampler, posterior):
    """All of a Poisson model is free. Counts repeat, so it is wrong and the posteriors differ."""
    counts, labels = np.array([0, 1, 0, 4, 1, 0, 2, 3, 1, 5]), np.array([0] * 6 + [1] * 4)
    share, *rates = grid(midpoints(0, 1, 30), midpoints(0, 7, 60), midpoints(0, 7, 60))
    log_prior = stats.beta.logpdf(share, 1 + STRENGTH * 0.6, 1 + STRENGTH * 0.4) + sum(
        stats.gamma.logpdf(rate, 1 + STRENGTH * counts.mean(), scale=1 / STRENGTH) for rate in rates
    )
    log_joint = np.log([share, 1 - share]) + 3 * stats.poisson.logpmf(counts[:, None, None], rates)
    weights = weigh(log_prior, log_joint, labels, posterior)

    sequences = [np.full((3, 1), count) for count in counts]
    model = BayesianHMMClassifier(
        1, posterior, sampler, families="poisson", prior_strength=STRENGTH, n_chains=2,
        n_draws=500, n_warmup=60, thin=THIN[sampler], n_init=1, random_state=0,
    ).fit(sequences, labels)  # fmt: skip
    draws, (low, high) = model.predict_draws(sequences), model.predict_intervals(sequences, 0.8)
    for number in (0, 6, 9):
        exact = softmax(log_joint[number], axis=0)[1]
        assert_agree(draws[:, number, 1].reshape(2, -1), exact, weights)
        assert weights[exact < low[number, 1]].sum() == pytest.approx(0.1, abs=0.04)
        assert weights[exact > high[number, 1]].sum() == pytest.approx(0.1, abs=0.04)


@pytest.mark.c_core
@pytest.mark.parametrize("criterion", CRITERIA.values())
def test_the_gradient_matches_finite_differences(criterion):
    case = small_case(3, 2, True, prior_strength=2.0)
    posterior = Posterior(case.problem, criterion)
    position = posterior.coordinates.position(case.parameters)
    np.testing.assert_allclose(posterior.coordinates.means(position), case.parameters)
    differences = [
        (posterior(position + step)[0] - posterior(position - step)[0]) / 2e-5
        for step in 1e-5 * np.eye(len(position))
    ]
    np.testing.assert_allclose(posterior(position)[1], differences, atol=1e-5)


def test_the_jacobian_is_the_determinant_of_the_change_of_coordinates():
    case = small_case(3, 2, True)
    space, coordinates = case.structure.space, Posterior(case.problem, "joint").coordinates

    def measured(position):
        """What the prior is a density over: rates, probabilities but one, natural parameters."""
        means = coordinates.means(position)
        blocks = zip(
            space.blocks, space.split(means), space.split(space.natural(means)[0]), strict=True
        )
        parts = [
            {"Gaussian": natural, "Poisson": own, "Categorical": own[:, 1:]}[
                type(block.distribution).__name__
            ]
            for block, own, natural in blocks
        ]
        return np.concatenate(parts, axis=None)

    def constant(position):
        steps = 1e-6 * np.eye(len(position))
        jacobian = [measured(position + step) - measured(position - step) for step in steps]
        means = coordinates.means(position)
        return np.linalg.slogdet(jacobian)[1] - coordinates.pull_back(position, means, means)[0]

    position = coordinates.position(case.parameters)
    assert constant(position) == pytest.approx(constant(position / 2 - 0.3), abs=1e-4)


@pytest.mark.c_core
@pytest.mark.parametrize("far", [-1e3, 1e3])
def test_the_density_falls_off_along_every_coordinate(far):
    case = small_case(2, 2, True, prior_strength=0.01)
    posterior = Posterior(case.problem, "conditional")
    position = posterior.coordinates.position(case.parameters)
    distant = [posterior(position + step)[0] for step in far * np.eye(len(position))]
    assert max(distant) < posterior(position)[0] - 500
