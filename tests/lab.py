"""A user's working folder, with a tiny sweep, a site and the `launch` command."""

import contextlib
import io
import json
import shlex
import sys
import time
from pathlib import Path
from typing import NamedTuple

import tiny

from launch.__main__ import main
from launch.config import merged

AWKWARD = 'my runs; it\'s "$HOME" `id` & (co)'


class Reply(NamedTuple):
    code: int
    out: str
    err: str


def until(condition, seconds=60, step=0.1):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(step)
    return value


class Lab:
    def __init__(self, folder, models, finished):
        self.folder, self.models = folder, models
        self.root, self.sweep, self.site = folder / AWKWARD, folder / "tiny.toml", folder / "site.toml"
        self.control = folder / "control"
        self.control.mkdir(parents=True)
        (self.control / "finished.json").write_text(json.dumps(str(finished)))
        self.write_sweep()
        self.write_site()

    def write_sweep(self, **changes):
        values = {"dataset": ["demo"], "noise": ["saliency"], "seed": [1]}
        values["pretrained"] = {role: str(path) for role, path in self.models.items()}
        self.sweep.write_text(tiny.toml(merged(tiny.SETTINGS | values, changes)))

    def write_site(self, extends="local", paced=True, **changes):
        paths = shlex.quote(str(Path(__file__).with_name("paced"))), shlex.quote(str(self.control))
        setup = ["export PYTHONPATH={} PACED_CONTROL={}".format(*paths)] * paced
        self.site.write_text(tiny.toml({"extends": extends, "poll_seconds": 0.1, "setup": setup} | changes))

    def words(self, command, *options):
        site = ["--site", str(self.site)] * (command in ("submit", "prepare"))
        return [command, str(self.sweep), "--root", str(self.root), *site, *map(str, options)]

    def command_line(self, command, *options):
        return [sys.executable, "-m", "launch", *self.words(command, *options)]

    def __call__(self, command, *options, code=0):
        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
            reply = Reply(main(self.words(command, *options)), out.getvalue(), err.getvalue())
        assert code is None or reply.code == code, reply.out + reply.err
        return reply

    def rows(self, *options):
        return json.loads(self("status", "--json", *options).out)

    def states(self, *options):
        return [row["state"] for row in self.rows(*options)]

    def reaches(self, state, *options, seconds=60, **facts):
        """The first run's row, once it has this state and these facts. A fact may be a test."""
        last = []

        def matches():
            last[:] = self.rows(*options)[:1]
            assert last[0]["state"] != "failed" or state == "failed"
            wanted = {"state": state, **facts}.items()
            return all(want(last[0][key]) if callable(want) else last[0][key] == want for key, want in wanted)

        try:
            until(matches, seconds)
        except AssertionError:
            raise AssertionError(f"{last[0]} never became {state}, {facts}\n{self('logs', *options).out}") from None
        return last[0]

    def training(self, *options, **facts):
        return self.reaches("running", *options, **{"stage": "denoise", "step": bool} | facts)

    def tell(self, order, content=""):
        (self.control / order).write_text(content)

    def release(self, order="hold"):
        (self.control / order).unlink()
