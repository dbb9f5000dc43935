"""Scoring transferred sentences."""
