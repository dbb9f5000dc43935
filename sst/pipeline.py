"""Build an experiment's missing stages, and gather its result."""

import logging
import os
import pkgutil
import shutil
import time
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from sst import __version__, files
from sst.data.corpus import EVAL_SET
from sst.data.parallel import pretraining_digest
from sst.data.reading import read_corpus
from sst.errors import UserError
from sst.evaluation import VERDICTS
from sst.hardware import Hardware, keep_freed_memory, return_freed_memory
from sst.methods import stages_of
from sst.methods.experiment import Experiment
from sst.runtime import Overtaken, Supervisor, Work
from sst.stages import Stage

LIBRARIES = ("torch", "transformers", "accelerate", "sacrebleu")

log = logging.getLogger(__name__)


class Pipeline:
    def __init__(
        self,
        experiment: Experiment,
        sources: Mapping[str, Path],
        store: Path,
        folder: Path,
        supervisor: Supervisor,
        code: str = "",
    ) -> None:
        """`store` holds every run's stages, `folder` is this run's own, and `code` names the source that runs."""
        self.experiment, self.sources, self.store, self.folder = experiment, sources, store, folder
        self.supervisor = supervisor
        self.hardware = Hardware.detect(experiment.settings.precision, experiment.settings.cuda_graphs)
        self.versions = {"sst": __version__, "code": code} | {name: metadata.version(name) for name in LIBRARIES}

    def run(self) -> None:
        keep_freed_memory()
        log.info("running on %s", self.hardware.describe())
        self.corpus = read_corpus(self.sources["corpus"], self.experiment.settings.data)
        if self.corpus.digest() != self.experiment.identities["corpus"]:
            raise UserError(f"{self.sources['corpus']} has changed since this run was submitted: submit again")
        stages = stages_of(self.experiment)
        for stage in stages:
            if not (self.store / stage.key).is_dir():
                try:
                    self._build(stage)
                except Overtaken:
                    log.info("%s: another job finished it first", stage.name)
                return_freed_memory()
            shutil.rmtree(self.folder / "work" / stage.name, ignore_errors=True)
        self._gather(stages)

    def _build(self, stage: Stage) -> None:
        home = self.folder / "work" / stage.name
        published = self.store / stage.key if stage.shared else None
        work = Work(stage.name, home / "scratch", home / "out", self.hardware, self.supervisor, published)
        work.stop_if_asked()
        self.supervisor.before_write()
        self.supervisor.report({"stage": stage.name})
        shutil.rmtree(work.out, ignore_errors=True)
        work.out.mkdir(parents=True)
        inputs = {name: self.corpus if name == "corpus" else self.sources[name] for name in stage.sources}
        if "parallel" in inputs and pretraining_digest(self.sources["parallel"]) != stage.sources["parallel"]:
            raise UserError(f"{self.sources['parallel']} has changed since this run was submitted: submit again")
        inputs |= {needed.name: self.store / needed.key for needed in stage.needs}

        sittings = files.record_if_any(home / "sittings.json").get("sittings", [])
        started = time.monotonic()
        try:
            figures = pkgutil.resolve_name(stage.builder)(work, **inputs, **stage.parameters)
        finally:
            self.supervisor.before_write()
            seconds = round(time.monotonic() - started, 1)
            sittings.append({"seconds": seconds, "hardware": self.hardware.describe(), "versions": self.versions})
            files.write_record(home / "sittings.json", {"sittings": sittings})

        record = {
            "key": stage.key,
            "recipe": stage.recipe,
            "digest": files.digest_files(work.out),
            "used": {needed.name: self._record(needed)["digest"] for needed in stage.needs},
            "figures": figures,
            "sittings": sittings,
        }
        files.write_record(work.out / "stage.json", record)
        won = files.publish(work.out, self.store / stage.key)
        log.info("%s: done in %.0f s%s", stage.name, seconds, "" if won else "; using another job's earlier result")

    def _record(self, stage: Stage) -> files.Record:
        return files.read_record(self.store / stage.key / "stage.json")

    def _gather(self, stages: list[Stage]) -> None:
        """The run's folder links to the last model and outputs. metrics.json comes last, and says that it is done."""
        self.supervisor.before_write()
        origins = {
            path.relative_to(self.store / stage.key): path
            for stage in stages
            for pattern in ("model/**/*", "outputs.txt", EVAL_SET, VERDICTS)
            for path in (self.store / stage.key).glob(pattern)
            if path.is_file()
        }
        for name, origin in origins.items():
            _link(origin, self.folder / name)
        records = {stage.name: self._record(stage) for stage in stages}
        result = {**records["score"]["figures"], "experiment": self.experiment.model_dump(), "stages": records}
        shutil.rmtree(self.folder / "work", ignore_errors=True)
        files.write_record(self.folder / "metrics.json", result)


def _link(origin: Path, target: Path) -> None:
    """Hard links cost no space, and outlive the deletion of the store."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    try:
        os.link(origin, target)
    except OSError:  # BeeGFS, for one, has no hard links between folders
        shutil.copyfile(origin, target)
