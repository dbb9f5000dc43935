"""Greedy decoding, in bulk and a sentence at a time, and the classifier's pass over the outputs."""

import importlib.util
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import torch
from timing import CORPUS, WHOLE, in_turns, report
from workload import EOS, padded

from sst.models import decoding
from sst.models.classifier import mean_states
from sst.models.frozen import frozen_copy

STOCK = "generate, batch 64"
ROUNDS = 2
SINGLES = 40


def batches(rows):
    return [rows[start : start + 64] for start in range(0, len(rows), 64)]


def generate(workload, hardware):
    bart = workload.bart().to(hardware.device, hardware.dtype)

    def decode(requests):
        outputs = []
        for batch in batches(requests):
            sources, starts = zip(*batch, strict=True)
            limits = [decoding.output_limit(source) for source in sources]
            ids, real = padded(sources, hardware)
            rows = bart.generate(ids, attention_mask=real, decoder_start_token_id=[*starts], max_new_tokens=max(limits))
            ended = [[*row[1 : limit + 1], EOS] for row, limit in zip(rows.tolist(), limits, strict=True)]
            outputs += [row[: row.index(EOS)] for row in ended]
        return outputs

    return decode


def ours(workload, hardware, vocabulary):
    decoder = decoding.GreedyDecoder.of_bart(workload.bart(), hardware, vocabulary)
    return lambda requests: decoder(*zip(*requests, strict=True))


def ctranslate2_int8(workload, hardware, batch_size):
    import ctranslate2

    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(str(workload.folder)).convert(folder, None, "int8", force=True)
        config = Path(folder, "config.json")  # without a start token of its own, it takes the prefix's first
        config.write_text(json.dumps(json.loads(config.read_text()) | {"decoder_start_token": None}))
        translator = ctranslate2.Translator(folder, hardware.device.type, intra_threads=torch.get_num_threads())
    tokenizer = workload.rewriter.codec.tokenizer

    def decode(requests):
        sources = [tokenizer.convert_ids_to_tokens(source) for source, _ in requests]
        starts = [tokenizer.convert_ids_to_tokens([start]) for _, start in requests]
        limit = max(map(decoding.output_limit, sources))
        results = translator.translate_batch(
            sources, starts, beam_size=1, max_batch_size=batch_size, max_decoding_length=limit
        )
        written = [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]
        return [row[row[:1] == [start] :] for row, (_, start) in zip(written, requests, strict=True)]

    return decode


def contenders(workload, hardware):
    found = {STOCK: generate(workload, hardware)}
    if workload.folder and importlib.util.find_spec("ctranslate2"):
        found["CTranslate2 int8"] = ctranslate2_int8(workload, hardware, 256)
    else:
        print("(CTranslate2 takes part when it is installed and there is a --model)")
    for each in dict.fromkeys([hardware, hardware.quantised()]):
        found[WHOLE + ", int8" * each.int8] = ours(workload, each, None)
        found[CORPUS + ", int8" * each.int8] = ours(workload, each, workload.vocabulary)
    return found


def bulk(workload, hardware, count):
    """Seconds for a sentence."""
    requests = workload.requests(count)
    seconds, results = in_turns(contenders(workload, hardware), [requests] * ROUNDS, [requests[:128]])
    notes = {}
    for name, (written, *_) in results.items():
        alike = sum(a == b for a, b in zip(written, results[WHOLE][0], strict=True))
        notes[name] = f"{len(requests) / seconds[name]:.0f} a second; {alike} outputs as with our whole vocabulary"
    report(f"Decoding {len(requests)} sentences", seconds, notes)
    return {name: value / len(requests) for name, value in seconds.items()}


def one_sentence(workload, hardware):
    singles = [[request] for request in workload.requests(SINGLES + 10)]
    named = {name.removesuffix(", batch 64"): each for name, each in contenders(workload, hardware).items()}
    report(f"Decoding one sentence, median of {SINGLES}", in_turns(named, singles[10:], singles[:10])[0])


def classifying(workload, hardware, count):
    """Seconds for a sentence in the classifier's encoder: transformers' and ours."""
    sources = [source for source, _ in workload.requests(count)]
    stock = workload.bart().model.encoder.to(hardware.device, hardware.dtype)
    frozen = frozen_copy(workload.bart().model.encoder, replace(hardware, bulk=True))

    @torch.no_grad()
    def encode(rows):
        return [stock(*padded(batch, hardware))[0].mean(1) for batch in batches(rows)]

    both = {"transformers, batch 64": encode, "sst": lambda rows: mean_states(frozen, rows, hardware)}
    seconds, _ = in_turns(both, [sources], [sources[:128]])
    report(f"The classifier's encoder on {len(sources)} sentences", seconds)
    return [value / len(sources) for value in seconds.values()]
