"""A stage is a step of a method, with a key that covers everything its result depends on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sst.files import digest
from sst.settings import Section


@dataclass(frozen=True)
class Stage:
    """Its builder gets the parameters, and a path for each source and needed stage, as keywords.

    It gets nothing else, so it cannot depend on something that the key leaves out.
    """

    name: str
    builder: str  # "module:function", a name so that planning imports no torch
    version: int  # raise it when the builder's results change
    parameters: Mapping[str, Any]
    sources: Mapping[str, str]  # what identifies the corpus and each pretrained model that it reads
    needs: tuple["Stage", ...] = ()
    precision: str | None = None  # the setting, for a stage that computes with torch
    shared: bool = False  # whether runs with other seeds use the same result
    long: bool = False  # whether other runs should wait for it, instead of each building its own

    @cached_property
    def recipe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "version": self.version,
            "parameters": {k: v.model_dump() if isinstance(v, Section) else v for k, v in self.parameters.items()},
            "sources": dict(self.sources),
            "needs": [stage.key for stage in self.needs],
            "precision": self.precision,
        }

    @cached_property
    def key(self) -> str:
        return f"{self.name}-{digest(self.recipe)}"
