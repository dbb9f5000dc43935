"""The state of every run. Files say what has finished, and the scheduler only says what is alive."""

import contextlib
import socket
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import psutil

from launch.endings import chain_of, ending
from launch.root import Root
from launch.runs import Attempt, Request, Run
from launch.schedulers import scheduler_named
from launch.schedulers.base import Job, Scheduler, Unreachable

# How long a process on another host, which we cannot see, is taken to be alive after it last wrote
SILENCE_SECONDS = 600
MAX_FALSE_STARTS = 5

WAITING = ("new", "waiting", "interrupted")  # for a job to be submitted
ALIVE = ("submitting", "queued", "running", "unknown")
STOPPED = ("failed", "cancelled")


@dataclass
class Standing:
    run: Run
    state: str
    reason: str = ""
    attempts: list[Attempt] = field(default_factory=list)
    current: Attempt | None = None  # the attempt that the state is about
    jobs: dict[Attempt, Job] = field(default_factory=dict)  # those still in the queue


@dataclass(frozen=True)
class Survey:
    standings: list[Standing]
    queues: dict[str, list[Job]]  # the user's unfinished jobs, for each scheduler that answered
    faults: dict[str, str]  # for each that did not
    in_flight: set[Attempt]  # those that a submit is still working on


def survey(root: Root, runs: Sequence[Run], scheduler: str | None = None) -> Survey:
    """Each scheduler that the runs use, and `scheduler` in any case, is asked once for its queue."""
    # Attempts are read before the queue, and their endings after it, so that a live job never looks dead.
    standings = [Standing(run, "done" if run.is_done() else "new", attempts=run.attempts()) for run in runs]
    requests = {each.run: each.run.request() for each in standings if each.state != "done"}
    chains = {each.run: _chain(each, requests[each.run]) for each in standings if each.run in requests}
    attempts = [attempt for chain in chains.values() for attempt in chain]
    in_flight = {attempt for attempt in attempts if _is_being_submitted(attempt)}
    remembered = {attempt: record["cause"] for attempt in attempts if (record := attempt.read("ending"))}

    names = {attempt.claim["scheduler"] for attempt in attempts if attempt not in remembered}
    observer = Observer(root, names | ({scheduler} if scheduler else set()), in_flight, remembered)
    observer.learn_endings(attempts)
    for each in standings:
        if each.run in chains:
            observer.judge(each, chains[each.run], requests[each.run])
    return Survey(standings, observer.queues, observer.faults, in_flight)


def _chain(standing: Standing, request: Request | None) -> list[Attempt]:
    return chain_of(_since_retry(standing, request))


def _since_retry(standing: Standing, request: Request | None) -> list[Attempt]:
    return [attempt for attempt in standing.attempts if attempt.number > (request.since if request else 0)]


def _never_starts(standing: Standing, request: Request | None) -> bool:
    """A job counts its own fruitless starts, but not those that end before our code runs."""
    last = _since_retry(standing, request)[-MAX_FALSE_STARTS:]
    return len(last) == MAX_FALSE_STARTS and all(each.read("receipt") and not each.read("job") for each in last)


def _is_being_submitted(attempt: Attempt) -> bool:
    claim = attempt.claim
    if attempt.read("receipt") or time.time() - claim["time"] > SILENCE_SECONDS:
        return False
    if claim["host"] != socket.gethostname():
        return True
    with contextlib.suppress(psutil.NoSuchProcess):
        if psutil.Process(claim["pid"]).status() != psutil.STATUS_ZOMBIE:
            return True
    return False


class Observer:
    def __init__(self, root: Root, names: set[str], in_flight: set[Attempt], causes: dict[Attempt, str]) -> None:
        self.root, self.in_flight, self.causes = root, in_flight, causes
        self.queues: dict[str, list[Job]] = {}
        self.faults: dict[str, str] = {}
        self.by_name: dict[str, Job] = {}
        for name in names:
            try:
                jobs = self._scheduler(name).jobs()
            except Unreachable as error:
                self.faults[name] = str(error)
            else:
                self.queues[name] = [job for job in jobs if job.state != "ended"]
                self.by_name |= {job.name: job for job in jobs}

    def learn_endings(self, attempts: Sequence[Attempt]) -> None:
        """Ask why jobs have newly ended, and keep the answers, since schedulers forget."""
        ended = [attempt for attempt in attempts if attempt not in self.causes and self._has_left(attempt)]
        for name in {attempt.claim["scheduler"] for attempt in ended}:
            own = [attempt for attempt in ended if attempt.claim["scheduler"] == name]
            jobs = {attempt: self.by_name.get(attempt.claim["name"]) for attempt in own}
            ids = {attempt: attempt.read("receipt").get("id", "") for attempt, job in jobs.items() if not job}
            try:
                history = self._scheduler(name).history(asked) if (asked := [*filter(None, ids.values())]) else {}
            except Unreachable as error:
                self.faults[name] = str(error)
                continue
            for attempt, job in jobs.items():
                self.causes[attempt] = job.detail if job else history.get(ids[attempt], "")
                # SLURM shows PREEMPTED for a moment before it requeues, and a cut-short submission may yet arrive.
                if not (job and job.detail == "preempted") and attempt.read("receipt"):
                    with contextlib.suppress(OSError):  # a full disk, or someone else's root
                        attempt.write("ending", {"cause": self.causes[attempt]})

    def judge(self, standing: Standing, chain: Sequence[Attempt], request: Request | None) -> None:
        jobs = {attempt: self.by_name.get(attempt.claim["name"]) for attempt in chain}
        standing.jobs = {attempt: job for attempt, job in jobs.items() if job and job.state != "ended"}
        standing.state = "waiting" if request else "new"
        for attempt in chain:
            standing.current = attempt
            standing.state, standing.reason = self._state(attempt, standing.jobs.get(attempt))
            if standing.state != "interrupted":
                break
        if standing.state == "interrupted" and _never_starts(standing, request):
            standing.state, standing.reason = (
                "failed",
                f"{MAX_FALSE_STARTS} jobs in a row ended during the site's setup",
            )
        if request and request.cancelled:
            standing.state, standing.reason = "cancelled", "by `launch cancel`"
        if standing.run.is_done():
            standing.state, standing.reason = "done", ""

    def _state(self, attempt: Attempt, job: Job | None) -> tuple[str, str]:
        name = attempt.claim["scheduler"]
        if job:
            return job.state, job.detail
        if attempt in self.in_flight:
            return "submitting", ""
        if attempt in self.causes:
            return ending(attempt, self._scheduler(name), self.causes[attempt])
        return "unknown", self.faults.get(name) or f"it was started on {attempt.claim['host']}"

    def _has_left(self, attempt: Attempt) -> bool:
        claim = attempt.claim
        if claim["scheduler"] in self.faults or attempt in self.in_flight:
            return False
        if claim["scheduler"] == "local" and claim["host"] != socket.gethostname():
            return time.time() - (attempt.read("job") or claim)["time"] > SILENCE_SECONDS
        job = self.by_name.get(claim["name"])
        return not job or job.state == "ended"

    def _scheduler(self, name: str) -> Scheduler:
        return scheduler_named(name, self.root.path)
