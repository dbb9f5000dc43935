"""The plugin, as any submitit program would use it."""

import operator
import os
import time

import pytest
import submitit
from lab import AWKWARD, until

from launch.schedulers.pbs_plugin import PbsJob


@pytest.fixture
def executor(pbs, tmp_path):
    PbsJob.watcher.clear()  # each stand-in's ids start at 0
    executor = submitit.AutoExecutor(tmp_path / AWKWARD / "%j", cluster="pbs")
    executor.update_parameters(name="a test", timeout_min=90, gpus_per_node=1, mem_gb=2, pbs_queue="gpu_1")
    return executor


def test_results_logs_and_errors_come_back(pbs, executor):
    jobs = executor.map_array(operator.truediv, [6, 1], [3, 0])
    talker = executor.submit(lambda: print("hello from", submitit.JobEnvironment().job_id, os.getcwd()))
    assert jobs[0].result() == 2
    assert "ZeroDivisionError" in str(jobs[1].exception())
    talker.wait()
    assert f"hello from {talker.job_id} {os.getcwd()}" in talker.stdout()
    assert pbs.job(0).resources == {"select": "1:ncpus=1:ngpus=1:mem=2048mb", "walltime": "01:30:00"}
    until(lambda: not pbs.unfinished())
    assert [job.get_info()["State"] for job in jobs] == ["COMPLETED", "FAILED"]


@pytest.mark.parametrize(("history", "state"), [(True, "CANCELLED"), (False, "FINISHED")])
def test_a_cancelled_job_is_done_but_not_while_the_server_is_down(pbs, executor, history, state):
    pbs.max_run, pbs.history = 0, history
    job = executor.submit(time.sleep, 60)
    assert job.state == "PENDING"
    job.cancel()
    pbs.down = True
    assert not job.done(force_check=True)
    pbs.down = False
    until(lambda: job.done(force_check=True))
    assert job.state == state


def test_a_checkpointable_function_continues_past_its_walltime(pbs, executor):
    class Count:
        def __call__(self, start):
            time.sleep(60 * (start == 0))
            return start

        def checkpoint(self, start):
            return submitit.helpers.DelayedSubmission(self, start + 1)

    pbs.works_on_nodes = True
    executor.update_parameters(timeout_min=1, pbs_signal_delay_s=56)
    assert executor.submit(Count(), 0).result() == 1
    assert len(pbs.jobs) == 2


def test_unknown_parameters_and_several_nodes_are_refused(executor):
    with pytest.raises(NameError, match="partition"):
        executor.update_parameters(pbs_partition="x")
    with pytest.raises(ValueError, match="one task on one node"):
        executor.update_parameters(nodes=2)
