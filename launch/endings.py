"""How an attempt ended, and whether the run should go on. The job's own word comes first, then the scheduler's."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from launch.runs import Attempt
from launch.schedulers.base import Cause, Scheduler

ROUTINE_LINES = ("submitit INFO", "submitit WARNING", "srun:", "slurmstepd:")


class Ending(NamedTuple):
    state: str  # "interrupted" is resumed by itself; "failed" and "cancelled" wait for a retry
    reason: str


def ending(attempt: Attempt, scheduler: Scheduler, reported: str = "") -> Ending:
    """Of an attempt that has left the queue. `reported` is the Cause that the scheduler gave, if any."""
    job = attempt.read("job")
    if "failed" in job:
        return Ending("failed", job["failed"])
    if not job and not attempt.read("receipt"):
        return Ending("interrupted", "its submission was cut short")
    # A requeued job appends to its log, and what ended an earlier start says nothing about this one.
    log = re.split(r"Starting with JobEnvironment.*", attempt.log_tail())[-1]
    logged = next((cause for pattern, cause in scheduler.log_causes.items() if re.search(pattern, log)), None)
    cause = logged if logged in (Cause.WALLTIME, Cause.MEMORY) else reported or logged

    if cause == Cause.MEMORY:
        return Ending("failed", f"{cause}: raise the site's memory_gb")
    if cause == Cause.CANCELLED:
        return Ending("cancelled", "through the scheduler")
    complaints = [line.strip() for line in log.splitlines() if line.strip() and not line.startswith(ROUTINE_LINES)]
    if not job and complaints and cause not in (Cause.WALLTIME, Cause.PREEMPTED):
        return Ending("failed", f"it could not start: {complaints[-1][:200]}")
    if cause:
        return Ending("interrupted", job.get("stopped") or cause)
    if not job:
        return Ending("cancelled", "it left the queue before it started: deleted, or its node cannot see the root")
    if job.get("stopped") and not job.get("requeued"):
        return Ending("interrupted", job["stopped"])
    if job.get("requeued") or job.get("terminated"):
        return Ending("cancelled", "through the scheduler")
    return Ending("interrupted", Cause.LOST)


def chain_of(attempts: Sequence[Attempt]) -> list[Attempt]:
    """The last of the attempts, with those before it that it was queued to succeed."""
    start = len(attempts) - 1
    while start > 0 and attempts[start].claim.get("succeeds"):
        start -= 1
    return [attempt for attempt in attempts[max(start, 0) :] if attempt.claim]
