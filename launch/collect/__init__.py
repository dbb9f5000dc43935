"""From finished runs to tables."""

from collections.abc import Sequence
from pathlib import Path

from launch.collect import formats
from launch.collect.results import Result, read_results
from launch.collect.tables import tables_of
from launch.root import Manifest
from sst import files

SHOWN_SAMPLES = 4


def collect(manifests: Sequence[Manifest], out: Path) -> str:
    """Write the tables of some sweeps to `out`, and return them as text, followed by a few transfers."""
    results = {manifest.name: read_results(manifest) for manifest in manifests}
    tables = [table for manifest in manifests for table in tables_of(manifest, results[manifest.name])]
    every = [result for own in results.values() for result in own]
    files.write_text(out / "tables.md", "\n".join(map(formats.markdown, tables)))
    files.write_text(out / "tables.tex", "\n".join(map(formats.latex, tables)))
    files.write_text(out / "runs.csv", formats.spreadsheet([result.row() for result in every]))
    files.write_record(out / "runs.json", {"runs": [result.record() for result in every]})
    return "\n".join([*map(formats.plain, tables), *_samples(every)])


def _samples(results: Sequence[Result]) -> list[str]:
    run = next((result.run for result in results if result.metrics), None)
    if not run:
        return []
    samples = files.read_record(run.folder / "samples.json")["samples"]
    half = SHOWN_SAMPLES // 2
    shown = samples if len(samples) <= SHOWN_SAMPLES else samples[:half] + samples[-half:]
    return [f"Transfers by {run.cell}:", *(f"  {s['source']}\n    -> {s['to']}: {s['output']}" for s in shown)]
