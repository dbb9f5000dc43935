"""PBS Pro and OpenPBS. Users may not requeue a job, so it continues in a successor."""

import os
import pwd
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from launch.schedulers import qstat
from launch.schedulers.base import PYTHON, Cause, Job, QueueFull, Scheduler, Unreachable, ask
from launch.site import Site

if TYPE_CHECKING:
    from submitit import Executor

ALREADY_FINISHED = 35
WAITS = {"H": "held", "S": "suspended", "U": "suspended"}


class Pbs(Scheduler):
    commands = ("qsub", "qstat", "qdel")
    log_causes = {r"PBS: job killed: walltime": Cause.WALLTIME, r"PBS: job killed: v?mem": Cause.MEMORY}
    refusals = {r"would exceed|Maximum number of jobs": QueueFull, r"cannot connect to server": Unreachable}
    chains = True

    def jobs(self) -> list[Job]:
        owner = f"{pwd.getpwuid(os.getuid()).pw_name}@"
        return [
            Job(job_id, job.get("Job_Name", ""), job.get("queue", ""), *_state(job))
            for job_id, job in qstat.unfinished().items()
            if job.get("Job_Owner", "").startswith(owner)
        ]

    def history(self, ids: Sequence[str]) -> dict[str, Cause]:
        return {job_id: cause for job_id, job in qstat.finished(ids).items() if (cause := qstat.cause(job))}

    def cancel(self, ids: Sequence[str]) -> None:
        ask(["qdel", *ids], fine=(0, ALREADY_FINISHED, qstat.UNKNOWN_JOB))

    def check(self, site: Site) -> None:
        if site.queue:
            ask(["qstat", "-Q", site.queue])

    def executor(self, site: Site, folder: Path, name: str, setup: list[str], after: str | None) -> "Executor":
        from launch.schedulers.pbs_plugin import PbsExecutor

        executor = PbsExecutor(folder, python=PYTHON)
        executor.update_parameters(
            job_name=name,
            queue=site.queue,
            project=site.project,
            time=site.walltime_minutes,
            ncpus=site.cpus or 1,
            ngpus=site.gpus,
            mem_gb=site.memory_gb,
            signal_delay_s=0,  # the job keeps its own clock
            # PBS drops a successor by itself when the job before it succeeds.
            depend=after and f"afternotok:{after}",
            setup=setup,
            stderr_to_stdout=True,
            additional_parameters=site.options,
        )
        return executor


def _state(job: qstat.Attributes) -> tuple[str, str]:
    letter = job.get("job_state", "")
    if letter in ("R", "E"):
        return "running", ""
    return "queued", ": ".join(filter(None, [WAITS.get(letter), job.get("comment")]))
