"""Asking PBS about jobs. Its text output is read, because its JSON can be invalid."""

import re
from collections.abc import Sequence

from launch.schedulers.base import Cause, ask

type Attributes = dict[str, str]

UNKNOWN_JOB = 153
WALLTIME_EXIT = "-29"
DELETED = "91"  # a substate


def number(job_id: str) -> str:
    """7.server -> 7. PBS accepts both, and submitit would take an underscore in the server's name for an array."""
    return job_id.strip().split(".")[0]


def parse(listing: str) -> dict[str, Attributes]:
    jobs: dict[str, Attributes] = {}
    for block in re.split(r"^Job Id: ", listing.replace("\n\t", ""), flags=re.MULTILINE)[1:]:
        job = jobs.setdefault(number(block.split("\n", 1)[0]), {})
        for key, value in re.findall(r"^    (\S+) = (.*)$", block, re.MULTILINE):
            job.setdefault(key, value)  # a variable's value may have lines that look like attributes
    return jobs


def unfinished() -> dict[str, Attributes]:
    """Everyone's jobs. No ids are named, because some versions silently drop all but the first."""
    return parse(ask(["qstat", "-f"]))


def finished(ids: Sequence[str]) -> dict[str, Attributes]:
    """Empty where the server keeps no history."""
    jobs = parse(ask(["qstat", "-x", "-f", "-E", *ids], fine=(0, UNKNOWN_JOB)))
    return {job_id: job for job_id, job in jobs.items() if job.get("job_state") == "F"}


def cause(job: Attributes) -> Cause | None:
    """Why PBS ended a finished job, if it did."""
    used, limit = (_seconds(job.get(f"{kind}.walltime", "0")) for kind in ("resources_used", "Resource_List"))
    # PBS Pro 18 gives a job that overran the same exit status as a deleted one.
    if job.get("Exit_status") == WALLTIME_EXIT or (job.get("Exit_status") == "271" and 0 < limit < used):
        return Cause.WALLTIME
    if job.get("substate") != DELETED:
        return None
    return Cause.PREEMPTED if "terminated by Scheduler@" in job.get("comment", "") else Cause.CANCELLED


def _seconds(duration: str) -> int:
    return sum(int(part) * 60**place for place, part in enumerate(reversed(duration.split(":"))))
