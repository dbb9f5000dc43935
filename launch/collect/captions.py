"""What each table says of where its numbers came from."""

from collections import Counter

from launch.collect.results import Comparison

DISSERTATION = "the dissertation's: the pipeline's own classifier, and BLEU on the raw text"


def masking(comparison: Comparison) -> str:
    return f"Percentage of a sentence's words that are masked, over the training sentences. {_data(comparison)}"


def dev(comparison: Comparison) -> str:
    return (
        "Percentage of dev transfers that the pipeline's classifier accepts, at the best step. The denoiser reads "
        f"masked sentences, and the self-trained model whole ones. {_spread(comparison)} {_data(comparison)}"
    )


def test(comparison: Comparison) -> str:
    notes = [_spread(comparison)]
    if done := comparison.done:
        signatures = sorted({result.metrics["bleu_signature"] for result in done})
        hardware = sorted({sitting["hardware"] for result in done for sitting in result.sittings})
        notes += [
            f"The first two figures are {DISSERTATION}. The others are on normalised text, with",
            f"{_model(comparison, 'language_model')} for perplexity. {_judge(comparison)}",
            f"sacrebleu {' and '.join(signatures)}. Run on {'; '.join(hardware)}.",
        ]
    return " ".join([*notes, _data(comparison)])


def published(comparison: Comparison) -> str:
    return (
        "Rows marked published are other systems' released outputs, rescored by the same protocol and not run here. "
        f"G is the geometric mean of accuracy and BLEU. {_spread(comparison)} {_data(comparison)}"
    )


def side_by_side(comparison: Comparison) -> str:
    return f"The figures are {DISSERTATION}. {_spread(comparison)} {_data(comparison)}"


def content(comparison: Comparison) -> str:
    models = f" Sim is by {_model(comparison, 'similarity')}. {_judge(comparison)}" if comparison.done else ""
    return (
        "The measures of Mukherjee et al. (2022), against the source. The masked ones hide polar words. The LM score "
        f"is a sentence's log-probability. Combined is the mean of accuracy, 100 x MaskSim and MaskBLEU.{models} "
        f"{_spread(comparison)} {_data(comparison)}"
    )


def differences(comparison: Comparison, resamples: int, level: float) -> str:
    return (
        f"The difference of the means, by a paired bootstrap with {resamples:,} resamples of the test sentences and of "
        "each system's seeds, so with one seed it reflects the sentences alone. Each p is two-sided and Holm-corrected "
        f"within its column, and bold marks p below {level}. Systems that lack a seed are left out. {_data(comparison)}"
    )


def quoted(paper: str) -> str:
    return f"Rows marked quoted are from {paper}, with its own data and models, and were not run here."


def _judge(comparison: Comparison) -> str:
    if comparison.has_judge:
        return f"The judge is {_model(comparison, 'judge')}."
    return f"There is no judge of {' and '.join(comparison.facts['labels'])}: pretrained.judge names one."


def _model(comparison: Comparison, role: str) -> str:
    return comparison.done[0].metrics["experiment"]["settings"]["pretrained"][role].rpartition("/")[2]


def _spread(comparison: Comparison) -> str:
    systems = comparison.systems
    if all(len(system.runs) == 1 for system in systems):
        return "Each row is one seed."
    note = (
        "Mean ± sample standard deviation over the seeds. The seeds share the classifier and any masks, phrases, "
        "translations and pretraining, so the spread leaves those out."
    )
    if rebuilt := _rebuilt(comparison):
        note += f" The exception is the {' and the '.join(rebuilt)}, of which the runs had different builds."
    whole = all(system.is_whole for system in systems)
    return note if whole else f"{note} A level that lacks a seed is not averaged: it lists each finished seed's figure."


def _rebuilt(comparison: Comparison) -> list[str]:
    """The shared stages that were deleted between runs, and came out otherwise the next time."""
    builds = {(name, each["key"], each["digest"]) for run in comparison.done for name, each in run.stages.items()}
    return sorted({name for (name, _), count in Counter(build[:2] for build in builds).items() if count > 1})


def _data(comparison: Comparison) -> str:
    if not (facts := comparison.facts):
        return "Its data was not found."
    note = f"The training set has {facts['train']:,} sentences" + (f" ({facts['origin']})." if facts["origin"] else ".")
    if facts["held_out"]:
        note += f" The files had no {' or '.join(facts['held_out'])} split, so it was held out with its duplicates."
    parts = {
        run.stages["translation"]["figures"]["sentences"] for run in comparison.done if "translation" in run.stages
    }
    if smaller := sorted(parts - {facts["train"]}):
        return f"{note} Back-translation used {' or '.join(f'{size:,}' for size in smaller)} of them."
    return note
