"""A slow and plain HMM: every path is listed, and densities come from SciPy."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from scipy import stats
from scipy.special import logsumexp

from relgaze.models.families import choose_terms
from relgaze.models.hmm.kernel import Topology
from relgaze.models.hmm.likelihood import TrainingProblem
from relgaze.models.hmm.observations import Columns, Observations
from relgaze.models.hmm.starting_points import pooled_parameters
from relgaze.models.hmm.structure import Structure
from relgaze.models.trainers.problem import ConjugatePrior

ALL_FAMILIES = ["gaussian", "lognormal", "bernoulli", "categorical", "poisson", "duration"]


def mixed_sequence(random, length, shift=0.0, missing=0.15):
    """(length, 6), with one feature of each of ALL_FAMILIES."""
    values = np.column_stack(
        [
            random.normal(50 + 10 * shift, 10, length),
            random.lognormal(5 + shift / 2, 0.5, length),
            random.random(length) < 0.3 + shift / 5,
            random.choice([2, 5, 7], length),
            random.poisson(2 + shift, length),
            random.lognormal(4, 1, length) * (random.random(length) < 0.6 - shift / 5),
        ]
    )
    values[random.random(values.shape) < missing] = np.nan
    return values


@dataclass
class Case:
    """Random parameters and data of every family, with the problem that the C kernel solves."""

    structure: Structure
    parameters: np.ndarray
    sequences: list
    labels: np.ndarray
    problem: TrainingProblem


def random_case(topology, lengths, seed=0, prior_strength=0.0, n_threads=1):
    random = np.random.default_rng(seed)
    labels = np.arange(len(lengths)) % topology.n_classes
    sequences = [mixed_sequence(random, length) for length in lengths]
    observations = Observations.from_sequences(sequences)
    structure = Structure(topology, choose_terms(observations.values, ALL_FAMILIES), 1e-3)
    data = Columns.encode(observations, structure.terms)
    pooled, space = pooled_parameters(structure, data, labels), structure.space
    parameters = space.constrain(space.unconstrain(pooled) + random.normal(0, 0.4, len(pooled)))
    prior = ConjugatePrior(space, pooled, prior_strength)
    problem = TrainingProblem(structure, data, labels, prior, n_threads)
    return Case(structure, parameters, sequences, labels, problem)


def small_case(n_classes, n_states, end_state, **options):
    """Short enough to enumerate, with bundles of uneven lengths and empty lanes."""
    longest = 5 if n_states < 3 else 3
    lengths = [1 + number % longest for number in range(13)]
    return random_case(Topology(n_classes, n_states, end_state), lengths, **options)


def categorical_score(probabilities, outcome):
    return (np.eye(len(probabilities))[outcome] - probabilities) / np.sqrt(probabilities)


def emit(term, means, x):
    """The log density, sufficient statistics and score of one term; zeros if it is unobserved."""
    if term.kind == "gaussian" and (x > 0 if term.log else not np.isnan(x)):
        mean = term.centre + term.scale * means[0]
        sd = term.scale * np.sqrt(means[1] - means[0] ** 2)
        law = (
            stats.lognorm.logpdf(x, sd, 0, np.exp(mean))
            if term.log
            else stats.norm.logpdf(x, mean, sd)
        )
        value = np.log(x) if term.log else x
        u, z = (value - mean) / sd, (value - term.centre) / term.scale
        return law, np.array([z, z * z]), np.array([u, (u * u - 1) / np.sqrt(2)])
    if term.kind == "categorical" and not np.isnan(x):
        outcome = term.categories.index(float(x > 0) if term.sign else x)
        return np.log(means[outcome]), np.eye(term.size)[outcome], categorical_score(means, outcome)
    if term.kind == "poisson" and not np.isnan(x):
        return stats.poisson.logpmf(x, means[0]), np.array([x]), (x - means) / np.sqrt(means)
    return 0.0, np.zeros(term.size), np.zeros(term.size)


@dataclass
class Paths:
    """Every class and path of one sequence. Statistics and scores are laid out like parameters."""

    classes: np.ndarray
    states: np.ndarray
    log_probabilities: np.ndarray
    statistics: np.ndarray
    scores: np.ndarray

    def log_joint(self, label):
        return logsumexp(self.log_probabilities[self.classes == label])

    def posterior(self, label=None):
        """Each path's probability, given the class if there is one."""
        allowed = np.full(len(self.classes), True) if label is None else self.classes == label
        log_probabilities = np.where(allowed, self.log_probabilities, -np.inf)
        return np.exp(log_probabilities - logsumexp(log_probabilities))

    def best(self, label):
        return self.posterior(label).argmax()


def recursions(structure, parameters, sequence, c):
    """For a sequence too long to enumerate: log p(c, x), the states' posteriors, the best path."""
    n_states, end_state = structure.topology[1:]
    model = structure.unflatten(parameters)
    terms = list(zip(structure.terms, model.emissions, strict=True))
    emitted = [
        [
            sum(emit(t, m[c, state], row[t.feature])[0] for t, m in terms)
            for state in range(n_states)
        ]
        for row in sequence
    ]
    moves = np.log(model.moves[c, :, :n_states])
    ends = np.log(model.moves[c, :, -1]) if end_state else np.zeros(n_states)

    def both_ways(total):
        alpha, beta = [np.log(model.classes[c] * model.starts[c]) + emitted[0]], [ends]
        for ahead, behind in zip(emitted[1:], emitted[:0:-1], strict=True):
            alpha.append(total(alpha[-1][:, None] + moves, axis=0) + ahead)
            beta.append(total(moves + behind + beta[-1], axis=1))
        return np.add(alpha, beta[::-1])

    through = both_ways(np.logaddexp.reduce)
    log_joint = logsumexp(through[0])
    return log_joint, np.exp(through - log_joint), both_ways(np.max).argmax(axis=1)


def enumerate_paths(structure, parameters, sequence):
    n_classes, n_states, end_state = structure.topology
    model = structure.unflatten(parameters)
    emitted = {
        (c, state, t, number): emit(term, model.emissions[number][c, state], row[term.feature])
        for c, state in product(range(n_classes), range(n_states))
        for t, row in enumerate(sequence)
        for number, term in enumerate(structure.terms)
    }
    rows = []
    for c, path in product(range(n_classes), product(range(n_states), repeat=len(sequence))):
        statistics, scores = np.zeros_like(parameters), np.zeros_like(parameters)
        # These are views, so writing to them fills the two vectors.
        counted, scored = structure.unflatten(statistics), structure.unflatten(scores)
        moves = pairwise((*path, n_states) if end_state else path)
        choices = [("classes", (), c), ("starts", (c,), path[0])]
        log_probability = 0.0
        for name, row, outcome in choices + [("moves", (c, i), j) for i, j in moves]:
            probabilities = getattr(model, name)[row]
            log_probability += np.log(probabilities[outcome])
            getattr(counted, name)[row][outcome] += 1
            getattr(scored, name)[row][:] += categorical_score(probabilities, outcome)
        for (t, state), number in product(enumerate(path), range(len(structure.terms))):
            log_density, statistic, score = emitted[c, state, t, number]
            log_probability += log_density
            counted.emissions[number][c, state] += statistic
            scored.emissions[number][c, state] += score
        rows.append((c, path, log_probability, statistics, scores))
    return Paths(*map(np.array, zip(*rows, strict=True)))
