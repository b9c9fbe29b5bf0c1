"""Running independent jobs: in this process, in local processes, or on a Dask cluster."""

from collections.abc import Generator, Mapping
from contextlib import closing

from relgaze.jobs.cluster import run_on_cluster
from relgaze.jobs.job import Job, Key, OnProgress, Progress, Result, WorkerDied, no_progress
from relgaze.jobs.local import run_locally

__all__ = ["OnProgress", "Progress", "WorkerDied", "no_progress", "run_all", "run_jobs"]


def run_jobs(
    jobs: Mapping[Key, Job[Result]], n_jobs: int | None = None, scheduler: str | None = None
) -> Generator[tuple[Key, Result | WorkerDied], None, None]:
    """Yield each job's key and result as it ends. Closing the generator stops the rest.

    A job whose worker dies is run again, so it must be safe to repeat. An exception in a job is
    raised here.

    Args:
        n_jobs: local processes; by default one a core. With 1, jobs run in this process.
        scheduler: a Dask scheduler's address or scheduler file, to use its workers instead.
    """
    return run_locally(jobs, n_jobs) if scheduler is None else run_on_cluster(jobs, scheduler)


def run_all(
    jobs: Mapping[Key, Job[Result]],
    n_jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> dict[Key, Result]:
    """All of `run_jobs`' results. A job that kills its workers raises `ChildProcessError`."""
    results: dict[Key, Result] = {}
    on_progress(0, len(jobs))
    with closing(run_jobs(jobs, n_jobs, scheduler)) as running:
        for key, result in running:
            if isinstance(result, WorkerDied):
                raise ChildProcessError(result.message)
            results[key] = result
            on_progress(len(results), len(jobs))
    return results
