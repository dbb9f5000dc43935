"""Choosing among a sentence's rewrites. Each judge is slower than the last, and reads fewer of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import batched, islice
from pathlib import Path

import numpy as np

from sst import files
from sst.data.text import rejoined
from sst.editing import RECORD
from sst.editing.search import Candidate, Search
from sst.hardware import Hardware
from sst.models.codec import Codec
from sst.models.critic import Critic, FrozenCritic
from sst.models.fluency import Fluency
from sst.noising.lexicon import sentiment
from sst.settings import SearchSettings, parse

CRITIC_MARGIN = 2.0  # log-odds
LEXICON_MARGIN = 0.4  # about one polar word
WORD_COST = 5.0  # nats; this model's usual cost of a word, refunded so that it does not favour deletions
AT_A_TIME = 8  # candidates of a sentence that the critic reads before it is asked whether more could matter
SENTENCES = 256  # that are searched together

type Reader[Verdict] = Callable[[Sequence[str]], Sequence[Verdict]]


@dataclass(frozen=True)
class Editor:
    search: Search
    critic: Reader[Sequence[float]]  # the log-odds of the second label, and of being real
    fluency: Reader[float]  # log-probabilities
    settings: SearchSettings

    @classmethod
    def of(cls, phrases: Path, critic: Path, fluency: Path, settings: SearchSettings, hardware: Hardware) -> "Editor":
        frozen = FrozenCritic(Critic.load(critic), Codec.load(critic), hardware)
        return cls(Search.load(phrases), frozen, Fluency(fluency, hardware), settings)

    @classmethod
    def load(cls, folder: Path, hardware: Hardware) -> "Editor":
        settings = parse(SearchSettings, files.read_record(folder / RECORD))
        return cls.of(folder / "phrases", folder / "critic", folder / "fluency", settings, hardware)

    def changed(self, **settings: float) -> "Editor":
        return replace(self, settings=parse(SearchSettings, self.settings.model_dump() | settings))

    def __call__(self, texts: Sequence[str], labels: Sequence[int]) -> list[str]:
        outputs = []
        for requests in batched(zip(texts, labels, strict=True), SENTENCES):
            proposed = [self._proposed(text, label) for text, label in requests]
            finalists = self._finalists(proposed, [label for _, label in requests])
            for (text, _), own in zip(requests, self._with_fluency(finalists), strict=True):
                outputs.append(max(own, key=lambda each: each.score).text if own else text)
        return outputs

    def _proposed(self, text: str, label: int) -> list[Candidate]:
        """Classifiers that learned from reviews take a neutral sentence for a negative one. A lexicon does not."""
        found, sign = self.search(text, label, self.settings), 2 * label - 1
        if weight := self.settings.pull * self.settings.lexicon:
            doubts = (max(0, LEXICON_MARGIN - sign * sentiment(rejoined(each.text))) for each in found)
            found = [
                each._replace(score=each.score - weight * doubt) for each, doubt in zip(found, doubts, strict=True)
            ]
        return sorted(found, key=_standing, reverse=True)

    def _finalists(self, proposed: list[list[Candidate]], labels: list[int]) -> list[list[Candidate]]:
        """The critic only lowers a score, so it stops reading once no later candidate could become a finalist."""
        settings, count = self.settings, self.settings.finalists
        weights = np.array([settings.pull * settings.critic, settings.naturalness])
        if not weights.any():
            return [own[:count] for own in proposed]
        best: list[list[Candidate]] = [[] for _ in proposed]
        for start in range(0, settings.candidates, AT_A_TIME):
            unread = [
                (row, each)
                for row, own in enumerate(proposed)
                for each in own[start : start + AT_A_TIME]
                if len(best[row]) < count or _standing(each) > _standing(best[row][-1])
            ]
            verdicts = self.critic([each.text for _, each in unread])
            for (row, each), (second, real) in zip(unread, verdicts, strict=True):
                doubts = np.logaddexp(0, [CRITIC_MARGIN - (2 * labels[row] - 1) * second, -real])
                best[row].append(each._replace(score=each.score - float(weights @ doubts)))
            best = [sorted(own, key=_standing, reverse=True)[:count] for own in best]
        return best

    def _with_fluency(self, finalists: list[list[Candidate]]) -> list[list[Candidate]]:
        if not (weight := self.settings.fluency):
            return finalists
        chances = iter(self.fluency([each.text for own in finalists for each in own]))
        return [
            [
                each._replace(score=each.score + weight * (chance + WORD_COST * len(each.text.split())))
                for each, chance in zip(own, islice(chances, len(own)), strict=True)
            ]
            for own in finalists
        ]


def _standing(candidate: Candidate) -> float:
    return candidate.score - candidate.handicap
