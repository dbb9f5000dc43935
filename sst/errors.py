"""Errors that are the user's to fix."""

import difflib
import io
import os
import sys
from collections.abc import Callable, Iterable


class UserError(Exception):
    """A fault in what the user gave us. Commands print it as one line, without a traceback."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    choices = sorted(known)
    close = difflib.get_close_matches(name, choices, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
    return UserError(f"unknown {kind} {name!r}: {hint}")


def run_command(command: Callable[[], int]) -> int:
    """A command's exit status, with what the user can fix shown as one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for terminals that have no "±"
    try:
        status = command()
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
