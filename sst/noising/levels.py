"""Names of polarity-aware noising levels, such as WG03P08-AG03P08-M (Mukherjee et al. 2022, Table 2)."""

import re
from typing import NamedTuple

from sst.settings import Section

RATE = r"(0\d+|1)"  # 03 is 0.3
RATES = rf"(?=[GP])(?:G{RATE})?(?:P{RATE})?"
NAME = re.compile(rf"(?:W{RATES}-)?A{RATES}(?:-([DM]))?")


class Noise(Section):
    general: float = 0.0
    polar: float | None = None  # replaces the general rate for polar words
    deletes: bool = False


class Level(NamedTuple):
    pretraining: Noise | None
    training: Noise
    mode: str | None  # "D" deletes and "M" masks


def parse_level(name: str) -> Level | None:
    if not (found := NAME.fullmatch(name)):
        return None
    *digits, mode = found.groups()
    rates = [None if each is None else float(f"{each[0]}.{each[1:]}") for each in digits]
    pretraining, training = (Noise(general=g or 0.0, polar=p, deletes=mode == "D") for g, p in (rates[:2], rates[2:]))
    return Level(pretraining if name.startswith("W") else None, training, mode)
