"""The dissertation's baseline: an LSTM learns to restore deleted words, given their label."""

from sst.methods.experiment import Experiment, classifier_stage, masks_stage, scoring_stages
from sst.stages import Stage


def stages(experiment: Experiment) -> list[Stage]:
    settings = experiment.settings
    classifier, masks = classifier_stage(experiment), masks_stage(experiment, mode="D")
    model = Stage(
        "delete_only",
        "sst.training.delete_only:build",
        version=1,
        parameters={"settings": settings.delete_only, "seed": experiment.seed},
        sources=experiment.sources(),
        needs=(masks,),
        precision=settings.precision,
    )
    outputs = Stage(
        "outputs",
        "sst.training.delete_only:build_outputs",
        version=1,
        parameters={},
        sources=experiment.sources(),
        needs=(masks, model),
        precision=settings.precision,
    )
    return [masks, model, outputs, classifier, *scoring_stages(experiment, classifier, outputs)]
