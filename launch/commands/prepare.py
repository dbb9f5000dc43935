"""`prepare`: fetch what a sweep needs, and check that it can run."""

from argparse import Namespace

from launch.commands.context import Context
from sst.data import published
from sst.errors import UserError


def run(options: Namespace) -> int:
    context = Context(options, options.sweep)
    site = context.site
    for name in sorted(context.datasets & published.CORPORA.keys()):
        folder = context.inputs.data / name
        if fetched := published.download(name, folder, options.mirror):
            print(f"downloaded {len(fetched)} files to {folder}")
    submitter = context.submitter()
    submitter.check()
    outcome = submitter.plan()
    if outcome.fault:
        raise UserError(outcome.fault)
    submitter.scheduler.check(site)
    context.remember()

    for name, facts in context.resolved.manifest.datasets.items():
        origin = f" ({facts['origin']})" if facts["origin"] else ""
        print(f"dataset {name}: {facts['train']:,} training sentences{origin}")
    for (role, _), path in context.inputs.fetched.items():
        print(f"{role}: {path}")
    print(f"site {context.choices['site']}: {site.scheduler} answers")
    if site.scheduler != "local" and context.root.path.is_relative_to("/tmp"):
        print("warning: compute nodes rarely share /tmp; put --root on a shared file system")
    disk = submitter.disk(outcome)
    if disk.free < disk.least:
        raise UserError(f"not enough room in {context.root.path}: {disk}")
    print(f"{disk}\n{context.sweep.title} is ready: {len(submitter.runs)} runs")
    return 0
