"""Which differences between systems are more than chance."""

from itertools import combinations

import numpy as np

from launch.collect import captions
from launch.collect.results import Comparison, System
from launch.collect.table import Entry, Table
from launch.collect.tables import title, trade_off
from sst.evaluation import significance
from sst.methods import NO_NOISE

LEVEL = 0.05


def differences(comparison: Comparison) -> Table:
    systems = [system for system in comparison.systems if system.is_whole]
    pairs, columns = _pairs(systems), trade_off(comparison)
    rows = [
        [Entry(comparison.label(systems[second])), Entry(comparison.label(systems[first]))] for first, second in pairs
    ]
    verdicts = [[run.verdicts() for run in system.runs] for system in systems] if pairs else []
    for column in columns if pairs else ():
        scores = significance.bootstrap([np.array([run[column.figure] for run in runs]) for runs in verdicts])
        found = [significance.difference(scores[second], scores[first]) for first, second in pairs]
        for row, each, p in zip(rows, found, significance.holm([each.p for each in found]), strict=True):
            interval, chance = f"[{each.low:.1f}, {each.high:.1f}]", "<0.001" if p < 0.001 else f"{p:.3f}"
            row += [Entry(f"{each.mean:+.1f}", p < LEVEL), Entry(interval), Entry(chance)]
    parts = [part for each in columns for part in (each.heading, f"{each.heading}: 95%", f"{each.heading}: p")]
    caption = captions.differences(comparison, significance.RESAMPLES, LEVEL)
    return Table(title("Significance", comparison), ["System", "Against", *parts], rows, caption, names=2)


def _pairs(systems: list[System]) -> list[tuple[int, int]]:
    """Each against the first, and methods against each other at the same level."""
    return [
        (first, second)
        for first, second in combinations(range(len(systems)), 2)
        if first == 0 or systems[first].noise == systems[second].noise != NO_NOISE
    ]
