"""The commands. Each takes the parsed options and returns an exit status."""

import contextlib
import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from launch import advice, estimates, tidy, trial
from launch import status as display
from launch.collect import collect as write_tables
from launch.context import Context
from launch.logs import show as show_logs
from launch.plan import Action
from launch.submit import Outcome, Submitter
from launch.survey import STOPPED, WAITING, Standing, survey
from sst.data import published
from sst.errors import UserError


def prepare(options: Namespace) -> int:
    context = Context(options, options.sweep)
    site = context.site
    for name in sorted(context.datasets & published.CORPORA.keys()):
        folder = context.inputs.data / name
        if fetched := published.download(name, folder, options.mirror):
            print(f"downloaded {len(fetched)} files to {folder}")
    submitter = _submitter(context)
    submitter.check()
    outcome = submitter.plan()
    if outcome.fault:
        raise UserError(outcome.fault)
    submitter.scheduler.check(site)
    context.remember()
    for name, facts in context.resolved.manifest.datasets.items():
        print(
            f"dataset {name}: {facts['train']:,} training sentences" + f" ({facts['origin']})" * bool(facts["origin"])
        )
    for (role, name), path in context.inputs.fetched.items():
        print(f"{role} {name}: {path}")
    print(f"site {context.choices['site']}: {site.scheduler} answers")
    if site.scheduler != "local" and context.root.path.is_relative_to("/tmp"):
        print("warning: compute nodes rarely share /tmp; put --root on a shared file system")
    line, fits = _disk(submitter, outcome)
    if not fits:
        raise UserError(f"not enough room in {context.root.path}: {line}")
    print(f"{line}\n{context.sweep.title} is ready: {len(submitter.runs)} runs")
    return 0


def submit(options: Namespace) -> int:
    context = Context(options, options.sweep)
    submitter = _submitter(context)
    # With --json, standard output holds the JSON alone.
    with contextlib.redirect_stdout(sys.stderr if options.json else sys.stdout):
        outcome, status = (_dry_run if options.dry_run else _submit)(context, submitter)
    if options.json:
        print(json.dumps([_action_row(action) for action in outcome.actions], indent=1))
    return status


def _dry_run(context: Context, submitter: Submitter) -> tuple[Outcome, int]:
    outcome = submitter.plan(context.options.retry)
    if not context.options.json:
        print(display.table([_action_row(action) for action in outcome.actions]))
    verbs = [action.verb for action in outcome.actions]
    print(f"{submitter.resolved.manifest.title}: would submit {verbs.count('submit')} of {len(verbs)} runs", end="")
    print(f", and hold {verbs.count('hold')} under the job cap" * ("hold" in verbs))
    print(_disk(submitter, outcome)[0])
    if outcome.fault:
        print(f"warning: {outcome.fault}")
    return outcome, 0


def _submit(context: Context, submitter: Submitter) -> tuple[Outcome, int]:
    options, manifest = context.options, submitter.resolved.manifest
    submitter.check()
    context.remember()
    context.root.store(manifest)
    outcome = submitter.submit(options.retry, lambda line: print(line, flush=True))
    if options.wait:
        from launch.wait import wait  # its progress bar is slow to import

        try:
            outcome = wait(submitter, outcome)
        except KeyboardInterrupt:
            print("\nSubmitted jobs go on. `launch cancel` stops them, and `launch submit` takes up the rest.")
            raise
    else:
        verbs = [action.verb for action in outcome.actions]
        skipped = [action.standing for action in outcome.actions if action.verb == "skip"]
        print(
            f"{manifest.title}: {verbs.count('submit')} submitted"
            + display.summary("", skipped).replace(":", ",", 1) * bool(skipped)
        )
        if held := [action for action in outcome.actions if action.verb == "hold"]:
            print(f"{len(held)} runs are not queued: {held[0].reason}.")
            print(advice.feeding(context, submitter.scheduler.commands))
        if outcome.fault:
            raise UserError(outcome.fault)

    left = [action.standing for action in outcome.actions if action.verb == "skip"]
    done = [each.run for each in left if each.state == "done"]
    if done and options.trial:
        print(trial.report(done[0], context.resolved))
    elif done and (options.wait or len(done) == len(manifest.runs)):
        text = write_tables([manifest], context.root.results / manifest.name)
        print(f"The tables are in {context.root.results / manifest.name}" + f"\n\n{text}" * options.wait)
    if stopped := [each for each in left if each.state in STOPPED]:
        print(display.table([display.row(each) for each in stopped]), advice.after_failure(context), sep="\n")
    return outcome, int(options.wait and bool(stopped))


