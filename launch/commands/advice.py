"""Command lines that we suggest to the user."""

import os
import shlex
import shutil
from pathlib import Path

from launch.commands.context import Context

# What cron's bare environment lacks, and a submit needs
CARRIED = ("SLURM_CONF", "PBS_CONF_FILE", "HF_HOME", "HF_HUB_CACHE", "LD_LIBRARY_PATH")


def feeding(context: Context, commands: tuple[str, ...]) -> str:
    """How to keep submitting after the user has logged out."""
    submit = shlex.join(context.command("submit"))
    log = f">> {shlex.quote(str(context.root.path / 'submit.log'))} 2>&1"
    folders = [str(Path(found).parent) for command in commands if (found := shutil.which(command))]
    env = {"PATH": ":".join(dict.fromkeys([*folders, "/usr/bin", "/bin"]))}
    env |= {name: os.environ[name] for name in CARRIED if name in os.environ}
    assignments = " ".join(f"{name}={shlex.quote(value)}" for name, value in env.items())
    # A login shell defines `module`, and SLURM hands the submitter's environment to the job.
    inner = f"cd {shlex.quote(os.getcwd())} && {assignments} {submit}"
    cron = f"*/10 * * * * bash -lc {shlex.quote(inner)} {log}".replace("%", r"\%")
    return f"To keep the queue fed, run\n  nohup setsid {submit} --wait {log} &\nor add this to `crontab -e`:\n  {cron}"


def after_failure(context: Context) -> str:
    logs, submit = (shlex.join(context.command(name)) for name in ("logs", "submit"))
    return f"To see why, and to continue the stopped runs from their checkpoints:\n  {logs}\n  {submit} --retry"
