"""Jobs on the workers of a Dask scheduler. Dask is optional, and is imported only when used."""

import json
import logging
import pickle
import secrets
import threading
import time
import warnings
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from relgaze import __version__
from relgaze.errors import InputError, InputWarning
from relgaze.jobs.job import Job, Key, Result, WorkerDied

CONNECT_SECONDS = 10
SECONDS_WITHOUT_WORKERS = 60

_DIED = WorkerDied(
    "Every Dask worker that tried this job died, most often for lack of memory. "
    "Give the workers a higher --memory-limit"
)
# Jobs catch warnings and limit threads, and both are settings of the whole process.
_ONE_JOB_AT_A_TIME = threading.Lock()


def run_on_cluster(
    jobs: Mapping[Key, Job[Result]], scheduler: str
) -> Generator[tuple[Key, Result | WorkerDied], None, None]:
    """See `run_jobs`."""
    distributed = _import_distributed()
    waiting = iter(jobs.items())
    running: dict[Any, Key] = {}
    n_ended = 0
    with _connected(distributed, scheduler) as client:
        while n_ended < len(jobs):
            with _reporting_faults(scheduler):
                # A short queue bounds the memory that jobs hold here and in the scheduler.
                room = 2 * _await_workers(client, scheduler) - len(running)
                for key, job in islice(waiting, max(room, 0)):
                    running[_submit(client, job)] = key
            next_look_at_workers = time.monotonic() + 1
            while time.monotonic() < next_look_at_workers and not any(f.done() for f in running):
                time.sleep(0.01)
            for future in [future for future in running if future.done()]:
                with _reporting_faults(scheduler):
                    try:
                        result, error = future.result(timeout=SECONDS_WITHOUT_WORKERS)
                    except distributed.KilledWorker:
                        result, error = _DIED, None
                    except distributed.TimeoutError:
                        continue  # It was lost with its worker, and is being made again.
                if error is not None:
                    raise error
                n_ended += 1
                yield running.pop(future), result


def _import_distributed() -> Any:
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask, which is not installed. Install it with: "
            'pip install "relgaze[cluster]". Or use local cores, with --jobs.'
        ) from error
    return distributed


@contextmanager
def _connected(distributed: Any, scheduler: str) -> Iterator[Any]:
    logger = logging.getLogger("distributed")
    level = logger.level
    # Dask logs a traceback for each fault that it also raises.
    logger.setLevel(logging.CRITICAL + 1)
    try:
        address = _address(scheduler)
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError, TypeError, OverflowError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address}: {str(error).rstrip('.')}. Start one "
                "with 'dask scheduler', and give the address that it prints, as tcp://HOST:PORT."
            ) from error
        with client:
            yield client
    finally:
        logger.setLevel(level)


def _address(scheduler: str) -> str:
    """Dask would take a blank address, or a missing host, for one of its own choice."""
    host, _, port = scheduler.rpartition("://")[2].rpartition(":")
    if host.strip() and port.isdecimal():
        return scheduler
    try:
        return _address(json.loads(Path(scheduler).read_bytes())["address"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"--scheduler {scheduler!r} is neither an address, such as tcp://127.0.0.1:8786, "
            "nor a file that 'dask scheduler --scheduler-file' has written. Give one of those."
        ) from error


@contextmanager
def _reporting_faults(scheduler: str) -> Iterator[None]:
    """A job's own exception comes back as a value, so whatever is raised here is the cluster's."""
    try:
        yield
    except InputError:
        raise
    except (Exception, CancelledError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise InputError(
            f"The Dask cluster at {scheduler} failed: {cause}. Check that its scheduler is still "
            f"running, and that it and its workers have relgaze {__version__}. Then try again."
        ) from error


def _await_workers(client: Any, scheduler: str) -> int:
    began = time.monotonic()
    warned = False
    while not (n_workers := len(client.nthreads())):
        waited = time.monotonic() - began
        if waited > SECONDS_WITHOUT_WORKERS:
            raise InputError(
                f"The Dask scheduler at {scheduler} has had no workers for "
                f"{SECONDS_WITHOUT_WORKERS} seconds. Start some with 'dask worker', and try again."
            )
        if waited > CONNECT_SECONDS and not warned:
            warned = True
            warnings.warn(f"Waiting for workers to join {scheduler}.", InputWarning, stacklevel=2)
        time.sleep(0.2)
    return n_workers


def _submit(client: Any, job: Job[Result]) -> Any:
    # As bytes, the job passes through the scheduler unread, and its version is checked first.
    from cloudpickle import dumps  # type: ignore[import-untyped]

    with warnings.catch_warnings():
        # Dask's advice is to scatter large data, but that is lost when its worker dies.
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_run, dumps(job), __version__, key=f"relgaze-{secrets.token_hex(16)}")


def _run(pickled_job: bytes, version: str) -> tuple[Any, Exception | None]:
    if version != __version__:
        raise RuntimeError(f"a worker has relgaze {__version__}")
    job = pickle.loads(pickled_job)
    with _ONE_JOB_AT_A_TIME:
        try:
            return job(), None
        except Exception as error:
            return None, error
