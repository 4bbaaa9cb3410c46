"""Predicates and their arguments."""
