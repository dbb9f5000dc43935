"""A PBS server that runs real job scripts. test_pbs_stand_in.py holds it to captures of a real one."""

import contextlib
import getopt
import getpass
import json
import os
import signal
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

RECORDED = Path(__file__).with_name("pbs_recorded")
CLIENT = """#!{python} -IS
import json, os, socket, sys
with socket.socket(socket.AF_UNIX) as link:
    link.connect({address!r})
    link.sendall(json.dumps([os.path.basename(sys.argv[0]), sys.argv[1:], "PBS_JOBID" in os.environ]).encode() + b"\\n")
    code, out, err = json.load(link.makefile())
sys.stdout.write(out), sys.stderr.write(err), sys.exit(code)
"""


def recorded(name):
    return json.loads((RECORDED / f"{name}.json").read_text())


def as_text(job_id, attributes):
    """`qstat -f` folds long lines, and starts each continuation with a tab."""
    lines = [f"    {key} = {value}" for key, value in attributes.items() if value is not None]
    folded = ["\n\t".join(line[start : start + 78] for start in range(0, len(line), 78)) for line in lines]
    return "\n".join([f"Job Id: {job_id}", *folded, "", ""])


@dataclass
class Job:
    id: str
    script: str
    options: dict
    resources: dict
    depend: tuple | None
    owner: str = getpass.getuser()
    state: str = "Q"
    substate: int = 10
    exit_status: int | None = None
    comment: str | None = None
    used: str | None = None
    runs: int = 0
    process: subprocess.Popen | None = None
    fate: dict = field(default_factory=dict)  # what to become once the process is gone
    kill_at: float = float("inf")
    notes: str = ""

    def attributes(self):
        return {
            "Job_Name": self.options.get("-N", "script"),
            "Job_Owner": f"{self.owner}@pbs01",
            "resources_used.walltime": self.used,
            "job_state": self.state,
            "queue": self.options.get("-q", "workq"),
            "Resource_List.walltime": self.resources.get("walltime"),
            "substate": self.substate,
            "comment": self.comment,
            "Exit_status": self.exit_status,
        }


