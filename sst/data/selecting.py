"""Classifiers that pick strongly polar sentences for a new corpus."""

from collections.abc import Sequence
from pathlib import Path

from sst.data.building import Select
from sst.data.corpus import LABELS
from sst.data.pretrained import label_numbers
from sst.noising.lexicon import sentiment


def by_vader(threshold: float) -> Select:
    def select(texts: Sequence[str]) -> list[int | None]:
        return [int(score > 0) if abs(score) >= threshold else None for score in map(sentiment, texts)]

    return select


def by_model(folder: Path, threshold: float) -> Select:
    from sst.evaluation.models import LabellingModel  # torch takes seconds to import, and VADER does without it
    from sst.hardware import Hardware

    model, columns = LabellingModel(folder, Hardware.detect().device), label_numbers(folder, LABELS)

    def select(texts: Sequence[str]) -> list[int | None]:
        confidences, labels = model.probabilities(texts)[:, columns].max(1)
        return [label if sure else None for label, sure in zip(labels.tolist(), confidences >= threshold, strict=True)]

    return select
