"""Our forward pass and decoder against transformers' own."""

import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny import make_bart
from transformers import GenerationConfig

from sst.data.corpus import DEMO
from sst.data.reading import read_corpus
from sst.hardware import Hardware
from sst.models import decoding
from sst.models.decoding import GreedyDecoder, output_limit
from sst.models.dropout import dropout
from sst.models.frozen import frozen_copy
from sst.models.packing import by_length, pack, pad
from sst.models.pairs import Pair
from sst.models.rewriter import Rewriter
from sst.models.seq2seq import Seq2Seq

HARDWARE = Hardware.detect("fp32")
EOS, PAD = 2, 1


def sentences(shortest):
    return st.lists(st.integers(3, 99), min_size=shortest, max_size=12)


PAIRS = st.lists(st.builds(Pair, sentences(1), sentences(2)), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def bart():
    torch.manual_seed(0)
    model = make_bart(encoder_layers=2, decoder_layers=2, init_std=0.3, scale_embedding=True).eval()
    model.final_logits_bias.normal_()
    model.final_logits_bias[0, EOS] += 3  # so that outputs end at different lengths
    model.generation_config = GenerationConfig(eos_token_id=EOS, pad_token_id=PAD)
    return model.to(HARDWARE.device)


def padded(rows, fill=PAD):
    return [torch.from_numpy(array).to(HARDWARE.device) for array in pad(rows, fill)]


def stock(bart, pairs):
    read, real = padded([pair.target[:-1] for pair in pairs])
    labels, _ = padded([pair.target[1:] for pair in pairs], -100)
    return bart(*padded([pair.source for pair in pairs]), read, labels=labels), real


@given(PAIRS)
def test_logits_match(bart, pairs):
    expected, real = stock(bart, pairs)
    source = pack([pair.source for pair in pairs], HARDWARE.device)
    target = pack([pair.target[:-1] for pair in pairs], HARDWARE.device)
    with torch.no_grad():
        logits = Seq2Seq(copy.deepcopy(bart).cpu()).to(HARDWARE.device).logits(source, target)
    torch.testing.assert_close(target.to_grid(logits)[real], expected.logits[real], atol=2e-4, rtol=1e-4)


@given(PAIRS)
def test_loss_and_gradients_match(bart, pairs):
    theirs, ours = copy.deepcopy(bart), Seq2Seq(copy.deepcopy(bart).cpu()).to(HARDWARE.device)
    expected, loss = stock(theirs, pairs)[0].loss, ours(pairs)
    expected.backward()
    loss.backward()
    torch.testing.assert_close(loss, expected, atol=1e-4, rtol=1e-4)
    gradients = {name: weight.grad for name, weight in ours.bart.named_parameters()}
    gradients["model.shared.weight"] = ours.rows.grad
    for name, weight in theirs.named_parameters():
        if "embed_positions" in name:
            assert gradients[name] is None
        else:
            torch.testing.assert_close(gradients[name], weight.grad, atol=5e-4, rtol=1e-3)


@given(st.lists(st.tuples(sentences(1), st.integers(3, 99)), min_size=1, max_size=8))
def test_greedy_outputs_match_generate_on_each_sentence_alone(bart, inputs):
    written = GreedyDecoder.of_bart(bart, HARDWARE)(*zip(*inputs, strict=True))
    for (source, start), tokens in zip(inputs, written, strict=True):
        options = {"decoder_start_token_id": start, "max_new_tokens": output_limit(source)}
        expected = bart.generate(padded([source])[0], **options)[0, 1:].tolist()
        assert tokens == [token for token in expected if token != EOS]


@given(st.lists(sentences(1), min_size=1, max_size=6))
def test_a_small_vocabulary_adds_only_the_sentences_own_tokens(bart, sources):
    vocabulary = list(range(2, 30))
    together = GreedyDecoder.of_bart(bart, HARDWARE, vocabulary)(sources, [5] * len(sources))
    for source, tokens in zip(sources, together, strict=True):
        assert [tokens] == GreedyDecoder.of_bart(bart, HARDWARE, sorted({*vocabulary, *source}))([source], [5])


def test_drafts_save_steps_and_change_no_output(varied, monkeypatch):
    rewriter, test = Rewriter.load(varied / "model").freeze(HARDWARE), read_corpus(DEMO).test
    steps = []
    rewriter.decoder.output.register_forward_hook(lambda *_: steps.append(1))

    def one_by_one():
        steps.clear()
        return [rewriter([test.texts[row]], [test.opposites[row]])[0] for row in range(0, 100, 4)], len(steps)

    drafted, drafted_steps = one_by_one()
    monkeypatch.setattr(decoding, "FREE_TOKENS", 1)
    plain, plain_steps = one_by_one()
    assert drafted == plain and drafted_steps < plain_steps


def test_a_source_may_fill_the_position_table():
    torch.manual_seed(0)
    short = make_bart(max_position_embeddings=12, init_std=0.3).eval()
    short.final_logits_bias[0, EOS] = -100
    assert [len(row) for row in GreedyDecoder.of_bart(short, HARDWARE)([[5] * 12, [6, 7], [8]], [3] * 3)] == [
        12,
        12,
        10,
    ]


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_frozen_copy_computes_what_the_model_did(bart, precision):
    hardware, (ids, real) = Hardware.detect(precision), padded([[5, 6, 7, 8], [9, 10]])
    encoder = copy.deepcopy(bart.model.encoder)
    with torch.no_grad(), hardware.autocast():
        expected, frozen = encoder(ids, real)[0], frozen_copy(encoder, hardware)
        encoder.layers[0].fc1.weight.zero_()
        torch.testing.assert_close(frozen(ids, real)[0], expected, atol=0.1 if precision == "bf16" else 1e-4, rtol=0)


def int8(precision):
    if not (hardware := Hardware(torch.device("cpu"), precision).quantised()).int8:
        pytest.skip("needs AVX2")
    return hardware


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@given(st.integers(0, 1000), st.integers(1, 40), st.sampled_from([1e-3, 1.0, 1e3]))
def test_int8_products_are_close_and_ignore_the_other_rows(precision, seed, rows, size):
    torch.manual_seed(seed)
    layer, x = torch.nn.Linear(96, 50), torch.randn(rows + 1, 96) * size
    x[-1], layer.weight.data[0] = 0, 0
    quantised = frozen_copy(layer, int8(precision))
    torch.testing.assert_close(quantised(x).float(), layer(x), atol=0.04 * size + 0.001, rtol=0.01)
    assert torch.equal(quantised(x)[:1], quantised(x[:1]))


@pytest.mark.parametrize("weights", [(1.0, 1.0), (-1.0, -1.0), (1.0, 0.0), (1.0, 0.3)])
def test_int8_products_of_the_largest_values_do_not_overflow(weights):
    layer, x = torch.nn.Linear(96, 50), torch.ones(20, 96)
    layer.weight.data[:] = torch.tensor(weights).repeat(48)
    torch.testing.assert_close(frozen_copy(layer, int8("fp32"))(x), layer(x), atol=0, rtol=0.01)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_trained_model_writes_nearly_the_same_in_int8(varied, precision):
    rewriter, test = Rewriter.load(varied / "model"), read_corpus(DEMO).test
    written = rewriter.freeze(int8(precision))(test.texts, test.opposites)
    exact = (varied / "outputs.txt").read_text().splitlines()
    assert sum(a == b for a, b in zip(written, exact, strict=True)) > 0.8 * len(exact)


@given(st.lists(sentences(1), max_size=30), st.integers(12, 60))
def test_batches_by_length_hold_everything_within_the_budget(rows, budget):
    batches = by_length(rows, budget)
    assert sorted(index for batch in batches for index in batch) == list(range(len(rows)))
    assert all(len(batch) * max(len(rows[index]) for index in batch) <= budget for batch in batches)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_dropout_keeps_the_mean_and_follows_the_seed(dtype):
    x = torch.ones(501, 399, dtype=dtype)
    torch.manual_seed(1)
    first, second = dropout(x, 0.1, True), dropout(x, 0.1, True)
    torch.manual_seed(1)
    assert torch.equal(first, dropout(x, 0.1, True)) and not torch.equal(first, second)
    assert float((first == 0).float().mean()) == pytest.approx(0.1, abs=0.005)
    assert float(first.mean()) == pytest.approx(1, abs=0.005)
    assert dropout(x, 0.1, False) is x
