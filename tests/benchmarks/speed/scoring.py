"""Every metric of the test set's human rewrites, beside the same models called on one sentence at a time."""

import math
from dataclasses import replace

import torch
from sacrebleu import corpus_bleu
from timing import in_turns, report
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

from sst.data import pretrained
from sst.data.text import normalise
from sst.evaluation.scorer import Scorer, mask_polar_words
from sst.settings import Pretrained


def one_at_a_time(judge_folder, language_folder, similarity_folder, device):
    judge = AutoModelForSequenceClassification.from_pretrained(judge_folder).to(device)
    language_model = AutoModelForCausalLM.from_pretrained(language_folder).to(device)
    judge_tokenizer, tokenizer = map(AutoTokenizer.from_pretrained, (judge_folder, language_folder))

    embedder, splitter = (
        AutoModel.from_pretrained(similarity_folder).to(device),
        AutoTokenizer.from_pretrained(similarity_folder),
    )

    def similarity(*texts):
        means = [embedder(torch.tensor([splitter(text).input_ids], device=device))[0].mean(1) for text in texts]
        return float(torch.cosine_similarity(*means))

    @torch.inference_mode()
    def score(outputs, test):
        (references,) = test.references
        plain, hits, loss, tokens = [normalise(text) for text in outputs], 0, 0, 0
        for text, label in zip(plain, test.targets, strict=True):
            hits += int(judge(torch.tensor([judge_tokenizer(text).input_ids], device=device)).logits.argmax()) == label
            ids = torch.tensor([[tokenizer.eos_token_id, *tokenizer(text).input_ids]], device=device)
            loss += float(language_model(ids, labels=ids).loss) * (ids.shape[1] - 1)
            tokens += ids.shape[1] - 1
        for against in (references, test.sources):
            corpus_bleu(plain, [[normalise(text) for text in against]], force=True)
        corpus_bleu(outputs, [references], force=True)
        pairs = list(zip(plain, map(normalise, test.sources), strict=True))
        masked = [[mask_polar_words(text, splitter.mask_token) for text in pair] for pair in pairs]
        corpus_bleu([output for output, _ in masked], [[source for _, source in masked]], force=True)
        sim, mask_sim = (sum(similarity(*pair) for pair in each) / len(each) for each in (pairs, masked))
        return {
            "accuracy": 100 * hits / len(plain),
            "perplexity": math.exp(loss / tokens),
            "sim": sim,
            "mask_sim": mask_sim,
        }

    return score


def compare(corpus, device, count):
    folders = [
        pretrained.fetch(name) for name in (Pretrained().judge, Pretrained().language_model, Pretrained().similarity)
    ]
    ours = Scorer(*folders, device)
    scorers = {"one sentence at a time": one_at_a_time(*folders, device), "sst": lambda *inputs: ours(*inputs)[0]}

    def eval_set(split, references):
        return replace(corpus, test=split, references=references).eval_set()

    def first(count):
        rewrites = corpus.references[:count]
        return rewrites, eval_set(corpus.test.select(range(len(rewrites))), rewrites)

    few = corpus.dev.select(range(20))
    contenders = {name: lambda inputs, score=score: score(*inputs) for name, score in scorers.items()}
    seconds, results = in_turns(contenders, [first(count)], [(few.texts[::-1], eval_set(few, few.texts))])
    notes = {
        name: "accuracy {accuracy:.1f}, perplexity {perplexity:.2f}, Sim {sim:.4f}, MaskSim {mask_sim:.4f}".format(
            **each
        )
        for name, (each,) in results.items()
    }
    report(f"Scoring {len(first(count)[0])} outputs", seconds, notes)
