"""A submitit plugin for PBS Pro and OpenPBS: `submitit.AutoExecutor(folder, cluster="pbs")`."""

import dataclasses
import os
import re
import shlex
import shutil
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from submitit.core import core, job_environment, logger, utils

from launch.schedulers import qstat
from launch.schedulers.base import Cause, Unreachable, ask

STATES = {"R": "RUNNING", "E": "COMPLETING", "S": "PREEMPTED", "U": "PREEMPTED"}  # any other unfinished job is PENDING
ENDINGS = {Cause.WALLTIME: "TIMEOUT", Cause.CANCELLED: "CANCELLED", Cause.PREEMPTED: "CANCELLED"}


@dataclasses.dataclass(frozen=True)
class Parameters:
    job_name: str = "submitit"
    time: int = 5  # minutes
    queue: str | None = None
    project: str | None = None
    ncpus: int = 1
    ngpus: int = 0
    mem_gb: float | None = None
    nodes: int = 1
    tasks_per_node: int = 1
    depend: str | None = None
    signal_delay_s: int = 90  # how long before the walltime a job checkpoints and resubmits itself; 0 never does
    setup: Sequence[str] = ()
    stderr_to_stdout: bool = False
    # "select" adds to the chunk, a single letter is a qsub option, and any other name is a resource for -l.
    additional_parameters: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        if (self.nodes, self.tasks_per_node) != (1, 1):
            raise ValueError("the PBS plugin runs one task on one node")

    def qsub_options(self) -> list[str]:
        """These go on the command line, since PBS has its own rules for quoting in a script's directives."""
        extra = dict(self.additional_parameters)
        memory = self.mem_gb and f"mem={round(self.mem_gb * 1024)}mb"
        chunk = ["1", f"ncpus={self.ncpus}", self.ngpus and f"ngpus={self.ngpus}", memory, extra.pop("select", None)]
        options = [
            (
                "-N",
                re.sub(r"^[\W_]+|[^\w.+-]", "", self.job_name.replace(" ", "_"), flags=re.ASCII)[:230] or "submitit",
            ),
            ("-q", self.queue),
            ("-P", self.project),
            ("-l", "select=" + ":".join(str(part) for part in chunk if part)),
            ("-l", f"walltime={int(self.time) // 60:02}:{int(self.time) % 60:02}:00"),
            ("-W", self.depend and f"depend={self.depend}"),
            *((f"-{key}", value) if len(key) == 1 else ("-l", f"{key}={value}") for key, value in extra.items()),
        ]
        return [str(word) for flag, value in options if value for word in ([flag] if value is True else [flag, value])]


class PbsInfoWatcher(core.InfoWatcher):
    def update(self) -> None:
        """As the base class does it, one finished job would hide all the others, since qstat then exits non-zero."""
        if not (watched := self._registered - self._finished):
            return
        self._num_calls += 1
        try:
            live = qstat.unfinished()
            gone = sorted(watched - live.keys())
            ended = qstat.finished(gone) if gone else {}
        except Unreachable as error:
            logger.get_logger().warning(f"{error}; the states of jobs may be out of date")
        else:
            for job_id in watched & live.keys():
                self._info_dict[job_id] = live[job_id] | {"State": STATES.get(live[job_id]["job_state"], "PENDING")}
            for job_id in gone:
                self._info_dict[job_id] = ended.get(job_id, {}) | {"State": _final_state(ended.get(job_id))}
            self._finished.update(gone)
        self._last_status_check = time.time()

    def get_state(self, job_id: str, mode: str = "standard") -> str:
        return self.get_info(job_id, mode).get("State", "UNKNOWN")


def _final_state(job: qstat.Attributes | None) -> str:
    if job is None:
        return "FINISHED"  # and the server keeps no history to say how
    if cause := qstat.cause(job):
        return ENDINGS[cause]
    return {"0": "COMPLETED", None: "CANCELLED"}.get(job.get("Exit_status"), "FAILED")


def _successor_file(paths: utils.JobPaths) -> Path:
    return paths.folder / f"{paths.job_id}_successor"


class PbsJob(core.Job[core.R]):
    """It keeps its first id, and its files, when a checkpointed function continues in a new PBS job."""

    watcher = PbsInfoWatcher(delay_s=60)

    @property
    def current_id(self) -> str:
        successor = _successor_file(self.paths)
        return successor.read_text() if successor.exists() else self.job_id

    @property
    def state(self) -> str:
        return self.watcher.get_state(self.current_id)

    def get_info(self, mode: str = "force") -> dict[str, str]:
        return self.watcher.get_info(self.current_id, mode)

    def done(self, force_check: bool = False) -> bool:
        asked = self.current_id
        if self.paths.result_pickle.exists():
            return True
        return self.watcher.is_done(asked, "force" if force_check else "standard") and asked == self.current_id

    def cancel(self, check: bool = True) -> None:
        ask(["qdel", self.current_id], fine=(0,) if check else range(256))


