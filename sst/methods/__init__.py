"""Methods: each turns an experiment into its stages, in order. Nothing here imports torch."""

from sst.errors import unknown
from sst.methods import back_translation, bart, delete_only, edit_search
from sst.methods.experiment import Experiment
from sst.stages import Stage

METHODS = {
    "bart": bart.stages,
    "delete-only": delete_only.stages,
    edit_search.NAME: edit_search.stages,
    **dict.fromkeys(back_translation.DESIGNS, back_translation.stages),
}
NEED_PARALLEL_TEXT = back_translation.PRETRAINED
WITHOUT_NOISE = back_translation.DESIGNS.keys() - {back_translation.DENOISING} | {edit_search.NAME}
NO_NOISE = "none"  # their only level


def stages_of(experiment: Experiment) -> list[Stage]:
    if experiment.method not in METHODS:
        raise unknown("method", experiment.method, METHODS)
    return METHODS[experiment.method](experiment)


def roles_of(experiment: Experiment) -> set[str]:
    """The data and pretrained models that its stages read."""
    return {role for stage in stages_of(experiment) for role in stage.sources}