def status(options: Namespace) -> int:
    context = Context(options, options.sweep)
    manifest = context.must_be_submitted() if options.trial else context.submitted() or context.resolved.manifest
    found = survey(context.root, context.chosen(manifest))
    with contextlib.suppress(OSError):  # someone else's root
        tidy.tidy(context.root, found)
    rows = [display.row(each) for each in found.standings]
    if options.json:
        print(json.dumps([{**row, "sweep": manifest.title} for row in rows], indent=1))
        return 0
    print(display.table(rows), display.summary(manifest.title, found.standings), sep="\n")
    if any(each.state in WAITING for each in found.standings):
        print("Runs that are new, waiting or interrupted get a job at the next `launch submit`.")
    if any(each.state in STOPPED for each in found.standings):
        print(advice.after_failure(context))
    if options.trial and found.standings[0].state == "done":
        print(trial.report(found.standings[0].run, context.resolved))
    return 0


def logs(options: Namespace) -> int:
    context = Context(options, options.sweep)
    show_logs(context.root, context.chosen(context.must_be_submitted()), options.follow)
    return 0


def cancel(options: Namespace) -> int:
    context = Context(options, options.sweep)
    manifest = context.must_be_submitted()
    cancelled, found = tidy.cancel(context.root, context.chosen(manifest) + ([] if options.only else manifest.dropped))
    print(f"{manifest.title}: {len(cancelled)} cancelled. They keep their checkpoints, for `launch submit --retry`.")
    for fault in found.faults.values():
        print(f"warning: {fault}; the jobs will stop by themselves", file=sys.stderr)
    return 0


def collect(options: Namespace) -> int:
    contexts = [Context(options, name) for name in dict.fromkeys(options.sweep)]
    manifests = [replace(manifest := each.must_be_submitted(), runs=each.chosen(manifest)) for each in contexts]
    name = "+".join(manifest.name for manifest in manifests) + ".selection" * bool(options.only)
    out = options.out or contexts[0].root.results / name
    print(write_tables(manifests, out))
    print(f"The tables are in {out}")
    return 0


def _submitter(context: Context) -> Submitter:
    site, resolved = context.site, context.resolved
    runs = context.chosen(resolved.manifest)
    if context.options.trial:
        site = trial.trial_site(site)
        resolved = trial.trial_of(context.root, resolved, runs[0], site)
        runs = resolved.manifest.runs
    return Submitter(context.root, site, context.inputs, resolved, runs)


def _action_row(action: Action) -> dict[str, object]:
    reason = action.reason if action.verb == "hold" else action.standing.reason
    return {**display.row(action.standing), "action": action.verb, "successors": action.successors, "reason": reason}


def _disk(submitter: Submitter, outcome: Outcome) -> tuple[str, bool]:
    standings: Sequence[Standing] = outcome.survey.standings
    unfinished = [submitter.resolved.experiments[each.run] for each in standings if each.state != "done"]
    kept, passing = estimates.disk_bytes(unfinished, submitter.scheduler.capacity(submitter.site))
    free = estimates.free_bytes(submitter.root.path)
    line = f"the runs will keep {kept / 1e9:.1f} GB, and their checkpoints take up to {passing / 1e9:.1f} GB meanwhile"
    return f"{line}; {free / 1e9:.1f} GB is free", kept + passing <= free
