"""Saliency masks for 550,000 sentences, beside counting and masking with plain Counters."""

import tracemalloc
from collections import Counter

import numpy as np
from timing import in_turns, report

from sst.data.corpus import Split
from sst.noising.saliency import salient_masks
from sst.settings import SaliencySettings

SENTENCES = 550_000
SETTINGS = SaliencySettings()


def grams(words):
    for length in range(1, SETTINGS.longest + 1):
        for start in range(len(words) - length + 1):
            yield start, tuple(words[start : start + length])


def with_counters(split):
    sentences, counts = [text.split() for text in split.texts], (Counter(), Counter())
    for words, label in zip(sentences, split.labels, strict=True):
        counts[label].update(gram for _, gram in grams(words))
    flags = []
    for words, label in zip(sentences, split.labels, strict=True):
        own, other, markers = counts[label], counts[1 - label], []
        for start, gram in grams(words):
            score = (own.get(gram, 0) + SETTINGS.smoothing) / (other.get(gram, 0) + SETTINGS.smoothing)
            if score > SETTINGS.threshold:
                markers.append((-score, -len(gram), start))
        masked = [False] * len(words)
        for _, minus_length, start in sorted(markers):
            if not any(masked[start : start - minus_length]):
                masked[start : start - minus_length] = [True] * -minus_length
        flags += masked
    return np.array(flags)


def enlarged(train):
    """New sentences join the first half of one to the second half of another with its label."""
    random, sentences = np.random.default_rng(0), [text.split() for text in train.texts]
    of_label = [np.flatnonzero(np.array(train.labels) == label) for label in (0, 1)]
    texts, labels = train.texts[:SENTENCES], train.labels[:SENTENCES]
    for row in random.integers(len(train), size=SENTENCES - len(texts)):
        first, second = sentences[row], sentences[random.choice(of_label[train.labels[row]])]
        texts.append(" ".join(first[: len(first) // 2] + second[len(second) // 2 :]))
        labels.append(train.labels[row])
    return Split(texts, labels)


def compare(corpus):
    split = enlarged(corpus.train)

    def ours(split):
        return salient_masks(split, corpus.dev, SETTINGS)[0].flags

    seconds, results = in_turns({"Counters": with_counters, "sst": ours}, [split])
    tracemalloc.start()
    ours(split)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    same = np.array_equal(results["Counters"][0], results["sst"][0])
    report(f"Saliency over {len(split):,} sentences", seconds, {"sst": f"{peak / 1e9:.2f} GB; same masks: {same}"})
