"""Jobs on this machine's cores."""

import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from functools import cache

import joblib

from relgaze.jobs.job import Job, Key, Result, WorkerDied

_DIED = WorkerDied("A worker process died, most often for lack of memory. Try fewer --jobs")


def run_locally(
    jobs: Mapping[Key, Job[Result]], n_jobs: int | None
) -> Generator[tuple[Key, Result | WorkerDied], None, None]:
    """See `run_jobs`."""
    n_workers = min(n_jobs or joblib.cpu_count(), len(jobs))
    if n_workers <= 1:
        yield from ((key, job()) for key, job in jobs.items())
        return
    waiting = dict(jobs)
    while waiting:
        with suppress(BrokenExecutor):
            yield from _in_processes(waiting, n_workers)
        # One death takes the whole pool down. To find whose job it was, each that may have been
        # running is tried alone, which also gives it all the memory.
        for key in list(waiting)[:n_workers]:
            try:
                yield from _in_processes({key: waiting.pop(key)}, n_workers)
            except BrokenExecutor:
                yield key, _DIED


def _in_processes(waiting: dict[Key, Job[Result]], n_workers: int) -> Iterator[tuple[Key, Result]]:
    """Run the jobs in their order, and take each out of `waiting` as it ends."""
    # Without max_nbytes, large arrays would reach the jobs as read-only memory maps.
    parallel = joblib.Parallel(
        n_workers, return_as="generator_unordered", batch_size=1, max_nbytes=None
    )
    calls = [joblib.delayed(_keyed)(key, job, os.getpid()) for key, job in waiting.items()]
    with _ignoring_ctrl_c():
        running = parallel(calls)
    try:
        for key, result in running:
            del waiting[key]
            yield key, result
    finally:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # joblib's advice on jobs that were abandoned
            running.close()


def _keyed(key: Key, job: Job[Result], parent: int) -> tuple[Key, Result]:
    # Under another of joblib's backends, a worker need not be the caller's child.
    if os.getpid() != parent and multiprocessing.current_process().name.startswith("Loky"):
        _end_with(parent)
    return key, job()


@cache
def _end_with(parent: int) -> None:
    """A parent that is killed outright cannot end its workers, so they watch for that."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    # On Windows the number never changes, and may be a launcher's.
    if os.name == "posix":
        threading.Thread(target=watch, name="relgaze-parent", daemon=True).start()


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Workers started within inherit this, and print no tracebacks: their parent ends them."""
    previous = signal.getsignal(signal.SIGINT)
    if previous is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
