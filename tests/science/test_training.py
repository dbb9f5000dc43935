import errno
import math

import pytest
import torch
from torch import nn

from sst.data.corpus import DEMO
from sst.data.reading import read_corpus
from sst.hardware import Hardware, native_precision
from sst.models.classifier import Classifier
from sst.models.rewriter import Rewriter
from sst.noising.saliency import salient_masks
from sst.runtime import Interrupted, Supervisor, Work
from sst.settings import SaliencySettings, Schedule
from sst.training import checkpoints
from sst.training.loop import train
from sst.training.parallel_corpus import ParallelCorpus
from sst.training.task import Task


class Line(Task):
    """Fits a line, and reports the accuracies that it is given."""

    epoch_size = 64

    def __init__(self, accuracies=(), fits=math.inf):
        torch.manual_seed(0)
        self.module, self.x = nn.Linear(3, 1), torch.randn(64, 3)
        self.accuracies, self.fits = list(accuracies), fits
        self.steps, self.validated = [], []

    def examples(self, step):
        self.steps.append(step)
        return [(7 * step + index) % 64 for index in range(7)]

    def losses(self, examples):
        if len(examples) > self.fits:
            raise torch.OutOfMemoryError
        x = self.x[examples].to(self.module.weight.device)
        return {"loss": (self.module(x)[:, 0] - x.sum(1)).square().mean()}

    def validate(self):
        self.validated.append(self.module.weight.clone())
        return {"accuracy": self.accuracies.pop(0) if self.accuracies else 0}


class StopAfter(Supervisor):
    checkpoint_seconds = 0

    def __init__(self, steps=math.inf):
        self.left = steps

    def stop_requested(self):
        self.left -= 1
        return self.left < 0


def fit(task, folder, supervisor=None, **changes):
    schedule = Schedule(**{"steps": 12, "learning_rate": 0.05, "validate_every": 2} | changes)
    return train(task, schedule, 0, Work("line", folder, folder, Hardware.detect("fp32"), supervisor or Supervisor()))


@pytest.fixture
def unbroken(tmp_path):
    fit(task := Line(), tmp_path / "unbroken")
    return task.module.weight


def test_early_stopping_keeps_the_best_weights(tmp_path):
    task = Line([10, 30, 20, 25, 99])
    figures = fit(task, tmp_path, patience=2)
    assert (figures["steps"], figures["best"]["step"]) == (8, 4)
    assert torch.equal(task.module.weight, task.validated[1])


def test_running_out_of_memory_keeps_the_effective_batch(tmp_path, unbroken):
    fit(task := Line(fits=2), tmp_path)
    torch.testing.assert_close(task.module.weight, unbroken)
    with pytest.raises(torch.OutOfMemoryError):
        fit(Line(fits=0), tmp_path)


def test_a_non_finite_loss_stops_training_and_is_never_saved(tmp_path):
    task = Line()
    task.x[20] = math.nan
    with pytest.raises(FloatingPointError, match="non-finite loss in line"):
        fit(task, tmp_path, StopAfter(), validate_every=100)
    groups, state = checkpoints.load_newest(tmp_path / "checkpoints")
    assert state["step"] == 2 and groups["weights"]["weight"].isfinite().all()


@pytest.mark.parametrize("kept", [0, 5, 0.5, -1])
def test_a_truncated_checkpoint_loses_one_interval(tmp_path, unbroken, kept):
    with pytest.raises(Interrupted):
        fit(Line(), tmp_path, StopAfter(5))
    newest = tmp_path / "checkpoints/000000005.safetensors"
    data = newest.read_bytes()
    newest.write_bytes(data[: len(data) // 2 if kept == 0.5 else kept])
    fit(task := Line(), tmp_path)
    assert task.steps[0] == 4 and torch.equal(task.module.weight, unbroken)


def test_a_full_disk_loses_one_interval(tmp_path, unbroken, monkeypatch):
    save_file = checkpoints.save_file

    def until_full(tensors, path, metadata):
        save_file(tensors, path, metadata)
        if "000000005" in path.name:
            path.write_bytes(path.read_bytes()[:100])
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(checkpoints, "save_file", until_full)
    with pytest.raises(OSError, match="No space"):
        fit(Line(), tmp_path, StopAfter())
    fit(task := Line(), tmp_path)
    assert task.steps[0] == 4 and torch.equal(task.module.weight, unbroken)


@pytest.mark.parametrize(("generation", "precision"), [(6, "fp32"), (7, "fp16"), (8, "bf16"), (9, "bf16")])
def test_precision_follows_the_gpu(monkeypatch, generation, precision):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (generation, 0))
    assert native_precision(torch.device("cuda")) == precision


def test_generating_pairs_as_needed_equals_generating_them_all_first(models, finished, tmp_path):
    corpus, hardware = read_corpus(DEMO), Hardware.detect("fp32")
    masks, _ = salient_masks(corpus.train, corpus.dev, SaliencySettings())
    classifier = Classifier(models["bart"], next(finished.parent.glob("stages/classifier-*")), hardware)
    rewriter = Rewriter.load(finished / "model").freeze(hardware)
    lazy, eager = (
        ParallelCorpus(corpus.train, masks, rewriter, classifier, 100, 1, Work("", tmp_path / name, tmp_path, hardware))
        for name in ("lazy", "eager")
    )
    eager.extend()
    assert lazy.batch(0, 16) == eager.batch(0, 16) and lazy.generated < eager.generated
    assert all(lazy.batch(step, 16) == eager.batch(step, 16) for step in range(200))
    texts = [rewriter.rewriter.codec.text(tokens) for _, tokens in eager.accepted]
    assert classifier.accuracy(texts, [1 - corpus.train.labels[row] for row, _ in eager.accepted]) == 100
