"""The C kernel against the enumeration of all paths, and against finite differences."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax

from relgaze.models.hmm.kernel import Topology
from tests.models.hmm.reference import enumerate_paths, random_case, recursions, small_case

# The kernel has code for 1, 2, 3 and 4 states, and for any number.
SHAPES = [(3, 1, True), (3, 2, False), (2, 2, True), (2, 3, True), (2, 4, False), (2, 5, True)]
# Either side of the end of one of the kernel's blocks, and long enough to be cut into pieces.
LONG = [3, 31, 32, 33, 65, 270]


@cache
def all_paths(shape):
    case = small_case(*shape)
    return [enumerate_paths(case.structure, case.parameters, s) for s in case.sequences]


@pytest.fixture(params=SHAPES, ids=lambda shape: "{}-classes-{}-states-end-{}".format(*shape))
def shape(request):
    return request.param


@pytest.fixture
def case(shape, instruction_set):
    return small_case(*shape)


@pytest.fixture
def paths(shape):
    return all_paths(shape)


def test_likelihoods_are_sums_over_all_paths(case, paths, shape):
    expected = np.array([[each.log_joint(c) for c in range(shape[0])] for each in paths])
    assert_allclose(case.problem.log_joint(case.parameters), expected, rtol=1e-12)

    own = (np.arange(len(paths)), case.labels)
    joint = case.problem.evaluate(case.parameters, "joint")
    conditional = case.problem.evaluate(case.parameters, "conditional")
    assert_allclose(joint.log_likelihood, expected[own].sum(), rtol=1e-12)
    assert_allclose(conditional.log_likelihood, log_softmax(expected, 1)[own].sum(), rtol=1e-12)


def test_state_posteriors_are_those_of_all_paths(case, paths, shape):
    states = np.eye(shape[1])
    for c in range(shape[0]):
        expected = np.vstack([np.tensordot(p.posterior(c), states[p.states], 1) for p in paths])
        assert_allclose(case.problem.state_posteriors(case.parameters)[:, c], expected, atol=1e-13)


def test_viterbi_finds_the_likeliest_of_all_paths(case, paths, shape):
    found = case.problem.state_posteriors(case.parameters, best_path=True)
    for c in range(shape[0]):
        expected = np.concatenate([each.states[each.best(c)] for each in paths])
        assert_array_equal(found[:, c], np.eye(shape[1])[expected])


def test_statistics_are_expectations_over_all_paths(case, paths):
    clamped = sum(p.posterior(c) @ p.statistics for p, c in zip(paths, case.labels, strict=True))
    free = sum(each.posterior() @ each.statistics for each in paths)
    point = case.problem.evaluate(case.parameters, "conditional")
    assert_allclose(point.clamped.sums, clamped, atol=1e-11)
    assert_allclose(point.free.sums, free, atol=1e-11)
    assert_allclose(
        case.problem.evaluate(case.parameters, "joint").clamped.sums, clamped, atol=1e-11
    )


def test_best_path_criterion_weighs_each_class_by_its_best_path(case, paths, shape):
    objective = clamped = free = 0
    for each, label in zip(paths, case.labels, strict=True):
        best = [each.best(c) for c in range(shape[0])]
        log_posterior = log_softmax(each.log_probabilities[best])
        objective += log_posterior[label]
        clamped += each.statistics[best[label]]
        free += np.exp(log_posterior) @ each.statistics[best]
    point = case.problem.evaluate(case.parameters, "best_path")
    assert_allclose(point.objective, objective, rtol=1e-12)
    assert_allclose(point.clamped.sums, clamped, atol=1e-11)
    assert_allclose(point.free.sums, free, atol=1e-11)


def test_curvature_is_the_trace_of_the_score_covariance_over_all_paths(case, paths):
    variances = sum(p.posterior() @ p.scores**2 - (p.posterior() @ p.scores) ** 2 for p in paths)
    by_parameter = case.structure.unflatten(variances)
    whole_state = sum(term.sum(axis=2) for term in by_parameter.emissions)

    curvature = case.problem.evaluate(case.parameters, "conditional", curvature=True).curvature
    found = case.structure.unflatten(curvature[case.structure.space.owners])
    assert_allclose(found.classes[0], by_parameter.classes.sum(), rtol=1e-10)
    assert_allclose(found.starts[..., 0], by_parameter.starts.sum(axis=1), rtol=1e-10, atol=1e-12)
    assert_allclose(found.moves[..., 0], by_parameter.moves.sum(axis=2), rtol=1e-10, atol=1e-12)
    for term in found.emissions:
        assert_allclose(term[..., 0], whole_state, rtol=1e-10)


@cache
def long_inferences(shape):
    case = random_case(Topology(*shape), LONG)
    return [recursions(case.structure, case.parameters, each, 1) for each in case.sequences]


@pytest.mark.parametrize("shape", [(2, 2, True), (2, 5, False)])
def test_long_sequences_agree_with_plain_recursions(shape, instruction_set):
    case = random_case(Topology(*shape), LONG)
    log_joint, posteriors, best = zip(*long_inferences(shape), strict=True)
    assert_allclose(case.problem.log_joint(case.parameters)[:, 1], log_joint, rtol=1e-12)
    found = case.problem.state_posteriors(case.parameters)
    assert_allclose(found[:, 1], np.vstack(posteriors), atol=1e-10)
    found = case.problem.state_posteriors(case.parameters, best_path=True)
    assert_array_equal(found[:, 1].argmax(axis=1), np.concatenate(best))


@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize("criterion", ["joint", "conditional", "best_path"])
def test_gradient_with_a_prior_matches_finite_differences(criterion, is_long):
    case = small_case(3, 2, True, prior_strength=2.5)
    if is_long:
        case = random_case(case.structure.topology, LONG, prior_strength=2.5)
    space = case.structure.space
    coordinates = space.unconstrain(case.parameters)

    def objective(offset):
        return case.problem.evaluate(space.constrain(coordinates + offset), criterion).objective

    steps = 1e-6 * np.eye(len(coordinates))
    expected = [(objective(step) - objective(-step)) / 2e-6 for step in steps]
    point = case.problem.evaluate(case.parameters, criterion)
    gradient = point.gradient(space)
    assert_allclose(gradient, expected, atol=1e-6)
