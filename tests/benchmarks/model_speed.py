"""Training steps and greedy decoding, side by side with stock transformers.

usage: python tests/benchmarks/model_speed.py DATASET_DIR [--batch 64] [--steps 8] [--sentences 512] [--model DIR]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import torch

from sst.data import pretrained
from sst.data.corpus import read_corpus
from sst.data.sampling import balanced_sample, batch_indices
from sst.hardware import Hardware, keep_freed_memory
from sst.models.decoding import output_limit
from sst.models.packing import pad
from sst.models.rewriter import Rewriter
from sst.runtime import Work
from sst.settings import Model, Pretrained, TransferSchedule
from sst.training.loop import Trainer
from sst.training.transfer import TransferTask

WARMUP = 2


def timed(function, *arguments):
    started = time.perf_counter()
    result = function(*arguments)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - started, result


def padded(sentences, fill, hardware):
    return [torch.from_numpy(array).to(hardware.device) for array in pad(sentences, fill)]


def stock_step(rewriter, hardware):
    bart = rewriter.bart.to(hardware.device).train()
    optimizer = torch.optim.AdamW(bart.parameters(), 2e-5, fused=True)

    def step(pairs):
        ids, real = padded([pair.source for pair in pairs], bart.config.pad_token_id, hardware)
        read, _ = padded([pair.target[:-1] for pair in pairs], bart.config.pad_token_id, hardware)
        labels, _ = padded([pair.target[1:] for pair in pairs], -100, hardware)
        with hardware.autocast():
            loss = bart(ids, real, read, labels=labels, use_cache=False).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def our_step(rewriter, corpus, hardware):
    work = Work("benchmark", Path(tempfile.gettempdir()), Path(tempfile.gettempdir()), hardware)
    task = TransferTask(rewriter, None, corpus, None, None, TransferSchedule(), work)
    return Trainer(task, task.schedule, 0, work).step


def training(bart, corpus, hardware, size, steps):
    def rewriter(vocabulary):
        return Rewriter.from_pretrained(bart, Model(vocabulary=vocabulary), corpus.train)

    stock = rewriter("whole")
    contenders = {
        "transformers, fused AdamW": stock_step(stock, hardware),
        "sst, whole vocabulary": our_step(rewriter("whole"), corpus, hardware),
        "sst, corpus vocabulary": our_step(rewriter("corpus"), corpus, hardware),
    }
    seconds = {name: [] for name in contenders}
    for step in range(WARMUP + steps):
        batch = corpus.train.select(batch_indices(len(corpus.train), size, 0, step))
        pairs = [
            stock.pair(stock.source(text, label), label, stock.codec.tokens(text))
            for text, label in zip(batch.texts, batch.labels, strict=True)
        ]
        for name, contender in contenders.items():
            seconds[name].append(timed(contender, pairs)[0])
    medians = {name: statistics.median(times[WARMUP:]) for name, times in seconds.items()}
    print(f"training, batch {size}, median of {steps} steps")
    for name, median in medians.items():
        print(f"  {name:28} {median:7.3f} s/step  {medians['transformers, fused AdamW'] / median:5.2f}x")


def decoding(model, corpus, hardware, count):
    rewriter = Rewriter.load(model)
    sample = corpus.dev.select(balanced_sample(corpus.dev.labels, count))
    frozen = rewriter.freeze(hardware)
    bart = rewriter.bart.to(hardware.device, hardware.dtype).eval()

    def generate(texts, labels):
        outputs = []
        for start in range(0, len(texts), 64):
            rows = range(start, min(start + 64, len(texts)))
            sources = [rewriter.source(texts[row], labels[row]) for row in rows]
            ids, real = padded(sources, bart.config.pad_token_id, hardware)
            starts = [rewriter.codec.labels[labels[row]] for row in rows]
            limit = max(map(output_limit, sources))
            written = bart.generate(ids, attention_mask=real, decoder_start_token_id=starts, max_new_tokens=limit)
            outputs += [rewriter.codec.text(tokens) for tokens in written.tolist()]
        return outputs

    for contender in (generate, frozen):
        contender(sample.texts[:64], sample.opposites[:64])
    (stock, expected), (ours, written) = (timed(f, sample.texts, sample.opposites) for f in (generate, frozen))
    same = sum(a == b for a, b in zip(expected, written, strict=True))
    print(f"decoding, {len(sample)} sentences, {same} of them alike")
    print(f"  {'generate, batch 64':28} {len(sample) / stock:7.1f} sentences/s")
    print(f"  {'sst':28} {len(sample) / ours:7.1f} sentences/s  {stock / ours:5.2f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--steps", type=int, default=8, help="0 leaves training out")
    parser.add_argument("--sentences", type=int, default=512)
    parser.add_argument("--model", type=Path, help="a finished run's model/ folder, for the decoding figures")
    parser.add_argument("--precision", default="auto")
    options = parser.parse_args()
    keep_freed_memory()  # as in a job; it helps transformers too
    hardware, corpus = Hardware.detect(options.precision), read_corpus(options.dataset)
    print(hardware.describe())
    if options.steps:
        training(pretrained.fetch(Pretrained().bart), corpus, hardware, options.batch, options.steps)
    if options.model:
        decoding(options.model, corpus, hardware, options.sentences)
