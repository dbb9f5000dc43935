"""`submit`: queue what is missing, and say what came of it."""

import contextlib
import json
import sys
from argparse import Namespace
from collections import Counter

from launch import trial
from launch.commands import advice, status
from launch.commands.context import Context
from launch.plan import Action
from launch.submitter import Outcome, Submitter
from launch.survey import STOPPED
from sst.errors import UserError


def run(options: Namespace) -> int:
    context = Context(options, options.sweep)
    submitter = context.submitter()
    # With --json, standard output holds the JSON alone.
    with contextlib.redirect_stdout(sys.stderr if options.json else sys.stdout):
        outcome = _dry_run(options, submitter) if options.dry_run else _submit(context, submitter)
    if options.json:
        print(json.dumps([_row(action) for action in outcome.actions], indent=1))
    return int(options.wait and any(each.state in STOPPED for each in outcome.survey.standings))


def _dry_run(options: Namespace, submitter: Submitter) -> Outcome:
    outcome = submitter.plan(options.retry)
    if not options.json:
        print(status.table([_row(action) for action in outcome.actions]))
    counts = Counter(action.verb for action in outcome.actions)
    verbs = ", ".join(f"{verb} {counts[verb]}" for verb in ("submit", "hold", "skip"))
    print(f"{submitter.resolved.manifest.title}: would {verbs}\n{submitter.disk(outcome)}")
    if outcome.fault:
        print(f"warning: {outcome.fault}")
    return outcome


def _submit(context: Context, submitter: Submitter) -> Outcome:
    submitter.check()
    context.remember()
    context.root.store(submitter.resolved.manifest)
    outcome = submitter.submit(context.options.retry, lambda line: print(line, flush=True))
    if context.options.wait:
        from launch.commands.wait import wait  # its progress bar is slow to import

        outcome = wait(submitter, outcome)
    else:
        _say_what_was_queued(context, submitter, outcome)
    _say_what_has_ended(context, submitter, outcome)
    return outcome


def _say_what_was_queued(context: Context, submitter: Submitter, outcome: Outcome) -> None:
    submitted = sum(action.verb == "submit" for action in outcome.actions)
    skipped = status.counts([action.standing for action in outcome.actions if action.verb == "skip"])
    print(", ".join([f"{submitter.resolved.manifest.title}: {submitted} submitted", *skipped]))
    if held := [action for action in outcome.actions if action.verb == "hold"]:
        print(f"{len(held)} not queued: {held[0].reason}.")
        print(advice.feeding(context, submitter.scheduler.commands))
    if outcome.fault:
        raise UserError(outcome.fault)


def _say_what_has_ended(context: Context, submitter: Submitter, outcome: Outcome) -> None:
    options, manifest = context.options, submitter.resolved.manifest
    skipped = [action.standing for action in outcome.actions if action.verb == "skip"]
    done = [each.run for each in skipped if each.state == "done"]
    if done and options.trial:
        print(trial.report(done[0], context.resolved))
    elif done and (options.wait or len(done) == len(manifest.runs)):
        from launch.collect import SweepResults, collect  # slow to import, and most calls never get here

        out = context.root.results / manifest.name
        text = collect([SweepResults.of(manifest)], out)
        print(f"The tables are in {out}")
        if options.wait:
            print(f"\n{text}")
    if stopped := [each for each in skipped if each.state in STOPPED]:
        print(status.table([status.row(each) for each in stopped]), advice.after_failure(context), sep="\n")


def _row(action: Action) -> dict[str, object]:
    reason = action.reason if action.verb == "hold" else action.standing.reason
    return {**status.row(action.standing), "action": action.verb, "successors": action.successors, "reason": reason}
