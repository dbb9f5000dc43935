"""Outside models that read outputs. They compute in fp32 everywhere, so that no score depends on the hardware."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging as transformers_logging

from sst.data.pretrained import label_numbers
from sst.hardware import Hardware
from sst.models.frozen import frozen_copy
from sst.models.loading import load_model
from sst.models.packing import Tokens, by_length, pad

TOKEN_BUDGET = 1024  # GPT-2's logits take 200 kB a token

transformers_logging.disable_progress_bar()


class OutsideModel:
    kind: Any
    special_tokens_are_text = True

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.folder, self.device = folder, device
        model = load_model(self.kind, folder)
        self.model = frozen_copy(model, Hardware(device, "fp32", bulk=True))
        self.tokenizer = AutoTokenizer.from_pretrained(
            folder, local_files_only=True, split_special_tokens=self.special_tokens_are_text
        )

    def _encoded(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        limit = self.model.config.max_position_embeddings - 2  # RoBERTa-like models reserve two positions
        sentences = self.tokenizer(list(texts), truncation=True, max_length=limit).input_ids
        fill = self.tokenizer.pad_token_id  # it also stands for an empty text, where the tokenizer adds no token
        return self._batches([tokens or [fill] for tokens in sentences], fill)

    def _batches(self, sentences: Sequence[Tokens], fill: int) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        for rows in by_length(sentences, TOKEN_BUDGET):
            ids, real = pad([sentences[row] for row in rows], fill)
            yield rows, torch.from_numpy(ids).to(self.device), torch.from_numpy(real).to(self.device)


class LabellingModel(OutsideModel):
    kind = AutoModelForSequenceClassification

    @torch.inference_mode()
    def probabilities(self, texts: Sequence[str]) -> Tensor:
        """[texts, its own labels]"""
        result = torch.empty(len(texts), self.model.config.num_labels)
        for rows, ids, real in self._encoded(texts):
            result[rows] = self.model(ids, attention_mask=real).logits.softmax(1).cpu()
        return result

    def agrees(self, texts: Sequence[str], targets: Sequence[int], labels: Sequence[str]) -> list[bool]:
        wanted = torch.tensor(label_numbers(self.folder, labels))[list(targets)]
        return (self.probabilities(texts).argmax(1) == wanted).tolist()


class LanguageModel(OutsideModel):
    kind = AutoModelForCausalLM

    @torch.inference_mode()
    def log_probability(self, texts: Sequence[str]) -> tuple[float, int]:
        """Of all the texts together, and their number of tokens."""
        start, limit = self.tokenizer.eos_token_id, self.model.config.max_position_embeddings
        encoded = self.tokenizer(list(texts), add_special_tokens=False).input_ids
        sentences = [[start, *tokens][:limit] for tokens in encoded if tokens]
        total = 0.0
        for _, ids, real in self._batches(sentences, start):
            hidden = self.model.base_model(ids[:, :-1], attention_mask=real[:, :-1], use_cache=False)[0]
            logits = self.model.get_output_embeddings()(hidden[real[:, 1:]])
            total -= float(functional.cross_entropy(logits, ids[:, 1:][real[:, 1:]], reduction="sum"))
        return total, sum(len(tokens) - 1 for tokens in sentences)


class SentenceEmbedder(OutsideModel):
    """The mean of the token states, as in Sentence-BERT (Reimers and Gurevych 2019)."""

    kind = AutoModel
    special_tokens_are_text = False  # masked sentences hold its mask token

    def __init__(self, folder: Path, device: torch.device) -> None:
        super().__init__(folder, device)
        self.known: dict[str, Tensor] = {}  # every system has the same sources, and many outputs equal theirs

    @torch.inference_mode()
    def similarity(self, texts: Sequence[str], others: Sequence[str]) -> float:
        """The mean cosine over the pairs."""
        differing = [(text, other) for text, other in zip(texts, others, strict=True) if text != other]
        if new := sorted({text for pair in differing for text in pair} - self.known.keys()):
            for rows, ids, real in self._encoded(new):
                sums = (self.model(ids, attention_mask=real)[0] * real[:, :, None]).sum(1)
                self.known |= zip((new[row] for row in rows), functional.normalize(sums).cpu(), strict=True)
        total = sum(float(self.known[text] @ self.known[other]) for text, other in differing)
        return (total + len(texts) - len(differing)) / len(texts)
