"""The one encoder-decoder forward pass. It reads its weights from transformers' BART modules."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from sst.models.dropout import dropout
from sst.models.packing import Packed

# transformers' stacks, layers and attention blocks, whose attributes torch types only as "tensor or module"
Part = Any
KeysValues = tuple[Tensor, Tensor]  # each [sentences, heads, length, head width]


def encode(encoder: Part, embedded: Tensor, source: Packed) -> Tensor:
    """Token embeddings [N, width] -> hidden states [N, width]"""
    x = _add_positions(encoder, embedded, source)
    visible = source.real[:, None, None, :]
    for layer in encoder.layers:
        attended = _attend(layer.self_attn, x, source, _keys_values(layer.self_attn, x, source), visible)
        x = _feed_forward(layer, _add_and_norm(layer, layer.self_attn_layer_norm, x, attended))
    return x


def remember(decoder: Part, encoded: Tensor, source: Packed) -> list[KeysValues]:
    """What each decoder layer attends to in the source."""
    return [_keys_values(layer.encoder_attn, encoded, source) for layer in decoder.layers]


def decode(
    decoder: Part,
    embedded: Tensor,
    target: Packed,
    memory: Sequence[KeysValues],
    source_real: Tensor,
    cache: Sequence[KeysValues] | None = None,
) -> Tensor:
    """Token embeddings [N, width] -> hidden states [N, width]

    With a cache, `target` holds one token a sentence, which is written to the cache's last position.
    """
    x = _add_positions(decoder, embedded, target)
    length = target.real.shape[1]
    causal = torch.ones(length, length, dtype=torch.bool, device=x.device).tril() if cache is None else None
    for index, layer in enumerate(decoder.layers):
        own = _keys_values(layer.self_attn, x, target)
        if cache is not None:
            for past, new in zip(cache[index], own, strict=True):
                past[:, :, -1:] = new
            own = cache[index]
        x = _add_and_norm(layer, layer.self_attn_layer_norm, x, _attend(layer.self_attn, x, target, own, causal))
        attended = _attend(layer.encoder_attn, x, target, memory[index], source_real[:, None, None, :])
        x = _feed_forward(layer, _add_and_norm(layer, layer.encoder_attn_layer_norm, x, attended))
    return x


def _add_positions(stack: Part, embedded: Tensor, batch: Packed) -> Tensor:
    positions = functional.embedding(batch.positions + stack.embed_positions.offset, stack.embed_positions.weight)
    x = stack.layernorm_embedding(embedded * stack.embed_tokens.embed_scale + positions)
    return dropout(x, stack.dropout, stack.training)


def _heads(attention: Part, x: Tensor, batch: Packed) -> Tensor:
    return batch.to_grid(x).unflatten(2, (attention.num_heads, -1)).transpose(1, 2)


def _keys_values(attention: Part, x: Tensor, batch: Packed) -> KeysValues:
    return _heads(attention, attention.k_proj(x), batch), _heads(attention, attention.v_proj(x), batch)


def _attend(attention: Part, x: Tensor, batch: Packed, keys_values: KeysValues, visible: Tensor | None) -> Tensor:
    queries = _heads(attention, attention.q_proj(x), batch)
    keys, values = keys_values
    rate = attention.dropout if attention.training else 0.0
    if queries.device.type == "cpu" and queries.requires_grad:
        # At sentence lengths, the fused kernel's backward pass is ten times slower than this on a CPU.
        scores = queries @ keys.transpose(2, 3) * attention.scaling
        if visible is not None:
            scores = scores + torch.where(visible, 0.0, -torch.inf).to(scores.dtype)
        mixed = dropout(scores.softmax(-1), rate, attention.training) @ values
    else:
        mixed = functional.scaled_dot_product_attention(queries, keys, values, visible, rate)
    return attention.out_proj(batch.from_grid(mixed.transpose(1, 2)))


def _feed_forward(layer: Part, x: Tensor) -> Tensor:
    hidden = dropout(layer.activation_fn(layer.fc1(x)), layer.activation_dropout, layer.training)
    return _add_and_norm(layer, layer.final_layer_norm, x, layer.fc2(hidden))


def _add_and_norm(layer: Part, norm: Part, x: Tensor, update: Tensor) -> Tensor:
    return norm(x + dropout(update, layer.dropout, layer.training))
