"""Edit search's critic: BART's encoder, tuned to tell the labels apart, and real sentences from edited ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import BartConfig
from transformers.models.bart.modeling_bart import BartEncoder

from sst.hardware import Hardware
from sst.models import transformer
from sst.models.classifier import mean_state, sentence_tokens
from sst.models.codec import Codec
from sst.models.frozen import frozen_copy
from sst.models.packing import Packed, by_length, pack

WEIGHTS = "critic.safetensors"


class Critic(nn.Module):
    def __init__(self, encoder: transformer.Part) -> None:
        super().__init__()
        self.encoder, self.head = encoder, nn.Linear(encoder.config.d_model, 2)
        # Words that training never sees then stay comparable with those that it does.
        for frozen in (encoder.embed_tokens, encoder.embed_positions):
            frozen.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        """Without dropout, as it sees a sentence only once."""
        return super().train(False)

    @classmethod
    def load(cls, folder: Path) -> "Critic":
        with torch.device("meta"):
            critic = cls(BartEncoder(BartConfig.from_pretrained(folder)))
        critic.load_state_dict(load_file(folder / WEIGHTS), assign=True)
        return critic

    def save(self, folder: Path) -> None:
        self.encoder.config.save_pretrained(folder)
        save_file(self.state_dict(), folder / WEIGHTS)

    def forward(self, sentences: Packed) -> Tensor:
        """[sentences, 2]: the log-odds of the second label, and of being as a person wrote it."""
        return self.head(mean_state(self.encoder, sentences)).float()


class FrozenCritic:
    def __init__(self, critic: Critic, codec: Codec, hardware: Hardware) -> None:
        self.critic, self.codec, self.hardware = frozen_copy(critic, hardware), codec, hardware

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        sentences, odds = sentence_tokens(texts, self.codec, self.critic.encoder), torch.empty(len(texts), 2)
        for rows in by_length(sentences, self.hardware.token_budget):
            with self.hardware.autocast():
                odds[rows] = self.critic(pack([sentences[row] for row in rows], self.hardware.device)).cpu()
        return odds.tolist()
