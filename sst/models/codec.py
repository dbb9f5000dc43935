"""Text to BART's tokens and back, a word at a time."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer

from sst.models.packing import Tokens

LABEL_TOKENS = ["<neg>", "<pos>"]


class Codec:
    """Each word is tokenised with a space before it, so masking one never changes its neighbours' tokens."""

    def __init__(self, tokenizer: Any) -> None:
        tokenizer.add_tokens(LABEL_TOKENS, special_tokens=True)
        self.tokenizer = tokenizer
        self.labels: list[int] = tokenizer.convert_tokens_to_ids(LABEL_TOKENS)
        self.bos: int = tokenizer.bos_token_id
        self.eos: int = tokenizer.eos_token_id
        self.mask: int = tokenizer.mask_token_id
        self._backend = tokenizer.backend_tokenizer
        self._backend.encode_special_tokens = True  # a user's literal "<mask>" stays text
        self._words: dict[str, list[int]] = {}

    @classmethod
    def load(cls, folder: Path) -> "Codec":
        return cls(AutoTokenizer.from_pretrained(folder, local_files_only=True))

    def tokens(self, text: str, masked: Sequence[bool] | None = None) -> list[int]:
        tokens = []
        for index, word in enumerate(text.split()):
            if word not in self._words:
                self._words[word] = self._backend.encode(f" {word}", add_special_tokens=False).ids
            tokens += [self.mask] if masked and masked[index] else self._words[word]
        return tokens

    def text(self, tokens: Tokens) -> str:
        return " ".join(self._backend.decode(list(tokens), skip_special_tokens=True).split())

    def vocabulary(self, words: Iterable[str]) -> list[int]:
        """The tokens needed to read and write these words."""
        used = {token for word in words for token in self.tokens(word)}
        return sorted(used | {self.bos, self.eos, self.mask, *self.labels})
