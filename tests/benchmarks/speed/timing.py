"""Taking turns, so that a machine's changing speed falls on every contender alike."""

import statistics
import time

import torch

WHOLE, CORPUS = "sst, whole vocabulary", "sst, corpus vocabulary"


def timed(function, *arguments):
    started = time.perf_counter()
    result = function(*arguments)
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - started, result


def in_turns(contenders, inputs, warmups=()):
    """Each contender's median seconds for an input, and its results."""
    for each in warmups:
        for contender in contenders.values():
            timed(contender, each)
    rounds = [{name: timed(contender, each) for name, contender in contenders.items()} for each in inputs]
    seconds = {name: statistics.median(each[name][0] for each in rounds) for name in contenders}
    return seconds, {name: [each[name][1] for each in rounds] for name in contenders}


def report(title, seconds, notes=None):
    """The first contender is the baseline."""
    print(title)
    baseline = next(iter(seconds.values()))
    for name, value in seconds.items():
        print(f"  {name:30} {value:10.4g} s {baseline / value:6.2f}x  {(notes or {}).get(name, '')}", flush=True)
