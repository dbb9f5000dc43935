import csv
import json
import shutil
from pathlib import Path

import pytest

from launch.__main__ import main
from sst.data.corpus import DEMO

ACCURACIES = {"saliency": [70.0, 72.0, 77.0], "rationale-30": [80.0, 80.5, 81.0]}


@pytest.fixture
def finish(lab, finished):
    """Put results in place of the runs, so that submit finds nothing to do."""

    def finish(*options):
        for row in json.loads(lab("submit", "--dry-run", "--json", *options).out):
            metrics = json.loads((finished / "metrics.json").read_text())
            metrics["accuracy"] = ACCURACIES[row["noise"]][row["seed"] - 1]
            (folder := Path(row["folder"])).mkdir(parents=True, exist_ok=True)
            (folder / "metrics.json").write_text(json.dumps(metrics))
            shutil.copy(finished / "samples.json", folder)
        assert "0 submitted" in lab("submit", *options).out

    lab.write_sweep(noise=list(ACCURACIES), seed=[1, 2, 3])
    return finish


def written(lab, name, *options):
    lab("collect", "--out", lab.folder / "out", *options)
    return (lab.folder / "out" / name).read_text()


def test_mean_and_sample_deviation_with_the_best_in_bold(lab, finish):
    finish()
    assert all(text in written(lab, "tables.md") for text in (" 73.0 ± 3.6 ", "**80.5 ± 0.5**", "3 of 3"))
    assert r"\textbf{80.5 $\pm$ 0.5}" in written(lab, "tables.tex")
    rows = csv.DictReader(written(lab, "runs.csv").splitlines())
    assert [float(row["accuracy"]) for row in rows] == [*ACCURACIES["saliency"], *ACCURACIES["rationale-30"]]


def test_a_missing_seed_is_never_averaged_away(lab, finish):
    finish("--only", "seed=1,3", "--only", "noise=saliency")
    lines = written(lab, "tables.md").partition("Test scores")[2].splitlines()
    saliency, rationale = ([cell.strip() for cell in line.split("|")] for line in lines[4:6])
    assert (saliency[2], saliency[5]) == ("2 of 3 (missing: 2)", "70.0, 77.0")
    assert (rationale[2], rationale[5]) == ("0 of 3 (missing: 1, 2, 3)", "missing")
    assert written(lab, "runs.csv").count(",missing,") == 4


def test_two_sweeps_share_tables_and_a_figure(lab, finish, capsys):
    finish()
    lab.sweep = lab.folder / "baseline.toml"
    lab.write_sweep(method=["delete-only"], noise=["saliency"], seed=[1, 2])
    finish()
    words = ["collect", lab.folder / "tiny.toml", lab.sweep, "--root", lab.root, "--out", lab.folder / "out"]
    assert main([str(word) for word in words]) == 0
    side_by_side, content = (lab.folder / "out/tables.md").read_text().split("## ")[-2:]
    assert "bart: Classifier acc." in side_by_side and "delete-only: Raw BLEU" in side_by_side
    assert [line.count(" of ") for line in side_by_side.splitlines()[4:6]] == [2, 1]
    assert "MaskBLEU" in content and "71.0 ± 1.4" in content and "73.0 ± 3.6" in content
    assert (lab.folder / "out/correlations-demo.pdf").read_bytes().startswith(b"%PDF")

    path = next(lab.root.glob("runs/delete-only*/metrics.json"))
    path.write_text(path.read_text().replace('"judge": "judge"', '"judge": "another"'))
    assert main([str(word) for word in words]) == 1 and "differ in pretrained.judge" in capsys.readouterr().err


def test_a_variant_is_named_and_never_reapplied(lab, finish):
    finish("--set", "denoise.steps=7")
    assert "sweep tiny [denoise.steps=7]" in lab("collect", "--set", "denoise.steps=7").out
    assert "tiny [denoise.steps=7]: 6 done" in lab("status", "--set", "denoise.steps=7").out
    assert lab.states() == ["new"] * 6 and "has not been submitted" in lab("collect", code=1).err


def test_a_users_names_stay_text(lab, finish, tmp_path):
    name = r"=1+R&D_50% {x}|\y"
    shutil.copytree(DEMO, tmp_path / "data" / name)
    lab.write_sweep(noise=["saliency"], dataset=[name])
    finish("--data", tmp_path / "data")
    shutil.rmtree(tmp_path / "data")  # tables need only the root
    assert r"=1+R\&D\_50\% \{x\}\textbar{}\textbackslash{}y" in written(lab, "tables.tex")
    assert r"=1+R\&D\_50% {x}\|\\y" in written(lab, "tables.md")
    assert next(csv.DictReader(written(lab, "runs.csv").splitlines()))["dataset"] == f"'{name}"
