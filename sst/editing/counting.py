"""Learning the weights of n-grams from a corpus."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from sst.data.corpus import Split
from sst.editing.ngrams import ORDER, RESERVED, START, Ngrams, sums

MOST_WORDS = 200_000  # three words then fit in 64 bits
DISCOUNT = 0.8
POLARITY_SCALES = 1.0, 0.6, 0.4  # by order: a smaller one is a stronger penalty, so single words get the credit
ITERATIONS = 80


class Order(NamedTuple):
    """The n-grams of one length."""

    keys: np.ndarray
    at: np.ndarray  # the one that starts at each token, or -1
    first: np.ndarray  # the token at which each first occurs
    counts: np.ndarray  # [n-grams, 3]: in each label, and in both


class Counts:
    """A corpus as one array of tokens. A word that occurs once is unknown, which teaches what new words do."""

    def __init__(self, split: Split) -> None:
        commonest = Counter(word for text in split.texts for word in text.split()).most_common(MOST_WORDS)
        self.words = [""] * len(RESERVED) + [word for word, count in commonest if count > 1]
        encode = Ngrams(self.words, [], []).encode
        self.tokens = np.fromiter((word for text in split.texts for word in encode(text.split())), np.int64)
        self.sentence = (self.tokens == START).cumsum() - 1
        self.labels = np.array(split.labels, np.int8)
        size, every = len(self.words), np.arange(len(self.tokens))
        self.orders = [self._order(np.arange(size), every, self.tokens, np.zeros(size, np.int64))]
        for last in range(1, ORDER):
            starts = np.flatnonzero(self.sentence[last:] == self.sentence[:-last])
            wanted = self.orders[-1].at[starts] * size + self.tokens[starts + last]
            keys, first, grams = np.unique(wanted, return_index=True, return_inverse=True)
            self.orders.append(self._order(keys, starts, grams, starts[first]))

    def _order(self, keys: np.ndarray, starts: np.ndarray, grams: np.ndarray, first: np.ndarray) -> Order:
        at = np.full(len(self.tokens), -1)
        at[starts] = grams
        counts = np.bincount(2 * grams + self.labels[self.sentence[starts]], minlength=2 * len(keys)).reshape(-1, 2)
        return Order(keys, at, first, np.c_[counts, counts.sum(1)])

    def ngrams(self) -> Ngrams:
        weights = [np.c_[pair].astype(np.float32) for pair in zip(self._language(), self._polarity(), strict=True)]
        return Ngrams(self.words, [order.keys for order in self.orders], weights)

    def _language(self) -> list[np.ndarray]:
        """Interpolated Kneser-Ney models, arranged so that a sentence's weights add up to its log-probability.

        An n-gram's weight is what it gains over backing off, and the cost of backing off from it to the next word.
        """
        suffixes = [shorter.at[order.first + 1] for shorter, order in zip(self.orders, self.orders[1:], strict=False)]
        counts = [order.counts for order in self.orders]
        for n, suffix in enumerate(suffixes):  # a shorter n-gram counts the different words before it, if it can
            starts_sentence = (self.tokens[self.orders[n].first] == START)[:, None] & (n > 0)
            counts[n] = np.where(starts_sentence, counts[n], sums(suffix, counts[n + 1] > 0, len(counts[n])))
        smoothed = counts[0] + 0.5
        smoothed[START] = 0
        chance = smoothed / smoothed.sum(0)
        chance[START] = 1  # it is given
        weights = [np.log(chance)]
        for order, count, suffix in zip(self.orders[1:], counts[1:], suffixes, strict=True):
            prefix = order.keys // len(self.words)
            totals, kinds = (sums(prefix, each, len(chance)) for each in (count, count > 0))
            left_over = np.where(totals > 0, DISCOUNT * kinds / totals.clip(1), 1)
            backed_off = left_over[prefix] * chance[suffix]
            chance = (count - DISCOUNT).clip(0) / totals[prefix].clip(1) + backed_off
            weights[-1] += np.log(left_over)
            weights.append(np.log(chance / backed_off))
        return weights

    def _polarity(self) -> list[np.ndarray]:
        """Logistic regression on the n-grams that occur twice, in which the two labels weigh the same."""
        used = [np.flatnonzero(order.counts[:, 2] > 1) for order in self.orders]
        blocks = []
        for order, own, scale in zip(self.orders, used, POLARITY_SCALES, strict=False):
            starts = np.flatnonzero(order.at >= 0)
            cells = np.full(len(starts), scale), (self.sentence[starts], order.at[starts])
            blocks.append(sparse.csr_array(cells, (len(self.labels), len(order.keys)))[:, own])
        features, signs = sparse.hstack(blocks, "csr"), 2.0 * self.labels - 1
        shares = len(self.labels) / 2 / np.bincount(self.labels)[self.labels]

        def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
            margins = signs * (features @ weights)
            loss = weights @ weights / 2 - shares @ special.log_expit(margins)
            return loss, weights - features.T @ (shares * signs * special.expit(-margins))

        start, options = np.zeros(features.shape[1]), {"maxiter": ITERATIONS}
        fitted = optimize.minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
        weights = [np.zeros(len(order.keys)) for order in self.orders]
        for each, own, scale in zip(weights, used, POLARITY_SCALES, strict=False):
            each[own], fitted = scale * fitted[: len(own)], fitted[len(own) :]
        return weights
