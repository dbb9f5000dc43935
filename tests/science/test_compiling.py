"""What a GPU needs of a training step: one graph for every batch, and no waiting for the host."""

import copy
import os
import random
import subprocess
import sys

import pytest
import torch
from tiny import make_bart

from sst.models.seq2seq import Pair, Seq2Seq


def batch(seed):
    draw = random.Random(seed)
    return [Pair(*(draw.choices(range(3, 100), k=draw.randint(2, 10 + 9 * seed)) for _ in "st")) for _ in range(24)]


def test_one_graph_serves_every_shape_and_gives_the_same_gradients(monkeypatch):
    graphs, compile_ = [], torch.compile

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    monkeypatch.setattr(torch, "compile", lambda function, mode, **rest: compile_(function, backend=backend, **rest))
    torch.manual_seed(0)
    eager = Seq2Seq(make_bart(init_std=0.3)).eval()
    compiled = copy.deepcopy(eager)
    compiled.set_compiled(True)
    for seed in (1, 0, 2):
        for model in (eager, compiled):
            model(batch(seed)).backward()
    assert len(graphs) == 1
    for ours, expected in zip(compiled.parameters(), eager.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, expected.grad, atol=1e-5, rtol=1e-4)


def test_a_node_without_a_compiler_says_so_and_goes_on(tmp_path):
    broken = {"CC": "/missing", "CXX": "/missing", "TORCHINDUCTOR_CACHE_DIR": str(tmp_path)}
    script = "from sst.hardware import Hardware; print(Hardware.detect('fp32', True).compiles)"
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | broken, capture_output=True, text=True)
    assert done.stdout == "False\n" and "training without torch.compile" in done.stderr


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_host_never_waits_for_the_gpu():
    model = Seq2Seq(make_bart()).cuda()
    model(batch(0)).backward()
    torch.cuda.set_sync_debug_mode("error")
    try:
        model(batch(1)).backward()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert model.rows.grad.isfinite().all()
