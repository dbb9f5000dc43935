"""Sweeps on a real SLURM. `eval "$(tests/clusters/one-node up DIR)"` starts one on loopback."""

import os
import subprocess
from pathlib import Path

import pytest
from lab import until

# These tests preempt and cancel jobs, so they never run on a cluster that other people use.
pytestmark = pytest.mark.skipif(
    not (Path(os.environ.get("SLURM_CONF", "")).parent / ".one-node").exists(),
    reason='needs the test cluster: eval "$(tests/clusters/one-node up DIR)"',
)


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@pytest.fixture
def lab(lab):
    lab.write_site("slurm", cpus=1, memory_gb=2)
    return lab


def test_a_sweep_goes_from_submit_to_table(lab):
    lab.write_site("slurm", paced=False, gpus=0, cpus=1, memory_gb=2, max_jobs=2, queue="low")
    lab.write_sweep(noise=["saliency", "rationale-20"], seed=[1, 2])
    lab("prepare")
    out = lab("submit", "--wait").out
    assert out.count("2 of 2") == 6 and "±" in out and lab.states() == ["done"] * 4
    assert "0 submitted, 4 done" in lab("submit").out


def test_real_training_survives_preemption_and_stays_cancelled_after_scancel(lab):
    lab.write_site("slurm", paced=False, gpus=0, cpus=1, memory_gb=2)
    lab.write_sweep(denoise={"steps": 10**6, "patience": 0})
    lab("submit")
    job = lab.training()["job"]
    slurm("sbatch", "--partition=high", "--cpus-per-task=16", "--output=/dev/null", "--wrap=true")
    lab.reaches("queued", seconds=120)
    assert "denoise: saved step" in lab("logs").out
    lab("submit")
    lab.training(job=job, restarts=1, seconds=120)
    until(lambda: "denoise: resuming from step" in lab("logs").out)
    slurm("scancel", job)
    lab.reaches("cancelled")
    assert "0 submitted, 1 cancelled" in lab("submit").out


def test_a_job_requeues_itself_before_the_time_limit(lab):
    lab.write_site("slurm", cpus=1, memory_gb=2, walltime_minutes=1)
    lab.tell("hold")
    lab("submit")
    job = lab.training()["job"]
    assert "gpu:1" in slurm("squeue", "--noheader", "--jobs", job, "-o", "%b")
    lab.training(job=job, restarts=1, seconds=120)
    lab.release()
    lab.reaches("done")
    assert lab("logs").out.count("from step 0,") == 1 and "TIMEOUT" not in slurm("sacct", "-D", "--jobs", job)


def test_a_job_that_is_being_signalled_is_still_running(lab):
    lab.tell("hold")
    lab("submit")
    job = lab.training()["job"]
    with subprocess.Popen(["sh", "-c", f"for _ in $(seq 200); do scancel --signal=CONT {job}; done"]) as signalling:
        while signalling.poll() is None:
            assert lab.states() == ["running"]


def test_a_killed_job_is_resumed_and_a_failed_one_exits_non_zero(lab):
    lab.tell("hold")
    lab.tell("die")
    lab("submit")
    lab.reaches("interrupted")
    lab.tell("raise", "RuntimeError('broken')")
    lab("submit")
    job = lab.reaches("failed", reason="RuntimeError: broken")["job"]
    assert slurm("squeue", "--noheader", "--states=all", "--jobs", job, "-o", "%T") == "FAILED"


def test_a_job_cancelled_in_the_queue_stays_cancelled(lab):
    lab.write_site("slurm", options={"begin": "now+1hour"})
    lab.write_sweep(seed=[1, 2])
    lab("submit")
    slurm("scancel", lab.reaches("queued", reason="BeginTime")["job"])
    assert lab.states() == ["cancelled", "queued"]
    lab("cancel")
    assert lab.states() == ["cancelled"] * 2 and not slurm("squeue", "--noheader", "--states=pending")


def test_an_unknown_partition_is_named(lab):
    lab.write_site("slurm", queue="lwo")
    assert "unknown partition 'lwo': did you mean 'low'" in lab("prepare", code=1).err
    assert "invalid partition" in lab("submit", code=1).err.lower()
