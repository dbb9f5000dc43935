"""`status`: show the state of runs."""

import contextlib
import json
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from tabulate import tabulate

from launch import tidy, trial
from launch.commands import advice
from launch.commands.context import Context
from launch.survey import STOPPED, WAITING, Standing, survey
from sst import files

SHOWN_FIGURES = ("loss", "accuracy", "masked", "self_bleu")


def run(options: Namespace) -> int:
    context = Context(options, options.sweep)
    manifest = context.must_be_submitted() if options.trial else context.submitted() or context.resolved.manifest
    found = survey(context.root, context.chosen(manifest))
    with contextlib.suppress(OSError):  # someone else's root
        tidy.tidy(context.root, found)
    rows = [row(each) for each in found.standings]
    if options.json:
        print(json.dumps([{**each, "sweep": manifest.title} for each in rows], indent=1))
        return 0
    print(f"{table(rows)}\n{manifest.title}: {', '.join(counts(found.standings))}")
    if any(each.state in WAITING for each in found.standings):
        print("Runs that are new, waiting or interrupted get a job at the next `launch submit`.")
    if any(each.state in STOPPED for each in found.standings):
        print(advice.after_failure(context))
    if options.trial and found.standings[0].state == "done":
        print(trial.report(found.standings[0].run, context.resolved))
    return 0


def row(standing: Standing) -> files.Record:
    """What `--json` prints for a run."""
    run, attempt = standing.run, standing.current
    # A successor that has not started yet shows how far the job before it got.
    accounts = (each.read("job") for each in reversed(standing.attempts)) if standing.state != "done" else ()
    progress: files.Record = next((job["progress"] for job in accounts if "progress" in job), {})
    starts = files.record_if_any(run.folder / "starts.json").get("starts", 0) if standing.attempts else 0
    return {
        **run.cell._asdict(),
        "state": standing.state,
        "reason": standing.reason,
        "folder": str(run.folder),
        "job": attempt and attempt.read("receipt").get("id"),
        "stage": progress.get("stage"),
        "step": progress.get("step"),
        "steps": progress.get("steps"),
        "figures": progress.get("figures", {}),
        "restarts": max(0, starts - 1),
        "seconds_left": progress.get("seconds_left") if standing.state == "running" else None,
    }


def table(rows: Sequence[files.Record]) -> str:
    columns = {
        **{key: [str(row[key]) for row in rows] for key in ("method", "dataset", "noise", "seed", "state")},
        "job": [row["job"] or "" for row in rows],
        "stage": [stage(row) for row in rows],
        "latest": [_figures(row["figures"]) for row in rows],
        "restarts": [str(row["restarts"] or "") for row in rows],
        "stage left": [_duration(row["seconds_left"]) for row in rows],
        "action": [row.get("action", "") for row in rows],
        "reason": [row["reason"] for row in rows],
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    return tabulate(shown, headers="keys", disable_numparse=True)


def counts(standings: Sequence[Standing]) -> list[str]:
    return [f"{count} {state}" for state, count in sorted(Counter(each.state for each in standings).items())]


def stage(row: files.Record) -> str:
    return f"{row['stage']} {row['step']}/{row['steps']}" if row["steps"] else row["stage"] or ""


def _figures(figures: files.Record) -> str:
    return ", ".join(f"{name} {figures[name]:.3g}" for name in SHOWN_FIGURES if name in figures)


def _duration(seconds: int | None) -> str:
    """At most this long: early stopping may end the stage sooner."""
    return "" if seconds is None else f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
