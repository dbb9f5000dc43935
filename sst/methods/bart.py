"""The dissertation's method: BART learns to fill masks, then trains on its own accepted transfers."""

from sst.methods.experiment import Experiment, classifier_stage, masks_stage, scoring_stages
from sst.stages import Stage


def stages(experiment: Experiment) -> list[Stage]:
    settings, seed = experiment.settings, experiment.seed
    classifier, masks = classifier_stage(experiment), masks_stage(experiment, mode="M")
    denoise = Stage(
        "denoise",
        "sst.training.transfer:build_denoiser",
        version=1,
        parameters={"model": settings.model, "schedule": settings.denoise, "seed": seed},
        sources=experiment.sources("bart"),
        needs=(classifier, masks),
        precision=settings.precision,
    )
    self_train = Stage(
        "self_train",
        "sst.training.transfer:build_self_trained",
        version=1,
        parameters={"schedule": settings.self_train, "seed": seed},
        sources=experiment.sources("bart"),
        needs=(classifier, masks, denoise),
        precision=settings.precision,
    )
    outputs = Stage(
        "outputs",
        "sst.training.transfer:build_outputs",
        version=3,
        parameters={},
        sources=experiment.sources(),
        needs=(self_train,),
    )
    return [masks, classifier, denoise, self_train, outputs, *scoring_stages(experiment, classifier, outputs)]
