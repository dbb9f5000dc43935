"""A job's link between the training code and the world outside: signals, the clock and other attempts."""

import contextlib
import math
import signal
import socket
import time
from types import FrameType

from launch.runs import Attempt, Run
from launch.schedulers.base import Cause
from sst.files import Record
from sst.runtime import Supervisor


class Superseded(Exception):
    """A newer attempt owns the run's folder, so this one must write nothing more there."""


class JobSupervisor(Supervisor):
    def __init__(self, run: Run, attempt: Attempt) -> None:
        self.run, self.attempt = run, attempt
        self.checkpoint_seconds = attempt.claim["checkpoint_seconds"]
        self.deadline = time.monotonic() + (attempt.claim["working_seconds"] or math.inf)
        self.record: Record = {"host": socket.gethostname()}
        self.terminated = self.warned = self.cancelled = False
        signal.signal(signal.SIGTERM, self._on_terminate)
        signal.signal(signal.SIGUSR2, self._on_warning)
        attempt.write("job", {**self.record, "time": time.time()})

    def stop_requested(self) -> bool:
        return self.terminated or self.cancelled or self.out_of_time()

    def out_of_time(self) -> bool:
        return self.warned or time.monotonic() >= self.deadline

    def before_write(self) -> None:
        request = self.run.request()
        later = [other for other in self.run.attempts() if other.number > self.attempt.number]
        if not request or request.since >= self.attempt.number or any(other.read("job") for other in later):
            raise Superseded
        self.cancelled = request.cancelled

    def report(self, progress: Record) -> None:
        self.before_write()
        self.note(progress=progress)

    def note(self, **facts: object) -> None:
        """Add to the job's account of itself. A full disk must not hide the error that is being noted."""
        self.record |= facts
        written = None
        # A signal's note can come in the middle of this one, which would then replace it with an older record.
        while written != self.record:
            written = dict(self.record)
            with contextlib.suppress(OSError):
                self.attempt.write("job", {**written, "time": time.time()})

    def _on_terminate(self, number: int, frame: FrameType | None) -> None:
        # Noted at once, because SIGKILL may follow before the next step boundary.
        self.terminated = True
        self.note(terminated=True, **({"stopped": Cause.WALLTIME} if time.monotonic() >= self.deadline else {}))

    def _on_warning(self, number: int, frame: FrameType | None) -> None:
        self.warned = True
