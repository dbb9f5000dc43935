"""Tasks whose best weights are those with the least loss on dev."""

from collections.abc import Mapping, Sequence
from itertools import batched

from sst.hardware import Hardware
from sst.training.task import Task


class DevLossTask[Example](Task[Example]):
    def __init__(self, dev: Sequence[Example], batch_size: int, hardware: Hardware) -> None:
        self.dev, self.batch_size, self.hardware = dev, batch_size, hardware

    def validate(self) -> dict[str, float]:
        batches = batched(self.dev, self.batch_size)
        with self.hardware.autocast():
            total = sum(self.losses(batch)["loss"] * self.weight(batch) for batch in batches)
        return {"dev_loss": float(total) / self.weight(self.dev)}

    def merit(self, figures: Mapping[str, float]) -> float:
        return -figures["dev_loss"]
