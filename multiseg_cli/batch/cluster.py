"""Run jobs on the workers of a Dask scheduler, which must see the same files at the same paths."""

import contextlib
import functools
import itertools
import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any

from multiseg_cli.batch.jobs import Job, Outcome
from multiseg_cli.batch.threads import attempt_on, cap_blas_threads
from multiseg_cli.errors import InputError, MultisegError, UsageError
from multiseg_cli.extras import require_extra
from multiseg_cli.kernels.cores import Cores

CONNECT_SECONDS = 10
# Enough to keep a large cluster busy, while the scheduler's memory stays flat.
MOST_SUBMITTED = 2048
LOST = "lost the scheduler; the same command resumes"
WATCH_SECONDS = 2
FIRST_WAIT = "waiting for workers to join the scheduler"
LATER_WAIT = f"every worker is gone; {FIRST_WAIT}. After Ctrl-C, the same command resumes"

_cores_of_worker = functools.cache(Cores)


def connect(address: str) -> Any:
    require_extra("cluster", "--scheduler")
    from distributed import Client, comm

    for name in ("distributed", "distributed.client"):  # Failures get one line each.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        comm.get_address_host(address)  # A client that a malformed address stops is slow to close.
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def run_on_cluster(
    jobs: Iterable[Job], client: Any, say: Callable[[str], None]
) -> Iterator[tuple[Job, Outcome]]:
    """Dask gives a dead worker's jobs to another, and a job can safely run twice."""
    from distributed import KilledWorker, as_completed

    waiting, submitted = iter(jobs), {}
    with contextlib.closing(client), _watching_workers(client, say):
        finished = as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for job in itertools.islice(waiting, count):
                if client.status != "running":
                    raise MultisegError(LOST)
                future = client.submit(_attempt, job, pure=False)
                submitted[future.key] = job
                finished.add(future)

        submit(MOST_SUBMITTED)
        for future in finished:
            job = submitted.pop(future.key)
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = job.fail(InputError("every worker that tried it died"), job.folder)
            except CancelledError:
                raise MultisegError(LOST) from None
            except Exception as error:  # Such as a worker without this engine.
                outcome = job.fail(error, job.folder)
            yield job, outcome
            submit(1)


@contextlib.contextmanager
def _watching_workers(client: Any, say: Callable[[str], None]) -> Iterator[None]:
    """Say so whenever no worker is there. The jobs wait, since a queue may yet grant more."""
    done = threading.Event()

    def watch() -> None:
        message, is_told = FIRST_WAIT, False
        with contextlib.suppress(Exception):  # The main thread reports a lost scheduler.
            while not done.is_set():
                if client.nthreads():
                    message, is_told = LATER_WAIT, False
                elif not is_told and not done.is_set():
                    say(message)
                    is_told = True
                done.wait(WATCH_SECONDS)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _attempt(job: Job) -> Outcome:
    from distributed import get_worker

    cap_blas_threads()
    return attempt_on(_cores_of_worker(get_worker().state.nthreads), job)
