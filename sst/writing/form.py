"""How a corpus writes its sentences, which is how its models must be given theirs."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sst.data.corpus import LABELS, Corpus
from sst.writing.pieces import AFTER_APOSTROPHE, CUTS, EMOJI, QUOTES, Piece, is_word, pieces, plain

RECORD = "form.json"
NUMBER_WORDS = ("_num_", "num_num", "num_extend")  # Yelp's, and Amazon's two
NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
SAMPLE = 20_000  # sentences
RARE = 0.002  # of the words


@dataclass(frozen=True)
class Form:
    labels: Sequence[str]
    lower: bool = True
    ascii: bool = True
    spaced: bool = True  # whether punctuation stands apart from words
    negation: str = "n't"  # the last word that it writes for "wasn't"
    number: str | None = None  # the word that stands for any number

    @classmethod
    def of(cls, corpus: Corpus) -> "Form":
        texts = corpus.train.texts
        counts = Counter(word for text in texts[:: 1 + len(texts) // SAMPLE] for word in text.split())
        rare = RARE * counts.total()
        negations = Counter({word: counts[word] for word in CUTS})
        negations["wasn't"] = sum(count for word, count in counts.items() if word[1:].endswith("n't"))
        attached = sum(count for word, count in counts.items() if word[-1] in ".,!?" and is_word(word))
        number = max(NUMBER_WORDS, key=lambda word: counts[word])
        return cls(
            labels=list(corpus.labels),
            lower=sum(count for word, count in counts.items() if word != word.lower()) <= rare,
            ascii=sum(count for word, count in counts.items() if not word.isascii()) <= rare,
            spaced=attached <= sum(counts[mark] for mark in ".,!?"),
            negation=negations.most_common(1)[0][0],
            number=number if counts[number] else None,
        )

    @property
    def is_sentiment(self) -> bool:
        """In other tasks, capitals and punctuation may be the very style that is to change."""
        return tuple(self.labels) == LABELS

    def pieces(self, text: str) -> list[Piece]:
        return pieces(text, self.negation)

    def word(self, text: str) -> str:
        """A piece as the corpus would have it, or nothing for one that the model is not shown."""
        if (self.ascii and re.match(f"[{EMOJI}]", text)) or (self.is_sentiment and self.lower and text in QUOTES):
            return ""
        if self.number and NUMBER.fullmatch(text):
            return self.number
        word = plain(text)
        if self.negation == "t" and AFTER_APOSTROPHE.match(word):
            word = word[1:]
        return word.lower() if self.lower else word

    def for_model(self, sentence: str) -> str:
        shown = [(space, word) for space, text in self.pieces(sentence) if (word := self.word(text))]
        if self.is_sentiment and self.spaced and shown and is_word(shown[-1][1]):
            shown.append(("", "."))  # nearly every sentence that it learned from has an ending
        return " ".join("".join((" " if self.spaced else space) + word for space, word in shown).split())

    def already_has(self, line: str) -> bool:
        """Whether a line is visibly in the corpus's own form, like its test sentences."""
        apart = re.search(r" [.,!?]+( |$)", line) and not re.search(r"[^\W\d][,!?]|\w\w\w\.( |$)", line)
        return bool(self.spaced and apart and (not self.lower or line == line.lower()))
