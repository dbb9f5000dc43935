"""CUDA graphs. Launching a step's small kernels one by one takes the host longer than a GPU needs to run them."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

type Losses = dict[str, Tensor]
type Shapes = tuple[torch.Size, ...]

MOST_GRAPHS = 64  # each holds memory, and shapes that come up this late are rare


class Replayer:
    """Calls a function of nested tuples of tensors, by replaying its kernels once their shapes have come up before.

    The function must not wait for the GPU. Anything else that it reads or writes must keep its place in memory.
    """

    def __init__(self, function: Callable[[Any], Losses]) -> None:
        self.function = function
        self.pool = torch.cuda.graph_pool_handle()  # shared, as only one graph runs at a time
        self.seen: set[Shapes] = set()
        self.graphs: dict[Shapes, tuple[torch.cuda.CUDAGraph, list[Tensor], Losses]] = {}

    def __call__(self, batch: Any) -> Losses:
        """The next call overwrites the result."""
        tensors = tree_leaves(batch)
        shapes = tuple(tensor.shape for tensor in tensors)
        if shapes not in self.graphs:
            # The first call also sets up what the libraries need for these shapes, which cannot be recorded.
            if shapes not in self.seen or len(self.graphs) == MOST_GRAPHS:
                self.seen.add(shapes)
                return self.function(batch)
            with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), self.pool):
                self.graphs[shapes] = graph, tensors, self.function(batch)
        graph, inputs, result = self.graphs[shapes]
        for kept, new in zip(inputs, tensors, strict=True):
            kept.copy_(new)
        graph.replay()
        return result
