"""A real scheduler and real worker processes, on loopback."""

import os
import shutil
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest
from distributed import LocalCluster

from relgaze.errors import InputError
from relgaze.jobs import cluster, run_jobs
from relgaze.models.baselines import LinearDiscriminant
from relgaze.models.evaluation.cross_validation import cross_validate
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.analyzing.results import RESULTS
from tests import forks
from tests.invented import invented_batch
from tests.invented_readings import add_session, reading

pytestmark = pytest.mark.long

# The first worker to save a session's second table stalls there, and leaves its id.
WORKER = """
import asyncio, os, sys, time
from distributed import Worker
from relgaze.workflows.analyzing import cache

scheduler, folder = sys.argv[1:]
write_table = cache.write_table

def stall_once(table, path, notes):
    if path.name.startswith("detected"):
        try:
            os.mkdir(f"{folder}/stalled")
            os.mkdir(f"{folder}/stalled/{os.getpid()}")
            time.sleep(600)
        except FileExistsError:
            pass
    write_table(table, path, notes)

async def work():
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": folder}
    async with Worker(scheduler, nthreads=1, dashboard=False, **where) as worker:
        await worker.finished()

cache.write_table = stall_once
asyncio.run(work())
"""


def bare_scheduler():
    return LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        protocol="tcp",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    with bare_scheduler() as scheduler:
        command = ["-c", WORKER, scheduler.scheduler_address, folder]
        workers = {each.python_pid: each for each in (forks.popen(command) for _ in range(2))}
        try:
            yield SimpleNamespace(address=scheduler.scheduler_address, workers=workers, at=folder)
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()


def test_an_analysis_outlives_a_killed_worker_and_equals_a_local_one(dask, tmp_path):
    for seed in range(3):
        add_session(tmp_path / "local", f"P{seed}", reading(seed))
    shutil.copytree(tmp_path / "local", tmp_path / "dask")

    def kill_the_stalled_worker():
        deadline = time.monotonic() + 120
        while not (stalled := list(dask.at.glob("stalled/*"))):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        dask.workers[int(stalled[0].name)].kill()

    with ThreadPoolExecutor(1) as pool:
        killing = pool.submit(kill_the_stalled_worker)
        with analyzed(tmp_path / "dask", scheduler=dask.address) as analysis:
            assert [result.failure for result in analysis.sessions] == [None] * 3
        killing.result()
    with analyzed(tmp_path / "local", n_jobs=1):
        for name in RESULTS:
            local, remote = (tmp_path / at / "results" / f"{name}.csv" for at in ("local", "dask"))
            assert local.read_bytes() == remote.read_bytes()


def test_folds_give_the_local_result(dask):
    evaluate = partial(cross_validate, invented_batch(), {"lda": LinearDiscriminant}, n_folds=3)
    remote, local = evaluate(scheduler=dask.address), evaluate(n_jobs=1)
    assert remote.to_dict() == local.to_dict()
    assert remote.predictions().equals(local.predictions())


def test_a_scheduler_file_leads_to_the_workers(dask, tmp_path):
    (tmp_path / "scheduler.json").write_text(f'{{"address": "{dask.address}"}}', encoding="utf-8")
    ((_, pid),) = run_jobs({0: os.getpid}, scheduler=str(tmp_path / "scheduler.json"))
    assert pid in dask.workers


def test_an_exception_in_a_job_is_raised_as_it_is(dask):
    with pytest.raises(ZeroDivisionError):
        list(run_jobs({0: partial(divmod, 1, 0)}, scheduler=dask.address))


def test_a_worker_of_another_release_is_refused(dask, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "99")
    with pytest.raises(InputError, match=r"a worker has relgaze .* have relgaze 99"):
        list(run_jobs({0: os.getpid}, scheduler=dask.address))


def test_a_scheduler_without_workers_is_not_awaited_for_ever(monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_WITHOUT_WORKERS", 0.1)
    with bare_scheduler() as scheduler, pytest.raises(InputError, match="has had no workers"):
        list(run_jobs({0: os.getpid}, scheduler=scheduler.scheduler_address))


def test_a_scheduler_that_goes_away_is_reported(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with bare_scheduler() as scheduler:
        await_workers = cluster._await_workers

        def close_it_first(client, address):
            scheduler.close()
            return await_workers(client, address)

        monkeypatch.setattr(cluster, "_await_workers", close_it_first)
        with pytest.raises(InputError, match="Check that its scheduler is still running"):
            list(run_jobs({0: os.getpid}, scheduler=scheduler.scheduler_address))


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at {address}"):
            list(run_jobs({0: os.getpid}, scheduler=address))


@pytest.mark.parametrize("address", ["", "tcp://", "absent.json"])
def test_what_is_no_address_never_reaches_dask(address, monkeypatch):
    monkeypatch.delattr("distributed.Client")
    with pytest.raises(InputError, match="neither an address"):
        list(run_jobs({}, scheduler=address))


def test_without_dask_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"relgaze\[cluster\]"):
        list(run_jobs({}, scheduler="scheduler.json"))
