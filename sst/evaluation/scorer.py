"""The one scorer. docs/scoring.md gives the protocol."""

import math
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

import torch
from sacrebleu.metrics import BLEU

from sst.data.corpus import EvalSet
from sst.data.text import normalise
from sst.errors import UserError
from sst.evaluation.models import LabellingModel, LanguageModel, SentenceEmbedder
from sst.files import Record
from sst.noising.lexicon import english_polar

WORD = re.compile(r"\w+(?:['-]\w+)*")
MASK = "MASK"  # one token for sacrebleu, and in no normalised text
MASKS = re.compile(rf"{MASK}(?: {MASK})*")


def mask_polar_words(text: str, mask: str = MASK) -> str:
    """Normalised text, with one mask for each run of polar words."""
    return MASKS.sub(lambda _: mask, WORD.sub(lambda word: MASK if word[0] in english_polar() else word[0], text))


class Scorer:
    def __init__(self, judge: Path | None, language_model: Path, similarity: Path, device: torch.device) -> None:
        self.judge = LabellingModel(judge, device) if judge else None
        self.language_model = LanguageModel(language_model, device)
        self.embedder = SentenceEmbedder(similarity, device)

    def __call__(self, outputs: Sequence[str], test: EvalSet) -> tuple[Record, Record]:
        """The scores, and what each sentence adds to those that significance is tested on."""
        if len(outputs) != len(test.sources):
            raise UserError(f"{len(outputs)} outputs for {len(test.sources)} test sentences")
        plain, sources, *references = (list(map(normalise, each)) for each in (outputs, test.sources, *test.references))
        bleu, mask_token = BLEU(force=True), self.embedder.tokenizer.mask_token or MASK

        def masked(mask: str) -> list[list[str]]:
            return [[mask_polar_words(text, mask) for text in texts] for texts in (plain, sources)]

        def bleu_of(texts: Sequence[str], *against: Sequence[str]) -> float | None:
            return bleu.corpus_score(texts, against).score if against else None

        def counts(*texts: str) -> list[int]:
            own = bleu.corpus_score(texts[:1], [[text] for text in texts[1:]])
            return [own.sys_len, own.ref_len, *own.counts, *own.totals]

        verdicts: Record = {"bleu" if references else "self_bleu": list(map(counts, plain, *references or [sources]))}
        signature = str(bleu.get_signature())  # it names the number of references in the latest call
        if self.judge:
            verdicts["accuracy"] = [int(agrees) for agrees in self.judge.agrees(plain, test.targets, test.labels)]
        log_probability, tokens = self.language_model.log_probability(plain)
        scores: Record = {
            "accuracy": 100 * statistics.fmean(verdicts["accuracy"]) if self.judge else None,
            "bleu": bleu_of(plain, *references),
            "self_bleu": bleu_of(plain, sources),
            "perplexity": math.exp(-log_probability / tokens) if tokens else None,
            "raw_bleu": bleu_of(outputs, *test.references),
            "sim": self.embedder.similarity(plain, sources),
            "mask_sim": self.embedder.similarity(*masked(mask_token)),
            "mask_bleu": bleu_of(*masked(MASK)),
            "lm_score": log_probability / sum(map(bool, plain)) if tokens else None,
            "lm_score_per_token": log_probability / tokens if tokens else None,
            "length": statistics.fmean(len(WORD.findall(text)) for text in plain),
        }
        combined = (scores["accuracy"] + 100 * scores["mask_sim"] + scores["mask_bleu"]) / 3 if self.judge else None
        return scores | {"combined": combined, "bleu_signature": signature}, verdicts
