"""Carrying out a plan. Any step may be killed, repeated or run twice at once."""

import functools
import os
import secrets
import shutil
import socket
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from launch import estimates, job
from launch.inputs import Inputs, Resolved
from launch.plan import Action, plan
from launch.root import Root
from launch.runs import Attempt, Request, Run
from launch.schedulers import scheduler_named
from launch.schedulers.base import QueueFull, Unreachable
from launch.site import Site
from launch.snapshot import snapshot
from launch.survey import STOPPED, Standing, Survey, survey
from launch.tidy import tidy
from sst.errors import UserError

JOB_PREFIX = "sst."


@dataclass(frozen=True)
class Outcome:
    survey: Survey
    actions: list[Action]  # as they turned out
    fault: str = ""  # why the scheduler could not be used


class Submitter:
    def __init__(self, root: Root, site: Site, inputs: Inputs, resolved: Resolved, runs: Sequence[Run]) -> None:
        self.root, self.site, self.inputs, self.resolved, self.runs = root, site, inputs, resolved, runs
        self.scheduler = scheduler_named(site.scheduler, root.path)

    def check(self) -> None:
        """Fail on anything that can be known before a job is queued."""
        if self.site.needs_project and not self.site.project:
            raise UserError("this site charges jobs to a project: give its code once, as in --project CSCI1234")
        for command in self.scheduler.commands:
            if not shutil.which(command):
                raise UserError(f"the site uses {self.site.scheduler}, but {command} is not on the PATH")
        for run in self.runs:
            if not run.is_done():
                self.inputs.sources(self.resolved.experiments[run])

    def plan(self, retry: bool = False) -> Outcome:
        found = survey(self.root, self.runs, self.site.scheduler)
        room = self.scheduler.capacity(self.site)
        if room is not None:
            queue = found.queues.get(self.site.scheduler, [])
            counted = [j for j in queue if j.name.startswith(JOB_PREFIX) or self.site.queue in (None, j.queue)]
            room -= len(counted) + sum(each.state == "submitting" for each in found.standings)
        actions = plan(found.standings, room, self.site.successors * self.scheduler.chains, retry, self._lacking())
        return Outcome(found, actions, found.faults.get(self.site.scheduler, ""))

    def _lacking(self) -> dict[Run, set[str]]:
        built = set(os.listdir(self.root.stages)) if self.root.stages.is_dir() else set()
        return {run: self.resolved.long_stages.get(run, set()) - built for run in self.runs}

    def disk(self, outcome: Outcome) -> estimates.Disk:
        unfinished = [self.resolved.experiments[each.run] for each in outcome.survey.standings if each.state != "done"]
        return estimates.disk(unfinished, self.scheduler.capacity(self.site), self.root.path)

    def submit(self, retry: bool = False, announce: Callable[[str], None] = print) -> Outcome:
        planned = self.plan(retry)
        tidy(self.root, planned.survey)
        actions = {action.standing.run: action for action in planned.actions}
        for action in planned.actions:
            if action.verb != "skip":
                self._request(action.standing)

        fault, obstacle = planned.fault, planned.fault
        queued = []
        for action in sorted((each for each in planned.actions if each.verb == "submit"), key=lambda each: each.place):
            run = action.standing.run
            try:
                attempt = None if obstacle else self._queue(run, action.standing.attempts[-1:], None)
            except (QueueFull, Unreachable) as error:
                attempt, obstacle = None, str(error)
                fault = obstacle if isinstance(error, Unreachable) else ""
            if attempt:
                announce(f"{run.cell}: job {attempt.read('receipt')['id']} ({action.reason})")
                queued.append((action, attempt))
            else:
                verdict = ("hold", obstacle) if obstacle else ("skip", "another submit has just queued it")
                actions[run] = Action(action.standing, *verdict)
        for action, attempt in queued:
            added = 0 if obstacle else self._queue_successors(action.standing.run, attempt, action.successors)
            actions[action.standing.run] = Action(action.standing, "submit", action.reason, added)
        return Outcome(planned.survey, list(actions.values()), fault)

    @functools.cached_property
    def _code(self) -> str:
        return snapshot(self.root.code)

    def _request(self, standing: Standing) -> None:
        """Pin the code now, also for a run that must wait for room. Only a retry takes newer code."""
        run, retried = standing.run, standing.state in STOPPED
        if retried or (standing.state == "new" and not run.request()):
            since = standing.attempts[-1].number if retried and standing.attempts else 0
            run.ask(Request(self._code, self.resolved.experiments[run].model_dump(), since))

    def _queue_successors(self, run: Run, attempt: Attempt | None, count: int) -> int:
        for added in range(count):
            try:
                attempt = attempt and self._queue(run, [attempt], attempt.read("receipt")["id"])
            except (QueueFull, Unreachable):
                return added
        return count

    def _queue(self, run: Run, last: Sequence[Attempt], after: str | None) -> Attempt | None:
        request = run.request()
        if not request or request.cancelled:
            return None
        # The name holds a token, by which the job is found in the queue even if its id is never recorded.
        name = f"{JOB_PREFIX}{run.folder.name.rpartition('-')[0][:150]}.{secrets.token_hex(4)}"
        claim = {
            "name": name,
            "scheduler": self.site.scheduler,
            "succeeds": after,
            "host": socket.gethostname(),
            "pid": os.getpid(),
            "time": time.time(),
            "manifest": self.resolved.manifest.name,
            "checkpoint_seconds": 60 * self.site.checkpoint_minutes,
            "working_seconds": 60 * (self.site.walltime_minutes or 0) - self.site.margin_seconds,
            "needs_gpu": self.site.scheduler != "local" and self.site.gpus > 0,
            "sources": self.inputs.sources(self.resolved.experiments[run]),
            "trial": self.resolved.trial,
        }
        if not (attempt := run.claim(last[0].number + 1 if last else 1, claim)):
            return None
        work = functools.partial(job.main, str(attempt.folder))
        try:
            job_id = self.scheduler.submit(self.site, attempt.folder, name, self.root.code / request.code, after, work)
        except UserError:
            attempt.withdraw()
            raise
        attempt.write("receipt", {"id": job_id})
        return attempt
