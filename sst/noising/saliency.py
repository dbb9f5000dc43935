"""Saliency noising (Li et al. 2018): mask the n-grams that are far commoner in the sentence's own class."""

import numpy as np

from sst.data.corpus import Corpus, Split
from sst.files import Record
from sst.noising.masks import Masks, number_words, word_ids
from sst.runtime import Work
from sst.settings import SaliencySettings

BLOCK = 20_000  # sentences; sorting and marking a block at a time keeps their temporary arrays small


def build(work: Work, corpus: Corpus, settings: SaliencySettings) -> Record:
    dev, test = corpus.dev, corpus.test
    train, others = salient_masks(corpus.train, Split(dev.texts + test.texts, dev.labels + test.labels), settings)
    train.save(work.out, "train")
    others.between(0, len(dev)).save(work.out, "dev")
    others.between(len(dev), len(dev) + len(test)).save(work.out, "test")
    return train.figures()


def salient_masks(train: Split, other: Split, settings: SaliencySettings) -> tuple[Masks, Masks]:
    """Masks for both splits, from counts in `train` alone."""
    both = Split(train.texts + other.texts, train.labels + other.labels)
    ids = word_ids(both.words())
    blocks = [
        _Block(split.texts[start : start + BLOCK], split.labels[start : start + BLOCK], ids, counted)
        for split, counted in ((train, True), (other, False))
        for start in range(0, len(split), BLOCK)
    ]
    for length in range(1, settings.longest + 1):
        found = [block.count(length, len(ids) + 1) for block in blocks]
        kinds = np.sort(np.concatenate([own for own, _ in found]))
        kinds = kinds[np.diff(kinds, prepend=-1) > 0]
        numbers, counts = [kinds.searchsorted(own) for own, _ in found], np.zeros((len(kinds), 2), np.int64)
        for own, (_, seen) in zip(numbers, found, strict=True):
            counts[own] += seen
        for block, own in zip(blocks, numbers, strict=True):
            block.mark(length, own, counts[own] + settings.smoothing, settings)
    sizes = np.concatenate([[0], *(block.sizes for block in blocks)])
    masks = Masks(np.concatenate([block.flags() for block in blocks]), sizes.cumsum())
    return masks.between(0, len(train)), masks.between(len(train), len(both))


class _Block:
    """Some sentences, with the n-grams in them that could still grow into markers."""

    def __init__(self, texts: list[str], labels: list[int], ids: dict[str, int], counted: bool) -> None:
        self.words, offsets = number_words(texts, ids)
        self.sizes, self.counted = np.diff(offsets), counted
        self.labels, self.ends = np.array(labels, np.int8).repeat(self.sizes), offsets[1:].repeat(self.sizes)
        self.starts, self.grams = np.arange(len(self.words)), np.zeros(len(self.words), np.int64)
        self.markers: list[tuple[np.ndarray, ...]] = []

    def count(self, length: int, vocabulary: int) -> tuple[np.ndarray, np.ndarray]:
        """Its n-grams' keys, and how often each label has them. A key is of the first n - 1 words and the last."""
        fits = self.starts + length <= self.ends[self.starts]
        self.starts = self.starts[fits]
        keys = self.grams[fits] * vocabulary + self.words[self.starts + length - 1]
        kinds, self.grams = np.unique(keys, return_inverse=True)
        counts = np.bincount(2 * self.grams + self.labels[self.starts], minlength=2 * len(kinds))
        return kinds, counts.reshape(-1, 2) * self.counted

    def mark(self, length: int, numbers: np.ndarray, counts: np.ndarray, settings: SaliencySettings) -> None:
        """Given the whole corpus's number and counts for each of its n-grams."""
        labels = self.labels[self.starts]
        scores = counts[self.grams, labels] / counts[self.grams, 1 - labels]
        salient = scores > settings.threshold
        self.markers.append((self.starts[salient], np.full(salient.sum(), length), scores[salient]))
        # A longer n-gram is no commoner than its beginning, so a rare beginning cannot become a marker.
        common = (counts.max(1) / settings.smoothing > settings.threshold)[self.grams]
        self.starts, self.grams = self.starts[common], numbers[self.grams[common]]

    def flags(self) -> np.ndarray:
        """Markers are taken by falling score, then the longer, then the earlier, skipping any that overlaps one."""
        starts, lengths, scores = (np.concatenate(column) for column in zip(*self.markers, strict=True))
        taken, order = bytearray(len(self.words)), np.lexsort((starts, -lengths, -scores))
        for start, length in zip(starts[order].tolist(), lengths[order].tolist(), strict=True):
            if taken.find(1, start, start + length) < 0:
                taken[start : start + length] = b"\1" * length
        return np.frombuffer(taken, dtype=bool)
