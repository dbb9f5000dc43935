import json
import shutil
from pathlib import Path

import pytest

from launch.collect.results import RUN_FILES

ACCURACIES = {"saliency": [70.0, 72.0, 77.0], "rationale-30": [90.0, 91.0, 92.0]}


@pytest.fixture
def finish(lab, finished):
    """Put results in place of the runs, so that submit finds nothing to do."""

    def finish(*options):
        for row in json.loads(lab("submit", "--dry-run", "--json", *options).out):
            (folder := Path(row["folder"])).mkdir(parents=True, exist_ok=True)
            accuracy = ACCURACIES[row["noise"]][row["seed"] - 1]
            changes = {"metrics.json": accuracy, "verdicts.json": [int(at < accuracy) for at in range(100)]}
            for name in RUN_FILES:
                shutil.copy(finished / name, folder)
            for name, value in changes.items():
                (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | {"accuracy": value}))
        assert "0 submitted" in lab("submit", *options).out

    lab.write_sweep(noise=list(ACCURACIES), seed=[1, 2, 3])
    return finish


@pytest.fixture
def browser():
    """A page of a real browser, which must meet no error, dialog or network address."""
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright and chromium")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        page, faults = driver.chromium.launch(executable_path=chromium).new_context(offline=True).new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        yield page
        assert not faults
