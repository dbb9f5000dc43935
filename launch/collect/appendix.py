"""Where the numbers came from: settings, versions and compute."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from launch.collect.results import Result, SweepResults
from launch.collect.table import Entry, Table
from sst.files import Record

# The sections of the settings that each stage reads, where they are not called after it
SECTIONS = {
    "denoise": ["model", "denoise"],
    "back_translate": ["transformer", "back_translate"],
    "score": ["pretrained", "data"],
}


def tables(sweeps: Sequence[SweepResults]) -> list[Table]:
    finished = {sweep.title: [result for result in sweep.results if result.metrics] for sweep in sweeps}
    done = [result for results in finished.values() for result in results]
    if not done:
        return []
    return [
        *(_settings(title, results) for title, results in finished.items() if results),
        _origins(done),
        _compute(done),
    ]


def _settings(sweep: str, results: Sequence[Result]) -> Table:
    datasets: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for result in results:
        settings, used = result.metrics["experiment"]["settings"], _sections(result)
        for section in (section for section in settings if section in used):
            datasets[section, _listed(settings[section])][result.cell.dataset] = None
    rows = [[f"{section} ({', '.join(names)})", values] for (section, values), names in datasets.items()]
    return _prose(f"Settings (sweep {sweep})", ["Section", "Values"], rows, "Those that its runs used, with defaults.")


def _sections(result: Result) -> set[str]:
    noiser = result.cell.noise.partition("-")[0]
    masks = [noiser if noiser in ("saliency", "rationale") else "polarity"]
    return {section for stage in result.stages for section in (SECTIONS | {"masks": masks}).get(stage, [stage])}


def _listed(section: Record) -> str:
    def shown(value: object) -> str:
        """A folder's place is no part of a result."""
        return (
            PurePath(value).name if isinstance(value, str) and value.startswith("/") else json.dumps(value).strip('"')
        )

    return ", ".join(f"{name} = {shown(value)}" for name, value in section.items() if value is not None)


def _origins(results: Sequence[Result]) -> Table:
    found: dict[str, set[str]] = defaultdict(set)
    for result in results:
        found["sacrebleu signature"].add(result.metrics["bleu_signature"].replace("|", " | "))
        found[f"digest of {result.cell.dataset}"].add(result.metrics["experiment"]["identities"]["corpus"])
        for sitting in result.sittings:
            for name, version in sitting["versions"].items():
                found[name].add(version)
    rows = [[name, "; ".join(sorted(values))] for name, values in found.items()]
    return _prose("Versions and signatures", ["Part", "Version"], rows, "The code is named by a digest of its files.")


def _compute(results: Sequence[Result]) -> Table:
    stages = {record["key"]: (name, record) for result in results for name, record in result.stages.items()}
    seconds: dict[tuple[str, str], float] = defaultdict(float)
    built: Counter[tuple[str, str]] = Counter()
    for name, record in stages.values():
        built.update({(name, sitting["hardware"]) for sitting in record["sittings"]})
        for sitting in record["sittings"]:
            seconds[name, sitting["hardware"]] += sitting["seconds"]
    rows = [[*key, str(built[key]), f"{value / 3600:.2f}"] for key, value in seconds.items()]
    rows.append(["total", "", str(len(stages)), f"{sum(seconds.values()) / 3600:.2f}"])
    caption = (
        "Wall-clock hours in the stages of the finished runs. A shared stage counts once. Queueing, start-up, and work "
        "that was killed or that another job finished first are left out."
    )
    return Table("Compute", ["Stage", "Hardware", "Built", "Hours"], _entries(rows), caption, 2, (len(rows) - 1,))


def _prose(title: str, headings: list[str], rows: list[list[str]], caption: str) -> Table:
    return Table(title, headings, _entries(rows), caption, len(headings))


def _entries(rows: Iterable[list[str]]) -> list[list[Entry]]:
    return [list(map(Entry, row)) for row in rows]
