"""The pipeline's own classifier: BART's frozen encoder, averaged over tokens, and two feed-forward layers."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from sst.hardware import Hardware
from sst.models import transformer
from sst.models.codec import Codec
from sst.models.frozen import frozen_copy
from sst.models.loading import load_bart
from sst.models.packing import Tokens, by_length, pack

HEAD = "head.safetensors"


class SentenceEncoder:
    def __init__(self, bart: Path, hardware: Hardware) -> None:
        self.hardware = hardware
        self.codec = Codec.load(bart)
        self.encoder = frozen_copy(load_bart(bart).model.encoder, hardware)

    def __call__(self, texts: Sequence[str]) -> Tensor:
        # Only a model's runaway output can be too long: the corpus reader refuses such sentences.
        codec, room = self.codec, self.encoder.config.max_position_embeddings - 2
        sentences = [[codec.bos, *codec.tokens(text)[:room], codec.eos] for text in texts]
        return mean_states(self.encoder, sentences, self.hardware)


@torch.no_grad()
def mean_states(encoder: transformer.Part, sentences: Sequence[Tokens], hardware: Hardware) -> Tensor:
    """[sentences, width] on the CPU, in half precision so that a whole corpus fits in memory."""
    features = torch.empty(len(sentences), encoder.config.d_model, dtype=torch.float16)
    for rows in by_length(sentences, hardware.token_budget):
        source = pack([sentences[row] for row in rows], hardware.device)
        with hardware.autocast():
            hidden = transformer.encode(encoder, encoder.embed_tokens.weight[source.ids], source)
        real = source.real[:, :, None]
        features[rows] = ((source.to_grid(hidden.float()) * real).sum(1) / real.sum(1)).to("cpu", torch.float16)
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