class PbsJobEnvironment(job_environment.JobEnvironment):
    _env = {"job_id": "SUBMITIT_PBS_JOB_ID"} | {
        name: f"SUBMITIT_PBS_{name.upper()}" for name in ("num_tasks", "num_nodes", "node", "global_rank", "local_rank")
    }

    def _handle_signals(self, paths: utils.JobPaths, submission: utils.DelayedSubmission) -> None:
        """PBS gives no warning before the walltime, so the job sends itself the signal that SLURM would."""
        super()._handle_signals(paths, submission)
        if warn_at := os.environ.get("SUBMITIT_PBS_WARN_AT"):
            timer = threading.Timer(int(warn_at) - time.time(), os.kill, (os.getpid(), self._usr_sig()))
            timer.daemon = True
            timer.start()

    def _requeue(self, countdown: int) -> None:
        """This needs a site where qsub works on compute nodes."""
        after = ["-v", f"SUBMITIT_PBS_JOB_ID={self.job_id}", "-W", f"depend=afterany:{os.environ['PBS_JOBID']}"]
        successor = ask([*shlex.split(os.environ["SUBMITIT_PBS_QSUB"]), *after, str(self.paths.submission_file)])
        with utils.temporary_save_path(_successor_file(self.paths)) as partial:
            partial.write_text(qstat.number(successor))
        logger.get_logger().info(f"Continuing as job {successor.strip()} ({countdown} remaining timeouts)")


class PbsExecutor(core.PicklingExecutor):
    job_class = PbsJob

    def __init__(
        self, folder: str | Path, max_num_timeout: int = 3, max_pickle_size_gb: float = 1.0, python: str | None = None
    ) -> None:
        super().__init__(folder, max_num_timeout, max_pickle_size_gb)
        self.python = python or shlex.quote(sys.executable)
        if self.affinity() < 0:
            raise RuntimeError('Could not find "qsub": is this a PBS cluster?')

    @classmethod
    def affinity(cls) -> int:
        # Below SLURM's, because SLURM ships a qsub of its own.
        return 1 if shutil.which("qsub") else -1

    @classmethod
    def _equivalence_dict(cls) -> core.EquivalenceDict:
        return {
            "name": "job_name",
            "timeout_min": "time",
            "mem_gb": "mem_gb",
            "nodes": "nodes",
            "cpus_per_task": "ncpus",
            "gpus_per_node": "ngpus",
            "tasks_per_node": "tasks_per_node",
        }

    @classmethod
    def _valid_parameters(cls) -> set[str]:
        return {field.name for field in dataclasses.fields(Parameters)}

    def _internal_update_parameters(self, **kwargs: Any) -> None:
        if invalid := sorted(kwargs.keys() - self._valid_parameters()):
            raise ValueError(f"Unavailable parameters {invalid}; PBS takes {sorted(self._valid_parameters())}")
        Parameters(**kwargs)
        super()._internal_update_parameters(**kwargs)

    @property
    def _submitit_command_str(self) -> str:
        return f"{self.python} -u -m submitit.core._submit {shlex.quote(str(self.folder))}"

    def _num_tasks(self) -> int:
        return 1

    def _qsub(self, parameters: Parameters) -> list[str]:
        """PBS's own messages reach the folder when the job ends. The script writes everything else there live."""
        messages = utils.JobPaths.get_first_id_independent_folder(self.folder) / "pbs.out"
        return [
            shutil.which("qsub") or "qsub",
            "-S",
            "/bin/bash",
            "-j",
            "oe",
            "-o",
            str(messages),
            *parameters.qsub_options(),
        ]

    def _make_submission_command(self, submission_file_path: Path) -> list[str]:
        return [*self._qsub(Parameters(**self.parameters)), str(submission_file_path)]

    def _make_submission_file_text(self, command: str, uid: str) -> str:
        parameters, paths = Parameters(**self.parameters), utils.JobPaths(self.folder)
        resubmit = self._qsub(dataclasses.replace(parameters, depend=None))
        warn_after = int(60 * parameters.time - parameters.signal_delay_s)
        errors = "2>&1" if parameters.stderr_to_stdout else f"2>>{_with_job_id(paths.stderr)}"
        lines = [
            "#!/bin/bash",
            'export SUBMITIT_EXECUTOR=pbs SUBMITIT_PBS_JOB_ID="${SUBMITIT_PBS_JOB_ID:-${PBS_JOBID%%.*}}"',
            f"export SUBMITIT_PBS_QSUB={shlex.quote(shlex.join(resubmit))}",
            f"export SUBMITIT_PBS_WARN_AT=$(($(date +%s) + {warn_after}))" * (0 < warn_after < 60 * parameters.time),
            f"umask {_umask():03o}",
            f"mkdir -p {_with_job_id(paths.folder)}",
            f"exec >>{_with_job_id(paths.stdout)} {errors}",
            f"cd {shlex.quote(os.getcwd())}",
            *parameters.setup,
            # Without exec, the shell would die at SIGTERM and take away the program's time to save.
            f"exec {command}",
        ]
        return "".join(f"{line}\n" for line in lines if line)

    @staticmethod
    def _get_job_id_from_submission_command(string: bytes | str) -> str:
        text = string if isinstance(string, str) else string.decode()
        if not (found := re.search(r"^(\d+)(\.\S+)?\s*$", text, re.MULTILINE)):
            raise utils.FailedSubmissionError(f"no job id in qsub's output {text!r}")
        return found[1]


def _with_job_id(path: Path) -> str:
    """A shell word for a path in which submitit's %j stands for the job's id."""
    return '"$SUBMITIT_PBS_JOB_ID"'.join(map(shlex.quote, re.split("%j|%A", str(path).replace("%t", "0"))))


def _umask() -> int:
    """The submitter's. PBS would otherwise hide a job's results from the rest of the user's group."""
    os.umask(mask := os.umask(0o077))
    return mask
