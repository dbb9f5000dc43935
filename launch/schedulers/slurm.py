"""SLURM. A job continues by being requeued, and keeps its id."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from launch.schedulers.base import PYTHON, Cause, Job, QueueFull, Scheduler, Unreachable, ask
from launch.site import Site
from sst.errors import unknown

if TYPE_CHECKING:
    from submitit import Executor

ENDINGS = {
    "CANCELLED": Cause.CANCELLED,
    "TIMEOUT": Cause.WALLTIME,
    "PREEMPTED": Cause.PREEMPTED,
    "NODE_FAIL": Cause.LOST,
    "BOOT_FAIL": Cause.LOST,
    "OUT_OF_MEMORY": Cause.MEMORY,
    "FAILED": None,
    "COMPLETED": None,
    "DEADLINE": None,
}


class Slurm(Scheduler):
    commands = ("sbatch", "srun", "squeue", "scancel")
    log_causes = {
        r"oom[-_]kill|Exceeded job memory limit": Cause.MEMORY,
        r"\*\*\* JOB .* DUE TO TIME LIMIT": Cause.WALLTIME,
        r"\*\*\* JOB .* DUE TO PREEMPTION": Cause.PREEMPTED,
        r"\*\*\* JOB .* DUE TO NODE FAILURE": Cause.LOST,
    }
    refusals = {r"MaxSubmit": QueueFull, r"Unable to contact|Socket timed out|temporarily unavailable": Unreachable}
    requeues = True

    def jobs(self) -> list[Job]:
        # Jobs that ended in the last minutes are listed too, which tells their fate before accounting knows it.
        listing = ask(
            ["squeue", "--noheader", "--all", "--states=all", f"--user={os.getuid()}", "-o", "%i|%T|%P|%r|%j"]
        )
        rows = (line.split("|", 4) for line in listing.splitlines() if line.count("|") >= 4)
        return [Job(job_id, name, queue, *_state(state, reason)) for job_id, state, queue, reason, name in rows]

    def history(self, ids: Sequence[str]) -> dict[str, Cause]:
        with contextlib.suppress(Unreachable):  # many sites have no accounting
            listing = ask(["sacct", "-nPX", "--format=JobIDRaw,State", f"--jobs={','.join(ids)}"])
            rows = (line.replace("|", " ").split() for line in listing.splitlines())
            return {row[0]: cause for row in rows if len(row) > 1 and (cause := ENDINGS.get(row[1]))}
        return {}

    def cancel(self, ids: Sequence[str]) -> None:
        ask(["scancel", "--quiet", *ids])

    def requeue(self, job_id: str) -> None:
        ask(["scontrol", "requeue", job_id])

    def check(self, site: Site) -> None:
        partitions = ask(["sinfo", "--noheader", "--all", "-o", "%R"]).split()
        for name in site.queue.split(",") if site.queue else ():
            if name not in partitions:
                raise unknown("partition", name, partitions)

    def executor(self, site: Site, folder: Path, name: str, setup: list[str], after: str | None) -> "Executor":
        from submitit import SlurmExecutor

        options = {"requeue": True} | site.options
        executor = SlurmExecutor(folder, python=PYTHON)
        executor.update_parameters(
            job_name=name,
            partition=site.queue,
            account=site.project,
            time=site.walltime_minutes,
            ntasks_per_node=1,
            cpus_per_task=site.cpus,
            gres="gpu:1" if site.gpus and not any(key.startswith("gpus") for key in options) else None,
            mem=site.memory_gb and f"{site.memory_gb}G",
            signal_delay_s=site.margin_seconds,
            setup=setup,
            # Some versions of srun do not inherit this from the job.
            srun_args=[f"--cpus-per-task={site.cpus}"] if site.cpus else [],
            stderr_to_stdout=True,
            additional_parameters={key: value for key, value in options.items() if value is not False},
        )
        return executor


def _state(state: str, reason: str) -> tuple[str, str]:
    if state in ENDINGS:
        return "ended", ENDINGS[state] or ""
    if state in ("RUNNING", "SIGNALING", "RESIZING", "COMPLETING", "STAGE_OUT"):
        return "running", ""
    return "queued", state.lower() if state != "PENDING" else "" if reason == "None" else reason
