"""Sweeps on this machine, through real processes."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import torch
from lab import until

import launch
from launch.job import MAX_STARTS_WITHOUT_PROGRESS


@pytest.mark.skipif(torch.cuda.is_available(), reason="only the CPU repeats itself bit for bit")
def test_a_real_run_that_is_killed_ends_like_an_unbroken_one(lab, finished, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "3")
    lab.write_site(paced=False, checkpoint_minutes=1e-4)
    lab.write_sweep(noise=["rationale-20"])
    for stage, number in (("classifier", signal.SIGKILL), ("denoise", signal.SIGTERM)):
        pid = int(lab("submit").out.partition("job ")[2].split()[0])
        until(lambda stage=stage: any(lab.root.glob(f"runs/*/work/{stage}/scratch/checkpoints/0*")), step=0.002)
        os.kill(pid, number)
        lab.reaches("interrupted")
    out = lab("submit", "--wait").out
    assert "Test scores: bart on demo" in out and "(synthetic)" in out and "-> positive:" in out
    (row,) = lab.rows()
    assert (row["state"], row["restarts"]) == ("done", 2)
    for name in ("model/model.safetensors", "outputs.txt"):
        assert Path(row["folder"], name).read_bytes() == (finished / name).read_bytes()


def test_a_trial_checks_resuming_and_estimates_the_sweep(lab):
    lab.write_site(paced=False)
    lab.write_sweep(seed=[1, 2, 3], noise=["saliency", "rationale-20"])
    out = lab("submit", "--trial", "--wait").out
    assert "Resuming works" in out and "The sweep's 6 runs need about" in out
    assert lab.states() == ["new"] * 6 and "The trial passed" in lab("status", "--trial").out


def test_edit_search_goes_from_its_trial_to_its_tables(lab):
    lab.write_site(paced=False)
    lab.write_sweep(method=["edit-search"], noise=["none"], critic={"steps": 20})
    assert "The sweep's 1 runs need about" in lab("submit", "--trial", "--wait").out
    (trial,) = lab.root.glob("runs/trial-*/metrics.json")
    assert '"critic"' in trial.read_text() and '"edit"' in trial.read_text()
    assert "Test scores: edit-search on demo" in lab("submit", "--wait").out


def test_one_job_runs_at_a_time_and_status_shows_its_progress(lab, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    lab.write_sweep(seed=[1, 2])
    lab.tell("hold")
    assert "1 not queued" in lab("submit").out
    lab.training()
    lab("submit")
    assert lab.states() == ["running", "waiting"]
    assert all(text in lab("status").out for text in ("denoise", "accuracy 50", "1:02:05"))
    lab("cancel", "--only", "seed=1")
    until(lambda: "stopped, with everything saved" in lab("logs").out)
    lab.release()
    lab("submit", "--wait", code=1)
    assert lab.states() == ["cancelled", "done"]
    lab("submit", "--wait", "--retry", "--only", "seed=1")
    assert "seed 2" not in lab("logs", "--only", "seed=1", "--follow").out


def test_each_gpu_gets_its_own_job(lab, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-a,GPU-b")
    lab.write_sweep(seed=[1, 2, 3])
    lab.tell("hold")
    lab("submit")
    jobs = [row["job"] for row in lab.rows() if row["job"]]
    devices = [psutil.Process(int(job)).environ()["CUDA_VISIBLE_DEVICES"] for job in jobs]
    assert devices == ["GPU-a", "GPU-b"]


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        ("OSError(28, 'No space left on device')", "full disk"),
        ("RuntimeError('CUDA out of memory. Tried to allocate 2 GiB')", "out of memory"),
        ("KeyError('x')", "KeyError: 'x'"),
    ],
)
def test_a_failure_keeps_its_traceback_and_waits_for_a_retry(lab, error, reason):
    lab.tell("hold")
    lab.tell("raise", error)
    assert reason in lab("submit", "--wait", code=1).out
    assert "0 submitted, 1 failed" in lab("submit").out and "Traceback" in lab("logs").out
    lab.release()
    lab("submit", "--wait", "--retry")


@pytest.mark.parametrize(
    ("setup", "reason"),
    [("echo no such module; exit 1", "it could not start: no such module"), ("kill -9 $$", "5 jobs in a row ended")],
)
def test_a_job_that_cannot_start_says_why(lab, setup, reason):
    lab.write_site(setup=[setup])
    assert reason in lab("submit", "--wait", code=1).out


def test_a_job_that_keeps_dying_stops(lab):
    lab.tell("hold")
    lab.tell("die")
    assert "no progress in 5 starts" in lab("submit", "--wait", code=1).out
    assert lab("logs").out.count("from step") == MAX_STARTS_WITHOUT_PROGRESS
    lab.release()
    lab("submit", "--wait", "--retry")


def test_a_superseded_job_writes_nothing(lab):
    lab.write_site(max_jobs=2)
    lab.tell("hold")
    lab("submit")
    row = lab.training()
    # As if the scheduler had wrongly said that the job was gone
    Path(row["folder"], "attempts/1/ending.json").write_text('{"format": 1, "cause": "preempted"}')
    claim = Path(row["folder"], "attempts/1/claim.json")
    claim.write_text(json.dumps(json.loads(claim.read_text()) | {"name": "lost"}))
    lab("submit")
    until(lambda: "a newer attempt has taken over" in lab("logs").out)
    assert lab.training()["job"] != row["job"] and not any(Path(row["folder"]).glob("work/*/scratch/*"))


def test_waiting_runs_use_the_code_as_it_was_at_submission(lab, tmp_path):
    checkout = tmp_path / "checkout"
    for package in ("launch", "sst"):
        shutil.copytree(Path(launch.__file__).parents[1] / package, checkout / package)
    lab.write_site(max_jobs=1)
    lab.write_sweep(seed=[1, 2])
    subprocess.run(lab.command_line("submit"), cwd=checkout, check=True)
    job = checkout / "launch/job.py"
    job.write_text(job.read_text().replace("Worker(Attempt(Path(folder))).work()", "sys.exit('edited')"))
    subprocess.run(lab.command_line("submit", "--wait"), cwd=checkout, check=True)
    lab.write_sweep(seed=[1, 2, 3])
    assert subprocess.run(lab.command_line("submit", "--wait"), cwd=checkout).returncode == 1
    assert [row["reason"] for row in lab.rows()] == ["", "", "it could not start: edited"]


def test_cancel_reaches_runs_that_an_edit_dropped_from_the_sweep(lab):
    lab.tell("hold")
    lab("submit")
    job = psutil.Process(int(lab.training()["job"]))
    lab.write_sweep(seed=[2])
    assert "has changed since" in lab("status").err
    lab("submit")
    assert "2 cancelled" in lab("cancel").out
    job.wait(20)


def test_commands_never_import_torch(lab):
    lab("submit", "--wait")
    for words in (lab.words("submit", "--dry-run"), lab.words("submit"), lab.words("status"), lab.words("collect")):
        check = f"import sys, launch.__main__ as m; assert m.main({words!r}) == 0; assert 'torch' not in sys.modules"
        subprocess.run([sys.executable, "-c", check], check=True)
