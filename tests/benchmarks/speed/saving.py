"""Saving a checkpoint of BART and resuming from it, beside torch's own format and a bare write of as many bytes."""

import os
import tempfile
from pathlib import Path

import torch
from timing import in_turns, report
from training import Pairs

from sst.models.seq2seq import Seq2Seq
from sst.runtime import Work
from sst.settings import Schedule
from sst.training.loop import Trainer

ROUNDS = 3


def write_through(path, write):
    with path.open("wb") as file:
        write(file)
        file.flush()
        os.fsync(file.fileno())


def compare(workload, hardware):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        trainer = Trainer(Pairs(Seq2Seq(workload.bart())), Schedule(), 0, Work("benchmark", folder, folder, hardware))
        trainer.step(workload.pairs(0))
        trainer.best_weights = {key: value.detach().to("cpu", copy=True) for key, value in trainer.weights.items()}
        stock = trainer.weights, trainer.best_weights, trainer.adam.state_dict()

        def save(_):
            trainer.state.step += 1
            trainer._save()

        save(None)
        data = next(folder.glob("checkpoints/*")).read_bytes()
        savers = {
            "torch.save": lambda _: write_through(folder / "stock", lambda file: torch.save(stock, file)),
            "sst": save,
            "the bytes alone": lambda _: write_through(folder / "bare", lambda file: file.write(data)),
        }
        report(f"Saving a checkpoint of {len(data) / 1e9:.1f} GB", in_turns(savers, range(ROUNDS))[0])
        report("Resuming from it", in_turns({"sst": lambda _: trainer._resume()}, range(ROUNDS))[0])
