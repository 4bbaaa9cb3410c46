"""Stages whose variables are candidates: spans that may nest, or pairs of entities."""
