"""How long `status` and `submit --dry-run` take on large sweeps, as whole commands against the PBS stand-in.

usage: python tests/benchmarks/launch_speed.py [RUNS...]
A third of the runs are done, a third are queued, and a third were interrupted.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "clusters"))

from pbs_stand_in import Job, Server

from launch.inputs import Inputs
from launch.root import Root
from launch.runs import Request
from launch.sweep import load_sweep
from sst import files

REPEATS = 5


def populate(folder, count, server):
    path = folder / "large.toml"
    path.write_text(f'dataset = "demo"\nnoise = ["saliency", "rationale-30"]\nseed = {list(range(count // 2))}')
    root = Root(folder / "root")
    resolved = Inputs(root, folder).resolve(load_sweep(str(path)))
    root.store(resolved.manifest)
    for index, (run, experiment) in enumerate(resolved.experiments.items()):
        run.ask(Request("code", experiment.model_dump()))
        claim = {"name": f"sst.{index}", "scheduler": "pbs", "host": "login"}
        attempt = run.claim(1, claim)
        attempt.write("receipt", {"id": str(index)})
        job = server.jobs[f"{index}.pbs01"] = Job(f"{index}.pbs01", "", {"-N": claim["name"]}, {}, None)
        job.state = "FQF"[index % 3]
        if index % 3 == 0:
            files.write_record(run.folder / "metrics.json", {})
        elif index % 3 == 2:
            attempt.write("job", {"stopped": "walltime", "progress": {"stage": "denoise", "step": 5, "steps": 9}})
            (attempt.folder / "log.out").write_text("a line of a log\n" * 5000)
    return [str(path), "--root", str(root.path), "--site", "pbs"]


def measure(count):
    with tempfile.TemporaryDirectory() as name:
        server = Server(Path(name, "pbs"))
        server.closing.set()  # nothing is to run
        common, env = populate(Path(name), count, server), os.environ | {"PATH": str(server.bin)}
        for command in (["status"], ["submit", "--dry-run"]):
            seconds, queries = [], []
            for _ in range(REPEATS):
                server.calls.clear()
                started = time.perf_counter()
                subprocess.run(
                    [sys.executable, "-m", "launch", *command, *common], env=env, check=True, stdout=subprocess.DEVNULL
                )
                seconds.append(time.perf_counter() - started)
                queries.append(len(server.calls))
            times = f"median {statistics.median(seconds):.2f} s, first {seconds[0]:.2f} s"
            print(f"{count:5} runs  {' '.join(command):17} {times}, queries {queries}")
        server.close()


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (100, 1000)):
        measure(count)
