"""Methods: each turns an experiment into its stages, in order. Nothing here imports torch."""

from sst.errors import unknown
from sst.methods import bart
from sst.methods.experiment import Experiment
from sst.stages import Stage

METHODS = {"bart": bart.stages}


def stages_of(experiment: Experiment) -> list[Stage]:
    if experiment.method not in METHODS:
        raise unknown("method", experiment.method, METHODS)
    return METHODS[experiment.method](experiment)
