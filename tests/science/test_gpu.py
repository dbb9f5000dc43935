"""Training on a GPU: CUDA graphs, half precision, memory and resuming."""

import contextlib
import copy
import random
from pathlib import Path

import pytest
import tiny
import torch
from accelerate.state import AcceleratorState
from test_systems import Impatient

from sst import files
from sst.errors import UserError
from sst.hardware import Hardware
from sst.models.loading import load_bart
from sst.models.pairs import ROUNDING, Pair, pack_pairs
from sst.models.seq2seq import Seq2Seq
from sst.runtime import Interrupted, Work
from sst.settings import Schedule
from sst.training import graphs
from sst.training.loop import Trainer
from sst.training.pairs import PairsTask

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
every_precision = pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])


@pytest.fixture(autouse=True)
def any_precision():
    """Accelerate holds a process to the first precision that it sees."""
    AcceleratorState._reset_state(True)
    yield
    AcceleratorState._reset_state(True)


def batch(seed, size=32, longest=(8, 14, 22)):
    draw = random.Random(seed)
    sentences = [draw.choices(range(3, 100), k=draw.randint(2, longest[seed % len(longest)])) for _ in range(size)]
    return [Pair(tokens, [3, *tokens]) for tokens in sentences]


class Copying(PairsTask):
    epoch_size = 1
    examples = validate = None

    def __init__(self, **changes):
        torch.manual_seed(0)
        self.module = Seq2Seq(tiny.make_bart(init_std=0.1, attention_dropout=0.1, **changes))


def trainer(precision, cuda_graphs, **changes):
    work = Work("copy", Path(), Path(), Hardware.detect(precision, cuda_graphs))
    return Trainer(Copying(**changes), Schedule(learning_rate=3e-3, clip=1.0), 0, work)


def losses(trainer, batches):
    sums = [0.0]
    for pairs in batches:
        trainer.step(pairs)
        sums.append(float(trainer.loss_sum))
    return torch.tensor(sums).diff()


def test_a_loaded_model_fetches_no_kernels_from_the_hub(models):
    assert not load_bart(models["bart"]).use_kernels


def test_a_gpu_that_torch_has_no_kernels_for_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (7, 0))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Tesla V100")
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_50", "sm_70", "sm_90"])
    assert Hardware.detect().precision == "fp16"
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_100", "compute_120"])
    with pytest.raises(UserError, match="Tesla V100 is too old"):
        Hardware.detect()


def test_rounding_for_graphs_leaves_few_shapes_and_the_same_gradients(monkeypatch):
    plain = Copying().module.eval()
    rounded = copy.deepcopy(plain)
    plain(batch(1)).backward()
    monkeypatch.setitem(ROUNDING, "cpu", ROUNDING["cuda"])
    rounded(batch(1)).backward()
    for ours, expected in zip(rounded.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, expected.grad, atol=1e-5, rtol=1e-4)
    sources = [pack_pairs(batch(seed, 64, [22]), torch.device("cpu")).source for seed in range(200)]
    assert len({(source.ids.shape, source.real.shape) for source in sources}) <= 4


@needs_gpu
@every_precision
@pytest.mark.parametrize("most", [2, 64])
def test_graphs_train_as_plain_steps_do_dropout_included(precision, most, monkeypatch):
    monkeypatch.setattr(graphs, "MOST_GRAPHS", most)
    batches, replaying = [batch(seed) for seed in range(60)], trainer(precision, True)
    found, expected = losses(replaying, batches), losses(trainer(precision, False), batches)
    assert 2 <= len(replaying.replayer.graphs) <= most and expected[-3:].mean() < 0.95 * expected[:3].mean()
    torch.testing.assert_close(found, expected, atol=0, rtol=1e-4 if precision == "fp32" else 5e-3)


@needs_gpu
@every_precision
@pytest.mark.parametrize("cuda_graphs", [False, True])
def test_the_host_never_waits_for_the_gpu(precision, cuda_graphs):
    training = trainer(precision, cuda_graphs)
    losses(training, [batch(0)] * 2)
    torch.cuda.set_sync_debug_mode("error")
    try:
        training.step(batch(0))
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert training.loss_sum.isfinite()


@needs_gpu
@pytest.mark.parametrize("roomy_steps", [0, 1, 3])  # memory runs out in a plain step, in recording, or for a new shape
def test_a_full_gpu_splits_the_batch_and_learns_the_same(roomy_steps):
    wide = {"decoder_ffn_dim": 32768}
    batches = [batch(0, 256, [40])] * 3 + [batch(1, 256, [80])] * 2
    cramped, roomy = trainer("fp32", True, **wide), trainer("fp32", False, **wide)
    for each in (cramped, roomy):
        each.task.module.eval()  # without dropout, whose masks follow the shapes
    losses(roomy, batches)
    losses(cramped, batches[:roomy_steps])
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 2**30
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        losses(cramped, batches[roomy_steps:])
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert cramped.state.micro_batches > 1
    torch.testing.assert_close(cramped.loss_sum, roomy.loss_sum, atol=0, rtol=1e-3)


@needs_gpu
@every_precision
@pytest.mark.parametrize("method", ["bart", "delete-only", "style-loss", "edit-search"])
def test_a_run_that_is_stopped_again_and_again_learns_the_same(models, tmp_path, precision, method):
    def run(name, supervisor=None):
        noise = "none" if method in ("style-loss", "edit-search") else "rationale-20"
        return tiny.pipeline(models, tmp_path / name, "run", noise, 1, supervisor, method, precision=precision)

    run("whole").run()
    starts = 0
    while not (tmp_path / "broken/run/metrics.json").exists():
        starts += 1
        with contextlib.suppress(Interrupted):
            run("broken", Impatient(8)).run()
    whole, broken = (files.read_record(tmp_path / name / "run/metrics.json")["stages"] for name in ("whole", "broken"))
    assert starts > 3
    for name, stage in whole.items():
        if history := stage["figures"].get("history"):
            found = [entry["loss"] for entry in broken[name]["figures"]["history"]]
            assert found == pytest.approx([entry["loss"] for entry in history], rel=0.05), name
