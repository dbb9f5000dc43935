"""A site profile: where jobs run and what they ask for. Nothing in it changes a run's name."""

import shutil
from typing import Annotated, Any, Literal

from pydantic import Field

from launch import config
from sst.errors import UserError
from sst.settings import Count, Positive, Section, Whole, parse

Line = Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$")]


class Site(Section):
    scheduler: Literal["local", "slurm", "pbs"]
    queue: Line | None = None
    project: Line | None = None
    needs_project: bool = False
    gpus: Annotated[int, Field(ge=0, le=1)] = 1
    cpus: Count | None = None
    memory_gb: Count | None = None
    walltime_minutes: Count | None = None
    max_jobs: Count | None = None
    successors: Whole = 1
    checkpoint_minutes: Positive = 10.0
    poll_seconds: Positive = 60.0
    setup: list[str] = []  # shell lines that run before the job
    options: dict[str, Line | int | bool] = {}  # for sbatch or qsub

    @property
    def margin_seconds(self) -> int:
        """How long before its walltime a job stops, so that it has time to save."""
        return min(600, 15 * (self.walltime_minutes or 0))


def default_site() -> str:
    for command, choices in (("sbatch", "slurm"), ("qsub", "pbs, --site lengau")):
        if shutil.which(command):
            raise UserError(
                f"{command} is on the PATH, so this may be a login node: choose --site {choices} or --site FILE, "
                "or --site local to train right here"
            )
    return "local"


def load_site(located: str, project: str | None = None) -> Site:
    values = _values(located)
    try:
        site = parse(Site, values | ({"project": project} if project else {}))
    except UserError as error:
        raise UserError(f"site {located}: {error}") from error
    if site.scheduler != "local" and not site.walltime_minutes:
        raise UserError(f"site {located}: walltime_minutes is missing")
    return site


def _values(located: str) -> dict[str, Any]:
    values = config.read_toml(config.path_of("site", located))
    if "extends" not in values:
        return values
    base = config.locate("site", str(values.pop("extends")))
    return config.merged(config.read_toml(config.path_of("site", base)), values)
