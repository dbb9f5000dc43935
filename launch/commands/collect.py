"""`collect`: write the tables, figures and report of one or more sweeps or archives."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from launch.collect import archive, collect
from launch.collect.results import SweepResults
from launch.commands.context import Context
from launch.root import Root, slug
from launch.sweep import selected
from sst import files
from sst.errors import UserError
from sst.ratings import SUMMARY


def run(options: Namespace) -> int:
    sweeps: dict[str, SweepResults] = {}
    names, ratings = [], []
    for given in dict.fromkeys(options.sweep):
        if given.lower().endswith(".zip"):
            found, studies = archive.read(Path(given))
            names.append(slug(f"{Path(given).stem}-{found[0].title}"))
            ratings += studies
        else:
            manifest = Context(options, given).must_be_submitted()
            found = [SweepResults.of(manifest)]
            names.append(manifest.name)
        for sweep in found:  # two of one name may differ in anything, so they stay apart
            title = f"{sweep.title}, from {given}" if sweep.title in sweeps else sweep.title
            sweeps[title] = sweep.renamed(title)
    ratings += [study for folder in options.ratings if (study := _study(folder)) not in ratings]

    cells = selected([result.cell for sweep in sweeps.values() for result in sweep.results], options.only)
    if not cells:
        raise UserError(f"no run has {' and '.join(options.only)}")
    chosen = [replace(each, results=[run for run in each.results if run.cell in cells]) for each in sweeps.values()]
    # A selection must not replace the whole sweep's tables.
    out = options.out or Root(options.root).results / ("+".join(names) + ".selection" * bool(options.only))
    print(collect(chosen, out, ratings))
    print(f"The tables are in {out}, and report.html there shows everything")
    return 0


def _study(folder: Path) -> files.Record:
    if not (folder / SUMMARY).is_file():
        raise UserError(f"{folder} has no {SUMMARY}: run `python -m sst ratings read` on the study first")
    return files.read_record(folder / SUMMARY)
