"""Run jobs on this machine's threads, as many at once as its cores and memory allow."""

import dataclasses
import functools
import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from threadpoolctl import threadpool_limits

from multiseg_cli.batch import machine
from multiseg_cli.batch.jobs import OUT_OF_MEMORY, Job, Outcome
from multiseg_cli.kernels.cores import Cores

# Until a job has been measured, assume the hungriest preset; where none can be, an ordinary one.
FIRST_BYTES_PER_VALUE = 1200
USUAL_BYTES_PER_VALUE = 60
USABLE_SHARE = 0.8


class MemoryBudget:
    """Learns what a job costs for its size, whichever the engine.

    The process's peak is at least any finished job's own, so each gives a safe bound.
    """

    def __init__(self) -> None:
        self._room = USABLE_SHARE * machine.spare_memory()
        self._largest = 0
        self._measured = math.inf if machine.peak_memory() else USUAL_BYTES_PER_VALUE

    def admits(self, jobs: Iterable[Job]) -> bool:
        cost = FIRST_BYTES_PER_VALUE if math.isinf(self._measured) else self._measured
        return cost * sum(job.values for job in jobs) <= self._room

    def learn(self, job: Job, outcome: Outcome) -> None:
        """The peak never falls, so only a job larger than any before can lower the bound."""
        is_news = outcome.state in ("done", "replaced") and job.values > self._largest
        if is_news and (peak := machine.peak_memory()):
            self._largest = job.values
            self._measured = min(self._measured, peak / job.values)


@functools.cache
def cap_blas_threads() -> None:
    """One BLAS thread for each image: more would fight for cores, and change the rounding."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # For scipy's own copy, which may load later.
    threadpool_limits(1, user_api="blas")


def attempt_on(cores: Cores, job: Job) -> Outcome:
    with cores.working():
        return job.attempt()


def run_on_threads(jobs: Iterable[Job], threads: int) -> Iterator[tuple[Job, Outcome]]:
    """A large image also works on whichever of the ``threads`` have no image of their own."""
    attempt = functools.partial(attempt_on, Cores(threads))
    cap_blas_threads()
    machine.keep_freed_memory()
    with machine.memory_ceiling():
        if threads == 1:
            yield from ((job, attempt(job)) for job in jobs)
            return
        crowded_out = []
        for job, outcome in _side_by_side(jobs, threads, attempt):
            if outcome.messages[-1:] == (OUT_OF_MEMORY,):
                crowded_out.append((job, outcome.messages[:-1]))
            else:
                yield job, outcome
        for job, notes in crowded_out:
            outcome = attempt(job)
            messages = tuple(dict.fromkeys([*notes, *outcome.messages]))
            yield job, dataclasses.replace(outcome, messages=messages)


def _side_by_side(
    jobs: Iterable[Job], threads: int, attempt: Callable[[Job], Outcome]
) -> Iterator[tuple[Job, Outcome]]:
    budget = MemoryBudget()
    running: dict[Future[Outcome], Job] = {}

    def finish_some() -> Iterator[tuple[Job, Outcome]]:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            job, outcome = running.pop(future), future.result()
            budget.learn(job, outcome)
            yield job, outcome

    pool = ThreadPoolExecutor(threads)
    try:
        for job in jobs:
            # One job waits in the queue, so that a thread never idles while the next is planned.
            while running and (
                len(running) > threads or not budget.admits([*running.values(), job])
            ):
                yield from finish_some()
            running[pool.submit(attempt, job)] = job
        while running:
            yield from finish_some()
    finally:
        pool.shutdown(wait=False)  # Ctrl-C does not wait for a large image.
