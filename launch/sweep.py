"""A sweep: lists of methods, datasets, noising levels and seeds, and the settings that they share."""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from launch import config
from sst.errors import UserError, unknown
from sst.methods import NO_NOISE, WITHOUT_NOISE
from sst.settings import Section, Seed, Settings, parse

MAX_RUNS = 10_000

Names = Annotated[list[Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$")]], Field(min_length=1)]


class Cell(NamedTuple):
    method: str
    dataset: str
    noise: str
    seed: int

    def __str__(self) -> str:
        return f"{self.method} {self.dataset} {self.noise} seed {self.seed}"


class Axes(Section):
    method: Names = ["bart"]
    dataset: Names
    noise: Names = [NO_NOISE]
    seed: Annotated[list[Seed], Field(min_length=1)] = [1, 2, 3]


@dataclass(frozen=True)
class Sweep:
    name: str
    overrides: tuple[str, ...]
    cells: list[Cell]
    settings: dict[str, Settings]  # for each dataset

    @property
    def title(self) -> str:
        return f"{self.name} [{', '.join(self.overrides)}]" if self.overrides else self.name


def load_sweep(located: str, overrides: Sequence[str] = ()) -> Sweep:
    path = config.path_of("sweep", located)
    changes = dict(config.key_and_value("--set", text) for text in overrides)
    values = config.read_toml(path)
    try:
        cells, settings = _expand(values, _nested(changes), path.parent)
    except UserError as error:
        raise UserError(f"sweep {located}: {error}") from error
    return Sweep(path.stem, tuple(f"{key}={value}" for key, value in sorted(changes.items())), cells, settings)


def _expand(values: dict[str, Any], changes: dict[str, Any], folder: Path) -> tuple[list[Cell], dict[str, Settings]]:
    values, changes = _anchored(values, folder), _anchored(changes, Path.cwd())
    everything = config.merged(values, changes)
    keys = [*Axes.model_fields, *Settings.model_fields, "datasets"]
    for key in everything:
        if key not in keys:
            raise unknown("setting", key, keys)
    given = {key: everything[key] for key in Axes.model_fields if key in everything}
    axes = parse(Axes, {key: value if isinstance(value, list) else [value] for key, value in given.items()})
    for key, choices in axes:
        if len(set(choices)) < len(choices):
            raise UserError(f"{key} lists a value twice")
    if (count := math.prod(len(choices) for _, choices in axes)) > MAX_RUNS:
        raise UserError(f"{count} runs, over the limit of {MAX_RUNS}")

    special = everything.get("datasets", {})
    if not isinstance(special, dict) or not all(isinstance(table, dict) for table in special.values()):
        raise UserError("datasets should hold a table of settings for each dataset, as in [datasets.amazon.saliency]")
    in_file = values.get("dataset", [])
    for name in special:
        if name not in [*axes.dataset, *(in_file if isinstance(in_file, list) else [in_file])]:
            raise unknown("dataset", name, axes.dataset)

    def settings_for(dataset: str) -> Settings:
        """The command line wins over the file, and in each a dataset's own table wins over the common ones."""
        result: dict[str, Any] = {}
        for layer in (values, changes):
            result = config.merged(result, {key: layer[key] for key in Settings.model_fields if key in layer})
            result = config.merged(result, layer.get("datasets", {}).get(dataset, {}))
        return parse(Settings, result)

    cells = [
        Cell(method, *rest)
        for method in axes.method
        for rest in product(axes.dataset, [NO_NOISE] if method in WITHOUT_NOISE else axes.noise, axes.seed)
    ]
    return cells, {dataset: settings_for(dataset) for dataset in axes.dataset}


def _nested(changes: dict[str, str]) -> dict[str, Any]:
    """{"a.b": "1"} -> {"a": {"b": 1}}. A value that is not TOML is a string."""
    result: dict[str, Any] = {}
    for key, text in changes.items():
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        for part in reversed(key.split(".")):
            value = {part: value}
        result = config.merged(result, value)
    return result


def _anchored(values: dict[str, Any], folder: Path, table: str = "") -> dict[str, Any]:
    """With the paths of pretrained models made absolute. Any other name is left for the hub."""

    def anchor(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return _anchored(value, folder, key)
        if table == "pretrained" and isinstance(value, str) and value:
            path = folder / Path(value).expanduser()
            if key == "word_vectors" or value.startswith((".", "~")) or path.exists():
                return str(path.resolve())
        return value

    return {key: anchor(key, value) for key, value in values.items()}


def selected(cells: Sequence[Cell], only: Sequence[str]) -> set[Cell]:
    """The cells that match `--only`: any of the values given for a key, and all of the keys."""
    wanted: dict[str, set[str]] = {}
    for key, value in (config.key_and_value("--only", text) for text in only):
        if key not in Cell._fields:
            raise unknown("--only key", key, Cell._fields)
        known = {str(getattr(cell, key)) for cell in cells}
        for choice in [value] if value in known else value.split(","):
            if choice not in known:
                raise unknown(key, choice, known)
            wanted.setdefault(key, set()).add(choice)
    return {cell for cell in cells if all(str(getattr(cell, key)) in values for key, values in wanted.items())}
