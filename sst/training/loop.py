"""The one training loop. Batches and dropout depend only on (seed, step), so a resumed run equals an unbroken one."""

import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from sst.files import Record
from sst.runtime import Interrupted, Work
from sst.settings import Schedule
from sst.training import checkpoints
from sst.training.graphs import Losses, Replayer
from sst.training.progress import Progress
from sst.training.task import ReplayableTask, Task

log = logging.getLogger(__name__)


@dataclass
class State:
    step: int = 0
    micro_batches: int = 1
    stale: int = 0  # validations since the merit last rose
    best: Record = field(default_factory=dict)
    history: list[Record] = field(default_factory=list)


def train[Example](task: Task[Example], schedule: Schedule, seed: int, work: Work) -> Record:
    """Leave the task's module with its best weights, and return the validations."""
    return Trainer(task, schedule, seed, work).run()


class Trainer[Example]:
    def __init__(self, task: Task[Example], schedule: Schedule, seed: int, work: Work) -> None:
        self.task, self.schedule, self.seed, self.work = task, schedule, seed, work
        self.steps, self.interval = schedule.total_steps(task.epoch_size), schedule.interval(task.epoch_size)
        device, precision = work.hardware.device, work.hardware.precision
        self.accelerator = Accelerator(mixed_precision=precision.replace("fp32", "no"), cpu=device.type == "cpu")
        tensors = task.module.to(device).train().state_dict(keep_vars=True)
        # Frozen parameters are left out of checkpoints: building the task restores them.
        self.weights = {k: v for k, v in tensors.items() if v.requires_grad or not isinstance(v, nn.Parameter)}
        self.trained = {name: value for name, value in self.weights.items() if value.requires_grad}
        self.adam = torch.optim.Adam(self.trained.values(), schedule.learning_rate, fused=True)
        self.optimizer = self.accelerator.prepare(self.adam)
        self.state = State()
        self.saved_step, self.saved_at = 0, time.monotonic()
        self.best_weights: Mapping[str, Tensor] = {}
        self.loss_sum = torch.zeros((), device=device)  # since the last validation; reading it waits for the GPU
        self.replayer: Replayer | None = None
        if work.hardware.replays and isinstance(task, ReplayableTask):
            self.replayer = Replayer(partial(_backpropagate, self.accelerator, task.losses_of))

    def run(self) -> Record:
        self._resume()
        state, schedule = self.state, self.schedule
        latest = {k: v for k, v in state.history[-1].items() if k != "step"} if state.history else {}
        with closing(Progress(self.work, state.step, self.steps, latest)) as progress:
            try:
                while state.step < self.steps and not 0 < schedule.patience <= state.stale:
                    self.work.stop_if_asked()
                    if time.monotonic() - self.saved_at >= self.work.supervisor.checkpoint_seconds:
                        self._save()
                    self.step(self.task.examples(state.step))
                    due = state.step % self.interval == 0 or state.step == self.steps
                    progress.advance(state.step, self._validate() if due else None)
            except Interrupted:
                self._save()
                raise
        self._assign(self.best_weights)
        self.task.module.eval()
        return {"best": state.best, "history": state.history, "steps": state.step}

    def step(self, examples: Sequence[Example]) -> None:
        while (losses := self._backward(examples)) is None:
            self.state.micro_batches = min(2 * self.state.micro_batches, len(examples))
            log.warning("out of GPU memory: splitting each batch into %d", self.state.micro_batches)
            self.optimizer.zero_grad()
            self.replayer = None
            torch.cuda.empty_cache()
        if self.schedule.clip:
            self.accelerator.clip_grad_norm_(self.trained.values(), self.schedule.clip)
        self.adam.param_groups[0]["lr"] = self._learning_rate()
        self.optimizer.step()
        self.optimizer.zero_grad(set_to_none=not self.replayer)  # graphs add to the gradients where they lie
        self.task.finish_step(losses)
        self.loss_sum += losses["loss"]
        self.state.step += 1

    def _backward(self, examples: Sequence[Example]) -> Losses | None:
        """Accumulate the whole batch's gradient, or return None if smaller micro-batches are needed."""
        torch.manual_seed(int(np.random.SeedSequence([self.seed, self.state.step]).generate_state(1)[0]))
        count = self.state.micro_batches
        totals: Losses = {}
        try:
            if self.replayer and count == 1 and isinstance(self.task, ReplayableTask):
                return self.replayer(self.task.tensors(examples))
            for part in (examples[start::count] for start in range(count)):
                share = self.task.weight(part) / self.task.weight(examples)
                losses = _backpropagate(self.accelerator, self.task.losses, part, share)
                totals = {name: totals.get(name, 0) + value for name, value in losses.items()}
        except torch.OutOfMemoryError:
            if count >= len(examples):
                raise
            return None
        return totals

    def _learning_rate(self) -> float:
        step, warmup = self.state.step, self.schedule.warmup_steps
        if step < warmup:
            return self.schedule.learning_rate * (step + 1) / warmup
        left = (self.steps - step) / (self.steps - warmup) if self.schedule.decay == "linear" else 1
        return self.schedule.learning_rate * left

    def _validate(self) -> dict[str, float]:
        state = self.state
        since = state.step - (state.history[-1]["step"] if state.history else 0)
        figures = {"loss": self._finite_loss_sum() / since}
        self.loss_sum.zero_()
        self.task.module.eval()
        with torch.no_grad():
            figures |= self.task.validate()
        self.task.module.train()
        state.history.append({"step": state.step, **figures})
        gain = self.task.merit(figures) - self.task.merit(state.best) if state.best else math.inf
        state.stale = 0 if gain > 0 else state.stale + 1
        if gain >= 0:
            state.best = state.history[-1]
            self.best_weights = {name: value.detach().to("cpu", copy=True) for name, value in self.weights.items()}
        return figures

    def _finite_loss_sum(self) -> float:
        total = float(self.loss_sum)
        if not math.isfinite(total):
            raise FloatingPointError(f"non-finite loss in {self.work.stage} by step {self.state.step}")
        return total

    @torch.no_grad()
    def _assign(self, weights: Mapping[str, Tensor]) -> None:
        for name, value in self.weights.items():
            value.copy_(weights[name])

    def _save(self) -> None:
        if self.state.step > self.saved_step:
            scaler = self.accelerator.scaler
            state = {
                **asdict(self.state),
                "loss_sum": self._finite_loss_sum(),
                "scaler": scaler and scaler.state_dict(),
            }
            groups = {"weights": self.weights, "best": self.best_weights}
            groups |= {f"adam.{name}": self.adam.state[value] for name, value in self.trained.items()}
            self.work.supervisor.before_write()
            checkpoints.save(self.work.scratch / "checkpoints", self.state.step, groups, state)
            log.info("%s: saved step %d", self.work.stage, self.state.step)
        self.saved_step, self.saved_at = self.state.step, time.monotonic()

    def _resume(self) -> None:
        if found := checkpoints.load_newest(self.work.scratch / "checkpoints"):
            groups, state = found
            self._assign(groups["weights"])
            self.best_weights = groups.get("best", {})
            moments = {i: groups[key] for i, name in enumerate(self.trained) if (key := f"adam.{name}") in groups}
            self.adam.load_state_dict({**self.adam.state_dict(), "state": moments})
            self.loss_sum.fill_(state.pop("loss_sum"))
            # A run may move between GPUs that do and do not scale the loss.
            if (scaler := state.pop("scaler")) and self.accelerator.scaler:
                self.accelerator.scaler.load_state_dict(scaler)
            self.state = State(**state)
            log.info("%s: resuming from step %d", self.work.stage, self.state.step)
        self.saved_step, self.saved_at = self.state.step, time.monotonic()


def _backpropagate(accelerator: Accelerator, find: Callable[[Any], Losses], batch: Any, share: float = 1) -> Losses:
    with accelerator.autocast():
        losses = find(batch)
    accelerator.backward(losses["loss"] * share)
    return {name: value.detach() * share for name, value in losses.items()}
