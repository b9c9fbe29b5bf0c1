"""Vector paths and threads against the portable path, and the binding's own checks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from relgaze._core import hmm as core
from relgaze.errors import InputError
from relgaze.models.hmm import kernel
from relgaze.models.hmm.kernel import Topology
from relgaze.models.hmm.lanes import worth_cutting
from tests.models.hmm.reference import random_case

pytestmark = [pytest.mark.long, pytest.mark.c_core]

# Many short sequences, and some longer than a block: several parts, whatever the lanes.
LENGTHS = [*(1 + np.arange(300) % 11), 63, 64, 65, 500, 1000]


def everything(n_states, n_threads=1):
    case = random_case(Topology(3, n_states, True), LENGTHS, n_threads=n_threads)
    results = [case.problem.log_joint(case.parameters)]
    results += [case.problem.state_posteriors(case.parameters, best) for best in (False, True)]
    for criterion in ("joint", "best_path", "conditional"):
        point = case.problem.evaluate(case.parameters, criterion, criterion == "conditional")
        results += [point.objective, *point.clamped, *point.free]
    return [*results, point.curvature]


@pytest.mark.parametrize("n_states", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("vector_path", list(core.instruction_sets())[1:])
def test_vector_paths_agree_with_the_portable_one(vector_path, n_states, monkeypatch):
    monkeypatch.setenv("RELGAZE_INSTRUCTION_SET", "portable")
    expected = everything(n_states)
    monkeypatch.setenv("RELGAZE_INSTRUCTION_SET", vector_path)
    for found, portable in zip(everything(n_states), expected, strict=True):
        assert_allclose(found, portable, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("n_threads", [2, 5])
def test_threads_change_no_bit(instruction_set, n_threads):
    for found, alone in zip(everything(2, n_threads), everything(2), strict=True):
        assert_array_equal(found, alone)


@pytest.mark.parametrize("end_state", [False, True])
@pytest.mark.parametrize("vector_path", list(core.instruction_sets())[1:])
def test_pieces_equal_the_whole_where_the_chain_never_forgets(vector_path, end_state, monkeypatch):
    """With moves at the least probability, every piece depends on all the others."""
    lengths = np.array([128, 129, 135, 2001, 3])
    lanes = core.instruction_sets()[vector_path]
    assert worth_cutting(lengths, np.arange(5) % 3, lanes, 3).tolist() == [True] * 4 + [False]
    results = []
    for path in ("portable", vector_path):
        monkeypatch.setenv("RELGAZE_INSTRUCTION_SET", path)
        case = random_case(Topology(3, 3, end_state), lengths)
        case.structure.unflatten(case.parameters).moves[:] = np.eye(3, 3 + end_state)
        parameters = case.structure.space.project(case.parameters)
        point = case.problem.evaluate(parameters, "conditional")
        inferred = case.problem.log_joint(parameters), case.problem.state_posteriors(parameters)
        results.append([point.objective, *point.clamped, *point.free, *inferred])
    for whole, in_pieces in zip(*results, strict=True):
        assert_allclose(in_pieces, whole, rtol=1e-9, atol=1e-11)


def test_the_peak_loop_does_the_arithmetic_that_it_counts(instruction_set):
    operations, total = core.multiply_add(instruction_set, 1000, 1.0)
    assert operations == 2 * core.instruction_sets()[instruction_set] * (total - sum(range(12)))


def test_the_fastest_path_is_the_default(monkeypatch):
    monkeypatch.delenv("RELGAZE_INSTRUCTION_SET", raising=False)
    lanes = core.instruction_sets()
    assert lanes[kernel.instruction_set()] == max(lanes.values())


def test_an_unusable_path_is_refused(monkeypatch):
    monkeypatch.setenv("RELGAZE_INSTRUCTION_SET", "neon")
    with pytest.raises(InputError, match=r"RELGAZE_INSTRUCTION_SET 'neon'.*portable"):
        kernel.instruction_set()


def run_pass(**changes):
    """One class, one state, one column: two sequences of two steps and one."""
    given = {
        "columns": np.ones((3, 1, 1)),
        "bundle_starts": np.array([0, 2, 3]),
        "bundle_classes": np.array([0, 0]),
        "part_starts": np.array([0, 2]),
        "n_squares": 0,
        "n_cut": 0,
        "weights": np.array([0, 0, 0, 0, -1.5]),
        "score_columns": np.zeros((1, 2), np.int64),
        "score_weights": np.zeros((1, 1, 3)),
        "totals": np.empty((1, 2)),
    } | changes
    *batch, weights, score_columns, score_weights, totals = given.values()
    model = (1, 1, False, weights, score_columns, score_weights)
    results = (totals, None, None, np.empty((1, 4)), None, None)
    core.run_pass("portable", tuple(batch), model, (True, False, 0, 1), results)
    return totals


def test_the_binding_runs_a_sound_call():
    assert_allclose(run_pass(), [[-4.5, 0]])


@pytest.mark.parametrize(
    ("name", "damaged", "message"),
    [
        ("columns", np.ones((3, 1, 4)), "columns has the wrong shape"),
        ("columns", np.ones((3, 1, 1), np.float32), "columns must be an array of float64"),
        ("columns", np.ones((6, 1, 1))[::2], "contiguous"),
        ("bundle_starts", np.array([0, 2, 4]), "bundle_starts must rise"),
        ("bundle_starts", np.array([0, 0, 3]), "bundle_starts must rise"),
        ("bundle_classes", np.array([0, 1]), "class is out of range"),
        ("part_starts", np.array([0, 3]), "part_starts must rise"),
        ("n_squares", 1, "column of ones before the squared"),
        ("n_cut", 3, "n_cut is out of range"),
        ("n_cut", 1, "need whole sequences"),
        ("weights", np.zeros(4), "weights has the wrong shape"),
        ("score_columns", np.array([[0, 1]]), "column is out of range"),
        ("totals", np.broadcast_to(np.zeros(2), (1, 2)), "read-only"),
    ],
)
def test_the_binding_refuses_what_would_leave_its_arrays(name, damaged, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run_pass(**{name: damaged})
