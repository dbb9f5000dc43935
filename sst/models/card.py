"""The model card of a finished BART run."""

from sst.models.codec import LABEL_TOKENS
from sst.models.rewriter import RECORD, Rewriter
from sst.writing.form import Form

EXAMPLE = "The soup wasn't warm, and we waited 45 minutes."
CARD = """---
library_name: transformers
tags: [bart, text-style-transfer]
---

# A BART that rewrites a sentence with the other label

It was trained to fill masks, then on its own transfers (Sinclair 2022). The run's `metrics.json` has its settings and
scores. It learned from single sentences, and can change facts along with the style.

## With sst

This takes ordinary writing, and keeps its names, numbers and capitals.

```python
import sst

model = sst.load(FOLDER)
print(model({example!r}, to={target!r}))
```

## With transformers

Give it one sentence, written as in its corpus like the example below. The label's token starts the decoder.

```python
import json

import torch
from transformers import AutoTokenizer, BartForConditionalGeneration

tokenizer = AutoTokenizer.from_pretrained(FOLDER)
model = BartForConditionalGeneration.from_pretrained(FOLDER, use_kernels=False)
tokens = {tokens!r}
with open(f"{{FOLDER}}/{record}") as file:
    vocabulary = json.load(file)["vocabulary"]  # the tokens that it learned to write, or None for all


def rewrite(text, to):
    label = tokenizer.convert_tokens_to_ids(tokens[to])
    words = tokenizer(" " + text, add_special_tokens=False, split_special_tokens=True).input_ids
    source = [tokenizer.bos_token_id, {shown}*words, tokenizer.eos_token_id]
    output = model.generate(
        torch.tensor([source]),
        decoder_start_token_id=label,
        max_new_tokens=2 * len(source) + 8,
        prefix_allowed_tokens_fn=vocabulary and (lambda *_: vocabulary + source),
    )
    return " ".join(tokenizer.decode(output[0], skip_special_tokens=True, clean_up_tokenization_spaces=False).split())


print(rewrite({prepared!r}, {target!r}))
```
"""


def model_card(rewriter: Rewriter, form: Form) -> str:
    return CARD.format(
        example=EXAMPLE,
        prepared=form.for_model(EXAMPLE),
        target=form.labels[1],
        tokens=dict(zip(form.labels, LABEL_TOKENS, strict=True)),
        record=RECORD,
        shown="label, " * rewriter.encoder_sees_label,
    )
