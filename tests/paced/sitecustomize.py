"""With this folder on its path, a job runs a pipeline that takes no time to load and ends when the test says.

Everything around the pipeline is real. Tests of scheduling use it where loading torch would take most of their time.
"""

import json
import os
import shutil
import sys
import time
import types
from pathlib import Path

CONTROL = Path(os.environ["PACED_CONTROL"])


class Pipeline:
    def __init__(self, experiment, sources, store, folder, supervisor, code):
        self.experiment, self.folder, self.supervisor = experiment, folder, supervisor

    def run(self):
        from sst.runtime import Interrupted

        if (CONTROL / "age").exists():
            self.supervisor.deadline -= float((CONTROL / "age").read_text())
        scratch = self.folder / "work/denoise/scratch"
        scratch.mkdir(parents=True, exist_ok=True)
        step = max((int(path.stem) for path in scratch.iterdir()), default=0)
        print(f"from step {step}, with code in {Path(sys.modules['sst'].__file__).parents[1]}", flush=True)
        while (CONTROL / "hold").exists():
            if (CONTROL / "raise").exists():
                raise eval((CONTROL / "raise").read_text())
            if (CONTROL / "die").exists():
                os._exit(1)
            if self.supervisor.stop_requested() and not (CONTROL / "stall").exists():
                self.supervisor.before_write()
                (scratch / f"{step}.checkpoint").touch()
                raise Interrupted
            step += 1
            progress = {"step": step, "steps": 10**6, "figures": {"accuracy": 50.0}, "seconds_left": 3725}
            self.supervisor.report({"stage": "denoise", **progress})
            time.sleep(0.05)
        self.supervisor.before_write()
        model = Path(json.loads((CONTROL / "finished.json").read_text()))
        for name in ("outputs.txt", "test.json", "verdicts.json", "metrics.json"):
            shutil.copyfile(model / name, self.folder / "copy")
            (self.folder / "copy").replace(self.folder / name)


sys.modules["sst.pipeline"] = types.SimpleNamespace(Pipeline=Pipeline)
sys.modules["sst.trial"] = types.SimpleNamespace(trial=None)
sys.modules["torch"] = types.SimpleNamespace(cuda=types.SimpleNamespace(is_available=lambda: True))
