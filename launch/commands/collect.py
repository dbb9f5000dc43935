"""`collect`: write the tables of one or more sweeps."""

from argparse import Namespace
from dataclasses import replace

from launch.collect import collect
from launch.commands.context import Context


def run(options: Namespace) -> int:
    contexts = [Context(options, name) for name in dict.fromkeys(options.sweep)]
    manifests = [replace(manifest := each.must_be_submitted(), runs=each.chosen(manifest)) for each in contexts]
    # A selection must not replace the whole sweep's tables.
    name = "+".join(manifest.name for manifest in manifests) + (".selection" if options.only else "")
    out = options.out or contexts[0].root.results / name
    print(collect(manifests, out))
    print(f"The tables are in {out}")
    return 0
