"""The pipeline's own classifier: BART's frozen encoder, averaged over tokens, and two feed-forward layers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from sst.hardware import Hardware
from sst.models import transformer
from sst.models.codec import Codec
from sst.models.frozen import frozen_copy
from sst.models.loading import load_bart
from sst.models.packing import Packed, Tokens, by_length, pack

HEAD = "head.safetensors"


class SentenceEncoder:
    def __init__(self, bart: Path, hardware: Hardware) -> None:
        self.hardware = hardware
        self.codec = Codec.load(bart)
        self.encoder = frozen_copy(load_bart(bart).model.encoder, replace(hardware, bulk=True))

    def __call__(self, texts: Sequence[str]) -> Tensor:
        return mean_states(self.encoder, sentence_tokens(texts, self.codec, self.encoder), self.hardware)


def sentence_tokens(texts: Sequence[str], codec: Codec, encoder: transformer.Part) -> list[list[int]]:
    """Only a model's output can be too long: the corpus reader refuses such sentences."""
    room = encoder.config.max_position_embeddings - 2
    return [[codec.bos, *codec.tokens(text)[:room], codec.eos] for text in texts]


def mean_state(encoder: transformer.Part, sentences: Packed) -> Tensor:
    hidden = transformer.encode(encoder, encoder.embed_tokens.weight[sentences.ids], sentences)
    real = sentences.real[:, :, None]
    return (sentences.to_grid(hidden.float()) * real).sum(1) / real.sum(1)


@torch.no_grad()
def mean_states(encoder: transformer.Part, sentences: Sequence[Tokens], hardware: Hardware) -> Tensor:
    """[sentences, width] on the CPU, in half precision so that a whole corpus fits in memory."""
    features = torch.empty(len(sentences), encoder.config.d_model, dtype=torch.float16)
    for rows in by_length(sentences, hardware.token_budget):
        source = pack([sentences[row] for row in rows], hardware.device)
        with hardware.autocast():
            features[rows] = mean_state(encoder, source).to("cpu", torch.float16)
    return features


def make_head(width: int, hidden: int) -> nn.Module:
    # The features' common offset dwarfs their differences, so they are normalised first.
    return nn.Sequential(nn.LayerNorm(width), nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, 2))


class Classifier:
    def __init__(self, bart: Path, folder: Path, hardware: Hardware) -> None:
        self.encoder = SentenceEncoder(bart, hardware)
        weights = load_file(folder / HEAD)
        hidden, width = weights["1.weight"].shape
        self.head = make_head(width, hidden)
        self.head.load_state_dict(weights)

    @torch.no_grad()
    def agrees(self, texts: Sequence[str], labels: Sequence[int]) -> list[bool]:
        return (self.head(self.encoder(texts).float()).argmax(1) == torch.tensor(labels)).tolist()

    def accuracy(self, texts: Sequence[str], labels: Sequence[int]) -> float:
        return 100 * sum(self.agrees(texts, labels)) / len(texts)
