"""Sweeps on the PBS stand-in. Its compute nodes cannot reach the server, and its JSON is always invalid."""

import os
import signal
import subprocess

import pytest
from lab import until

from launch import job

NOISES = ["saliency", *(f"rationale-{level}" for level in (15, 20, 30, 40, 50))]


@pytest.fixture
def lab(pbs, lab):
    lab.write_site("pbs")
    return lab


@pytest.fixture
def running(lab):
    lab.tell("hold")
    lab("submit")
    return lab.training()["job"]


def test_real_training_continues_in_its_successor(pbs, lab):
    lab.write_site("pbs", paced=False, gpus=0)
    lab.write_sweep(denoise={"steps": 400, "validate_every": 20, "patience": 0})
    lab("submit")
    os.kill(pbs.job(lab.training()["job"]).process.pid, signal.SIGUSR2)  # which says that time is nearly up
    assert lab.reaches("done", seconds=120)["restarts"] == 1
    until(lambda: not pbs.unfinished())
    assert "denoise: resuming from step" in lab("logs").out
    assert "Test scores" in (lab.root / "results/tiny/tables.md").read_text()


def test_a_job_stops_before_its_walltime_unprompted(pbs, lab):
    # A job of one minute stops after 45 seconds, and this one is told that 44 have passed.
    lab.write_site("pbs", walltime_minutes=1, successors=0)
    lab.tell("hold")
    lab.tell("age", "44")
    lab("submit")
    lab.reaches("interrupted", reason="walltime", seconds=10)
    assert pbs.job(0).exit_status == job.UNFINISHED


@pytest.mark.parametrize("history", [True, False])
@pytest.mark.parametrize("event", ["walltime", "walltime on PBS Pro 18", "requeue", "lost node"])
def test_a_job_continues_with_nobody_logged_in(pbs, lab, running, event, history):
    pbs.history, pbs.version = history, 18 if "18" in event else 23
    {"requeue": lambda job: pbs.preempt(job, "R"), "lost node": pbs.lose_node}.get(event, pbs.overrun)(running)
    until(lambda: sum(job.runs for job in pbs.jobs.values()) == 2)
    lab.training(restarts=1, job=running if event == "requeue" else "1")
    until(lambda: lab("logs").out.count("from step") == 2)
    assert (lab("logs").out.count("from step 0,") == 2) == (event == "lost node")
    lab.release()
    until(lambda: not pbs.unfinished())
    assert lab.states() == ["done"] and len(pbs.jobs) == 2


def test_a_suspended_job_is_left_alone(pbs, lab, running):
    pbs.preempt(running, "S")
    lab("submit")
    assert lab.rows()[0]["reason"] == "suspended" and len(pbs.jobs) == 2
    pbs.resume(running)
    lab.release()
    lab.reaches("done", restarts=0)


def test_a_job_deleted_by_the_scheduler_is_resumed(pbs, lab, running):
    pbs.preempt(running, "D")
    until(lambda: not pbs.unfinished())
    assert lab.states() == ["interrupted"]
    lab.release()
    lab("submit", "--wait")


@pytest.mark.parametrize("history", [True, False])
@pytest.mark.parametrize("saves_in_time", [True, False])
def test_a_bare_qdel_cancels_the_successor_too(pbs, lab, running, history, saves_in_time):
    pbs.history, pbs.kill_delay = history, 1
    if not saves_in_time:
        lab.tell("stall")
    subprocess.run(["qdel", running], check=True)
    until(lambda: not pbs.unfinished())
    lab("submit")
    assert lab.states() == ["cancelled"] and len(pbs.jobs) == 2 and lab("logs").out.count("from step") == 1


@pytest.mark.parametrize("history", [True, False])
@pytest.mark.parametrize("command", ["status", "submit"])
def test_no_held_successor_outlives_a_job_deleted_in_the_queue(pbs, lab, history, command):
    pbs.history, pbs.max_run = history, 0
    lab("submit")
    subprocess.run(["qdel", "0"], check=True)
    assert [job.state for job in pbs.unfinished()] == ["H"]
    lab(command)
    assert not pbs.unfinished() and lab.states() == ["cancelled"]


def test_cancel_and_retry(pbs, lab, running):
    lab("cancel")
    until(lambda: not pbs.unfinished())
    assert pbs.job(1).runs == 0 and lab.states() == ["cancelled"]
    lab.release()
    lab("submit", "--retry", "--wait")
    assert lab("logs").out.count("from step 0,") == 1


def test_the_cause_is_kept_after_the_server_forgets(pbs, lab):
    lab.write_site("pbs", successors=0)
    lab.tell("hold")
    lab("submit")
    pbs.preempt(lab.training()["job"], "D")
    lab.reaches("interrupted", reason="preempted")
    pbs.history, pbs.down = False, True
    lab.reaches("interrupted", reason="preempted", seconds=0)


