"""Local, SLURM and PBS, all through submitit."""

import pkgutil
from pathlib import Path

from launch.schedulers.base import Scheduler


def scheduler_named(name: str, root: Path) -> Scheduler:
    """Only the one in use is imported, which keeps commands quick to start."""
    return pkgutil.resolve_name(f"launch.schedulers.{name}:{name.capitalize()}")(root)
