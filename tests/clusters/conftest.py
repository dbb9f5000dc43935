import os

import pytest
from pbs_stand_in import Server


@pytest.fixture
def pbs(tmp_path, monkeypatch):
    server = Server(tmp_path / "pbs")
    monkeypatch.setenv("PATH", f"{server.bin}:{os.environ['PATH']}")
    yield server
    server.close()
