"""Everything that the collector reads, without weights, in one zip file that outlives a root."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from launch.collect.results import RUN_FILES, Result, SweepResults
from launch.sweep import Cell
from sst import files
from sst.errors import UserError

INDEX = "sweeps.json"
MAX_BYTES = 8 * 1024**3  # unpacked; a run takes about half a megabyte


def write(path: Path, sweeps: Sequence[SweepResults], ratings: Sequence[files.Record]) -> None:
    listed = [
        {"title": each.title, "datasets": each.datasets, "runs": [[*run.cell, run.name] for run in each.results]}
        for each in sweeps
    ]
    done = {result.name: result for sweep in sweeps for result in sweep.results if result.metrics}
    with files.aside(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(INDEX, files.record_text({"sweeps": listed, "ratings": ratings}))
        for name, result in done.items():
            for file in RUN_FILES:
                archive.writestr(f"runs/{name}/{file}", (result.folder / file).read_bytes())


def read(path: Path) -> tuple[list[SweepResults], list[files.Record]]:
    """Nothing is unpacked."""
    try:
        archive = zipfile.ZipFile(path)
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise UserError(f"{path} unpacks to more than the limit of {MAX_BYTES // 1024**3} GiB")
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} is damaged")
        index = files.parse_record(archive.read(INDEX), path)
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise UserError(f"{path} is not a whole archive from `launch collect`: {error}") from error
    runs = zipfile.Path(archive) / "runs"
    sweeps = [
        SweepResults(
            each["title"],
            each["datasets"],
            [Result.read(each["title"], Cell(*cell), runs / name) for *cell, name in each["runs"]],
        )
        for each in index["sweeps"]
    ]
    return sweeps, index["ratings"]
