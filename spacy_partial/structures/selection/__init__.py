"""Selections, in which each variable is a candidate that may be left out."""
