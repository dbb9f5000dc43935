"""Classifiers that pick strongly polar sentences for a new corpus."""

from collections.abc import Sequence
from pathlib import Path

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from sst.data.building import Select


def by_vader(threshold: float) -> Select:
    analyser = SentimentIntensityAnalyzer()

    def select(texts: Sequence[str]) -> list[int | None]:
        scores = [analyser.polarity_scores(text)["compound"] for text in texts]
        return [int(score > 0) if abs(score) >= threshold else None for score in scores]

    return select


def by_model(folder: Path, threshold: float) -> Select:
    from sst.evaluation.models import SentimentModel  # torch takes seconds to import, and VADER does without it
    from sst.hardware import Hardware

    model = SentimentModel(folder, Hardware.detect().device)

    def select(texts: Sequence[str]) -> list[int | None]:
        confidences, labels = model.probabilities(texts)[:, model.labels].max(1)
        return [label if sure else None for label, sure in zip(labels.tolist(), confidences >= threshold, strict=True)]

    return select
