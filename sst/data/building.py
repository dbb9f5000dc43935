"""From raw reviews to a corpus of strongly polar sentences (Mukherjee et al. 2022, section 4.1).

Each review gets a place in a seeded random order, and the earliest sentences are kept. That samples all of a file in
one pass, with memory for the sample alone, and most reviews of a large file are never split or classified.
"""

import hashlib
import heapq
import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

from nltk.tokenize import NLTKWordTokenizer

from sst import files
from sst.data.corpus import BUILD_RECORD, LABELS
from sst.data.text import MAX_SENTENCE_BYTES, likeness
from sst.errors import UserError
from sst.writing.sentences import sentence_spans

FEWEST_WORDS, MOST_WORDS = 5, 50
LEAST_VARIETY = 0.6  # distinct words over words
BATCH = 2048
BREAK = re.compile(r"\n\s*\n|<br\s*/?>", re.IGNORECASE)
WORD = re.compile(r"\w+(?:'\w+)*")

type Select = Callable[[Sequence[str]], Sequence[int | None]]  # each sentence's label, or None unless strongly polar
type Place = tuple[int, int]  # of the review, and of the sentence in it; negated, since heapq pops the least


class Sample:
    """The `size` earliest distinct sentences of each label."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.heaps: list[list[tuple[Place, str]]] = [[] for _ in LABELS]
        self.keys: set[str] = set()

    def could_take(self, place: Place) -> bool:
        return any(len(heap) < self.size or place > heap[0][0] for heap in self.heaps)

    def offer(self, candidates: Sequence[tuple[Place, str]], select: Select) -> None:
        for (place, text), label in zip(candidates, select([text for _, text in candidates]), strict=True):
            if label is not None and likeness(text) not in self.keys:
                self.keys.add(likeness(text))
                heapq.heappush(self.heaps[label], (place, text))
                if len(self.heaps[label]) > self.size:
                    self.keys.remove(likeness(heapq.heappop(self.heaps[label])[1]))


def build(
    reviews: Iterable[str], out: Path, select: Select, selector: str, sizes: dict[str, int], seed: int
) -> dict[str, int]:
    """`sizes` and the result count each label's sentences in "test", "dev" and "train", which takes any shortfall."""
    if out.exists() and any(out.iterdir()):
        raise UserError(f"{out} is not empty: choose a new folder for the corpus")
    sample, waiting = Sample(sum(sizes.values())), []
    for review in reviews:
        rank = -int.from_bytes(hashlib.blake2b(f"{seed} {' '.join(review.split())}".encode(), digest_size=8).digest())
        if sample.could_take((rank, 0)):
            waiting += [((rank, -index), text) for index, text in enumerate(_usable_sentences(review))]
        if len(waiting) >= BATCH:
            sample.offer(waiting, select)
            waiting = []
    if waiting:
        sample.offer(waiting, select)

    held_out, found = sizes["test"] + sizes["dev"], [len(heap) for heap in sample.heaps]
    if min(found) <= held_out:
        counts = " and ".join(f"{count} {label}" for count, label in zip(found, LABELS, strict=True))
        raise UserError(
            f"found {counts} sentences, and dev and test alone take {held_out} of each: lower --dev and --test"
        )
    sizes = {"test": sizes["test"], "dev": sizes["dev"], "train": min(found) - held_out}
    draft = files.hidden_twin(out.resolve())
    for label, heap in enumerate(sample.heaps):
        texts = (_tokenised(text) for _, text in sorted(heap, reverse=True))
        for name, size in sizes.items():
            files.write_lines(draft / f"sentiment.{name}.{label}", islice(texts, size))
    files.write_record(draft / BUILD_RECORD, {"selector": selector, "seed": seed, "sizes": sizes})
    if not files.publish(draft, out.resolve()):
        raise UserError(f"{out} has been filled since the build began, so the corpus is in {draft}")
    return sizes


def _usable_sentences(review: str) -> Iterator[str]:
    for paragraph in BREAK.split(html.unescape(review).replace("\u2019", "'")):
        paragraph = " ".join(paragraph.replace("\0", " ").split())
        for text in (paragraph[start:end] for start, end in sentence_spans(paragraph)):
            words = WORD.findall(text.lower())
            repetitive = len(set(words)) < LEAST_VARIETY * len(words) or any(a == b for a, b in pairwise(words))
            # Tokenising can put a space on each side of a character.
            if (
                FEWEST_WORDS <= len(words) <= MOST_WORDS
                and not repetitive
                and 3 * len(text.encode()) <= MAX_SENTENCE_BYTES
            ):
                yield text


def _tokenised(text: str) -> str:
    """As in the corpora of Li et al."""
    return " ".join('"' if word in ("``", "''") else word for word in NLTKWordTokenizer().tokenize(text.lower()))
