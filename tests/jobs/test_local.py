import os
from functools import partial

import pytest

from relgaze.jobs import WorkerDied, run_jobs


def test_only_the_job_that_kills_its_worker_goes_without_a_result():
    jobs = {n: partial(os._exit, 1) if n == 1 else partial(pow, n, 2) for n in range(6)}
    results = list(run_jobs(jobs, n_jobs=2))
    assert sorted(key for key, _ in results) == list(jobs)
    results = dict(results)
    assert isinstance(results.pop(1), WorkerDied)
    assert results == {n: n * n for n in (0, 2, 3, 4, 5)}


def test_an_exception_in_a_job_is_raised():
    with pytest.raises(ZeroDivisionError):
        list(run_jobs({n: partial(divmod, 1, n) for n in range(3)}, n_jobs=2))
