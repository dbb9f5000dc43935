"""Errors that are the user's to fix."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """A fault in what the user gave us. Commands print it as one line, without a traceback."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    choices = sorted(known)
    close = difflib.get_close_matches(name, choices, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
    return UserError(f"unknown {kind} {name!r}: {hint}")
