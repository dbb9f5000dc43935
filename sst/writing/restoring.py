"""A model's edits, applied to the sentence as its author wrote it."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from sst.noising.lexicon import english_polar
from sst.writing.form import NUMBER_WORDS, Form
from sst.writing.pieces import CLITIC, ENDINGS, is_word

CLOSERS, OPENERS = ".,!?;:)]}%…", "([{$€£"
MISSPELT = 0.6  # how alike a new word and a kept one must be, for the first to count as a bad copy
ANY_NUMBER = "some"  # for a number that the model made up


class Written(NamedTuple):
    text: str
    place: int | None = None  # among the source's pieces, if it is one of them


def restored(sentence: str, output: str, form: Form) -> str:
    return Restoration(sentence, form).of(output)


class Restoration:
    def __init__(self, sentence: str, form: Form) -> None:
        self.sentence, self.form, self.source = sentence, form, form.pieces(sentence)
        self.words = [form.word(piece.text) for piece in self.source]
        self.end = self._before_ending([piece.text for piece in self.source])
        self.first = next((place for place, piece in enumerate(self.source) if is_word(piece.text)), 0)
        capitals = [text[0].isupper() for _, text in self.source if text.isalpha() and len(text) > 2]
        self.titled = len(capitals) > 2 and all(capitals)  # As In A Heading, where a capital marks no name
        self.kept = self._kept()

    def of(self, output: str) -> str:
        words = [piece.text for piece in self.form.pieces(output)]
        if not any(map(is_word, words)):
            return self.sentence
        written = [*self._edited(words[: self._before_ending(words)]), *self._own(range(self.end, len(self.source)))]
        if self.form.lower and self.source[self.first].text[0].isupper():
            written = self._capitalised(written)
        return written[0].text + "".join(map(self._after, written, written[1:]))

    def _before_ending(self, texts: Sequence[str]) -> int:
        if not self.form.is_sentiment:
            return len(texts)
        return max((place for place, text in enumerate(texts, 1) if is_word(text)), default=0)

    def _kept(self) -> set[int]:
        """Names, numbers, and what the model never learned to write. They come back whatever it does."""
        kept: set[int] = set()
        for place, (_, text) in enumerate(self.source):
            name = place > self.first and text[0].isupper() and not text.isupper() and not self.titled
            name = name and text.lower() not in english_polar() and not text.startswith(("I'", "I\u2019"))
            odd = any(each.isdigit() or each in "<>@" for each in text) or "://" in text
            foreign = self.form.ascii and not self.words[place].isascii()
            attached = (text in "$€£%" or self.words[place] in ("'s", "s")) and (place - 1 in kept or text in "$€£")
            if name or odd or foreign or attached or not self.words[place]:
                kept.add(place)
        return kept

    def _edited(self, words: list[str]) -> Iterator[Written]:
        blocks = SequenceMatcher(None, self.words[: self.end], words, autojunk=False).get_opcodes()
        changes = [(range(a, b), range(c, d)) for kind, a, b, c, d in blocks if kind != "equal"]
        lost = [place for old, _ in changes for place in old if place in self.kept]
        moved = {}
        for index in (index for _, new in changes for index in new):
            if same := [place for place in lost if self.words[place] == words[index]]:
                moved[index] = same[0]
                lost.remove(same[0])
        for kind, a, b, c, d in blocks:
            if kind == "equal":
                yield from self._own(range(a, b))
                continue
            staying = [place for place in range(a, b) if place in lost]
            replaced = [place for place in range(a, b) if place not in self.kept]
            covered = [self.words[place] for place in staying if is_word(self.words[place])]
            new = []
            for index in range(c, d):
                if index in moved:
                    new += self._own([moved[index]])
                elif not covered or (replaced and not _is_bad_copy(words[index], covered)):
                    new.append(Written(self._new(words[index], replaced)))
            at = replaced[0] if replaced else a
            yield from self._own([place for place in staying if place < at])
            yield from new
            yield from self._own([place for place in staying if place >= at])

    def _own(self, places: Sequence[int]) -> list[Written]:
        return [Written(self.source[place].text, place) for place in places]

    def _new(self, word: str, replaced: Sequence[int]) -> str:
        if word in NUMBER_WORDS and self.form.number:
            word = ANY_NUMBER
        elif word in ENDINGS and self.form.negation == "t":
            word = f"'{word}"
        elif word in ("``", "''"):
            word = '"'
        if "\u2019" in self.sentence:
            word = word.replace("'", "\u2019")
        if not self.form.lower:
            return word
        old = "".join(self.source[place].text for place in replaced)
        shouted = self.sentence.isupper() or (old.isupper() and sum(map(str.isalpha, old)) > 1)
        if self.titled and old[:1].isupper() and not shouted and word[0].isalpha() and not CLITIC.fullmatch(word):
            return word.capitalize()
        return word.upper() if shouted or (word == "i" and not self.sentence.islower()) else word

    def _capitalised(self, written: Sequence[Written]) -> list[Written]:
        result, starting = [], True
        for text, place in written:
            if starting and is_word(text):
                text, starting = text[0].upper() + text[1:] if text.islower() else text, False
            elif place == self.first and text.istitle() and text != "I" and not (self.titled or place in self.kept):
                text = text.lower()
            starting = starting or (place is None and text in ".!?")
            result.append(Written(text, place))
        return result

    def _after(self, before: Written, piece: Written) -> str:
        """A piece with the space before it."""
        if before.place is not None and piece.place == before.place + 1:
            return self.source[piece.place].space + piece.text
        closes = piece.text[0] in CLOSERS or CLITIC.fullmatch(piece.text) or self._clings(piece, 0)
        opens = before.text in OPENERS or (self._clings(before, 1) and not self._clings(before, 0))
        return ("" if closes or opens else " ") + piece.text

    def _clings(self, piece: Written, side: int) -> bool:
        """Whether it is a mark with no space before it (side 0) or after it (1) in the source."""
        if piece.place is None or is_word(piece.text):
            return False
        return 0 < piece.place + side < len(self.source) and not self.source[piece.place + side].space


def _is_bad_copy(word: str, kept: Sequence[str]) -> bool:
    return any(SequenceMatcher(None, word, other).ratio() >= MISSPELT for other in kept)
