"""Scoring transferred sentences."""

VERDICTS = "verdicts.json"  # in a run's folder: for some scores, what each sentence adds to them
