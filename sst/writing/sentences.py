"""Where sentences end."""

from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

from sst.writing.pieces import is_word

ABBREVIATIONS = {"mr", "mrs", "ms", "dr", "st", "vs", "e.g", "i.e", "approx", "oz", "lb", "lbs", "a.m", "p.m", "u.s"}

# NLTK's trained parameters are a download, so it gets a list of abbreviations instead.
_parameters = PunktParameters()
_parameters.abbrev_types = ABBREVIATIONS
_punkt = PunktSentenceTokenizer(_parameters)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Punctuation or emoji without a word stay with the sentence before them."""
    spans: list[tuple[int, int]] = []
    for start, end in _punkt.span_tokenize(text):
        spans.append((spans.pop()[0] if spans and not is_word(text[start:end]) else start, end))
    return spans
