"""Every metric of the test set's human rewrites, beside the same models called on one sentence at a time."""

import math

import torch
from sacrebleu import corpus_bleu
from timing import in_turns, report
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

from sst.data import pretrained
from sst.evaluation.scorer import Scorer, normalise
from sst.settings import Pretrained


def one_at_a_time(judge_folder, language_folder, device):
    judge = AutoModelForSequenceClassification.from_pretrained(judge_folder).to(device)
    language_model = AutoModelForCausalLM.from_pretrained(language_folder).to(device)
    judge_tokenizer, tokenizer = map(AutoTokenizer.from_pretrained, (judge_folder, language_folder))

    @torch.inference_mode()
    def score(outputs, test, references):
        plain, hits, loss, tokens = [normalise(text) for text in outputs], 0, 0, 0
        for text, label in zip(plain, test.opposites, strict=True):
            hits += int(judge(torch.tensor([judge_tokenizer(text).input_ids], device=device)).logits.argmax()) == label
            ids = torch.tensor([[tokenizer.eos_token_id, *tokenizer(text).input_ids]], device=device)
            loss += float(language_model(ids, labels=ids).loss) * (ids.shape[1] - 1)
            tokens += ids.shape[1] - 1
        for against in (references, test.texts):
            corpus_bleu(plain, [[normalise(text) for text in against]], force=True)
        corpus_bleu(outputs, [references], force=True)
        return {"accuracy": 100 * hits / len(plain), "perplexity": math.exp(loss / tokens)}

    return score


def compare(corpus, device, count):
    folders = [pretrained.fetch(name) for name in (Pretrained().judge, Pretrained().language_model)]
    scorers = {"one sentence at a time": one_at_a_time(*folders, device), "sst": Scorer(*folders, device)}

    def first(count):
        rewrites = corpus.references[:count]
        return rewrites, corpus.test.select(range(len(rewrites))), rewrites

    contenders = {name: lambda inputs, score=score: score(*inputs) for name, score in scorers.items()}
    seconds, results = in_turns(contenders, [first(count)], [first(50)])
    notes = {
        name: "accuracy {accuracy:.1f}, perplexity {perplexity:.2f}".format(**each) for name, (each,) in results.items()
    }
    report(f"Scoring {len(first(count)[0])} outputs", seconds, notes)
