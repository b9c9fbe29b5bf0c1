"""A few seeded cases of each target. `python -m tests.fuzzing` goes on for longer."""

import numpy as np
import pytest

from relgaze.errors import InputError
from tests.fuzzing import cases
from tests.fuzzing.kernels import KERNELS
from tests.fuzzing.targets import TARGETS, Target

N_CASES = {
    **dict.fromkeys(["asc-reader", "bids", "pascal-reader", "ratings-xlsx", "config-texts"], 8),
    **dict.fromkeys(["tobii-reader", "tobii-sdk", "samples"], 3),
    **dict.fromkeys(["ratings", "sheet-xlsx", "journal"], 3),
    **dict.fromkeys(["fixations", "data-viewer", "mapping", "log-smi-samples", "model-text"], 1),
}
FOUND_FAULTS = {
    "ratings-xlsx": [49, 79],
    "journal": [4, 5, 25, 63],
    "log-pygaze-tobii": [3090],
    "our-bids": [3417, 3640],
    "model-lda": [18, 271],
    "model-hmm": [3841, 4160],
}


def assert_sound(name, seeds, folder):
    for seed in seeds:
        outcome = cases.run_case(name, seed, folder / str(seed))
        assert not outcome.is_fault, f"{name} --first {seed}\n{outcome.detail}"


@pytest.mark.parametrize("name", N_CASES)
def test_a_spoilt_file_gives_a_result_or_an_input_error(name, tmp_path):
    assert cases.run_case(name, 0, tmp_path / "valid") == cases.Outcome("result")
    assert_sound(name, range(1, N_CASES[name] + 1), tmp_path)


@pytest.mark.parametrize("name", FOUND_FAULTS)
def test_the_cases_that_once_failed(name, tmp_path):
    assert_sound(name, FOUND_FAULTS[name], tmp_path)


@pytest.mark.c_core
@pytest.mark.parametrize("name", KERNELS)
def test_the_c_takes_odd_shapes_and_values(name, tmp_path):
    assert_sound(name, range(6 if name == "c-hmm" else 60), tmp_path)


def refuse():
    raise InputError


def spin():
    sum(1 for _ in range(10**7))


@pytest.mark.parametrize(
    ("use", "kind"),
    [
        (refuse, "refused"),
        (lambda: int("x"), "ValueError"),
        (lambda: np.array(1e308) * 10, "RuntimeWarning"),
        (spin, "TooSlow"),
    ],
)
def test_the_fuzzer_tells_faults_from_refusals(monkeypatch, tmp_path, use, kind):
    monkeypatch.setitem(TARGETS, "planted", Target(dict, use))
    assert cases.run_case("planted", 0, tmp_path, cpu_seconds=0.05).kind.startswith(kind)
