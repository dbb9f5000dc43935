"""Ordinary writing as words, clitics and punctuation, with the space before each."""

import re
import unicodedata
from typing import NamedTuple

EMOJI = "\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff"
QUOTES = '"\u201c\u201d\u201e\u00ab\u00bb'
APART = r".,!?;:()\[\]{}$€£%…\u2013\u2014" + QUOTES + EMOJI
PIECE = re.compile(
    rf"""(\s*+)(
        https?://\S*[^\s{APART}]
        | [^\s{APART}]+ (?: (?: \. | (?<=\d)[,:](?=\d) ) [^\s{APART}]+ )*  # with 4.5, 1,000 and example.org
        | [{EMOJI}][{EMOJI}\ufe0f\u200d]*
        | \.{{2,}} | \S
    )""",
    re.VERBOSE,
)
ENDINGS = ("t", "s", "re", "ve", "ll", "d", "m")
CLITIC = re.compile(rf"(?:n['\u2019]t|['\u2019](?:{'|'.join(ENDINGS)}))$", re.IGNORECASE)
AFTER_APOSTROPHE = re.compile(rf"['\u2019](?:{'|'.join(ENDINGS)})$", re.IGNORECASE)
# A corpus's last word for "wasn't" tells where it cuts.
CUTS = {"n't": CLITIC, "'t": AFTER_APOSTROPHE, "t": AFTER_APOSTROPHE, "wasn't": None}


class Piece(NamedTuple):
    space: str
    text: str


def pieces(text: str, negation: str = "n't") -> list[Piece]:
    found, cut = [], CUTS[negation]
    for space, word in PIECE.findall(text.rstrip()):
        if (
            cut
            and ("'" in word or "\u2019" in word)
            and (clitic := cut.search(word, max(0, len(word) - 3)))
            and clitic.start()
        ):
            found += [Piece(space, word[: clitic.start()]), Piece("", clitic[0])]
        else:
            found.append(Piece(space, word))
    return found


def plain(text: str) -> str:
    """With one way to write an accent, and one apostrophe."""
    return unicodedata.normalize("NFC", text).replace("\u2019", "'")


def tokenised(text: str) -> str:
    return " ".join(piece.text for piece in pieces(plain(text)))


def is_word(text: str) -> bool:
    return any(map(str.isalnum, text))
