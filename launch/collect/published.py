"""Published systems' own test outputs, rescored by our protocol. docs/scoring.md says where each comes from."""

from launch.collect.results import Comparison, with_g
from sst import files
from sst.settings import Pretrained

FIGURES = "accuracy", "bleu", "self_bleu", "perplexity"
YELP = {
    "lai-bart": (89.1, 31.2, 60.8, 120.4),
    "dirr": (90.6, 29.4, 61.6, 162.1),
    "cbd": (89.5, 29.7, 61.5, 164.4),
    "tsst": (89.9, 27.3, 58.5, 207.8),
    "bsrr": (81.0, 30.1, 68.2, 170.5),
    "dualrl": (85.9, 27.4, 58.8, 181.1),
    "style-transformer": (82.1, 27.8, 63.1, 230.2),
    "mask-and-infill": (86.8, 26.2, 59.4, 201.0),
    "racoln": (83.6, 27.2, 61.3, 201.6),
    "b-gst": (87.6, 24.5, 47.5, 132.6),
    "lewis": (80.7, 25.8, 58.1, 104.3),
    "delete-and-retrieve": (86.2, 15.6, 36.3, 198.6),
    "delete-only": (81.3, 14.3, 34.0, 223.1),
    "chatgpt-few-shot": (73.3, 13.9, 25.5, 69.4),
    "fgim": (29.5, 22.5, 66.1, 214.1),
}
AMAZON = {
    "bsrr": (69.5, 48.2, 83.7, 149.4),
    "dirr": (62.6, 38.3, 69.2, 139.9),
    "delete-and-retrieve": (62.9, 30.1, 56.9, 137.1),
    "mask-and-infill": (49.8, 37.9, 75.0, 277.3),
    "chatgpt-few-shot": (82.4, 22.6, 31.6, 65.1),
    "lewis": (53.5, 33.3, 65.6, 105.3),
    "b-gst": (56.6, 29.6, 54.2, 129.3),
    "fgim": (38.4, 33.7, 66.2, 227.1),
}
BY_TEST_SET = {"b2f3645bf151b838": YELP, "bcd54d1c719e2adf": AMAZON}  # digests of Li et al.'s, with their references


def published(comparison: Comparison) -> dict[str, files.Record]:
    """None, unless its runs had the same test set and scoring models."""
    if not comparison.done:
        return {}
    run = comparison.done[0]
    identities = run.metrics["experiment"]["identities"]
    if any(identities.get(role) != getattr(Pretrained(), role) for role in ("judge", "language_model")):
        return {}
    systems = BY_TEST_SET.get(files.digest(run.test().record()), {})
    return {name: with_g(dict(zip(FIGURES, values, strict=True))) for name, values in systems.items()}
