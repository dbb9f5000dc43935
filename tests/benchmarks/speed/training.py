"""A training step on 64 sentences, and the memory that it takes."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch
from timing import CORPUS, WHOLE, in_turns, report
from workload import padded

from sst.models.seq2seq import Seq2Seq
from sst.runtime import Work
from sst.settings import Schedule
from sst.training.loop import Trainer
from sst.training.pairs import PairsTask

STOCK = "transformers, fused AdamW"
NAMES = STOCK, WHOLE, CORPUS


class Pairs(PairsTask):
    epoch_size = 1
    examples = validate = None  # the benchmark brings its own batches

    def __init__(self, module):
        self.module = module


def stock_step(bart, hardware):
    bart.to(hardware.device).train()
    optimizer = torch.optim.AdamW(bart.parameters(), 2e-5, fused=True)
    scaler = torch.amp.GradScaler(enabled=hardware.precision == "fp16")

    def step(pairs):
        ids, real = padded([pair.source for pair in pairs], hardware)
        read, _ = padded([pair.target[:-1] for pair in pairs], hardware)
        labels, _ = padded([pair.target[1:] for pair in pairs], hardware, -100)
        with hardware.autocast():
            loss = bart(ids, real, read, labels=labels, use_cache=False).loss
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()

    return step


def contender(name, workload, hardware):
    if name == STOCK:
        return stock_step(workload.bart(), hardware)
    task = Pairs(Seq2Seq(workload.bart(), workload.vocabulary if name == CORPUS else None))
    return Trainer(task, Schedule(), 0, Work("benchmark", Path(), Path(), hardware)).step


def steps(workload, hardware, count):
    contenders = {name: contender(name, workload, hardware) for name in NAMES}
    # Until the heap has its size, and the usual shapes have their graphs or bf16 kernels.
    warmups = 100 if not _is_cpu(hardware) else 12 if hardware.precision == "bf16" else 3
    batches = [workload.pairs(step) for step in range(warmups + count)]
    seconds, _ = in_turns(contenders, batches[warmups:], batches[:warmups])
    report(f"A training step at batch 64, median of {count}", seconds)
    return seconds


def peak_memory(workload, hardware):
    print("Peak memory in training, each in a process of its own")
    for name in NAMES:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork" if _is_cpu(hardware) else "spawn")) as pool:
            print(f"  {name:28} {pool.submit(_peak, name, workload, hardware).result() / 1e9:10.2f} GB", flush=True)


def _is_cpu(hardware):
    return hardware.device.type == "cpu"


def _peak(name, workload, hardware):
    step = contender(name, workload, hardware)
    for number in range(3 if _is_cpu(hardware) else 100):
        step(workload.pairs(number))
    if _is_cpu(hardware):
        return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return torch.cuda.max_memory_reserved()
