"""Where jobs run: on this machine's cores, or on a Dask cluster."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from contextgrader.grading.problems import GradingError
from contextgrader.grading.running.engine import Engine
from contextgrader.grading.running.jobs import Job, Run
from contextgrader.grading.running.runner import run_job

CONNECT_SECONDS = 20

_worker_engine = functools.cache(Engine.choose)  # a Dask worker keeps its fork server between jobs
_worker_lock = threading.Lock()


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Job], Future[Run]]
    size: int  # how many jobs run at once
    description: str


@contextlib.contextmanager
def local_pool(size: int | None = None, *, sandbox: bool = True, kernels: bool = False) -> Iterator[Pool]:
    """Each job has a process of its own; the threads here only talk to those."""
    size = size or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
    with contextlib.closing(Engine.choose(sandbox=sandbox, kernels=kernels)) as engine:
        threads = ThreadPoolExecutor(size)
        try:
            yield Pool(lambda job: threads.submit(run_job, engine, job), size, f"sandbox: {engine.isolation}")
        finally:
            engine.stop()
            threads.shutdown(cancel_futures=True)


@contextlib.contextmanager
def cluster_pool(address: str, *, sandbox: bool = True, kernels: bool = False) -> Iterator[Pool]:
    """Workers need contextlab but not the course. The scheduler reruns the jobs of one that is lost."""
    try:
        from distributed import Client
    except ImportError:
        raise GradingError("--scheduler needs Dask: install contextlab with its `cluster` extra.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GradingError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        size = sum(client.nthreads().values())
        if not size:
            raise GradingError(f"The Dask scheduler at {address} has no workers. Start some, then grade.")
        executor = client.get_executor(pure=False)
        yield Pool(lambda job: executor.submit(_run_on_worker, job, sandbox, kernels), size, f"on {address}")


def _run_on_worker(job: Job, sandbox: bool, kernels: bool) -> Run:
    with _worker_lock:
        engine = _worker_engine(sandbox=sandbox, kernels=kernels)
    return run_job(engine, job)
