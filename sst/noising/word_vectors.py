"""Fixed vectors for a corpus's words. Row 0, for unknown words, is zero."""

from collections.abc import Sequence
from itertools import accumulate, chain
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from sst.errors import UserError
from sst.models.codec import Codec
from sst.models.loading import load_bart
from sst.noising.masks import word_ids

WIDTH = 300
SPREAD = 0.4  # about the standard deviation of GloVe's components


def from_bart(words: Sequence[str], bart: Path) -> Tensor:
    """The mean of each word's token embeddings, on the leading principal axes."""
    table = load_bart(bart).model.shared.weight.detach()
    codec = Codec.load(bart)
    pieces = [codec.tokens(word) for word in words]
    starts = torch.tensor([0, *accumulate(map(len, pieces))][:-1])
    vectors = functional.embedding_bag(torch.tensor(list(chain.from_iterable(pieces))), table, starts)
    vectors -= vectors.mean(0)
    _, axes = torch.linalg.eigh(vectors.T @ vectors)
    vectors = vectors @ axes[:, -WIDTH:]
    return functional.pad(vectors * (SPREAD / vectors.std()), (0, 0, 1, 0))


def from_glove(words: Sequence[str], path: Path) -> Tensor:
    ids = word_ids(words)
    found: dict[int, list[float]] = {}
    width = 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            word, _, rest = line.strip().partition(" ")
            width = width or len(rest.split())
            # The 840B file has words with spaces in them, such as ". . .", which give too many fields.
            if word not in ids or len(fields := rest.split()) > width:
                continue
            try:
                found[ids[word]] = [float(field) for field in fields]
            except ValueError:
                fields = []
            if len(fields) != width:
                raise UserError(f"{path}, line {number}: expected a word and {width} numbers")
    if not found:
        raise UserError(f"{path} has no vector for any word of the corpus: is it a GloVe text file?")
    vectors = torch.zeros(len(words) + 1, width)
    vectors[list(found)] = torch.tensor(list(found.values()))
    return vectors
