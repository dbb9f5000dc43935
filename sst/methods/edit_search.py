"""Our method: swaps that are mined from the corpus, chosen by a fine-tuned critic and a language model."""

from sst.errors import UserError
from sst.methods.experiment import Experiment, classifier_stage, scoring_stages
from sst.stages import Stage

NAME = "edit-search"


def stages(experiment: Experiment) -> list[Stage]:
    settings = experiment.settings
    if experiment.identities["fluency"] == experiment.identities["language_model"]:
        raise UserError("pretrained.fluency chooses the outputs, so it cannot be the language_model that scores them")
    phrases = Stage(
        "phrases",
        "sst.editing.stages:build_phrases",
        version=1,
        parameters={"settings": settings.phrases},
        sources=experiment.sources(),
        shared=True,
    )
    critic = Stage(
        "critic",
        "sst.training.critic:build",
        version=1,
        parameters={"settings": settings.critic, "seed": experiment.seed},
        sources=experiment.sources("bart"),
        needs=(phrases,),
        precision=settings.precision,
    )
    outputs = Stage(
        "outputs",
        "sst.editing.stages:build_outputs",
        version=1,
        parameters={"settings": settings.search},
        sources=experiment.sources("fluency"),
        needs=(phrases, critic),
    )
    classifier = classifier_stage(experiment)
    return [phrases, critic, outputs, classifier, *scoring_stages(experiment, classifier, outputs)]
