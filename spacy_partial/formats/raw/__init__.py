"""Texts with no annotation."""
