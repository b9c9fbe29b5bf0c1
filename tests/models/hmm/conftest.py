import pytest

from relgaze._core import hmm as core


@pytest.fixture(params=core.instruction_sets())
def instruction_set(request, monkeypatch):
    """Runs a test on each path that this build and processor have."""
    monkeypatch.setenv("RELGAZE_INSTRUCTION_SET", request.param)
    return request.param
