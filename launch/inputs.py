"""Checking a sweep's data and models, and naming its runs after their content."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from launch.root import Manifest, Root, manifest_name, settings_digest, slug
from launch.runs import Run
from launch.sweep import Sweep
from sst import files
from sst.data import pretrained, published
from sst.data.corpus import DEMO
from sst.data.parallel import PRETRAINING_FILES, pretraining_digest, read_pretraining
from sst.data.reading import read_corpus
from sst.data.rows import DELIMITED, JSON_LINES
from sst.errors import UserError
from sst.methods import NEED_PARALLEL_TEXT, roles_of, stages_of
from sst.methods.experiment import Experiment
from sst.settings import Data


@dataclass(frozen=True)
class Resolved:
    manifest: Manifest
    experiments: dict[Run, Experiment]
    long_stages: dict[Run, set[str]] = field(default_factory=dict)  # their keys
    trial: bool = False  # whether its one run only checks the site


def dataset_path(data: Path, name: str) -> Path:
    """A folder or a table, whose name may leave out its ending."""
    if (data / name).exists():
        return data / name
    tables = [path for ending in DELIMITED + JSON_LINES if (path := data / f"{name}{ending}").is_file()]
    if len(tables) > 1:
        raise UserError(f"dataset {name!r} could be {tables[0].name} or {tables[1].name}: give its whole name")
    return tables[0] if tables else DEMO if name == "demo" else data / name


class Inputs:
    """Reading a corpus takes seconds, so what was learned of each input is kept until its files change."""

    def __init__(self, root: Root, data: Path) -> None:
        self.root, self.data = root, data
        self.cache_path = root.path / "inputs.json"
        self.cache = files.record_if_any(self.cache_path)
        self.fetched: dict[tuple[str, str], Path] = {}
        self.labels: dict[str, list[str]] = {}  # of each dataset
        self.checked: set[tuple[str, ...]] = set()

    def resolve(self, sweep: Sweep, datasets: set[str] | None = None) -> Resolved:
        """Name the runs. Outside `datasets`, whose data must be there, those without data are left unnamed."""
        facts, identities = {}, {}
        for name, settings in sweep.settings.items():
            if datasets is None or name in datasets or dataset_path(self.data, name).exists():
                facts[name] = self._dataset(name, settings.data)
                labels = self.labels[name] = facts[name]["labels"]
                models = {role: self._identity(role, model, labels) for role, model in settings.pretrained if model}
                if not pretrained.has_judge(settings.pretrained.judge, labels):
                    del models["judge"]
                identities[name] = {"corpus": facts[name]["digest"], **models}
                if facts[name]["german"]:
                    identities[name]["german"] = facts[name]["digest"]
                if any(cell.method in NEED_PARALLEL_TEXT for cell in sweep.cells):
                    identities[name]["parallel"] = self._parallel(self.data / settings.pretrain.corpus)
        runs, experiments, long_stages = [], {}, {}
        for cell in sweep.cells:
            name = "-".join(slug(str(part)) for part in cell)
            if cell.dataset not in facts:
                runs.append(self.root.run(cell, f"{name}-without-data"))
                continue
            experiment = Experiment(
                **cell._asdict(), settings=sweep.settings[cell.dataset], identities=identities[cell.dataset]
            )
            stages = stages_of(experiment)
            keys = [stage.key for stage in stages]
            runs.append(self.root.run(cell, f"{name}-{files.digest([cell, keys])[:10]}"))
            experiments[runs[-1]], long_stages[runs[-1]] = experiment, {stage.key for stage in stages if stage.long}
        manifest = Manifest(manifest_name(sweep), sweep.title, runs, facts, settings_digest(sweep), [])
        return Resolved(manifest, experiments, long_stages)

    def sources(self, experiment: Experiment) -> dict[str, str]:
        """Where a job finds its inputs without a network. Models that the hub's cache lacks are downloaded."""
        paths = {"corpus": dataset_path(self.data, experiment.dataset)}
        needed = roles_of(experiment)
        if "parallel" in needed:
            paths["parallel"] = self.data / experiment.settings.pretrain.corpus
        for role, name in experiment.settings.pretrained:
            if role in needed:
                if (role, name) not in self.fetched:
                    self.fetched[role, name] = pretrained.fetch(name).absolute()
                paths[role], labels = self.fetched[role, name], self.labels[experiment.dataset]
                if (role, name, *labels) not in self.checked:
                    pretrained.check(role, paths[role], labels)
                    self.checked.add((role, name, *labels))
        return {role: str(path) for role, path in paths.items()}

    def save(self) -> None:
        if self.cache != files.record_if_any(self.cache_path):
            files.write_record(self.cache_path, self.cache)

    def _dataset(self, name: str, settings: Data) -> files.Record:
        folder = dataset_path(self.data, name)
        if not folder.exists():
            advice = "`launch prepare` downloads it" if name in published.CORPORA else "check its name and --data"
            kind = "missing" if name in published.CORPORA else "unknown"
            raise UserError(f"{kind} dataset {name!r}: there is no folder or table {folder}; {advice}")

        def learn() -> files.Record:
            corpus = read_corpus(folder, settings)
            facts = {"digest": corpus.digest(), "train": len(corpus.train), "german": bool(corpus.train.german)}
            return facts | {
                "origin": published.origin(folder),
                "labels": [*corpus.labels],
                "held_out": [*corpus.held_out],
            }

        return self._cached(folder, learn, settings.model_dump())

    def _parallel(self, folder: Path) -> str:
        if not all((folder / name).is_file() for name in PRETRAINING_FILES):
            raise UserError(
                f"pretraining needs train.en and train.de in {folder}, with a sentence and its translation on the same "
                "line of each; the paper's are WMT14's, from https://nlp.stanford.edu/projects/nmt/"
            )
        facts = self._cached(
            folder, lambda: {"pairs": len(read_pretraining(folder)), "digest": pretraining_digest(folder)}
        )
        return facts["digest"]

    def _identity(self, role: str, name: str, labels: list[str]) -> str:
        if not pretrained.is_path(name):
            return name
        pretrained.check(role, Path(name), labels)
        return self._cached(Path(name), lambda: {"digest": f"sha256:{files.digest_files(Path(name))}"})["digest"]

    def _cached(self, path: Path, learn: Callable[[], files.Record], settings: object = None) -> files.Record:
        stats = [(file.name, file.stat()) for file in sorted([path, *path.rglob("*")]) if file.is_file()]
        stamp = files.digest(
            [settings, [(name, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for name, each in stats]]
        )
        if self.cache.get(str(path), {}).get("stamp") != stamp:
            self.cache[str(path)] = {"stamp": stamp, "facts": learn()}
        return self.cache[str(path)]["facts"]
