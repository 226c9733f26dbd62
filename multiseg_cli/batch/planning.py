"""From inputs to jobs: pick this shard's, and settle who gets a name that several want."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterator

from multiseg_cli.batch.inputs import Input, Shard
from multiseg_cli.batch.jobs import Job
from multiseg_cli.batch.slot import Slot


def plan_jobs(
    inputs: list[Input], jobs_of: Callable[[Input], list[Job]], shard: Shard
) -> Iterator[Job]:
    """Headers are read as jobs are taken, so work starts at once."""
    namesakes = defaultdict(list)
    for item in inputs:
        namesakes[item.stem].append(item)
    for items in namesakes.values():
        if any(map(shard.holds, items)):
            jobs = [job for item in sorted(items, key=lambda i: i.path) for job in jobs_of(item)]
            settled = _settle_clashes(jobs) if len(items) > 1 else jobs
            yield from (job for job in settled if shard.holds(job.item))


def _settle_clashes(jobs: list[Job]) -> Iterator[Job]:
    """A name goes to the source that has it already, or else to the first by path.

    The slots' locks would prevent an overwrite anyway, but the winner would then be up to chance.
    """
    winners: dict[str, Job] = {}
    for job in jobs:
        if job.problem is None and (job.stem not in winners or _has_result(job)):
            winners[job.stem] = job
    for job in jobs:
        if job.problem is None and winners[job.stem] is not job:
            clash = job.describe_clash(winners[job.stem].item.path)
            job = dataclasses.replace(job, problem=clash)
        yield job


def _has_result(job: Job) -> bool:
    return job.folder is not None and Slot(job.folder, job.stem).is_owned_by(job.item.path)