def test_a_failure_is_not_repeated_by_the_successor(pbs, lab, running):
    lab.tell("raise", "FloatingPointError('non-finite loss in denoise')")
    until(lambda: not pbs.unfinished())
    assert lab.rows()[0]["reason"] == "non-finite loss in denoise" and lab("logs").out.count("from step") == 1


def test_a_server_that_is_down_means_unknown(pbs, lab, running):
    pbs.down = True
    assert lab.states() == ["unknown"]
    assert "cannot connect to server" in lab("submit", code=1).err
    pbs.down = False
    assert lab.states() == ["running"] and len(pbs.jobs) == 2
    pbs.down = True
    lab("cancel", code=None)
    until(lambda: not pbs.unfinished())
    assert lab.states() == ["cancelled"]


@pytest.mark.parametrize("knows_the_cap", [True, False])
def test_36_runs_under_a_cap_of_10(pbs, lab, knows_the_cap):
    pbs.max_queued, pbs.max_run = 10, 0
    lab.write_site("pbs", **{"max_jobs": 10} if knows_the_cap else {})
    lab.write_sweep(noise=NOISES, seed=list(range(6)))
    out = lab("submit").out
    assert "26 not queued" in out and "--wait" in out and "*/10 * * * *" in out
    assert {row["noise"] for row in lab.rows() if row["state"] == "queued" and row["seed"] == 0} == set(NOISES)
    if not knows_the_cap:
        return
    assert sum(call[0] == "qsub" for call in pbs.calls) == 10
    pbs.calls.clear()
    lab("status")
    assert pbs.calls == [["qstat", "-f"]]

    pbs.max_run = 4
    with subprocess.Popen(lab.command_line("submit", "--wait"), stdout=subprocess.PIPE, text=True) as feeder:
        until(lambda: lab.states().count("done") > 5)
        pbs.down = True
        assert any("trying again" in line for line in iter(feeder.stdout.readline, ""))
        pbs.down = False
        assert "6 of 6" in feeder.communicate()[0]
    assert feeder.returncode == 0 and pbs.most_at_once == 10
    assert sum(job.runs for job in pbs.jobs.values()) == 36


def test_the_cron_line_works_in_a_bare_environment(pbs, lab):
    pbs.max_run = 0
    lab.write_site("pbs", max_jobs=1)
    lab.write_sweep(seed=[1, 2])
    cron = lab("submit").out.partition("*/10 * * * * ")[2].strip()
    pbs.max_run = 1
    lab.reaches("done")
    until(lambda: not pbs.unfinished())
    subprocess.run(["sh", "-c", cron], env={"HOME": str(lab.folder), "PATH": "/usr/bin:/bin"}, cwd="/", check=True)
    lab.reaches("done", "--only", "seed=2")


def test_submits_at_once_queue_each_run_once(pbs, lab):
    pbs.max_run = 0
    lab.write_site("pbs", max_jobs=10, successors=0)
    lab.write_sweep(seed=list(range(12)))
    submits = [subprocess.Popen(lab.command_line("submit"), stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [submit.wait() for submit in submits] == [0, 0, 0]
    assert len(pbs.jobs) == lab.states().count("queued") == 10


@pytest.mark.parametrize("reaches_the_queue", [True, False])
def test_a_submit_killed_halfway_loses_and_doubles_nothing(pbs, lab, reaches_the_queue):
    lab.write_site("pbs", successors=0)
    lab.write_sweep(seed=[1, 2])
    qsub = pbs.qsub

    def kill_the_submitter(arguments):
        submit.kill()
        return qsub(arguments) if reaches_the_queue else (1, "", "")

    pbs.qsub = kill_the_submitter
    submit = subprocess.Popen(lab.command_line("submit"))
    assert submit.wait() == -9
    pbs.qsub = qsub
    lab("submit", "--wait")
    assert sum(job.runs for job in pbs.jobs.values()) == 2


def test_lengau_needs_a_project_and_asks_for_its_gpu_queue(pbs, lab):
    pbs.max_run = 0
    assert "--project" in lab("submit", "--site", "lengau", code=1).err
    lab("prepare", "--site", "lengau", "--project", "CSCI $1")
    lab("submit", "--site", "lengau")
    first = pbs.job(0)
    assert (first.options["-q"], first.options["-P"]) == ("gpu_1", "CSCI $1")
    assert first.resources == {"select": "1:ncpus=9:ngpus=1", "walltime": "12:00:00"}


def test_a_refused_job_leaves_nothing_behind(pbs, lab):
    lab.write_site("pbs", queue="nosuch")
    assert "Unknown queue" in lab("prepare", code=1).err
    assert lab("submit", code=1).err == "error: pbs did not take the job: qsub: Unknown queue\n"
    assert lab.states() == ["waiting"]
