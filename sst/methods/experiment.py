"""One cell of a sweep, and the stages that every method has in common."""

import re

from sst.errors import UserError
from sst.settings import Section, Seed, Settings
from sst.stages import Stage


class Experiment(Section):
    method: str
    dataset: str
    noise: str
    seed: Seed
    settings: Settings
    identities: dict[str, str]  # of "corpus" and of each pretrained model

    def sources(self, *names: str) -> dict[str, str]:
        return {name: self.identities[name] for name in ("corpus", *names)}


def classifier_stage(experiment: Experiment) -> Stage:
    return Stage(
        "classifier",
        "sst.training.classifier:build",
        version=1,
        parameters={"settings": experiment.settings.classifier},
        sources=experiment.sources("bart"),
        precision=experiment.settings.precision,
        shared=True,
    )


def masks_stage(experiment: Experiment) -> Stage:
    settings = experiment.settings
    if experiment.noise == "saliency":
        return Stage(
            "masks",
            "sst.noising.saliency:build",
            version=1,
            parameters={"settings": settings.saliency},
            sources=experiment.sources(),
            shared=True,
        )
    level = re.fullmatch(r"rationale-([1-9][0-9]?)", experiment.noise)
    if not level:
        raise UserError(f"unknown noise {experiment.noise!r}: use 'saliency', or 'rationale-N' to mask N% (1 to 99)")
    return Stage(
        "masks",
        "sst.noising.rationale:build",
        version=1,
        parameters={"settings": settings.rationale, "percent": int(level[1])},
        sources=experiment.sources("word_vectors" if settings.pretrained.word_vectors else "bart"),
        precision=settings.precision,
        shared=True,
    )


def score_stage(experiment: Experiment, classifier: Stage, outputs: Stage) -> Stage:
    return Stage(
        "score",
        "sst.evaluation.stage:build",
        version=1,
        parameters={},
        sources=experiment.sources("bart", "judge", "language_model"),
        needs=(classifier, outputs),
        precision=experiment.settings.precision,
    )
