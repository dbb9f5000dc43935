"""Taking jobs out of the queue, and mending what a killed submit left behind."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from launch.root import Root
from launch.runs import Attempt, Run
from launch.schedulers import scheduler_named
from launch.schedulers.base import Unreachable
from launch.survey import STOPPED, Standing, Survey, survey


def tidy(root: Root, found: Survey) -> None:
    """PBS holds a successor for ever if the job before it is deleted while queued, so we delete it."""
    with contextlib.suppress(Unreachable):
        _delete_jobs(root, [each for each in found.standings if each.state in STOPPED])
    for standing in found.standings:
        for attempt, job in standing.jobs.items():
            if attempt not in found.in_flight and not attempt.read("receipt"):
                _adopt(attempt, job.id)


def cancel(root: Root, runs: Sequence[Run]) -> tuple[list[Run], Survey]:
    """The wish is stored first. Jobs heed it by themselves, so it holds even if the scheduler is down."""
    cancelled = []
    for run in runs:
        request = run.request()
        if request and not request.cancelled and not run.is_done():
            run.ask(replace(request, cancelled=True))
            cancelled.append(run)
    found = survey(root, runs)
    _delete_jobs(root, found.standings)
    return cancelled, found


def _delete_jobs(root: Root, standings: Sequence[Standing]) -> None:
    ids: dict[str, list[str]] = {}
    for standing in standings:
        # Successors go first, or deleting the job before them would start them.
        for attempt, job in reversed(standing.jobs.items()):
            ids.setdefault(attempt.claim["scheduler"], []).append(job.id)
    for name, own in ids.items():
        scheduler_named(name, root.path).cancel(own)


def _adopt(attempt: Attempt, job_id: str) -> None:
    """submitit names a job's pickle after its id, and the submitter died before it could."""
    for pickle in attempt.folder.glob(f"{'[0-9a-f]' * 32}.pkl"):
        with contextlib.suppress(FileNotFoundError):
            pickle.rename(attempt.folder / f"{job_id}_submitted.pkl")
    attempt.write("receipt", {"id": job_id})
