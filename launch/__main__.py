"""Submit sweeps to a cluster, watch them and collect their tables."""

import argparse
import pkgutil
from collections.abc import Sequence
from pathlib import Path

from sst.errors import run_command


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="python -m launch", description=__doc__)
    names = top.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = names.add_parser(name, help=summary, description=summary)
        sub.add_argument(
            "sweep", metavar="SWEEP", nargs="+" if name == "collect" else None, help="a name from jobs/, or a file"
        )
        sub.add_argument(
            "--root", type=Path, default=Path("experiments"), metavar="DIR", help="holds the runs (experiments)"
        )
        sub.add_argument("--site", metavar="NAME|FILE", help="local, slurm, pbs, lengau or a file; remembered")
        sub.add_argument("--data", type=Path, metavar="DIR", help="holds the datasets (data); remembered")
        sub.add_argument("--project", metavar="CODE", help="the project or account to charge; remembered")
        sub.add_argument("--only", action="append", default=[], metavar="KEY=VALUE", help="pick runs, as in seed=1,2")
        sub.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="make a variant of the sweep")
        sub.set_defaults(trial=False)
        if name not in ("prepare", "collect"):
            sub.add_argument(
                "--trial", action="store_true", help="one short job that checks the site, in place of the runs"
            )
        if name in ("submit", "status"):
            sub.add_argument("--json", action="store_true", help="print a list with an object for each run")
        return sub

    prepare = command("prepare", "download data and models, then check the site, the sweep and the disk")
    prepare.add_argument("--mirror", metavar="URL", help="another address for the corpora")
    submit = command("submit", "queue the runs that are neither done nor alive")
    submit.add_argument("--retry", action="store_true", help="also continue failed and cancelled runs, on today's code")
    mode = submit.add_mutually_exclusive_group()
    mode.add_argument("--dry-run", action="store_true", help="print the plan and change nothing")
    mode.add_argument("--wait", action="store_true", help="keep the queue fed until the sweep ends, then collect")
    command("status", "show each run's state and progress")
    command("logs", "print the runs' logs").add_argument("--follow", action="store_true", help="keep printing")
    command("cancel", "stop runs, and keep them stopped until a retry")
    collect = command("collect", "write the tables, figures and report; a SWEEP may be an earlier archive.zip")
    collect.add_argument("--out", type=Path, metavar="DIR", help="(ROOT/results/SWEEP)")
    collect.add_argument(
        "--ratings", type=Path, action="append", default=[], metavar="DIR", help="a study by `sst ratings`"
    )
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    return run_command(lambda: pkgutil.resolve_name(f"launch.commands.{options.command}:run")(options))


if __name__ == "__main__":
    raise SystemExit(main())
