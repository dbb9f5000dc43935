"""Sweep files, bad input and dry runs. Nothing here starts a job."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from launch.__main__ import main
from launch.plan import plan
from launch.runs import Run
from launch.site import load_site
from launch.survey import ALIVE, STOPPED, WAITING, Standing
from launch.sweep import Cell, load_sweep
from sst.data.corpus import DEMO


def folders(lab, *options):
    return [row["folder"] for row in json.loads(lab("submit", "--dry-run", "--json", *options).out)]


@pytest.mark.parametrize(
    ("name", "runs"),
    [("bart", 36), ("best", 6), ("yelp-cpu", 9), ("demo", 6), ("delete-only", 36), ("polarity", 28 * 3)],
)
def test_the_bundled_sweeps(name, runs):
    assert len(load_sweep(name).cells) == runs


@pytest.mark.parametrize("name", ["local", "slurm", "pbs", "lengau"])
def test_the_bundled_sites(name):
    assert load_site(name).scheduler == name.replace("lengau", "pbs")


def test_the_command_line_wins_over_a_datasets_own_settings():
    def thresholds(*overrides):
        return [settings.saliency.threshold for settings in load_sweep("bart", overrides).settings.values()]

    assert thresholds() == [15, 5.5]
    assert thresholds("saliency.threshold=9") == [9, 9]
    assert thresholds("datasets.yelp.saliency.threshold=9") == [9, 5.5]
    assert thresholds("dataset=yelp") == [15]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "denoise.step=5"], "unknown setting 'denoise.step': did you mean 'denoise.steps'?"),
        (["--set", "sede=5"], "did you mean 'seed'?"),
        (["--set", "denoise.steps=many"], "denoise.steps = 'many': should be a valid integer"),
        (["--set", "denoise.learning_rate=nan"], "should be a finite number"),
        (["--set", "denoise=3"], "should be a table"),
        (["--set", "datasets=3"], "datasets should hold a table"),
        (["--set", "datasets.dmeo.denoise.steps=3"], "unknown dataset 'dmeo'"),
        (["--set", "seed=[1,1]"], "seed lists a value twice"),
        (["--set", "seed=[]"], "at least 1 item"),
        (["--set", f"seed={list(range(10_001))}"], "over the limit"),
        (["--set", "noise=rationale-100"], "unknown noise"),
        (["--set", "noise=AG03-D"], "bart always masks"),
        (["--set", "method=polarity-denoising", "--data", "/nowhere"], "train.en and train.de in /nowhere/wmt-en-de"),
        (["--set", "transformer.heads=5"], "no multiple of transformer.heads"),
        (["--set", "method=gpt"], "unknown method 'gpt'"),
        (["--set", "dataset=imdb"], "unknown dataset 'imdb'"),
        (["--set", "dataset=yelp", "--data", "/nowhere"], "`launch prepare` downloads it"),
        (["--set", "pretrained.bart=./nothing"], "needs config.json"),
        (["--set", "steps"], "expected KEY=VALUE"),
        (["--only", "seed=9"], "unknown seed '9'"),
        (["--only", "colour=red"], "unknown --only key"),
        (["--site", "lengua"], "did you mean 'lengau'?"),
        (["--site", "absent.toml"], "No such file"),
        (["--root", "50%j"], "cannot have '%'"),
    ],
)
def test_bad_input_gets_one_line_and_nothing_is_written(lab, options, message):
    error = lab("submit", *options, code=1).err
    assert message in error and error.count("\n") == 1 and not lab.root.exists()


def test_bad_files_are_named(lab, tmp_path):
    lab.write_site(walltime="12:00:00")
    assert "did you mean 'walltime_minutes'" in lab("submit", code=1).err
    lab.write_site()
    lab.write_sweep(pretrained={"judge": str(lab.models["bart"])})
    assert "not negative and positive" in lab("submit", code=1).err
    lab.sweep.write_text("dataset = [")
    assert "not valid TOML" in lab("submit", code=1).err
    lab.write_sweep(dataset=["mine"])
    (shutil.copytree(DEMO, tmp_path / "data/mine") / "sentiment.train.1").write_text("")
    assert "sentiment.train.1 has no sentences" in lab("submit", "--data", tmp_path / "data", code=1).err
    assert not lab.root.exists()


@pytest.mark.parametrize("command", ["sbatch", "qsub"])
def test_a_login_node_is_not_trained_on_by_default(tmp_path, monkeypatch, capsys, command):
    words = ["submit", "demo", "--dry-run", "--root", str(tmp_path / "root")]
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(words) == 0
    (tmp_path / command).touch(0o755)
    assert main(words) == 1 and f"{command} is on the PATH" in capsys.readouterr().err


def test_a_runs_name_follows_its_settings_and_data_alone(lab, tmp_path):
    corpus = shutil.copytree(DEMO, tmp_path / "data/demo")
    first = folders(lab)
    assert not lab.root.exists()
    lab("prepare", "--data", tmp_path / "data")
    lab.write_site(walltime_minutes=5, cpus=3)
    assert folders(lab) == first == folders(lab, "--set", "seed=[1,2]")[:1]
    assert folders(lab, "--set", "denoise.patience=3") == first != folders(lab, "--set", "denoise.patience=4")
    path = corpus / "sentiment.train.0"
    path.write_text(path.read_text().replace("bad", "sad"))
    assert folders(lab) != first


def test_only_needs_just_its_own_data(real_data, tmp_path, capsys):
    (tmp_path / "amazon").symlink_to(real_data / "amazon")
    words = [
        "submit",
        "bart",
        "--site",
        "local",
        "--dry-run",
        "--json",
        "--data",
        tmp_path,
        "--root",
        tmp_path / "root",
    ]
    assert main([*map(str, words), "--only", "dataset=amazon", "--only", "seed=1,2"]) == 0
    assert len(json.loads(capsys.readouterr().out)) == 12


def test_runs_wait_while_another_builds_their_long_stage():
    standings = [Standing(Run(Cell("m", "d", "n", i), Path(str(i))), "new") for i in range(4)]
    lacking = dict(zip((each.run for each in standings), [{"a"}, {"a"}, {"b"}, set()], strict=True))

    def verbs(first):
        standings[0].state = first
        return " ".join(action.verb for action in plan(standings, None, lacking=lacking))

    assert verbs("new") == "submit hold submit submit"
    assert verbs("running") == "skip hold submit submit"
    assert verbs("failed") == "skip submit submit submit"


@given(
    st.lists(st.sampled_from([*WAITING, *ALIVE, *STOPPED, "done"])),
    st.integers(-2, 12),
    st.integers(0, 3),
    st.booleans(),
)
def test_a_plan_fills_the_room_with_runs_before_successors(states, room, successors, retry):
    standings = [Standing(Run(Cell("m", "d", "n", i), Path(str(i))), state) for i, state in enumerate(states)]
    actions = plan(standings, room, successors, retry)
    wanted = [state in WAITING or (retry and state in STOPPED) for state in states]
    assert [action.verb != "skip" for action in actions] == wanted
    submitted, room = [action for action in actions if action.verb == "submit"], max(0, room)
    assert len(submitted) == min(room, sum(wanted))
    assert sum(1 + action.successors for action in submitted) == min(room, sum(wanted) * (1 + successors))
