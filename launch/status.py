"""Showing the state of runs."""

from collections import Counter
from collections.abc import Sequence

from tabulate import tabulate

from launch.survey import Standing
from sst import files

SHOWN_FIGURES = ("loss", "accuracy", "masked", "self_bleu")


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


def summary(title: str, standings: Sequence[Standing]) -> str:
    counts = Counter(standing.state for standing in standings)
    return f"{title}: " + ", ".join(f"{count} {state}" for state, count in sorted(counts.items()))


def stage(row: files.Record) -> str:
    return f"{row['stage']} {row['step']}/{row['steps']}" if row["steps"] else row["stage"] or ""


def _figures(figures: files.Record) -> str:
    return ", ".join(f"{name} {figures[name]:.3g}" for name in SHOWN_FIGURES if name in figures)


def _duration(seconds: int | None) -> str:
    """At most this long: early stopping may end the stage sooner."""
    return "" if seconds is None else f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
