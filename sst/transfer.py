"""Rewriting ordinary text with a finished run's model."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast, overload

from sst import editing, files
from sst.data.text import sentence
from sst.errors import UserError, unknown
from sst.writing.form import RECORD, Form
from sst.writing.pieces import is_word
from sst.writing.restoring import restored
from sst.writing.sentences import sentence_spans

if TYPE_CHECKING:
    from sst.editing.editor import Editor

PRECISIONS = "auto", "bf16", "fp16", "fp32"

type Rewrite = Callable[[Sequence[str], Sequence[int]], list[str]]


class Part(NamedTuple):
    start: int
    end: int
    source: str  # as the model reads it
    ordinary: bool


class Transfer:
    """A model that gives text one of its two `labels`."""

    def __init__(self, folder: str | Path, precision: str = "auto") -> None:
        if precision not in PRECISIONS:
            raise unknown("precision", precision, PRECISIONS)
        folder = Path(folder).expanduser()
        folder = folder / "model" if (folder / "model").is_dir() else folder
        if not (folder / RECORD).is_file():
            raise UserError(f"{folder} has no {RECORD}: give the model/ folder of a finished edit-search or bart run")
        self.form = Form(**files.read_record(folder / RECORD))
        self.labels, self.searches = tuple(self.form.labels), (folder / editing.RECORD).is_file()

        from sst.hardware import Hardware  # torch takes seconds to import, so a wrong folder is refused first

        self._rewrite: Rewrite
        if self.searches:
            from sst.editing.editor import Editor

            self._rewrite = Editor.load(folder, Hardware.detect(precision.replace("auto", "fp32")))
        else:
            from sst.models.rewriter import Rewriter

            hardware = Hardware.detect(precision)
            self._rewrite = Rewriter.load(folder).freeze(hardware.quantised() if precision == "auto" else hardware)

    @overload
    def __call__(self, text: str, to: str, strength: float | None = None) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, text: Iterable[str], to: str, strength: float | None = None) -> list[str]: ...
    def __call__(self, text: str | Iterable[str], to: str, strength: float | None = None) -> str | list[str]:
        """Rewrite a text, or many at once, which is faster. A strength of 0 changes little, and 1 flips for sure."""
        texts = [each.split("\n") for each in ([text] if isinstance(text, str) else text)]
        lines = iter(self.lines([line for each in texts for line in each], to, strength))
        written = ["\n".join(next(lines) for _ in each) for each in texts]
        return written[0] if isinstance(text, str) else written

    def lines(
        self, lines: list[str], to: str, strength: float | None = None, origin: str = "the text", first: int = 1
    ) -> list[str]:
        """`origin` and `first` place the lines in an error message."""
        if to.lower() not in self.labels:
            raise unknown("label", to, self.labels)
        parts = [self._parts(line, origin, number) for number, line in enumerate(lines, first)]
        sources = list(dict.fromkeys(part.source for own in parts for part in own))
        outputs = self._at(strength)(sources, [self.labels.index(to.lower())] * len(sources))
        written = dict(zip(sources, outputs, strict=True))
        return [self._joined(line, own, written) for line, own in zip(lines, parts, strict=True)]

    def _at(self, strength: float | None) -> Rewrite:
        if strength is None:
            return self._rewrite
        if not self.searches:
            raise UserError("a bart model has no strength to set: its noising level has fixed how much it changes")
        return cast("Editor", self._rewrite).changed(strength=float(strength))

    def _parts(self, line: str, origin: str, number: int) -> list[Part]:
        """Models learn from single sentences, so each is rewritten alone."""
        if self.form.already_has(line):
            return [Part(0, len(line), sentence(line, origin, number), ordinary=False)]
        parts = []
        for start, end in sentence_spans(line):
            if is_word(text := line[start:end]):
                source = sentence(self.form.for_model(text), origin, number)
                parts.append(Part(end - len(text.lstrip()), end, source, ordinary=True))
        return parts

    def _joined(self, line: str, parts: list[Part], written: dict[str, str]) -> str:
        texts, at = [], 0
        for start, end, source, ordinary in parts:
            output = written[source]
            texts += [line[at:start], restored(line[start:end], output, self.form) if ordinary else output]
            at = end
        return "".join([*texts, line[at:]])
