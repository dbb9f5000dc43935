"""Text sentiment transfer: corpora, noising, models, training and scoring."""

__version__ = "0.1.0"
