"""The one scorer. docs/scoring.md gives the protocol."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from sacrebleu.metrics import BLEU
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging as transformers_logging

from sst.data.corpus import Split
from sst.data.pretrained import judge_labels
from sst.errors import UserError
from sst.files import Record
from sst.hardware import Hardware
from sst.models.frozen import frozen_copy
from sst.models.packing import Tokens, by_length, pad

TOKEN_BUDGET = 1024  # GPT-2's logits take 200 kB a token

CLITIC = re.compile(r" ?' ?(?=(?:s|t|m|d|ve|re|ll)\b)")
SPACE_TO_DROP = re.compile(r" (?=n't|[.,!?;:])")

transformers_logging.disable_progress_bar()


def normalise(text: str) -> str:
    """Lower case with clitics and punctuation rejoined, so that tokenised and plain text score alike."""
    return SPACE_TO_DROP.sub("", CLITIC.sub("'", " ".join(text.lower().split())))


class Scorer:
    """It computes in fp32 everywhere, so that a score does not depend on the hardware."""

    def __init__(self, judge: Path, language_model: Path, device: torch.device) -> None:
        self.device = device
        self.judge_labels = judge_labels(judge)
        self.judge, self.judge_tokenizer = self._load(AutoModelForSequenceClassification, judge)
        self.language_model, self.language_tokenizer = self._load(AutoModelForCausalLM, language_model)

    def _load(self, kind: Any, folder: Path) -> tuple[Any, Any]:
        model = kind.from_pretrained(folder, dtype=torch.float32, local_files_only=True)
        return frozen_copy(model, Hardware(self.device, "fp32")), AutoTokenizer.from_pretrained(
            folder, local_files_only=True, split_special_tokens=True
        )

    def __call__(self, outputs: Sequence[str], test: Split, references: Sequence[str] | None) -> Record:
        if len(outputs) != len(test):
            raise UserError(f"{len(outputs)} outputs for {len(test)} test sentences")
        plain = [normalise(output) for output in outputs]
        bleu = BLEU(force=True)
        return {
            "accuracy": self.accuracy(plain, test.opposites),
            "bleu": bleu.corpus_score(plain, [[normalise(text) for text in references]]).score if references else None,
            "self_bleu": bleu.corpus_score(plain, [[normalise(text) for text in test.texts]]).score,
            "perplexity": self.perplexity(plain),
            "raw_bleu": bleu.corpus_score(outputs, [references]).score if references else None,
            "bleu_signature": str(bleu.get_signature()),
        }

    @torch.inference_mode()
    def accuracy(self, texts: Sequence[str], labels: Sequence[int]) -> float:
        limit = self.judge.config.max_position_embeddings - 2  # RoBERTa-like judges reserve two positions
        sentences = self.judge_tokenizer(list(texts), truncation=True, max_length=limit).input_ids
        wanted = torch.tensor([self.judge_labels[label] for label in labels], device=self.device)
        hits = 0
        for rows, ids, real in self._batches(sentences, self.judge_tokenizer.pad_token_id):
            hits += int((self.judge(ids, attention_mask=real).logits.argmax(1) == wanted[rows]).sum())
        return 100 * hits / len(texts)

    @torch.inference_mode()
    def perplexity(self, texts: Sequence[str]) -> float | None:
        """Per token, over all the texts. None if they are all empty."""
        start, limit = self.language_tokenizer.eos_token_id, self.language_model.config.max_position_embeddings
        encoded = self.language_tokenizer(list(texts), add_special_tokens=False).input_ids
        sentences = [[start, *tokens][:limit] for tokens in encoded if tokens]
        total = 0.0
        for _, ids, real in self._batches(sentences, start):
            hidden = self.language_model.base_model(ids[:, :-1], attention_mask=real[:, :-1], use_cache=False)[0]
            logits = self.language_model.get_output_embeddings()(hidden[real[:, 1:]])
            total += float(functional.cross_entropy(logits, ids[:, 1:][real[:, 1:]], reduction="sum"))
        return math.exp(total / sum(len(tokens) - 1 for tokens in sentences)) if sentences else None

    def _batches(self, sentences: Sequence[Tokens], fill: int) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        for rows in by_length(sentences, TOKEN_BUDGET):
            ids, real = pad([sentences[row] for row in rows], fill)
            yield rows, torch.from_numpy(ids).to(self.device), torch.from_numpy(real).to(self.device)
