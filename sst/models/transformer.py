"""The one encoder-decoder forward pass. It reads its weights from transformers' BART modules."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from sst.models.dropout import dropout
from sst.models.frozen import Int8Linear, Quantised
from sst.models.packing import Heads, Packed

# transformers' stacks, layers and attention blocks, whose attributes torch types only as "tensor or module"
Part = Any
type Input = Tensor | Quantised  # of a linear layer
type KeysValues = tuple[Tensor, Tensor]  # each [sentences, heads, length, head width]


def encode(encoder: Part, embedded: Tensor, source: Packed) -> Tensor:
    """Token embeddings [N, width] -> hidden states [N, width]"""
    x = _add_positions(encoder, embedded, source)
    heads = Heads(source, encoder.config.encoder_attention_heads)
    mask = _mask(source.real[:, None], x)
    for layer in encoder.layers:
        read = _for_products(layer.self_attn, x)
        attended = _attend(layer.self_attn, read, heads, _keys_values(layer.self_attn, read, heads), mask)
        x = _feed_forward(layer, _add_and_norm(layer, layer.self_attn_layer_norm, x, attended))
    return x


def remember(decoder: Part, encoded: Tensor, source: Packed) -> list[KeysValues]:
    """What each decoder layer attends to in the source."""
    read = _for_products(decoder.layers[0].encoder_attn, encoded)
    heads = Heads(source, decoder.config.decoder_attention_heads)
    return [_keys_values(layer.encoder_attn, read, heads) for layer in decoder.layers]


def decode(
    decoder: Part,
    embedded: Tensor,
    target: Packed,
    memory: Sequence[KeysValues],
    source_real: Tensor,
    cache: Sequence[KeysValues] | None = None,
) -> Tensor:
    """Token embeddings [N, width] -> hidden states [N, width]

    With a cache, `target` holds only each sentence's newest tokens, which are written to it at their positions.
    """
    x = _add_positions(decoder, embedded, target)
    heads = Heads(target, decoder.config.decoder_attention_heads)
    earlier = torch.arange(cache[0][0].shape[2] if cache else target.real.shape[1], device=x.device)
    causal = _mask(earlier <= target.to_grid(target.positions)[:, :, None], x)
    source_mask = _mask(source_real[:, None], x)
    slots = _slots(cache[0][0], target) if cache else None
    for index, layer in enumerate(decoder.layers):
        read, attention = _for_products(layer.self_attn, x), layer.self_attn
        if cache:
            keys, values = cache[index]
            own = _store(keys, slots, attention.k_proj(read)), _store(values, slots, attention.v_proj(read))
        else:
            own = _keys_values(attention, read, heads)
        x = _add_and_norm(layer, layer.self_attn_layer_norm, x, _attend(attention, read, heads, own, causal))
        attended = _attend(layer.encoder_attn, x, heads, memory[index], source_mask)
        x = _feed_forward(layer, _add_and_norm(layer, layer.encoder_attn_layer_norm, x, attended))
    return x


def _slots(past: Tensor, target: Packed) -> Tensor:
    _, heads, length, _ = past.shape
    head = torch.arange(heads, device=target.ids.device)
    return ((target.rows[:, None] * heads + head) * length + target.positions[:, None]).flatten()


def _store(past: Tensor, slots: Any, new: Tensor) -> Tensor:
    past.flatten(0, 2).index_copy_(0, slots, new.view(len(slots), -1))
    return past


def _add_positions(stack: Part, embedded: Tensor, batch: Packed) -> Tensor:
    table = stack.embed_positions
    # Only filler can lie past the table's end.
    positions = functional.embedding((batch.positions + table.offset).clamp(max=len(table.weight) - 1), table.weight)
    x = stack.layernorm_embedding(embedded * stack.embed_tokens.embed_scale + positions)
    return dropout(x, stack.dropout, stack.training)


def _for_products(attention: Part, x: Tensor) -> Input:
    """Each product that reads it would convert it again."""
    return attention.k_proj.quantise(x) if isinstance(attention.k_proj, Int8Linear) else _cast(x)


def _cast(x: Tensor) -> Tensor:
    kind = x.device.type
    return x.to(torch.get_autocast_dtype(kind)) if torch.is_autocast_enabled(kind) else x


def _mask(visible: Tensor, like: Tensor) -> Tensor:
    """[sentences, queries, keys] -> what to add to every head's scores"""
    return _cast(torch.where(visible[:, None], 0.0, -torch.inf).to(like.dtype))


def _keys_values(attention: Part, x: Input, heads: Heads) -> KeysValues:
    return heads.split(attention.k_proj(x)), heads.split(attention.v_proj(x))


def _attend(attention: Part, x: Input, heads: Heads, keys_values: KeysValues, mask: Tensor) -> Tensor:
    queries = heads.split(attention.q_proj(x))
    keys, values = keys_values
    rate = attention.dropout if attention.training else 0.0
    if queries.device.type == "cpu":
        # At sentence lengths, the fused kernel takes three times as long as this on a CPU, and ten times backwards.
        scores = torch.add(mask, queries @ keys.transpose(2, 3), alpha=attention.scaling)
        weights = scores.float().softmax(-1).to(values.dtype)  # twice as fast as in bf16
        mixed = dropout(weights, rate, attention.training) @ values
    else:
        mixed = functional.scaled_dot_product_attention(queries, keys, values, mask, rate)
    return attention.out_proj(heads.merge(mixed))


def _feed_forward(layer: Part, x: Tensor) -> Tensor:
    hidden = dropout(layer.activation_fn(layer.fc1(x)), layer.activation_dropout, layer.training)
    return _add_and_norm(layer, layer.final_layer_norm, x, layer.fc2(hidden))


def _add_and_norm(layer: Part, norm: Part, x: Tensor, update: Tensor) -> Tensor:
    return norm(x + dropout(update, layer.dropout, layer.training))
