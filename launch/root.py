"""The folder that holds runs, and what it remembers of each sweep. docs/formats.md shows its layout."""

import re
from dataclasses import dataclass
from pathlib import Path

from launch.runs import Run
from launch.sweep import Cell, Sweep
from sst import files
from sst.errors import UserError


def slug(text: str) -> str:
    """A name that is safe for a folder, and for a job on any scheduler."""
    return re.sub(r"[^A-Za-z0-9.-]+", "_", text).strip("._-")[:80] or "x"


@dataclass(frozen=True)
class Manifest:
    """A sweep's runs, as they were named when it was last submitted."""

    name: str
    title: str
    runs: list[Run]
    datasets: dict[str, files.Record]  # the size and origin of each
    settings: str  # a digest, to tell when the sweep's file has changed since
    dropped: list[Run]  # runs of the sweep as it was before such a change


def manifest_name(sweep: Sweep) -> str:
    plain = slug(sweep.title) == sweep.title
    return sweep.title if plain else f"{slug(sweep.title)}-{files.digest(sweep.title)[:6]}"


def settings_digest(sweep: Sweep) -> str:
    return files.digest(
        [sweep.cells, {name: values.model_dump(exclude_defaults=True) for name, values in sweep.settings.items()}]
    )


class Root:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        # submitit and SLURM expand % in the paths of logs, and SLURM drops backslashes, with no way to escape both.
        if found := re.search(r"[%\\\x00-\x1f]", str(self.path)):
            raise UserError(f"the root {str(self.path)!r} cannot have {found[0]!r} in its path")
        self.stages, self.code, self.results = (self.path / name for name in ("stages", "code", "results"))

    def run(self, cell: Cell, name: str) -> Run:
        return Run(cell, self.path / "runs" / name)

    def choices(self, sweep: Sweep) -> files.Record:
        """The site, data folder and project code that the sweep was last given."""
        return files.record_if_any(self._choices_path(sweep))

    def remember(self, sweep: Sweep, choices: files.Record) -> None:
        if choices != self.choices(sweep):
            files.write_record(self._choices_path(sweep), choices)

    def manifest(self, name: str) -> Manifest | None:
        if not (record := files.record_if_any(self._manifest_path(name))):
            return None
        for key in ("runs", "dropped"):
            record[key] = [self.run(Cell(*row[:-1]), row[-1]) for row in record[key]]
        return Manifest(name, **record)

    def store(self, manifest: Manifest) -> None:
        earlier, current = self.manifest(manifest.name), set(manifest.runs)
        dropped = [run for run in earlier.runs + earlier.dropped if run not in current] if earlier else []
        record: files.Record = {"title": manifest.title, "datasets": manifest.datasets, "settings": manifest.settings}
        for key, runs in (("runs", manifest.runs), ("dropped", dropped)):
            record[key] = [[*run.cell, run.folder.name] for run in runs]
        files.write_record(self._manifest_path(manifest.name), record)

    def _choices_path(self, sweep: Sweep) -> Path:
        return self.path / "choices" / f"{sweep.name}.json"

    def _manifest_path(self, name: str) -> Path:
        return self.path / "manifests" / f"{name}.json"
