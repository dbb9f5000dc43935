"""What runs inside a job: one run's pipeline, until it is done or has to stop."""

import contextlib
import logging
import os
import sys
import time
from pathlib import Path

from launch.endings import chain_of, ending
from launch.root import Root
from launch.runs import Attempt, Request, Run
from launch.schedulers import scheduler_named
from launch.schedulers.base import Cause, Scheduler, Unreachable
from launch.supervisor import JobSupervisor, Superseded
from launch.sweep import Cell
from sst import files
from sst.errors import UserError
from sst.methods import stages_of
from sst.methods.experiment import Experiment
from sst.runtime import Interrupted

MAX_STARTS_WITHOUT_PROGRESS = 5
UNFINISHED = 75  # an exit status; any but 0 lets a PBS successor start
KILL_WAIT_SECONDS = 600

# With any of these in the submitter's environment, Accelerate would take the job for one rank of many.
RANK_VARIABLES = ("LOCAL_RANK", "RANK", "WORLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE")

log = logging.getLogger(__name__)


def main(folder: str) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S", stream=sys.stdout)
    for package in ("sst", "launch"):
        logging.getLogger(package).setLevel(logging.INFO)
    logging.getLogger("submitit").propagate = False
    for name in [name for name in os.environ if name in RANK_VARIABLES or name.startswith("ACCELERATE_")]:
        del os.environ[name]
    Worker(Attempt(Path(folder))).work()


class Worker:
    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.claim = attempt, attempt.claim
        folder = attempt.folder.parents[1]
        self.request = Request(**files.read_record(folder / "request.json"))
        self.experiment = Experiment.model_validate(self.request.experiment)
        self.root = Root(folder.parents[1])
        self.run = Run(Cell(*(getattr(self.experiment, key) for key in Cell._fields)), folder)
        self.scheduler: Scheduler = scheduler_named(self.claim["scheduler"], self.root.path)
        self.supervisor = JobSupervisor(self.run, attempt)

    def work(self) -> None:
        try:
            if not self.run.is_done():
                self._check_that_it_should_start()
                self._compute()
        except Superseded:
            log.info("a newer attempt has taken over")
            sys.exit(UNFINISHED)
        except Interrupted:
            self._hand_over()
            sys.exit(UNFINISHED)
        except Exception as error:
            self.supervisor.note(failed=describe(error))
            raise
        self._collect_if_last()

    def _check_that_it_should_start(self) -> None:
        self.supervisor.before_write()
        if self.supervisor.cancelled:
            raise Interrupted
        for earlier in chain_of([each for each in self.run.attempts() if each.number <= self.attempt.number])[:-1]:
            history: dict[str, Cause] = {}
            job_id = earlier.read("receipt").get("id", "")
            with contextlib.suppress(Unreachable):  # compute nodes often cannot ask
                history = self.scheduler.history([job_id])
            if (before := ending(earlier, self.scheduler, history.get(job_id, ""))).state != "interrupted":
                log.info("not continuing, since job %s was %s: %s", job_id, *before)
                self.supervisor.note(stopped="its successor could not tell that it should continue")
                sys.exit(UNFINISHED)
        self._count_start()

    def _count_start(self) -> None:
        """Progress is any new stage, checkpoint or chunk on disk."""
        stages = [stage.key for stage in stages_of(self.experiment) if (self.root.stages / stage.key).exists()]
        saved = sorted(str(path) for path in self.run.folder.glob("work/*/scratch/**/[!.]*") if path.suffix)
        mark, path = files.digest([stages, saved]), self.run.folder / "starts.json"
        before = files.record_if_any(path)
        stalled = before["stalled"] + 1 if before.get("mark") == mark else 0
        giving_up = stalled >= MAX_STARTS_WITHOUT_PROGRESS
        # Giving up forgets the mark, so that a retry gets its full share of starts.
        record = {"starts": before.get("starts", 0) + 1, "stalled": stalled, "mark": None if giving_up else mark}
        files.write_record(path, record)
        if giving_up:
            raise UserError(
                f"no progress in {stalled} starts: each was killed or ran out of time before it saved anything; "
                "see the logs, and check the site's walltime_minutes, memory_gb and checkpoint_minutes"
            )

    def _compute(self) -> None:
        # Imported only now: torch takes seconds to load, and the signal handlers must be in place by then.
        import torch

        from sst.pipeline import Pipeline
        from sst.trial import trial

        if self.claim["needs_gpu"] and not torch.cuda.is_available():
            raise UserError(
                f"the job asked for a GPU, but torch {torch.__version__} sees none: "
                "install a CUDA build that suits the driver, or set gpus = 0 in the site to train on the CPU"
            )
        sources = {role: Path(path) for role, path in self.claim["sources"].items()}
        if self.claim["trial"]:
            trial(self.experiment, sources, self.run.folder, self.supervisor)
        else:
            Pipeline(
                self.experiment, sources, self.root.stages, self.run.folder, self.supervisor, self.request.code
            ).run()

    def _hand_over(self) -> None:
        """The work is saved. See to it that it continues, unless it was cancelled."""
        supervisor = self.supervisor
        log.info("stopped, with everything saved")
        if supervisor.terminated and self.scheduler.requeues:
            # Preemption and scancel look alike. SLURM requeues only in the first case, and only if it does the killing.
            time.sleep(KILL_WAIT_SECONDS)
        elif supervisor.terminated or supervisor.cancelled:
            return
        supervisor.note(stopped=Cause.WALLTIME, requeued=self.scheduler.requeues)
        if self.scheduler.requeues:
            try:
                self.scheduler.requeue(os.environ["SLURM_JOB_ID"])
            except Unreachable as error:
                log.warning("%s; the next `launch submit` will resume this run", error)
                supervisor.note(requeued=False)
            else:
                time.sleep(KILL_WAIT_SECONDS)

    def _collect_if_last(self) -> None:
        manifest = self.root.manifest(self.claim["manifest"])
        if manifest and not self.claim["trial"] and all(run.is_done() for run in manifest.runs):
            from launch.collect import SweepResults, collect

            collect([SweepResults.of(manifest)], self.root.results / manifest.name)
            log.info("the sweep is done, and its tables are in %s", self.root.results / manifest.name)


def describe(error: Exception) -> str:
    text = str(error).strip().partition("\n")[0][:300]
    if "No space left on device" in text or "quota exceeded" in text:
        return f"full disk: {text}"
    if isinstance(error, MemoryError) or "out of memory" in text or "can't allocate memory" in text:
        return f"{Cause.MEMORY}: {text}"
    return text if isinstance(error, UserError | FloatingPointError) else f"{type(error).__name__}: {text}"
