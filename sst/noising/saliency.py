"""Saliency noising (Li et al. 2018): mask the n-grams that are far commoner in the sentence's own class."""

import numpy as np

from sst.data.corpus import Corpus, Split
from sst.files import Record
from sst.noising.masks import Masks, number_words, word_ids
from sst.runtime import Work
from sst.settings import SaliencySettings


def build(work: Work, corpus: Corpus, settings: SaliencySettings) -> Record:
    dev, test = corpus.dev, corpus.test
    train, others = salient_masks(corpus.train, Split(dev.texts + test.texts, dev.labels + test.labels), settings)
    train.save(work.out, "train")
    others.between(0, len(dev)).save(work.out, "dev")
    others.between(len(dev), len(dev) + len(test)).save(work.out, "test")
    return train.figures()


def salient_masks(train: Split, other: Split, settings: SaliencySettings) -> tuple[Masks, Masks]:
    """Masks for both splits, from counts in `train` alone.

    Markers are taken by falling score, then the longer, then the earlier, skipping any that overlaps one taken.
    """
    both = Split(train.texts + other.texts, train.labels + other.labels)
    words, offsets = number_words(both.texts, word_ids(both.words()))
    train_words = int(offsets[len(train)])
    starts, lengths, scores = _markers(words, offsets, np.array(both.labels), train_words, settings)

    taken = bytearray(len(words))
    order = np.lexsort((starts, -lengths, -scores))
    for start, length in zip(starts[order].tolist(), lengths[order].tolist(), strict=True):
        if taken.find(1, start, start + length) < 0:
            taken[start : start + length] = b"\1" * length
    masks = Masks(np.frombuffer(taken, dtype=bool), offsets)
    return masks.between(0, len(train)), masks.between(len(train), len(both))


def _markers(
    words: np.ndarray, offsets: np.ndarray, labels: np.ndarray, train_words: int, settings: SaliencySettings
) -> tuple[np.ndarray, ...]:
    """The start, length and score of every occurrence of an n-gram that scores above the threshold."""
    sizes = np.diff(offsets)
    label, end = labels.astype(np.int8).repeat(sizes), offsets[1:].repeat(sizes)
    starts, grams = np.arange(len(words)), np.zeros(len(words), np.int64)
    found = []
    for length in range(1, settings.longest + 1):
        fits = starts + length <= end[starts]
        starts = starts[fits]
        # An n-gram is numbered by the number of its first n - 1 words, and its last word.
        kinds, grams = np.unique(grams[fits] * (int(words.max()) + 1) + words[starts + length - 1], return_inverse=True)
        slots = 2 * grams + label[starts]
        counts = np.bincount(slots[starts < train_words], minlength=2 * len(kinds)) + settings.smoothing
        scores = counts[slots] / counts[slots ^ 1]
        salient = scores > settings.threshold
        found.append((starts[salient], np.full(salient.sum(), length), scores[salient]))
        # A longer n-gram is no commoner than its beginning, so a rare beginning cannot become a marker.
        common = np.maximum(counts[slots], counts[slots ^ 1]) / settings.smoothing > settings.threshold
        starts, grams = starts[common], grams[common]
    return tuple(np.concatenate(column) for column in zip(*found, strict=True))
