"""What a stage's builder knows of the job around it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from sst.files import Record

if TYPE_CHECKING:  # a job sets up its supervisor before it loads torch
    from sst.hardware import Hardware


class Interrupted(Exception):
    """Work stopped on request, and everything needed to continue is on disk."""


class Overtaken(Exception):
    """Another job has published the stage."""


class Supervisor:
    """Whoever runs the work. This one lets it run to its end."""

    checkpoint_seconds: float = 600

    def stop_requested(self) -> bool:
        return False

    def before_write(self) -> None:
        """Called before a checkpoint or result is stored. Raise to prevent it."""

    def report(self, progress: Record) -> None:
        """Told the stage and, in training, its step and latest figures."""


@dataclass(frozen=True)
class Work:
    stage: str
    scratch: Path  # survives an interruption, and is deleted once the stage is done
    out: Path  # starts empty, and becomes the stage's result
    hardware: "Hardware"
    supervisor: Supervisor = field(default_factory=Supervisor)
    published: Path | None = None  # where a job that builds the same stage would put it

    def stop_if_asked(self) -> None:
        if self.supervisor.stop_requested():
            raise Interrupted
        if self.published and self.published.is_dir():
            raise Overtaken
