"""Run jobs on the workers of a Dask scheduler, which must see the same files at the same paths."""

import contextlib
import itertools
import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any

from multiseg_cli.batch.jobs import Job, Outcome
from multiseg_cli.batch.threads import cap_blas_threads
from multiseg_cli.errors import InputError, MultisegError, UsageError

CONNECT_SECONDS = 10
# Enough to keep a large cluster busy, while the scheduler's memory stays flat.
MOST_SUBMITTED = 2048
LOST = "lost the scheduler; the same command resumes"


def connect(address: str) -> Any:
    try:
        from distributed import Client, comm
    except ImportError:
        raise UsageError("--scheduler needs Dask: pip install 'multiseg[cluster]'") from None
    for name in ("distributed", "distributed.client"):  # Failures get one line each.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        comm.get_address_host(address)  # A client that a malformed address stops is slow to close.
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def run_on_cluster(jobs: Iterable[Job], client: Any) -> Iterator[tuple[Job, Outcome]]:
    """Dask gives a dead worker's jobs to another, and a job can safely run twice."""
    from distributed import KilledWorker, as_completed

    waiting, submitted = iter(jobs), {}
    with contextlib.closing(client):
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


def _attempt(job: Job) -> Outcome:
    cap_blas_threads()
    return job.attempt()
