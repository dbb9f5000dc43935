"""Models small enough to go through the whole pipeline in a second, and settings to match."""

import json

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import (
    BartConfig,
    BartForConditionalGeneration,
    DistilBertConfig,
    DistilBertForSequenceClassification,
    DistilBertModel,
    GPT2Config,
    GPT2LMHeadModel,
    LlamaConfig,
    LlamaForCausalLM,
    PreTrainedTokenizerFast,
)

from launch.config import merged
from sst.data.corpus import DEMO
from sst.data.parallel import pretraining_digest
from sst.data.reading import read_corpus
from sst.methods.experiment import Experiment
from sst.pipeline import Pipeline
from sst.runtime import Supervisor
from sst.settings import Settings, parse

SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "mask_token": "<mask>"}
SETTINGS = {
    "precision": "fp32",
    "model": {"vocabulary": "corpus", "encoder_sees_label": True},
    "classifier": {"steps": 100, "learning_rate": 1e-2, "hidden": 16, "validate_every": 50},
    "rationale": {"steps": 20, "hidden": 8, "batch_size": 16, "validate_every": 10, "tolerance": 100.0},
    "denoise": {"steps": 60, "batch_size": 16, "learning_rate": 1e-2, "validate_every": 30, "dev_sentences": 16},
    "self_train": {"steps": 20, "batch_size": 16, "learning_rate": 1e-3, "validate_every": 5, "chunk": 64},
    "delete_only": {"steps": 20, "batch_size": 16, "learning_rate": 1e-2, "embedding": 16, "hidden": 32},
    "translation": {"sentences": 64, "dev_sentences": 16},
    "transformer": {"layers": 1, "heads": 2, "width": 32, "feed_forward": 48, "subwords": 900},
    "pretrain": {"steps": 10, "batch_size": 16, "learning_rate": 1e-2},
    "back_translate": {"steps": 10, "batch_size": 16, "learning_rate": 1e-2},
    "critic": {"steps": 100, "learning_rate": 1e-2, "warmup_steps": 0, "validate_every": 50},
}


def make_bart(vocabulary=100, **changes):
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 48}
    both = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    return BartForConditionalGeneration(BartConfig(vocab_size=vocabulary, d_model=32, **both | changes))


def write_models(folder):
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=700, special_tokens=list(SPECIAL.values()), initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator([f" {text}" for text in read_corpus(DEMO).train.texts], trainer)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, **SPECIAL)
    size, labels = len(tokenizer), {0: "POSITIVE", 1: "NEGATIVE"}  # not in our order
    torch.manual_seed(0)
    made = {
        "bart": make_bart(size, init_std=0.1),
        "judge": DistilBertForSequenceClassification(
            DistilBertConfig(vocab_size=size, dim=16, n_layers=1, n_heads=2, hidden_dim=16, id2label=labels)
        ),
        "similarity": DistilBertModel(DistilBertConfig(vocab_size=size, dim=16, n_layers=1, n_heads=2, hidden_dim=16)),
        "language_model": GPT2LMHeadModel(
            GPT2Config(vocab_size=size, n_embd=16, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=2)
        ),
        "fluency": LlamaForCausalLM(
            LlamaConfig(
                vocab_size=size, hidden_size=16, intermediate_size=16, num_hidden_layers=2, num_attention_heads=2
            )
        ),
    }
    for role, model in made.items():
        model.save_pretrained(folder / role)
        tokenizer.save_pretrained(folder / role)
    return {role: folder / role for role in made} | {"translator": folder / "bart"}


def pipeline(sources, root, name="run", noise="rationale-20", seed=1, supervisor=None, method="bart", **changes):
    sources = {"corpus": DEMO} | sources
    corpus = read_corpus(sources["corpus"])
    identities = {role: role for role in [*sources, *["german"] * bool(corpus.train.german)]} | {
        "corpus": corpus.digest()
    }
    if "parallel" in sources:
        identities["parallel"] = pretraining_digest(sources["parallel"])
    settings = parse(Settings, merged(SETTINGS, changes))
    run = Experiment(method=method, dataset="demo", noise=noise, seed=seed, settings=settings, identities=identities)
    return Pipeline(run, sources, root / "stages", root / name, supervisor or Supervisor())


def toml(values, prefix=""):
    lines = []
    for key, value in values.items():
        name = prefix + json.dumps(key)
        lines.append(toml(value, f"{name}.") if isinstance(value, dict) else f"{name} = {json.dumps(value)}")
    return "\n".join(lines)
