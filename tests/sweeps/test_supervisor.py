"""A job's account of itself, from which its successor tells whether it was cancelled."""

import signal

import pytest

from launch.runs import Attempt
from launch.supervisor import JobSupervisor
from sst import files


@pytest.fixture
def supervisor(tmp_path):
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGUSR2)}
    files.write_record(tmp_path / "claim.json", {"checkpoint_seconds": 60, "working_seconds": None})
    yield JobSupervisor(None, Attempt(tmp_path))
    for number, handler in handlers.items():
        signal.signal(number, handler)


def test_a_signal_in_the_middle_of_a_note_is_not_overwritten(supervisor, monkeypatch):
    def signal_once(path):
        monkeypatch.undo()
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(files, "sync", signal_once)  # between writing the note and renaming it
    supervisor.note(progress={"step": 2})
    account = supervisor.attempt.read("job")
    assert account.get("terminated") and account["progress"] == {"step": 2}
