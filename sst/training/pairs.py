"""Tasks that minimise the cross-entropy of pairs."""

from collections.abc import Sequence

from torch import Tensor

from sst.models.delete_only import DeleteOnly
from sst.models.pairs import Pair, PairBatch, pack_pairs
from sst.models.seq2seq import Seq2Seq
from sst.training.task import ReplayableTask


class PairsTask(ReplayableTask[Pair]):
    module: Seq2Seq | DeleteOnly

    def tensors(self, examples: Sequence[Pair]) -> PairBatch:
        return pack_pairs(examples, next(self.module.parameters()).device)

    def losses_of(self, tensors: PairBatch) -> dict[str, Tensor]:
        return {"loss": self.module.loss(*tensors)}

    def weight(self, examples: Sequence[Pair]) -> int:
        return sum(len(pair.target) - 1 for pair in examples)
