"""This machine as a scheduler: a job is a detached process, and each device takes one."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from launch.schedulers.base import Cause, Job, Scheduler, Unreachable, ask
from launch.site import Site

if TYPE_CHECKING:
    from submitit import Executor


class Local(Scheduler):
    def jobs(self) -> list[Job]:
        return [Job(env["SST_JOB_ID"], env["SST_JOB_NAME"], "", "running") for env in self._environments()]

    def history(self, ids: Sequence[str]) -> dict[str, Cause]:
        # A signal here is as likely to be a shutdown as a wish to cancel.
        return dict.fromkeys(ids, Cause.LOST)

    def cancel(self, ids: Sequence[str]) -> None:
        for pid in ids:
            with contextlib.suppress(psutil.NoSuchProcess):
                psutil.Process(int(pid)).terminate()

    def capacity(self, site: Site) -> int:
        return site.max_jobs or (site.gpus and len(self._gpus)) or 1

    def executor(self, site: Site, folder: Path, name: str, setup: list[str], after: str | None) -> "Executor":
        from launch.schedulers.local_executor import DetachedExecutor

        env = {"SST_JOB_NAME": name, "SST_JOB_ROOT": str(self.root), "CUDA_VISIBLE_DEVICES": ""}
        if site.gpus and self._gpus:
            busy = [other.get("CUDA_VISIBLE_DEVICES") for other in self._environments()]
            env["CUDA_VISIBLE_DEVICES"] = min(self._gpus, key=busy.count)
        if site.cpus or self.capacity(site) > 1:
            env["OMP_NUM_THREADS"] = str(site.cpus or max(1, (os.cpu_count() or 1) // self.capacity(site)))
        return DetachedExecutor(folder, setup, env)

    @cached_property
    def _gpus(self) -> list[str]:
        if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
            return [device for device in visible.split(",") if device not in ("", "-1")]
        with contextlib.suppress(Unreachable):
            if shutil.which("nvidia-smi"):
                return ask(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]).split()
        return []

    def _environments(self) -> Iterator[dict[str, str]]:
        """Of this root's jobs. A job's children inherit its variables, but only the job leads its session."""
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                if os.getsid(pid) == pid and (env := psutil.Process(pid).environ()).get("SST_JOB_ROOT") == str(
                    self.root
                ):
                    yield env | {"SST_JOB_ID": str(pid)}
