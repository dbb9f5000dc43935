"""DeleteOnly (Li et al. 2018): an LSTM writes a sentence from its content words and a label, without attention."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from sst import files
from sst.data.corpus import LABELS
from sst.hardware import Hardware
from sst.models.decoding import output_limit
from sst.models.dropout import dropout
from sst.models.output import output_logits
from sst.models.packing import Packed, by_length, pack
from sst.models.pairs import IGNORED, Pair
from sst.models.rationale import BiLSTM

END, UNKNOWN = len(LABELS), len(LABELS) + 1  # the ids before them are the labels, and those after them words
RECORD, WEIGHTS = "delete_only.json", "model.safetensors"


def commonest(texts: Sequence[str], count: int) -> list[str]:
    return [word for word, _ in Counter(word for text in texts for word in text.split()).most_common(count)]


class DeleteOnly(nn.Module):
    def __init__(self, words: list[str], embedding: int, hidden: int, dropout_rate: float) -> None:
        super().__init__()
        self.shape = {"words": words, "embedding": embedding, "hidden": hidden, "dropout_rate": dropout_rate}
        self.words, self.dropout_rate = words, dropout_rate
        self.ids = {word: index for index, word in enumerate(words, UNKNOWN + 1)}
        self.embeddings = nn.Embedding(UNKNOWN + 1 + len(words), embedding)
        self.encoder = BiLSTM(embedding, hidden // 2)
        self.bridge = nn.Linear(hidden // 2 * 2 + embedding, 2 * hidden)
        self.decoder = nn.LSTM(embedding, hidden, batch_first=True)
        self.output = nn.Linear(hidden, self.embeddings.num_embeddings)

    @classmethod
    def load(cls, folder: Path) -> "DeleteOnly":
        model = cls(**files.read_record(folder / RECORD))
        model.load_state_dict(load_file(folder / WEIGHTS))
        return model.eval()

    def save(self, folder: Path) -> None:
        files.write_record(folder / RECORD, self.shape)
        save_file(self.state_dict(), folder / WEIGHTS)

    def pair(self, text: str, deleted: Sequence[bool], label: int) -> Pair:
        """The end token also stands in the source, so that one is never empty."""
        tokens = [self.ids.get(word, UNKNOWN) for word in text.split()]
        content = [token for token, gone in zip(tokens, deleted, strict=True) if not gone]
        return Pair([*content, END], [label, *tokens, END])

    def loss(self, source: Packed, target: Packed, successors: Tensor) -> Tensor:
        """Mean cross-entropy over the target words."""
        read = target.to_grid(target.ids)
        states, _ = self.decoder(self._embed(read), self._first_state(source, read[:, 0]))
        hidden = dropout(target.from_grid(states), self.dropout_rate, self.training)
        logits = output_logits(hidden, self.output.weight, self.output.bias)
        return functional.cross_entropy(logits, successors.where(target.from_grid(target.real), IGNORED))

    @torch.no_grad()
    def rewrite(self, pairs: Sequence[Pair], hardware: Hardware) -> list[str]:
        """Greedily, from each pair's source and label. Its sentence only limits the length."""
        outputs = [""] * len(pairs)
        with hardware.autocast():
            for rows in by_length([pair.target for pair in pairs], hardware.token_budget):
                for row, tokens in zip(rows, self._write([pairs[row] for row in rows]), strict=True):
                    tokens = [*tokens[: output_limit(pairs[row].target)], END]
                    outputs[row] = " ".join(self.words[token - UNKNOWN - 1] for token in tokens[: tokens.index(END)])
        return outputs

    def _write(self, pairs: Sequence[Pair]) -> list[list[int]]:
        source = pack([pair.source for pair in pairs], self.output.weight.device)
        written = [torch.tensor([pair.target[0] for pair in pairs], device=source.ids.device)]
        state = self._first_state(source, written[0])
        ended = torch.zeros_like(written[0], dtype=torch.bool)
        while len(written) <= output_limit(pairs[-1].target) and not ended.all():
            states, state = self.decoder(self._embed(written[-1][:, None]), state)
            logits = self.output(states[:, 0])
            logits[:, :END] = logits[:, UNKNOWN] = -torch.inf
            written.append(logits.argmax(1))
            ended |= written[-1] == END
        return torch.stack(written[1:], 1).tolist()

    def _first_state(self, source: Packed, labels: Tensor) -> tuple[Tensor, Tensor]:
        _, encoded = self.encoder(self._embed(source.to_grid(source.ids)), source.real)
        hidden, cell = self.bridge(torch.cat([encoded, self.embeddings(labels)], 1))[None].chunk(2, 2)
        return hidden.tanh().contiguous(), cell.contiguous()

    def _embed(self, tokens: Tensor) -> Tensor:
        return dropout(self.embeddings(tokens), self.dropout_rate, self.training)
