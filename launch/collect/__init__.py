"""From finished runs to tables."""

from collections.abc import Sequence
from pathlib import Path

from launch.collect import formats
from launch.collect.results import Comparison, Result, comparisons, read_results
from launch.collect.tables import tables_of
from launch.root import Manifest, slug
from sst import files

SHOWN_SAMPLES = 4
FEWEST_TO_CORRELATE = 3  # systems


def collect(manifests: Sequence[Manifest], out: Path) -> str:
    """Write the tables of some sweeps to `out`, and return them as text, followed by a few transfers."""
    every = [result for manifest in manifests for result in read_results(manifest)]
    groups = comparisons(manifests, every)
    tables = [table for group in groups for table in tables_of(group)]
    files.write_text(out / "tables.md", "\n".join(map(formats.markdown, tables)))
    files.write_text(out / "tables.tex", "\n".join(map(formats.latex, tables)))
    files.write_text(out / "runs.csv", formats.spreadsheet([result.row() for result in every]))
    files.write_record(out / "runs.json", {"runs": [result.record() for result in every]})
    _draw(groups, out)
    return "\n".join([*map(formats.plain, tables), *_samples(every)])


def _draw(groups: Sequence[Comparison], out: Path) -> None:
    names = [slug(group.dataset) for group in groups]
    for index, (name, group) in enumerate(zip(names, groups, strict=True)):
        if sum(bool(system.done) for system in group.systems) >= FEWEST_TO_CORRELATE:
            from launch.collect.figures import draw_correlations  # matplotlib is slow to import

            draw_correlations(group, out / f"correlations-{name}{f'-{index + 1}' * (names.count(name) > 1)}")


def _samples(results: Sequence[Result]) -> list[str]:
    run = next((result.run for result in results if result.metrics), None)
    if not run:
        return []
    samples = files.read_record(run.folder / "samples.json")["samples"]
    half = SHOWN_SAMPLES // 2
    shown = samples if len(samples) <= SHOWN_SAMPLES else samples[:half] + samples[-half:]
    return [f"Transfers by {run.cell}:", *(f"  {s['source']}\n    -> {s['to']}: {s['output']}" for s in shown)]
