"""The templates behind the synthetic demo corpus. Run this file to rewrite sst/data/demo."""

import random
import re
from pathlib import Path

from sst.data.corpus import DEMO

SIZES = {"train": 600, "dev": 30, "test": 50}  # sentences of each label

NEUTRAL = {
    "dish": "soup, pizza, curry, salad, steak, pasta, bread, chicken, cake, burger, fish, rice",
    "person": "waiter, waitress, manager, owner, cook, host, barman, cashier",
    "place": "cafe, diner, bakery, hotel, bar, restaurant, bistro",
    "room": "room, table, patio, kitchen, lobby, counter",
    "when": "last night, on friday, at lunch, this morning, on sunday, today, last week",
    "who": "my sister, my friend, our kids, my dad, my wife, our guests",
}
POLAR = {  # negative/positive
    "tasty": "bland/delicious, stale/fresh, awful/excellent, disgusting/tasty",
    "kind": "rude/friendly, useless/helpful, nasty/polite",
    "clean": "dirty/clean, ugly/beautiful, cramped/comfortable",
    "good": "terrible/great, horrible/wonderful, bad/good",
    "liked": "hated/loved, disliked/enjoyed",
    "best": "worst/best",
}
TEMPLATES = [
    "the {dish} that we had {when} was {tasty} .",
    "i ordered the {dish} and it was {tasty} .",
    "this {place} serves {tasty} {dish} .",
    "the {person} was {kind} to us {when} .",
    "{who} found the {person} very {kind} .",
    "the {room} at this {place} is {clean} .",
    "we had a {good} time at the {place} {when} .",
    "service at the {place} was {good} {when} .",
    "{who} {liked} the {dish} at this {place} .",
    "it is the {best} {dish} that {who} ever had .",
    "the {dish} was {tasty} and the {person} was {kind} .",
    "a {good} {place} with a {clean} {room} .",
]


def pair(rng):
    """One sentence in its negative and its positive form."""
    template = rng.choice(TEMPLATES)
    slots = {slot: rng.choice((NEUTRAL | POLAR)[slot].split(", ")) for slot in re.findall(r"{(\w+)}", template)}
    forms = [template.format(**{slot: words.split("/")[-label] for slot, words in slots.items()}) for label in (0, 1)]
    return tuple(form.replace(" a ugly", " an ugly") for form in forms)


def write(folder: Path):
    """No pair is used twice, so neither form of a test sentence is ever trained on."""
    rng, pairs = random.Random(0), {}
    while len(pairs) < 2 * sum(SIZES.values()):
        pairs[pair(rng)] = None
    unused = rng.sample(list(pairs), len(pairs))
    for split, size in SIZES.items():
        for label in (0, 1):
            chosen = [unused.pop() for _ in range(size)]
            if split == "test":
                name, lines = f"reference.{label}", [f"{forms[label]}\t{forms[1 - label]}" for forms in chosen]
            else:
                name, lines = f"sentiment.{split}.{label}", [forms[label] for forms in chosen]
            (folder / name).write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    write(DEMO)
