"""`submit --wait`: keep the queue fed until every run has ended."""

import sys
import time

from tqdm import tqdm

from launch.commands import status
from launch.submitter import Outcome, Submitter
from launch.survey import STOPPED


def wait(submitter: Submitter, outcome: Outcome) -> Outcome:
    try:
        return _feed(submitter, outcome)
    except KeyboardInterrupt:
        print("\nSubmitted jobs go on. `launch cancel` stops them, and `launch submit` takes up the rest.")
        raise


def _feed(submitter: Submitter, outcome: Outcome) -> Outcome:
    """It shows a bar on a terminal, and anywhere a line whenever a run's state changes."""
    seen = {each.run: each.state for each in outcome.survey.standings}
    fault = ""
    with tqdm(total=len(seen), unit="run", leave=False, disable=None) as bar:
        while True:
            standings = outcome.survey.standings
            for each in standings:
                if seen[each.run] != each.state and each.state in ("done", "interrupted", *STOPPED):
                    _say(f"{each.run.cell}: {each.state}" + (f": {each.reason}" if each.reason else ""))
                seen[each.run] = each.state
            if outcome.fault and outcome.fault != fault:
                _say(f"{outcome.fault}; trying again")
            fault = outcome.fault
            ended = sum(each.state in ("done", *STOPPED) for each in standings)
            if ended == len(standings) and all(action.verb == "skip" for action in outcome.actions):
                return outcome
            if not bar.disable:
                bar.n = ended
                running = [status.stage(status.row(each)) for each in standings if each.state == "running"]
                bar.set_postfix_str("; ".join(running[:3]))
            time.sleep(submitter.site.poll_seconds)
            outcome = submitter.submit(announce=_say)


def _say(line: str) -> None:
    tqdm.write(line)
    sys.stdout.flush()
