"""Times sst side by side with stock transformers and CTranslate2.

With --data and --model it uses real sentences and a trained model. Without them it makes up token ids of the same
lengths for a bart-base with random weights, which needs no download.
"""

import argparse
from pathlib import Path

import decoding
import saliency
import saving
import scoring
import torch
import training
import whole_job
from workload import MadeUp, Real

from sst.hardware import Hardware, keep_freed_memory, native_precision

ON_TOKENS = ["training", "memory", "decoding", "sentence", "job", "checkpoint"]
ON_TEXT = ["saliency", "scoring"]


def main():
    parser = argparse.ArgumentParser(prog="python tests/benchmarks/speed", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=ON_TOKENS + ON_TEXT, help="(all that the inputs allow)")
    parser.add_argument("--data", type=Path, metavar="DATASET_DIR")
    parser.add_argument("--model", type=Path, metavar="MODEL_DIR", help="a finished run's model/ folder")
    parser.add_argument("--device", type=torch.device, default=Hardware.detect().device)
    parser.add_argument("--precision", choices=["bf16", "fp16", "fp32"], help="(the device's own)")
    parser.add_argument("--no-graphs", action="store_true", help="train as `cuda_graphs = false` does")
    parser.add_argument("--steps", type=int, default=20, help="timed training steps (20)")
    parser.add_argument("--sentences", type=int, default=1000, help="to decode and to score (1000)")
    options = parser.parse_args()
    parts = options.only or ON_TOKENS + ON_TEXT * bool(options.data)
    if bool(options.data) != bool(options.model) or (not options.data and set(parts) & set(ON_TEXT)):
        parser.error("--data and --model go together, and saliency and scoring need them")

    keep_freed_memory()  # as in a job; it helps the peers too
    device, replays = options.device, options.device.type == "cuda" and not options.no_graphs
    hardware = Hardware(device, options.precision or native_precision(device), replays)
    workload = Real(options.data, options.model) if options.data else MadeUp()
    print(f"{hardware.describe()}; torch {torch.__version__}; {workload}")
    if "memory" in parts:
        training.peak_memory(workload, hardware)
    if {"training", "job"} & set(parts):
        step_seconds = training.steps(workload, hardware, options.steps)
    if {"decoding", "job"} & set(parts):
        decode_seconds = decoding.bulk(workload, hardware, options.sentences)
    if "sentence" in parts:
        decoding.one_sentence(workload, hardware)
    if "job" in parts:
        whole_job.compare(step_seconds, decode_seconds, decoding.classifying(workload, hardware, options.sentences))
    if "checkpoint" in parts:
        saving.compare(workload, hardware)
    if "saliency" in parts:
        saliency.compare(workload.corpus)
    if "scoring" in parts:
        scoring.compare(workload.corpus, device, options.sentences)


if __name__ == "__main__":
    main()
