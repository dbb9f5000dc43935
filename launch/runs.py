"""A run's folder, and its attempts. Each attempt is one job on a scheduler."""

import os
import shutil
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from launch.sweep import Cell
from sst import files

LOG_TAIL_BYTES = 16384


@dataclass(frozen=True)
class Request:
    """The user's standing wish for a run."""

    code: str  # the snapshot that its jobs run
    experiment: files.Record  # kept with the code, which may not know the settings of later code
    since: int = 0  # attempts up to this number came before a retry, and no longer count
    cancelled: bool = False


@dataclass(frozen=True)
class Attempt:
    folder: Path

    @property
    def number(self) -> int:
        return int(self.folder.name)

    @cached_property
    def claim(self) -> files.Record:
        """Written before the job is submitted: its name, its submitter and its work. Empty once withdrawn."""
        return files.record_if_any(self.folder / "claim.json")

    def read(self, name: str) -> files.Record:
        """The "receipt" with the job's id, the "job"'s own account of itself, or the scheduler's "ending"."""
        return files.record_if_any(self.folder / f"{name}.json")

    def write(self, name: str, record: files.Record) -> None:
        files.write_record(self.folder / f"{name}.json", record)

    def withdraw(self) -> None:
        shutil.rmtree(self.folder.rename(files.hidden_twin(self.folder)), ignore_errors=True)

    def logs(self) -> list[Path]:
        return sorted(self.folder.glob("*.out"))

    def log_tail(self) -> str:
        tails = []
        for path in self.logs():
            with path.open("rb") as file:
                file.seek(max(0, path.stat().st_size - LOG_TAIL_BYTES))
                tails.append(file.read().decode(errors="replace"))
        return "".join(tails)


@dataclass(frozen=True)
class Run:
    cell: Cell
    folder: Path

    def is_done(self) -> bool:
        return (self.folder / "metrics.json").exists()

    def request(self) -> Request | None:
        record = files.record_if_any(self.folder / "request.json")
        return Request(**record) if record else None

    def ask(self, request: Request) -> None:
        files.write_record(self.folder / "request.json", asdict(request))

    def attempts(self) -> list[Attempt]:
        try:
            names = os.listdir(self.folder / "attempts")
        except FileNotFoundError:
            return []
        return [self._attempt(number) for number in sorted(int(name) for name in names if name.isdigit())]

    def claim(self, number: int, claim: files.Record) -> Attempt | None:
        """Make an attempt's folder, unless another submitter just has."""
        attempt = self._attempt(number)
        draft = files.hidden_twin(attempt.folder)
        files.write_record(draft / "claim.json", claim)
        if files.publish(draft, attempt.folder):
            return attempt
        shutil.rmtree(draft)
        return None

    def _attempt(self, number: int) -> Attempt:
        return Attempt(self.folder / "attempts" / str(number))
