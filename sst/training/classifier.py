"""Training the classifier's head. The encoder is frozen, so each sentence is encoded once."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

from sst import files
from sst.data.corpus import Corpus
from sst.data.sampling import balanced_sample, batch_indices
from sst.models.classifier import HEAD, SentenceEncoder, make_head
from sst.models.packing import to_device
from sst.runtime import Work
from sst.settings import ClassifierSettings
from sst.training.loop import train
from sst.training.task import Task

CHUNK = 4096


def build(work: Work, corpus: Corpus, bart: Path, settings: ClassifierSettings) -> files.Record:
    sample = corpus.train.select(balanced_sample(corpus.train.labels, settings.sentences or len(corpus.train)))
    features = _features(sample.texts + corpus.dev.texts, SentenceEncoder(bart, work.hardware), work)
    torch.manual_seed(settings.seed)
    task = HeadTask(features, torch.tensor(sample.labels + corpus.dev.labels), len(sample), settings, work)
    figures = train(task, settings, settings.seed, work)
    save_file(task.module.state_dict(), work.out / HEAD)
    return figures


def _features(texts: Sequence[str], encoder: SentenceEncoder, work: Work) -> Tensor:
    features = torch.empty(len(texts), encoder.encoder.config.d_model, dtype=torch.float16)
    for start in range(0, len(texts), CHUNK):
        path = work.scratch / f"features-{start}.safetensors"
        if not path.exists():
            work.stop_if_asked()
            work.supervisor.report({"stage": f"{work.stage} (encoding)", "step": start, "steps": len(texts)})
            with files.aside(path) as partial:
                save_file({"features": encoder(texts[start : start + CHUNK])}, partial)
        features[start : start + CHUNK] = load_file(path)["features"]
    return features


class HeadTask(Task[int]):
    def __init__(
        self, features: Tensor, labels: Tensor, train_size: int, settings: ClassifierSettings, work: Work
    ) -> None:
        """The rows after the first `train_size` are dev."""
        self.features, self.labels, self.epoch_size = features, labels, train_size
        self.settings, self.device = settings, work.hardware.device
        self.module = make_head(features.shape[1], settings.hidden)

    def examples(self, step: int) -> list[int]:
        return batch_indices(self.epoch_size, self.settings.batch_size, self.settings.seed, step)

    def losses(self, examples: Sequence[int]) -> dict[str, Tensor]:
        return {"loss": functional.cross_entropy(*self._logits_and_labels(list(examples)))}

    def validate(self) -> dict[str, float]:
        logits, labels = self._logits_and_labels(slice(self.epoch_size, None))
        return {"accuracy": 100 * int((logits.argmax(1) == labels).sum()) / len(labels)}

    def _logits_and_labels(self, rows: list[int] | slice) -> tuple[Tensor, Tensor]:
        features, labels = (to_device(array[rows].numpy(), self.device) for array in (self.features, self.labels))
        return self.module(features.float()), labels
