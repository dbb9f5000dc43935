"""One cell of a sweep, and the stages that every method has in common."""

import re

from sst.errors import UserError
from sst.noising.levels import parse_level
from sst.settings import Section, Seed, Settings
from sst.stages import Stage


class Experiment(Section):
    method: str
    dataset: str
    noise: str
    seed: Seed
    settings: Settings
    identities: dict[str, str]  # of "corpus", each pretrained model, any "parallel" text and any "german" in the corpus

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


def masks_stage(experiment: Experiment, mode: str) -> Stage:
    """`mode` is what the method does with the words: "D" deletes and "M" masks them."""
    settings = experiment.settings
    if polarity := parse_level(experiment.noise):
        if polarity.mode not in (None, mode):
            does = "masks" if mode == "M" else "deletes"
            raise UserError(
                f"noise {experiment.noise!r}: {experiment.method} always {does}, so leave out -{polarity.mode}"
            )
        return Stage(
            "masks",
            "sst.noising.polarity:build",
            version=1,
            parameters={
                "noise": polarity.training.model_copy(update={"deletes": False}),
                "seed": settings.polarity.seed,
            },
            sources=experiment.sources(),
            shared=True,
        )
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
        raise UserError(
            f"unknown noise {experiment.noise!r} for {experiment.method}: use 'saliency', 'rationale-N' to mask N% "
            "(1 to 99), or general and polar rates as in 'AG03P08'"
        )
    return Stage(
        "masks",
        "sst.noising.rationale:build",
        version=1,
        parameters={"settings": settings.rationale, "percent": int(level[1])},
        sources=experiment.sources("word_vectors" if settings.pretrained.word_vectors else "bart"),
        precision=settings.precision,
        shared=True,
    )


def scoring_stages(experiment: Experiment, classifier: Stage, outputs: Stage) -> list[Stage]:
    judge = ["judge"] * ("judge" in experiment.identities)
    sources, precision = (
        experiment.sources("bart", *judge, "language_model", "similarity"),
        experiment.settings.precision,
    )
    return [
        Stage(
            "baselines", "sst.evaluation.stage:build_baselines", 1, {}, sources, (classifier,), precision, shared=True
        ),
        Stage("score", "sst.evaluation.stage:build", 2, {}, sources, (classifier, outputs), precision),
    ]
