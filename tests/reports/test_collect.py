import csv
import shutil

from launch.__main__ import main
from launch.collect import published
from sst import files
from sst.data.corpus import DEMO
from sst.data.reading import read_corpus
from sst.settings import Pretrained


def written(lab, name, *options):
    if not (lab.folder / "out").exists():
        lab("collect", "--out", lab.folder / "out", *options)
    return (lab.folder / "out" / name).read_text()


def test_mean_and_sample_deviation_with_the_best_in_bold(lab, finish):
    finish()
    assert all(text in written(lab, "tables.md") for text in (" 73.0 ± 3.6 ", "**91.0 ± 1.0**", "3 of 3"))
    assert r"\textbf{91.0 $\pm$ 1.0}" in written(lab, "tables.tex")
    rows = csv.DictReader(written(lab, "runs.csv").splitlines())
    assert [float(row["accuracy"]) for row in rows] == [70, 72, 77, 90, 91, 92]
    scores = {
        row["Noising"]: row for row in csv.DictReader(written(lab, "tables/test-scores-bart-on-demo.csv").splitlines())
    }
    assert (scores["saliency"]["Judge acc."], scores["saliency"]["Judge acc.: spread"]) == ("73.0", "3.6")
    assert (scores["copy the input"]["Self-BLEU"], scores["human"]["BLEU"]) == ("100.0", "100.0")
    (test,) = csv.DictReader(written(lab, "tables/significance-bart-on-demo.csv").splitlines())
    assert [test[name] for name in ("System", "Judge acc.", "Judge acc.: p", "BLEU: p")] == [
        "rationale-30",
        "+18.0",
        "<0.001",
        "1.000",
    ]
    assert all(text in written(lab, "appendix.tex") for text in ("steps = 60", "nrefs:1", "torch", "total"))
    assert "quoted" not in written(lab, "tables.md")


def test_published_systems_appear_only_on_their_test_set_and_under_their_scorers(lab, finish, monkeypatch):
    def rows():
        lab("collect", "--out", lab.folder / "out")
        tables = (lab.folder / "out/tables").glob("beside-published*")
        return {row["Noising"]: row for path in tables for row in csv.DictReader(path.read_text().splitlines())}

    finish()
    demo = files.digest(read_corpus(DEMO).eval_set().record())
    with monkeypatch.context() as patch:
        patch.setitem(published.BY_TEST_SET, demo, published.YELP)
        assert not rows()
    for path in lab.root.glob("runs/*/metrics.json"):
        metrics = files.read_record(path)
        metrics["experiment"]["identities"] |= Pretrained().model_dump()
        files.write_record(path, metrics | {"accuracy": 90.0, "bleu": 40.0})
    assert not rows()
    monkeypatch.setitem(published.BY_TEST_SET, demo, published.YELP)
    assert {name: row["G"] for name, row in rows().items()}.items() >= {"saliency": "60.0", "lai-bart": "52.7"}.items()


def test_the_real_test_sets_are_known(real_data):
    for name, systems in (("yelp", published.YELP), ("amazon", published.AMAZON)):
        assert published.BY_TEST_SET[files.digest(read_corpus(real_data / name).eval_set().record())] is systems


def test_a_missing_seed_is_never_averaged_away(lab, finish):
    finish("--only", "seed=1,3", "--only", "noise=saliency")
    lines = written(lab, "tables.md").partition("Test scores")[2].splitlines()
    saliency, rationale = ([cell.strip() for cell in line.split("|")] for line in lines[4:6])
    assert (saliency[2], saliency[5]) == ("2 of 3 (missing: 2)", "70.0, 77.0")
    assert (rationale[2], rationale[5]) == ("0 of 3 (missing: 1, 2, 3)", "missing")
    assert written(lab, "runs.csv").count(",missing,") == 4


def test_a_caption_says_when_the_seeds_had_different_builds_of_a_shared_stage(lab, finish):
    finish()
    assert "exception" not in lab("collect").out
    metrics = files.read_record(path := next(lab.root.glob("runs/*/metrics.json")))
    metrics["stages"]["classifier"]["digest"] = "another"
    files.write_record(path, metrics)
    assert "The exception is the classifier, of which" in written(lab, "tables.md")


def test_two_sweeps_share_tables_and_a_figure(lab, finish, capsys):
    finish()
    lab.sweep = lab.folder / "baseline.toml"
    lab.write_sweep(method=["delete-only"], noise=["saliency"], seed=[1, 2])
    finish()
    words = ["collect", lab.folder / "tiny.toml", lab.sweep, "--root", lab.root, "--out", lab.folder / "out"]
    assert main([str(word) for word in words]) == 0
    side_by_side, content = (lab.folder / "out/tables.md").read_text().split("## ")[4:6]
    assert "bart: Classifier acc." in side_by_side and "delete-only: Raw BLEU" in side_by_side
    assert [line.count(" of ") for line in side_by_side.splitlines()[4:6]] == [2, 1]
    assert "MaskBLEU" in content and "71.0 ± 1.4" in content and "73.0 ± 3.6" in content
    assert (lab.folder / "out/figures/correlations-demo.pdf").read_bytes().startswith(b"%PDF")

    path = next(lab.root.glob("runs/delete-only*/metrics.json"))
    path.write_text(path.read_text().replace('"judge": "judge"', '"judge": "another"'))
    assert main([str(word) for word in words]) == 1 and "differ in pretrained.judge" in capsys.readouterr().err


def test_a_variant_is_named_and_never_reapplied(lab, finish):
    finish("--set", "denoise.steps=7")
    assert "sweep tiny [denoise.steps=7]" in lab("collect", "--set", "denoise.steps=7").out
    assert "tiny [denoise.steps=7]: 6 done" in lab("status", "--set", "denoise.steps=7").out
    assert lab.states() == ["new"] * 6 and "has not been submitted" in lab("collect", code=1).err


def test_the_papers_figures_are_marked_as_quoted(lab, finish, tmp_path):
    shutil.copytree(DEMO, tmp_path / "data/yelp")
    lab.write_sweep(dataset=["yelp"], seed=[1, 2])
    finish("--data", tmp_path / "data", "--only", "seed=1")
    assert "saliency,quoted,74.2,26.8," in written(lab, "tables/test-scores-bart-on-yelp.csv")
    assert "from Sinclair (2022)" in written(lab, "tables.md") and "stand-in" in written(lab, "tables.md")


def test_an_archive_gives_the_same_tables_without_the_root(lab, finish, tmp_path, capsys):
    finish("--only", "seed=1,2")
    expected, archive = written(lab, "tables.md"), shutil.move(lab.folder / "out/archive.zip", tmp_path / "a.zip")
    shutil.rmtree(lab.root)
    assert main(["collect", str(archive), "--out", str(tmp_path / "laptop")]) == 0
    assert (tmp_path / "laptop/tables.md").read_text() == expected and archive.stat().st_size < 100_000

    both = [str(archive), str(tmp_path / "laptop/archive.zip"), "--only", "seed=1", "--only", "noise=saliency"]
    assert main(["collect", *both, "--out", str(tmp_path / "both")]) == 0
    assert (tmp_path / "both/tables/test-scores-demo.csv").read_text().count("saliency,1 of 1") == 2

    archive.write_bytes(archive.read_bytes()[:-100])
    assert main(["collect", str(archive)]) == 1 and "not a whole archive" in capsys.readouterr().err
