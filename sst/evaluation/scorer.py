"""The one scorer. docs/scoring.md gives the protocol."""

import math
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

import torch
from sacrebleu.metrics import BLEU

from sst.data.corpus import Split
from sst.data.text import normalise
from sst.errors import UserError
from sst.evaluation.models import LanguageModel, SentenceEmbedder, SentimentModel
from sst.files import Record
from sst.noising.lexicon import english_polar

WORD = re.compile(r"\w+(?:['-]\w+)*")
MASK = "MASK"  # one token for sacrebleu, and in no normalised text
MASKS = re.compile(rf"{MASK}(?: {MASK})*")


def mask_polar_words(text: str, mask: str = MASK) -> str:
    """Normalised text, with one mask for each run of polar words."""
    return MASKS.sub(lambda _: mask, WORD.sub(lambda word: MASK if word[0] in english_polar() else word[0], text))


class Scorer:
    def __init__(self, judge: Path, language_model: Path, similarity: Path, device: torch.device) -> None:
        self.judge = SentimentModel(judge, device)
        self.language_model = LanguageModel(language_model, device)
        self.embedder = SentenceEmbedder(similarity, device)

    def __call__(self, outputs: Sequence[str], test: Split, references: Sequence[str] | None) -> Record:
        if len(outputs) != len(test):
            raise UserError(f"{len(outputs)} outputs for {len(test)} test sentences")
        plain, sources = ([normalise(text) for text in texts] for texts in (outputs, test.texts))
        bleu, mask_token = BLEU(force=True), self.embedder.tokenizer.mask_token or MASK

        def masked(mask: str) -> list[list[str]]:
            return [[mask_polar_words(text, mask) for text in texts] for texts in (plain, sources)]

        def bleu_of(texts: Sequence[str], against: Sequence[str]) -> float:
            return bleu.corpus_score(texts, [against]).score

        log_probability, tokens = self.language_model.log_probability(plain)
        scores: Record = {
            "accuracy": 100 * statistics.fmean(self.judge.agrees(plain, test.opposites)),
            "bleu": bleu_of(plain, [normalise(text) for text in references]) if references else None,
            "self_bleu": bleu_of(plain, sources),
            "perplexity": math.exp(-log_probability / tokens) if tokens else None,
            "raw_bleu": bleu_of(outputs, references) if references else None,
            "sim": self.embedder.similarity(plain, sources),
            "mask_sim": self.embedder.similarity(*masked(mask_token)),
            "mask_bleu": bleu_of(*masked(MASK)),
            "lm_score": log_probability / sum(map(bool, plain)) if tokens else None,
            "lm_score_per_token": log_probability / tokens if tokens else None,
            "length": statistics.fmean(len(WORD.findall(text)) for text in plain),
        }
        combined = (scores["accuracy"] + 100 * scores["mask_sim"] + scores["mask_bleu"]) / 3
        return scores | {"combined": combined, "bleu_signature": str(bleu.get_signature())}
