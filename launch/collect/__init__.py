"""From finished runs to tables, figures and a report."""

from collections.abc import Sequence
from pathlib import Path

from launch.collect import appendix, archive, formats, report
from launch.collect.differences import differences
from launch.collect.human import ratings_table
from launch.collect.results import Comparison, Result, SweepResults, comparisons
from launch.collect.tables import tables_of
from sst import exports, files
from sst.data.sampling import balanced_sample

SHOWN_SAMPLES = 4


def collect(sweeps: Sequence[SweepResults], out: Path, ratings: Sequence[files.Record] = ()) -> str:
    """Write everything to `out`, and return the main tables as text, followed by a few transfers."""
    from launch.collect.figures import draw  # matplotlib is slow to import

    every = [result for sweep in sweeps for result in sweep.results]
    groups = comparisons(sweeps)
    main = [table for group in groups for table in tables_of(group)] + [ratings_table(each) for each in ratings]
    tests = [table for group in groups if (table := differences(group)).rows]
    extra = appendix.tables(sweeps)
    tables = main + tests + extra

    archive.write(out / "archive.zip", sweeps, ratings)
    files.write_text(out / "tables.md", "\n".join(map(formats.markdown, tables)))
    files.write_text(out / "tables.tex", "\n".join(map(formats.latex, main + tests)))
    files.write_text(out / "appendix.tex", "\n".join(map(formats.latex, extra)))
    for name, table in zip(formats.file_names([table.title for table in tables]), tables, strict=True):
        files.write_text(out / f"tables/{name}.csv", formats.spreadsheet(table))
    rows = [result.row() for result in every]
    files.write_text(out / "runs.csv", exports.spreadsheet([list(rows[0]), *(list(row.values()) for row in rows)]))
    files.write_record(out / "runs.json", {"runs": [result.record() for result in every]})
    figures = draw(groups, out / "figures")
    files.write_text(out / "report.html", report.html(sweeps, groups, main + tests, figures, extra))
    return "\n".join([*map(formats.plain, main), *_samples(groups)])


def _samples(groups: Sequence[Comparison]) -> list[str]:
    result: Result | None = next((result for group in groups for result in group.done), None)
    if not result:
        return []
    test, outputs = result.test(), result.outputs()
    return [f"Transfers by {result.cell}:"] + [
        f"  {test.sources[row]}\n    -> {test.labels[test.targets[row]]}: {outputs[row]}"
        for row in balanced_sample(test.targets, SHOWN_SAMPLES)
    ]
