"""Checkpoints: one safetensors file each, with the loop's state as JSON in its header."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from sst import files

KEEP = 2  # the older one stands in if the newest turns out to be damaged

type Groups = Mapping[str, Mapping[str, Tensor]]

log = logging.getLogger(__name__)


def save(folder: Path, step: int, groups: Groups, state: files.Record) -> None:
    tensors = {f"{group}/{name}": value for group, named in groups.items() for name, value in named.items()}
    with files.aside(folder / f"{step:09}.safetensors") as partial:
        save_file(tensors, partial, {"state": json.dumps({"format": files.FORMAT, **state})})
    files.sync(folder)
    for old in _stored(folder)[:-KEEP]:
        old.unlink()


def load_newest(folder: Path) -> tuple[Groups, files.Record] | None:
    for leftover in folder.glob(".*"):
        leftover.unlink()
    for path in reversed(_stored(folder)):
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(path, "pt") as file:
                for key in file.keys():  # noqa: SIM118 - the file is not iterable
                    group, name = key.split("/", 1)
                    # A copy, since the tensor would otherwise keep the file mapped after its deletion.
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
                return groups, files.parse_record(file.metadata()["state"], path)
        except SafetensorError as error:
            log.warning("skipping the damaged checkpoint %s: %s", path, error)
            path.replace(folder / "damaged")
    return None


def _stored(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]*.safetensors"))
