"""submitit's local executor ties jobs to the terminal and to a time limit. This one does neither."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from submitit.local.local import LocalExecutor, LocalJob

from launch.schedulers.base import PYTHON


class DetachedExecutor(LocalExecutor):
    def __init__(self, folder: Path, setup: Sequence[str], env: Mapping[str, str]) -> None:
        super().__init__(folder, python=PYTHON)
        self.setup, self.env = setup, env

    def _submit_command(self, command: str) -> LocalJob[Any]:
        lines = [
            f"exec >>{shlex.quote(str(self.folder))}/$$_0_log.out 2>&1",
            *self.setup,
            f"SUBMITIT_EXECUTOR=local SUBMITIT_LOCAL_JOB_ID=$$ exec {command}",
        ]
        process = subprocess.Popen(
            ["bash", "-c", "\n".join(lines)],
            env={**os.environ, **self.env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        return LocalJob(self.folder, str(process.pid), process=process)
