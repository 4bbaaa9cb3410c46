"""Spans that do not overlap: their stage, their tags, and their scoring."""
