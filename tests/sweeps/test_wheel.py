import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path


def test_the_wheel_carries_the_sweeps_the_sites_and_the_demo_corpus(tmp_path):
    checkout, source = Path(__file__).parents[2], tmp_path / "source"
    for name in ("sst", "launch", "jobs", "env"):
        shutil.copytree(checkout / name, source / name, symlinks=True)
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(checkout / name, source)
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", source], check=True, capture_output=True)
    zipfile.ZipFile(next(source.glob("dist/*.whl"))).extractall(tmp_path / "installed")
    shutil.rmtree(source)
    command = [sys.executable, "-m", "launch", "submit", "demo", "--site", "lengau", "--dry-run", "--json"]
    rows = json.loads(subprocess.run(command, cwd=tmp_path / "installed", check=True, capture_output=True).stdout)
    assert len(rows) == 6
