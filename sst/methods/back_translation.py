"""The systems of Mukherjee et al. (2022): a sentence goes into German, and comes back with the other sentiment."""

from sst.errors import UserError
from sst.methods.experiment import Experiment, classifier_stage, scoring_stages
from sst.noising.levels import Noise, parse_level
from sst.settings import Design
from sst.stages import Stage

DENOISING = "polarity-denoising"
PRETRAINED = ("pretrained-encoder", DENOISING)
DESIGNS = {
    "back-translation": Design(),
    "style-token": Design(style_token=True),
    "style-loss": Design(style_token=True, style_loss=True),
    "two-transformers": Design(encoders=2, decoders=2),
    "shared-encoder": Design(decoders=2),
    **dict.fromkeys(PRETRAINED, Design(decoders=2)),
}


def stages(experiment: Experiment) -> list[Stage]:
    settings, pretrained = experiment.settings, experiment.method in PRETRAINED
    pretraining_noise, noise = _noises(experiment)
    translation = _translation_stage(experiment)
    subwords = Stage(
        "subwords",
        "sst.training.vocabulary:build_subwords",
        version=1,
        parameters={"size": settings.transformer.subwords, "pairs": settings.pretrain.pairs * pretrained},
        sources=experiment.sources(*["parallel"] * pretrained),
        needs=(translation,),
        shared=True,
    )

    def lexicon(noise: Noise) -> tuple[Stage, ...]:
        return () if noise.polar is None else (_lexicon_stage(experiment, translation),)

    pretrain = (
        (_pretrain_stage(experiment, pretraining_noise, subwords, *lexicon(pretraining_noise)),) if pretrained else ()
    )
    model = Stage(
        "back_translate",
        "sst.training.back_translation:build",
        version=1,
        parameters={
            "design": DESIGNS[experiment.method],
            "noise": noise,
            "sizes": settings.transformer,
            "schedule": settings.back_translate,
            "seed": experiment.seed,
        },
        sources=experiment.sources(),
        needs=(translation, subwords, *lexicon(noise), *pretrain),
        precision=settings.precision,
    )
    outputs = Stage(
        "outputs",
        "sst.training.back_translation:build_outputs",
        version=1,
        parameters={"noise": noise, "seed": experiment.seed},
        sources=experiment.sources(),
        needs=(translation, model, *lexicon(noise)),
        precision=settings.precision,
    )
    classifier = classifier_stage(experiment)
    shared = [translation, subwords, *(lexicon(pretraining_noise) or lexicon(noise)), *pretrain]
    return [*shared, model, outputs, classifier, *scoring_stages(experiment, classifier, outputs)]


def _noises(experiment: Experiment) -> tuple[Noise, Noise]:
    if experiment.method != DENOISING:
        return Noise(), Noise()
    level = parse_level(experiment.noise)
    if not (level and level.pretraining and level.mode):
        raise UserError(
            f"unknown noise {experiment.noise!r} for {DENOISING}: write it like WG03P08-AG03P08-M, with general and "
            "polar rates for pretraining (W) and fine-tuning (A), then D to delete or M to mask"
        )
    return level.pretraining, level.training


def _translation_stage(experiment: Experiment) -> Stage:
    translates = "german" not in experiment.identities
    return Stage(
        "translation",
        "sst.data.translation:build",
        version=2,
        parameters={"settings": experiment.settings.translation},
        sources=experiment.sources(*["translator"] * translates),
        precision=experiment.settings.precision if translates else None,
        shared=True,
        long=translates,
    )


def _lexicon_stage(experiment: Experiment, translation: Stage) -> Stage:
    return Stage(
        "lexicon",
        "sst.training.vocabulary:build_lexicon",
        version=1,
        parameters={"pairs": experiment.settings.pretrain.pairs},
        sources=experiment.sources("parallel"),
        needs=(translation,),
        shared=True,
    )


def _pretrain_stage(experiment: Experiment, noise: Noise, *needs: Stage) -> Stage:
    settings = experiment.settings
    return Stage(
        "pretrain",
        "sst.training.back_translation:build_pretrained",
        version=1,
        parameters={"noise": noise, "sizes": settings.transformer, "schedule": settings.pretrain},
        sources={"parallel": experiment.identities["parallel"]},
        needs=needs,
        precision=settings.precision,
        shared=True,
        long=True,
    )
