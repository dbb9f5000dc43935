"""Progress as a bar on a terminal and as plain lines in a log."""

import logging
import time
from collections.abc import Mapping

from tqdm import tqdm

from sst.runtime import Work

REPORT_SECONDS = 5
LINE_SECONDS = 60

log = logging.getLogger(__name__)


class Progress:
    def __init__(self, work: Work, step: int, steps: int, figures: Mapping[str, float]) -> None:
        self.work, self.first_step, self.steps, self.figures = work, step, steps, figures
        self.bar = tqdm(desc=work.stage, initial=step, total=steps, leave=False, disable=None)
        self.started = self.reported = self.logged = time.monotonic()

    def advance(self, step: int, figures: Mapping[str, float] | None = None) -> None:
        """`figures` are those of a validation that has just run."""
        now = time.monotonic()
        self.figures = figures or self.figures
        self.bar.update()
        if not figures and now - self.reported < REPORT_SECONDS:
            return
        self.reported = now
        left = round((self.steps - step) * (now - self.started) / (step - self.first_step))
        self.work.supervisor.report(
            {"stage": self.work.stage, "step": step, "steps": self.steps, "figures": self.figures, "seconds_left": left}
        )
        latest = "".join(f", {name} {value:.4g}" for name, value in self.figures.items())
        self.bar.set_postfix_str(latest.removeprefix(", "))
        if self.bar.disable and (figures or now - self.logged >= LINE_SECONDS):
            self.logged = now
            log.info("%s: step %d/%d%s", self.work.stage, step, self.steps, latest if figures else f", {left} s left")

    def close(self) -> None:
        self.bar.close()
