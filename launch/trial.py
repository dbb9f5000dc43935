"""`--trial`: one short job that stands in for a sweep."""

from collections.abc import Sequence
from dataclasses import replace

from launch.estimates import device_hours
from launch.inputs import Resolved
from launch.root import Root
from launch.runs import Run
from launch.site import Site
from sst import files
from sst.methods import roles_of

SUFFIX = ".trial"
WALLTIME_MINUTES = 20


def trial_site(site: Site) -> Site:
    """A short job starts sooner."""
    walltime = site.walltime_minutes and min(site.walltime_minutes, WALLTIME_MINUTES)
    return site.model_copy(update={"walltime_minutes": walltime, "successors": 0})


def trial_of(root: Root, resolved: Resolved, runs: Sequence[Run], site: Site) -> Resolved:
    """It stands in for the run with the most inputs. Its name covers the site, so a changed site gets a new trial."""
    run = max(runs, key=lambda each: len(roles_of(resolved.experiments[each])))
    stand_in = root.run(run.cell, f"trial-{files.digest([run.folder.name, site.model_dump()])[:10]}")
    manifest = resolved.manifest
    manifest = replace(manifest, name=manifest.name + SUFFIX, title=f"{manifest.title} (trial)", runs=[stand_in])
    return Resolved(manifest, {stand_in: resolved.experiments[run]}, trial=True)


def report(run: Run, sweep: Resolved) -> str:
    result = files.read_record(run.folder / "metrics.json")
    least, most = device_hours(sweep.experiments.values(), sweep.manifest.datasets, result)
    return "\n".join(
        [
            f"The trial passed on {result['hardware']}.",
            "  Every model loaded without a network.",
            "  Resuming works: loss {resumed:.4f} after an interruption, {unbroken:.4f} without.".format(
                **result["loss"]
            ),
            f"  A training step of BART takes {result['step_seconds']['denoise']:.3f} s, "
            f"and it decodes {1 / result['sentence_seconds']['decode']:.0f} sentences/s.",
            f"  The sweep's {len(sweep.experiments)} runs need about {least:.1f} device hours if each stops at its "
            f"first chance, and {most:.1f} if none stops early.",
        ]
    )
