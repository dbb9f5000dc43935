import os
from pathlib import Path

import pytest
import tiny
import torch
from hypothesis import settings
from lab import Lab

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# Tiny models are fastest on one thread, here and in the jobs that tests start.
torch.set_num_threads(1)
os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    return tiny.write_models(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="session")
def finished(models, tmp_path_factory):
    """The folder of an unbroken run."""
    run = tiny.pipeline(models, tmp_path_factory.mktemp("unbroken"))
    run.run()
    return run.folder


@pytest.fixture(scope="session")
def varied(models, tmp_path_factory):
    """The folder of a run that is long enough for its outputs to depend on their sources."""
    denoise = {"steps": 300, "learning_rate": 5e-3, "validate_every": 300}
    run = tiny.pipeline(models, tmp_path_factory.mktemp("varied"), denoise=denoise)
    run.run()
    assert len(set((run.folder / "outputs.txt").read_text().splitlines())) > 4
    return run.folder


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("SST_TEST_DATA", Path(__file__).parents[2] / "shared/data"))
    if not (folder / "yelp").is_dir():
        pytest.skip("needs the real corpora: set SST_TEST_DATA to the folder that holds yelp/ and amazon/")
    return folder


@pytest.fixture
def lab(tmp_path, models, finished):
    lab = Lab(tmp_path / "lab", models, finished)
    yield lab
    lab("cancel", code=None)