class Server:
    kill_delay = 10
    history = True
    down = False
    version = 23
    max_queued = None
    max_run = 2
    works_on_nodes = False  # whether a job can reach the server

    def __init__(self, home):
        self.home, self.jobs, self.calls, self.most_at_once = home, {}, [], 0
        self.lock, self.closing = threading.RLock(), threading.Event()
        self.sockets = tempfile.TemporaryDirectory()  # a socket's path must be short
        address, server = f"{self.sockets.name}/pbs", self

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                self.wfile.write(json.dumps(server.answer(*json.loads(self.rfile.readline()))).encode())

        self.bin = home / "bin"
        self.bin.mkdir(parents=True)
        for name in ("qsub", "qstat", "qdel"):
            (self.bin / name).write_text(CLIENT.format(python=os.path.realpath(sys.executable), address=address))
            (self.bin / name).chmod(0o755)
        self.listener = socketserver.UnixStreamServer(address, Handler)
        threading.Thread(target=self.listener.serve_forever, args=(0.02,)).start()
        self.scheduler = threading.Thread(target=self._schedule)
        self.scheduler.start()

    def close(self):
        self.closing.set()
        self.scheduler.join()
        self.listener.shutdown()
        self.listener.server_close()
        for job in self.jobs.values():
            if job.process:
                self._signal(job, signal.SIGKILL)
                job.process.wait()
        self.sockets.cleanup()

    def job(self, job_id):
        return self.jobs.get(f"{str(job_id).split('.')[0]}.pbs01")

    def unfinished(self):
        with self.lock:
            return [job for job in self.jobs.values() if job.state != "F"]

    # What the site can do to a running job

    def overrun(self, job_id):
        job = self.job(job_id)
        job.notes += "=>> PBS: job killed: walltime 11 exceeded limit 10\n"
        status, substate = (-29, 93) if self.version > 18 else (271, 91)
        self._stop(job, state="F", substate=substate, exit_status=status, used="99:00:00")

    def preempt(self, job_id, method):
        job = self.job(job_id)
        if method == "S":
            self._signal(job, signal.SIGSTOP)
            job.state, job.substate = "S", 45
        elif method == "R":
            self._stop(job, state="Q", substate=10, exit_status=-11)
        else:
            self._stop(
                job, state="F", substate=91, exit_status=271, comment="Job run and terminated by Scheduler@pbs01"
            )

    def resume(self, job_id):
        job = self.job(job_id)
        job.state, job.substate = "R", 42
        self._signal(job, signal.SIGCONT)

    def lose_node(self, job_id):
        self._signal(self.job(job_id), signal.SIGKILL)

    # Commands

    def answer(self, command, arguments, from_node):
        with self.lock:
            self.calls.append([command, *arguments])
            if self.down or (from_node and not self.works_on_nodes):
                reply = recorded(f"{command}_server_down")
                return reply["exit_code"], reply["stdout"] * ("json" in arguments), reply["stderr"]
            return getattr(self, command)(arguments)

    def qsub(self, arguments):
        pairs, (script,) = getopt.getopt(arguments, "N:q:P:l:W:j:o:S:v:m:M:")
        options = dict(pairs)
        if options.get("-q", "workq") not in ("workq", "gpu_1"):
            return 170, "", "qsub: Unknown queue\n"
        if self.max_queued is not None and len(self.unfinished()) >= self.max_queued:
            return 38, "", "qsub: would exceed queue generic's per-user limit\n"
        resources = dict(value.split("=", 1) for flag, value in pairs if flag == "-l")
        depend = tuple(options["-W"].removeprefix("depend=").split(":")) if "-W" in options else None
        job = Job(f"{len(self.jobs)}.pbs01", Path(script).read_text(), options, resources, depend)
        self.jobs[job.id] = job
        if depend:
            job.state, job.substate = "H", 22
            if not self.history and self.job(depend[1]).state == "F":
                job.state, job.substate = "F", 92
        self.most_at_once = max(self.most_at_once, len(self.unfinished()))
        return 0, f"{job.id}\n", ""

    def qstat(self, arguments):
        pairs, ids = getopt.getopt(arguments, "xfEQF:")
        options = dict(pairs)
        if "-F" in options:
            return 0, recorded("qstat_invalid_json_job_name")["stdout"], ""
        if "-Q" in options:
            return (0, "", "") if ids[0] in ("workq", "gpu_1") else (170, "", f"qstat: Unknown queue {ids[0]}\n")
        if "-x" in options and not self.history:
            return 0, "", "".join(f"qstat: PBS is not configured to maintain job history {i}\n" for i in ids)
        unknown = [f"qstat: Unknown Job Id {job_id}\n" for job_id in ids if not self.job(job_id)]
        jobs = [self.job(job_id) for job_id in ids if self.job(job_id)] if ids else self.unfinished()
        return 153 * bool(unknown), "".join(as_text(job.id, job.attributes()) for job in jobs), "".join(unknown)

    def qdel(self, ids):
        code, errors = 0, ""
        for job_id in ids:
            job = self.job(job_id)
            if not job or (job.state == "F" and not self.history):
                code, errors = 153, f"{errors}qdel: Unknown Job Id {job_id}\n"
            elif job.state == "F":
                code, errors = 35, f"{errors}qdel: Job has finished {job_id}\n"
            elif job.process:
                self._stop(job, state="F", substate=91, exit_status=271)
            else:
                job.state, job.substate = "F", 91
        return code, "", errors

    # The scheduler

    def _schedule(self):
        while not self.closing.wait(0.02):
            with self.lock:
                for job in self.unfinished():
                    if job.process:
                        self._watch(job)
                    elif job.state == "H":
                        self._release(job)
                    elif sum(bool(other.process) for other in self.jobs.values()) < self.max_run:
                        self._start(job)

    def _release(self, job):
        kind, parent = job.depend[0], self.job(job.depend[1])
        if parent.state != "F" or (not parent.runs and parent.substate == 91):
            return  # deleting a job before it starts leaves its dependents held
        wanted = {"afterany": True, "afterok": parent.exit_status == 0, "afternotok": parent.exit_status != 0}[kind]
        job.state, job.substate = ("Q", 10) if wanted and parent.runs else ("F", 92)

    def _start(self, job):
        """In the home folder, and without the submitter's variables."""
        script = self.home / f"{job.id}.SC"
        script.write_text(job.script)
        env = {"HOME": str(self.home), "PATH": f"{self.bin}:/usr/bin:/bin", "PBS_JOBID": job.id, "OMP_NUM_THREADS": "1"}
        env |= dict([job.options["-v"].split("=", 1)] if "-v" in job.options else [])
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        job.process = subprocess.Popen(
            ["bash", script], cwd=self.home, env=env, start_new_session=True, umask=0o77, **quiet
        )
        job.state, job.substate, job.runs = "R", 42, job.runs + 1

    def _watch(self, job):
        if time.monotonic() > job.kill_at:
            self._signal(job, signal.SIGKILL)
        if (code := job.process.poll()) is None:
            return
        own = {"state": "F", "substate": 93 if code else 92, "exit_status": code if code >= 0 else 256 - code}
        vars(job).update(job.fate or own, process=None, fate={}, kill_at=float("inf"))
        if "-o" in job.options:
            with contextlib.suppress(OSError):
                Path(job.options["-o"]).write_text(job.notes)

    def _stop(self, job, **fate):
        with self.lock:
            job.fate, job.kill_at = fate, time.monotonic() + self.kill_delay
            self._signal(job, signal.SIGTERM)

    def _signal(self, job, number):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(job.process.pid, number)
