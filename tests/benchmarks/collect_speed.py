"""How long `collect` takes as a whole command, on copies of a finished BART run with their outputs and scores shuffled.

usage: python tests/benchmarks/collect_speed.py RUN_FOLDER [RUNS...]
There are four seeds to a system.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from launch.collect.results import RUN_FILES
from launch.inputs import Inputs
from launch.root import Root
from launch.sweep import load_sweep
from sst import files


def populate(folder, count, finished):
    path, root, chance = folder / "large.toml", Root(folder / "root"), random.Random(0)
    levels = [f"rationale-{1 + number % 99}" for number in range(min(99, count // 4))]
    path.write_text(f'dataset = "demo"\nnoise = {levels}\nseed = {list(range(count // len(levels)))}')
    manifest = Inputs(root, folder).resolve(load_sweep(str(path))).manifest
    root.store(manifest)
    for run in manifest.runs:
        run.folder.mkdir(parents=True)
        for name in RUN_FILES:
            shutil.copy(finished / name, run.folder)
        metrics = files.read_record(finished / "metrics.json")
        metrics |= {key: value * chance.uniform(0.9, 1.1) for key, value in metrics.items() if isinstance(value, float)}
        metrics["stages"]["masks"]["key"] = run.cell.noise
        files.write_record(run.folder / "metrics.json", metrics)
        lines = (finished / "outputs.txt").read_text().splitlines()
        files.write_lines(run.folder / "outputs.txt", (f"{chance.random():.6f} {line}" for line in lines))
    return [str(path), "--root", str(root.path)], len(manifest.runs)


if __name__ == "__main__":
    for wanted in map(int, sys.argv[2:] or [100]):
        with tempfile.TemporaryDirectory() as name:
            words, count = populate(Path(name), wanted, Path(sys.argv[1]))
            started = time.perf_counter()
            subprocess.run([sys.executable, "-m", "launch", "collect", *words], check=True, stdout=subprocess.DEVNULL)
            seconds, out = time.perf_counter() - started, Path(name, "root/results/large")
            sizes = ", ".join(
                f"{file} {(out / file).stat().st_size / 1e6:.1f} MB" for file in ("archive.zip", "report.html")
            )
            print(f"{count:5} runs  {seconds:.1f} s  {sizes}")
