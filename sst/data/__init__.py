"""Reading, checking and fetching corpora and pretrained models."""
