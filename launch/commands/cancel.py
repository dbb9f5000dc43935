"""`cancel`: stop runs, and keep them stopped."""

import sys
from argparse import Namespace

from launch import tidy
from launch.commands.context import Context


def run(options: Namespace) -> int:
    context = Context(options, options.sweep)
    manifest = context.must_be_submitted()
    cancelled, found = tidy.cancel(context.root, context.chosen(manifest) + ([] if options.only else manifest.dropped))
    print(f"{manifest.title}: {len(cancelled)} cancelled. They keep their checkpoints, for `launch submit --retry`.")
    for fault in found.faults.values():
        print(f"warning: {fault}; the jobs will stop by themselves", file=sys.stderr)
    return 0
