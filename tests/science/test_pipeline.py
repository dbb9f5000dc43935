import multiprocessing
import os
import random
import signal
import time
from concurrent.futures import ProcessPoolExecutor

import pytest
import tiny
import torch
from transformers import BartForConditionalGeneration

from sst import files
from sst.data.corpus import DEMO
from sst.data.reading import read_corpus
from sst.errors import UserError
from sst.hardware import Hardware
from sst.methods import stages_of
from sst.models.rewriter import Rewriter
from sst.runtime import Interrupted, Supervisor, Work
from sst.training.transfer import build_outputs

# Children of a fork server have torch loaded already, so starting one takes milliseconds.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["sst.trial", "transformers.models.gpt2.modeling_gpt2", "torch._dynamo"])


def metrics(folder):
    return files.read_record(folder / "metrics.json")


def test_a_finished_run_has_its_outputs_and_a_stock_model_and_no_optimizer_state(finished):
    assert sorted(path.name for path in finished.iterdir()) == [
        "metrics.json",
        "model",
        "outputs.txt",
        "test.json",
        "verdicts.json",
    ]
    assert len((finished / "outputs.txt").read_text().splitlines()) == 100
    history = metrics(finished)["stages"]["denoise"]["figures"]["history"]
    assert history[-1]["loss"] < history[0]["loss"]
    bart = BartForConditionalGeneration.from_pretrained(finished / "model")
    assert bart.lm_head.weight is bart.model.shared.weight and bart.generation_config.num_beams in (None, 1)


@pytest.mark.parametrize(
    ("changes", "renamed"),
    [
        ({"seed": 2}, "denoise self_train outputs score"),
        ({"noise": "rationale-30"}, "masks denoise self_train outputs score"),
        ({"self_train": {"steps": 11}}, "self_train outputs score"),
        ({"classifier": {"hidden": 17}}, "classifier denoise self_train outputs baselines score"),
        ({"saliency": {"threshold": 3.0}}, ""),
    ],
)
def test_a_change_renames_only_the_stages_that_it_affects(models, tmp_path, changes, renamed):
    before, after = (stages_of(tiny.pipeline(models, tmp_path, **given).experiment) for given in ({}, changes))
    assert [new.name for old, new in zip(before, after, strict=True) if old.key != new.key] == renamed.split()


def test_data_that_changed_in_the_queue_is_refused(models, tmp_path):
    run = tiny.pipeline(models, tmp_path)
    run.experiment.identities["corpus"] = "earlier"
    with pytest.raises(UserError, match="has changed since"):
        run.run()


def test_a_record_from_a_later_format_is_refused(tmp_path):
    (tmp_path / "metrics.json").write_text('{"format": 99}')
    with pytest.raises(UserError, match="has format 99"):
        metrics(tmp_path)


class Mortal(Supervisor):
    """Saves at every step, and gets a signal a few milliseconds after it has been consulted `calls` times.

    Without a delay, it gets the signal just before its next checkpoint is renamed, which a timer can miss.
    """

    checkpoint_seconds = 0

    def __init__(self, calls, delay, number):
        self.calls, self.delay, self.stop = calls, delay, False
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "stop", True))
        signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), number))

    def stop_requested(self):
        return self.stop

    def before_write(self):
        self.calls -= 1
        if self.calls == 0 and self.delay:
            signal.setitimer(signal.ITIMER_REAL, self.delay)
        elif self.calls == 0:
            files.sync = lambda path: path.parent.name == "checkpoints" and signal.raise_signal(signal.SIGALRM)


def live_briefly(models, root, *fate):
    try:
        tiny.pipeline(models, root, supervisor=Mortal(*fate)).run()
    except Interrupted:
        os._exit(75)


@pytest.mark.skipif(torch.cuda.is_available(), reason="only the CPU repeats itself bit for bit")
def test_twenty_kills_change_no_bit(models, finished, tmp_path):
    rng, stages, torn = random.Random(0), set(), 0
    for kill in range(20):
        # Timers start as a save begins, so the short ones strike within it. The classifier has the most steps.
        stage = next((path.name for path in tmp_path.glob("run/work/*")), "masks")
        calls = rng.randint(*{"classifier": (20, 40), "denoise": (5, 12)}.get(stage, (3, 4)))
        number = signal.SIGKILL if kill % 2 else signal.SIGTERM
        delay = rng.uniform(1e-4, 4e-3) * (kill not in (1, 9))
        child = FORKS.Process(target=live_briefly, args=(models, tmp_path, calls, delay, number))
        child.start()
        child.join()
        assert child.exitcode in (75, -signal.SIGKILL)
        stages.add(stage)
        torn += any(tmp_path.glob("run/work/*/scratch/**/checkpoints/.*"))
    assert stages >= {"masks", "classifier", "denoise", "self_train"} and torn >= 2
    tiny.pipeline(models, tmp_path).run()
    for name in ("model/model.safetensors", "outputs.txt"):
        assert (tmp_path / "run" / name).read_bytes() == (finished / name).read_bytes()
    for name, stage in metrics(finished)["stages"].items():
        assert metrics(tmp_path / "run")["stages"][name]["figures"] == stage["figures"]


def test_a_job_drops_a_shared_stage_that_another_has_finished(models, tmp_path):
    class Overtaker(Supervisor):
        def report(self, progress):
            if progress["stage"] == "classifier (encoding)":
                tiny.pipeline(models, tmp_path, "faster").run()
                self.stop_requested = lambda: asked.append(1)

    asked = []
    tiny.pipeline(models, tmp_path, supervisor=Overtaker()).run()
    assert len(asked) == 1 and metrics(tmp_path / "run") == metrics(tmp_path / "faster")


def race(models, root, seed):
    """Every racer builds its own classifier, and each comes out different, as on a GPU."""
    run = tiny.pipeline(models, root, f"run-{seed}", "saliency", seed, denoise={"steps": 30}, self_train={"steps": 1})
    publish, seed_torch = files.publish, torch.manual_seed
    torch.manual_seed = lambda value: seed_torch(value + seed)

    def publish_together(folder, target):
        if target.name.startswith("classifier"):
            (root / f"built-{files.digest_files(folder / 'head.safetensors')}").touch()
            deadline = time.monotonic() + 120
            while len(list(root.glob("built-*"))) < 8 and time.monotonic() < deadline:
                time.sleep(0.01)
        return publish(folder, target)

    files.publish = publish_together
    run.run()
    return metrics(run.folder)["stages"]


def test_eight_jobs_that_miss_a_shared_stage_use_one_result(models, tmp_path):
    with ProcessPoolExecutor(8, FORKS) as pool:
        results = list(pool.map(race, [models] * 8, [tmp_path] * 8, range(8)))
    (published,) = tmp_path.glob("stages/classifier-*")
    assert len(list(tmp_path.glob("built-*"))) == 8
    used = {stages[name]["used"]["classifier"] for stages in results for name in ("denoise", "self_train", "score")}
    assert used == {files.read_record(published / "stage.json")["digest"]}


def test_the_test_set_is_decoded_in_full_precision(finished, tmp_path, monkeypatch):
    used, freeze = [], Rewriter.freeze
    monkeypatch.setattr(Rewriter, "freeze", lambda self, given: used.append(given.precision) or freeze(self, given))
    build_outputs(Work("outputs", tmp_path, tmp_path, Hardware.detect("bf16")), read_corpus(DEMO), finished)
    assert used == ["fp32"] and (tmp_path / "outputs.txt").read_text() == (finished / "outputs.txt").read_text()
