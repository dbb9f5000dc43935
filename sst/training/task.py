"""What the training loop needs to know of a model and its data."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor, nn


class Task[Example](ABC):
    module: nn.Module
    epoch_size: int

    @abstractmethod
    def examples(self, step: int) -> Sequence[Example]:
        """The batch for a step. It may raise Interrupted."""

    @abstractmethod
    def losses(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        """Means over the examples. "loss" is minimised, and all of them reach finish_step."""

    @abstractmethod
    def validate(self) -> dict[str, float]: ...

    def weight(self, examples: Sequence[Example]) -> int:
        """What the losses are means over."""
        return len(examples)

    def finish_step(self, losses: Mapping[str, Tensor]) -> None:
        return None

    def merit(self, figures: Mapping[str, float]) -> float:
        return figures["accuracy"]


class ReplayableTask[Example](Task[Example]):
    """A task that a GPU can replay as CUDA graphs. Every step must give every trained weight a gradient."""

    @abstractmethod
    def tensors(self, examples: Sequence[Example]) -> Any:
        """Tensors, perhaps in nested tuples, whose shapes often repeat."""

    @abstractmethod
    def losses_of(self, tensors: Any) -> dict[str, Tensor]:
        """It must not wait for the GPU."""

    def losses(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        return self.losses_of(self.tensors(examples))
