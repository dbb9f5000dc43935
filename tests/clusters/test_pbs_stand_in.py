"""The stand-in, and our reading of qstat, against what OpenPBS 23.06.06 was recorded to do."""

import json
import re
import subprocess

import pytest
from lab import until
from pbs_stand_in import as_text, recorded

from launch.schedulers import qstat
from launch.schedulers.base import Cause


def real_job(name):
    (job,) = json.loads(recorded(name)["stdout"])["Jobs"].values()
    nested = {f"{key}.{part}": value[part] for key, value in job.items() if isinstance(value, dict) for part in value}
    return {key: str(value) for key, value in (job | nested).items() if not isinstance(value, dict)}


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


def assert_reply(name, *command):
    done, real = run(*command), recorded(name)
    assert (done.returncode, re.sub(r"\d+\.", "N.", done.stderr)) == (
        real["exit_code"],
        re.sub(r"\d+\.", "N.", real["stderr"]),
    )
    return done


def assert_job(name, job_id):
    def essentials(job):
        return [job.get(key) for key in ("job_state", "substate", "Exit_status")], qstat.cause(job)

    def ours():
        return essentials(qstat.parse(run("qstat", "-x", "-f", job_id).stdout)[qstat.number(job_id)])

    until(lambda: ours() == essentials(real_job(name)), 5)


@pytest.fixture
def qsub(pbs, tmp_path):
    def submit(text, *options):
        (tmp_path / "script").write_text(text)
        return assert_reply("qsub_plain", "qsub", *options, tmp_path / "script").stdout.strip()

    return submit


def test_its_text_reads_like_the_real_text():
    real = recorded("qstat_x_text_failed")["stdout"]
    (job,) = qstat.parse(real).values()
    assert job["Variable_List"].endswith("PBS_O_QUEUE=workq,PBS_O_HOST=pbs01") and job["Exit_status"] == "3"
    assert as_text("8.pbs01", job).replace("\n\t", "") == real.replace("\n\t", "")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("finished_ok", None),
        ("failed", None),
        ("dependent_of_failed", None),
        ("killed_at_walltime", Cause.WALLTIME),
        ("deleted_while_queued", Cause.CANCELLED),
        ("deleted_while_running", Cause.CANCELLED),
        ("preempted_deleted", Cause.PREEMPTED),
    ],
)
def test_real_endings_are_understood(name, cause):
    assert qstat.cause(real_job(f"qstat_x_{name}")) == cause


def test_endings_and_dependencies(pbs, qsub, tmp_path):
    assert_job("qstat_x_finished_ok", qsub("true"))
    assert_job("qstat_x_failed", failed := qsub("exit 3"))
    assert_job("qstat_x_dependent_of_failed", qsub("true", "-W", f"depend=afterok:{failed}"))
    assert_job("qstat_running", late := qsub("sleep 60", "-o", str(tmp_path / "log")))
    assert_job("qstat_held_by_dependency", qsub("true", "-W", f"depend=afterok:{late}"))
    pbs.overrun(late)
    assert_job("qstat_x_killed_at_walltime", late)
    assert (tmp_path / "log").read_text() in recorded("job_output_killed_at_walltime")["stdout"]
    assert_job("qstat_running", deleted := qsub("sleep 60"))
    assert_reply("qdel_running", "qdel", deleted)
    assert_job("qstat_x_deleted_while_running", deleted)
    assert_reply("qdel_finished", "qdel", deleted)
    pbs.max_run = 0
    assert_job("qstat_queued", queued := qsub("true"))
    assert_reply("qdel_queued", "qdel", queued)
    assert_job("qstat_x_deleted_while_queued", queued)


@pytest.mark.parametrize(
    ("method", "name"),
    [("R", "qstat_preempted_requeued"), ("S", "qstat_preempted_suspended"), ("D", "qstat_x_preempted_deleted")],
)
def test_preemption(pbs, qsub, method, name):
    assert_job("qstat_running", job := qsub("sleep 60"))
    pbs.max_run = 0
    pbs.preempt(job, method)
    assert_job(name, job)


def test_refusals(pbs, qsub, tmp_path):
    assert_job("qstat_x_finished_ok", job := qsub("true"))
    assert_reply("qstat_x_unknown", "qstat", "-x", "-f", "99999.pbs01")
    assert_reply("qdel_unknown", "qdel", "99999.pbs01")
    assert_reply("qsub_refused_unknown_queue", "qsub", "-q", "nosuch", tmp_path / "script")
    pbs.max_queued, pbs.history = 0, False
    assert_reply("qsub_refused_max_queued", "qsub", tmp_path / "script")
    assert_reply("qstat_x_finished_history_off", "qstat", "-x", "-f", job)
    assert_reply("qdel_finished_history_off", "qdel", job)
    with pytest.raises(json.JSONDecodeError):
        json.loads(run("qstat", "-f", "-F", "json").stdout)
