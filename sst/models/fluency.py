"""A pretrained language model that reads many rewrites of a sentence, and each shared beginning only once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForCausalLM, AutoTokenizer

from sst.data.text import rejoined
from sst.hardware import Hardware
from sst.models.frozen import frozen_copy
from sst.models.loading import load_model
from sst.models.packing import Tokens, by_length, pad, to_device

TREE_TOKENS = 128  # a larger tree shares more, but each of its tokens attends over all of it
SHARE_OF_BUDGET = 4  # the logits take 200 kB a token


@dataclass
class Tree:
    """Tokens that see only their ancestors."""

    nodes: dict[tuple[int, int], int] = field(default_factory=dict)  # by parent and token
    paths: dict[int, list[int]] = field(default_factory=dict)  # the nodes of each sentence

    def add(self, row: int, tokens: Tokens) -> None:
        path = [-1]
        for token in tokens:
            path.append(self.nodes.setdefault((path[-1], token), len(self.nodes)))
        self.paths[row] = path[1:]

    def visible(self, size: int) -> np.ndarray:
        seen = np.eye(size, dtype=bool)
        for (parent, _), node in self.nodes.items():
            if parent >= 0:
                seen[node] |= seen[parent]
        return seen


class Fluency:
    def __init__(self, folder: Path, hardware: Hardware) -> None:
        self.hardware = hardware
        self.model = frozen_copy(load_model(AutoModelForCausalLM, folder), hardware)
        self.tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True, split_special_tokens=True)

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> list[float]:
        """The log-probability of each."""
        if not texts:
            return []
        start, limit = self.tokenizer.eos_token_id, self.model.config.max_position_embeddings
        encoded = self.tokenizer(list(map(rejoined, texts)), add_special_tokens=False).input_ids
        sentences = [[start, *tokens][:limit] for tokens in encoded]
        trees, found = list(_trees(sentences)), np.zeros(len(texts))
        tokens = [[token for _, token in tree.nodes] for tree in trees]
        for batch in by_length(tokens, self.hardware.token_budget // SHARE_OF_BUDGET):
            grid, _ = pad([tokens[index] for index in batch], start)
            size = grid.shape[1]
            steps = [
                (row, place * size + node, successor)
                for place, index in enumerate(batch)
                for row, path in trees[index].paths.items()
                for node, successor in zip(path, sentences[row][1:], strict=True)
            ]
            rows, nodes, successors = np.array(steps).T
            chances = self._read(grid, np.stack([trees[index].visible(size) for index in batch]))
            np.add.at(found, rows, chances[nodes, successors].cpu().numpy())
        return found.tolist()

    def _read(self, grid: np.ndarray, visible: np.ndarray) -> Tensor:
        """[cells, vocabulary]"""
        ids, seen = (to_device(array, self.hardware.device) for array in (grid, visible))
        mask = torch.where(seen[:, None], 0.0, -torch.inf).to(self.hardware.dtype)
        with self.hardware.autocast():
            logits = self.model(ids, attention_mask=mask, position_ids=seen.sum(2) - 1, use_cache=False).logits
        return functional.log_softmax(logits.flatten(0, 1), 1, dtype=torch.float32)


def _trees(sentences: Sequence[list[int]]) -> Iterator[Tree]:
    """Sorting brings those that begin alike together. A last token is predicted, and never read."""
    tree = Tree()
    for row in sorted(range(len(sentences)), key=sentences.__getitem__):
        if len(tree.nodes) >= TREE_TOKENS:
            yield tree
            tree = Tree()
        tree.add(row, sentences[row][:-1])
    yield tree
