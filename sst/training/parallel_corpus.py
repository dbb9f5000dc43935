"""Pseudo-parallel pairs: the denoiser's transfers of train sentences, where the classifier accepts them."""

import math

from sst import files
from sst.data.corpus import Split
from sst.data.sampling import batch_indices, shuffled
from sst.errors import UserError
from sst.models.classifier import Classifier
from sst.models.rewriter import FrozenRewriter
from sst.noising.masks import Masks
from sst.runtime import Work

type Transfer = tuple[int, list[int]]  # a train sentence's index, and the tokens written for it


class ParallelCorpus:
    """Generated in shuffled chunks, only as far as training reads it. Early stopping usually needs a small part."""

    def __init__(
        self,
        train: Split,
        masks: Masks,
        denoiser: FrozenRewriter,
        classifier: Classifier,
        chunk: int,
        seed: int,
        work: Work,
    ) -> None:
        self.train, self.masks, self.denoiser, self.classifier = train, masks, denoiser, classifier
        self.chunk, self.seed, self.work = chunk, seed, work
        self.order = shuffled(len(train), seed + 1, 0)  # not the order that the denoiser was trained in
        self.generated = 0
        self.accepted: list[Transfer] = []

    def batch(self, step: int, size: int) -> list[Transfer]:
        """The first epoch is in the order of generation, and later ones are shuffled again."""
        self.extend((step + 1) * size)
        first_epoch = self.accepted[step * size : (step + 1) * size]
        if len(first_epoch) == size:
            return first_epoch
        if not self.accepted:
            raise UserError("the classifier accepted none of the denoiser's transfers: train the denoiser for longer")
        later = batch_indices(len(self.accepted), size, self.seed, step)[len(first_epoch) :]
        return first_epoch + [self.accepted[index] for index in later]

    def extend(self, pairs: float = math.inf) -> None:
        while len(self.accepted) < pairs and self.generated < len(self.train):
            rows = self.order[self.generated : self.generated + self.chunk].tolist()
            path = self.work.scratch / f"transfers-{self.generated}.json"
            if not path.exists():
                self.work.stop_if_asked()
                files.write_record(path, {"accepted": self._generate(rows)})
            self.accepted += [(row, tokens) for row, tokens in files.read_record(path)["accepted"]]
            self.generated += len(rows)

    def _generate(self, rows: list[int]) -> list[Transfer]:
        sources = self.train.select(rows)
        written = self.denoiser.tokens(sources.texts, sources.opposites, [self.masks[row] for row in rows])
        texts = [self.denoiser.rewriter.codec.text(tokens) for tokens in written]
        verdicts = self.classifier.agrees(texts, sources.opposites)
        return [(row, written[i]) for i, row in enumerate(rows) if verdicts[i] and texts[i]]
