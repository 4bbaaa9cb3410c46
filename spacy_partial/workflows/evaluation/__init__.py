"""Scoring a pipeline on a corpus, and reporting it."""
