"""`logs`: print the logs of runs."""

import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from launch.commands.context import Context
from launch.runs import Run
from launch.survey import ALIVE, WAITING, survey

TAIL_LINES = 15
QUERY_SECONDS = 20


def run(options: Namespace) -> int:
    """One run's logs are shown whole, and of several only the ends. Following lasts while any run has a job."""
    context = Context(options, options.sweep)
    root, runs, follow = context.root, context.chosen(context.must_be_submitted()), options.follow
    printer = Printer(None if len(runs) == 1 else TAIL_LINES)
    printer.catch_up(runs)
    printer.tail = None
    asked = time.monotonic() - QUERY_SECONDS
    while follow and not all(each.is_done() for each in runs):
        if time.monotonic() - asked >= QUERY_SECONDS:
            asked, states = time.monotonic(), {each.state for each in survey(root, runs).standings}
            # Between two jobs of a sweep, none is alive for a moment.
            follow = bool(states & {*ALIVE}) or (bool(states & {*WAITING}) and printer.has_news)
            printer.has_news = False
        time.sleep(1)
        printer.catch_up(runs)
    if not printer.offsets:
        print("no job has written a log yet")
    return 0


class Printer:
    def __init__(self, tail: int | None) -> None:
        self.tail = tail
        self.offsets: dict[Path, int] = {}
        self.latest: Path | None = None
        self.has_news = False

    def catch_up(self, runs: Sequence[Run]) -> None:
        for run in runs:
            for path in (path for attempt in run.attempts() for path in attempt.logs()):
                with path.open("rb") as file:
                    file.seek(self.offsets.get(path, 0))
                    lines = file.readlines()
                    self.offsets[path] = file.tell()
                if not lines:
                    continue
                if path != self.latest:
                    print(f"==> {run.cell}: {path} <==")
                self.latest, self.has_news = path, True
                sys.stdout.write(b"".join(lines[-self.tail :] if self.tail else lines).decode(errors="replace"))
        sys.stdout.flush()
