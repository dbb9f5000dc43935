"""What launch needs of a scheduler."""

import contextlib
import io
import os
import re
import shlex
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from launch.site import Site
from sst.errors import UserError

if TYPE_CHECKING:
    from submitit import Executor

COMMAND_SECONDS = 120
PYTHON = f"{shlex.quote(sys.executable)} -P"  # -P keeps the working folder from shadowing the code snapshot


class Cause(StrEnum):
    CANCELLED = "cancelled"
    WALLTIME = "walltime"
    PREEMPTED = "preempted"
    LOST = "killed, or its node was lost"
    MEMORY = "out of memory"


class Job(NamedTuple):
    id: str
    name: str
    queue: str
    state: str  # queued, running or ended
    detail: str = ""  # why it is queued, or the Cause of its end if that is known


class Unreachable(UserError):
    """The scheduler did not answer, so nothing is known of any job."""


class QueueFull(UserError):
    """The scheduler takes no more of this user's jobs for now."""


class Scheduler(ABC):
    commands: ClassVar[tuple[str, ...]] = ()
    log_causes: ClassVar[Mapping[str, Cause]] = {}  # patterns for what the scheduler writes in a job's log
    refusals: ClassVar[Mapping[str, type[UserError]]] = {}  # patterns for submission errors that pass with time
    chains: ClassVar[bool] = False  # whether a job continues in a successor that is queued along with it
    requeues: ClassVar[bool] = False  # whether it continues by going back in the queue

    def __init__(self, root: Path) -> None:
        self.root = root

    @abstractmethod
    def jobs(self) -> list[Job]:
        """The user's jobs, in one query."""

    @abstractmethod
    def history(self, ids: Sequence[str]) -> dict[str, Cause]:
        """Why these ended, as far as the scheduler remembers."""

    @abstractmethod
    def cancel(self, ids: Sequence[str]) -> None: ...

    @abstractmethod
    def executor(self, site: Site, folder: Path, name: str, setup: list[str], after: str | None) -> "Executor": ...

    def capacity(self, site: Site) -> int | None:
        return site.max_jobs

    def check(self, site: Site) -> None:
        """Raise if the site names something that does not exist."""
        return

    def requeue(self, job_id: str) -> None:
        raise NotImplementedError

    def submit(
        self, site: Site, folder: Path, name: str, code: Path, after: str | None, work: Callable[[], None]
    ) -> str:
        """Queue `work`, to start once the job `after` has stopped unfinished, and return its id."""
        from submitit.core.utils import FailedJobError, FailedSubmissionError
        from submitit.helpers import clean_env

        # A relative entry, since a path with a colon cannot be written in PYTHONPATH.
        exports = 'export PYTHONPATH=".${PYTHONPATH:+:$PYTHONPATH}" HF_HUB_OFFLINE=1'
        setup = [*site.setup, f"cd {shlex.quote(str(code))} || exit", exports]
        needed = "SLURM_CONF", "SBATCH_ACCOUNT", "SBATCH_PARTITION", "SBATCH_QOS"
        kept = {key: os.environ[key] for key in needed if key in os.environ}
        try:
            with clean_env(), contextlib.redirect_stderr(io.StringIO()):
                os.environ.update(kept)
                return self.executor(site, folder, name, setup, after).submit(work).job_id
        except (FailedJobError, FailedSubmissionError) as error:
            reason = one_line(str(error))
            kind = next((kind for text, kind in self.refusals.items() if re.search(text, reason)), UserError)
            raise kind(f"{site.scheduler} did not take the job: {reason}") from error


def one_line(text: str) -> str:
    return "; ".join(line.strip() for line in text.splitlines() if line.strip())


def ask(command: Sequence[str], fine: Sequence[int] = (0,)) -> str:
    """A scheduler command's output. Any exit code outside `fine` means that nothing was learned."""
    # Variables such as SQUEUE_PARTITION would hide jobs, which would then look dead.
    env = {key: value for key, value in os.environ.items() if not key.startswith(("SQUEUE_", "SACCT_", "SCANCEL_"))}
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", env=env, timeout=COMMAND_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unreachable(f"{command[0]} failed: {error}") from error
    if done.returncode not in fine:
        raise Unreachable(f"{command[0]} failed: {one_line(done.stderr) or done.returncode}")
    return done.stdout
